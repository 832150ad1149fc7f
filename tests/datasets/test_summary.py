import numpy as np
import pytest
import soundfile

from sedlab.datasets import load_dataset, summarise

TABLE = (
    "a.wav,0,4,x\na.wav,3,5,x\na.wav,4.5,6,<b>y</b>\na.wav,8,8,x\nb.wav,0,1,x\nb.wav,0,1,x\ngone.wav,0,9,x\n"
)


@pytest.fixture
def summary(folder):
    root = folder({"train.csv": TABLE, "a.wav": 10})
    soundfile.write(root / "b.wav", np.r_[np.zeros(8000), np.full(56000, np.nan)], 16000, subtype="FLOAT")
    return summarise(load_dataset(root))


def test_hours_lengths_and_overlap(summary):
    assert summary.parts.loc["train"].tolist() == pytest.approx([2, 1, 14 / 3600, 7, 7 / 14, 5 / 7])
    assert summary.classes.loc["x"].tolist() == pytest.approx([6, 0, 0, 17, 0, 1.5, 9, 4 / 6])
    assert summary.facts == ("Recordings: 1 at 8 kHz, mono; 1 at 16 kHz, mono",)


def test_every_problem_is_shown_as_text(summary):
    expected = ["gone.wav: no such file", "points: 1", "twice: 1", "joins them: 1", "fewer than 5", "0.500 s"]
    assert all(words in problem for words, problem in zip(expected, summary.problems, strict=True))
    assert all(problem in str(summary) for problem in summary.problems)
    assert "<b>y" not in summary._repr_html_()


def test_a_table_without_rows(folder):
    assert "no events" in str(summarise(load_dataset(folder({"train.tsv": "filename\tonset\toffset\n"}))))
