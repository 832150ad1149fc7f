import re
from dataclasses import replace

import pytest
from support.tiny import write_tiny

import sedlab
from sedlab import events
from sedlab.datasets import Part, read_labels
from sedlab.reproduction import PAPERS

KROOS = {"preset": "paper", "generations": 2, "epochs": 1, "sample_rate": 16_000, "population": 10}
KOTHINTI = {"epochs": 1, "batches": 1, "excerpt": 1, "rbm_epochs": 1, "rbm_frames": 300}


def tables(text):
    """Each table's cells, by the name of the row."""
    sections = [re.findall(r"^\| (.*) \|$", section, re.MULTILINE)[2:] for section in text.split("## ")[1:]]
    return [{name: cells for name, *cells in (row.split(" | ") for row in rows)} for rows in sections]


def test_kroos_goes_on_after_a_stop_and_fills_the_evaluation_table_once_there_is_data(tmp_path):
    development, out = write_tiny(tmp_path / "tiny-development", layout="tut"), tmp_path / "out"
    with pytest.raises(sedlab.SedlabError, match="stopped: the same command again goes on"):
        sedlab.reproduce("kroos2017", development, out=out, follow=sedlab.Run.stop, **KROOS)

    text = sedlab.reproduce("kroos2017", development, out=out, **KROOS)
    first, second = tables(text)
    assert text == (out / "tables.md").read_text()
    assert "not the paper's data set" in text and "Preset: paper, generations=2" in text
    scores = sedlab.open_run(out / "jneat-crossval").scores
    assert first["J-NEAT ensemble"][:4] == [
        f"{scores.segment.er:.3f}",
        "0.730",
        f"{scores.segment.f1:.1%}",
        "49.2%",
    ]
    assert len(first) == 4 and second["Baseline"] == ["absent", "0.936", "absent", "42.8%"]

    test = sedlab.load_dataset(write_tiny(tmp_path / "other", seed=1)).test
    followed = []
    whole = replace(sedlab.load_dataset(development), test=test)
    again = sedlab.reproduce(
        "kroos2017", whole, out=out, follow=lambda run: followed.append(run.wait()), **KROOS
    )
    assert tables(again)[0] == first and "absent" not in again
    assert [run.path.name.split("-")[-1] for run in followed] == ["evaluation"] * 4

    with pytest.raises(sedlab.SedlabError, match="other data or settings"):
        sedlab.reproduce("kroos2017", development, out=out, seed=1, **KROOS)


def test_kothinti_trains_four_crnns_for_all_its_rows_and_fills_the_subset_once_it_is_listed(tmp_path):
    pytest.importorskip("torch")
    data, out = write_tiny(tmp_path / "tiny", layout="desed"), tmp_path / "out"
    text = sedlab.reproduce("kothinti2019", data, out=out, **KOTHINTI)
    top_down, bottom_up, integrated = tables(text)
    tracks = {row.track for path in sedlab.list_runs(out) for row in sedlab.open_run(path).history()[0]}
    assert {track for track in tracks if "CRNN" in track} == {
        f"CRNN {name}" for name in ("baseline", "LS", "PL", "PL+LS")
    }
    assert [cells[3] for cells in top_down.values()] == ["24.2%", "26.3%", "28.6%", "31.3%"]
    assert bottom_up["Derivative, without the RBMs"] == ["absent", "-", "100.0%", "-"]
    assert len(integrated) == 5 and "An analysis, not a detector" in text

    listing = data / "metadata/validation/validation.tsv"
    listing.with_name("eval_dcase2018.tsv").write_text("".join(listing.read_text().splitlines(True)[:4]))
    again = sedlab.reproduce("kothinti2019", data, out=out, follow=pytest.fail, **KOTHINTI)
    assert "absent" not in again and tables(again)[2] == integrated


@pytest.mark.parametrize(
    ("paper", "options", "cause"),
    [
        ("kroos2018", {}, "choose from kroos2017, kothinti2019"),
        ("kroos2017", {"generation": 3}, "did you mean generations"),
        ("kroos2017", {"epochs": 0}, "at least 1"),
        ("kothinti2019", {"preset": "huge"}, "no preset 'huge'"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(tmp_path, paper, options, cause):
    with pytest.raises(sedlab.SedlabError, match=cause):
        sedlab.reproduce(paper, tmp_path / "unread", out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_papers_own_data_is_known_by_its_labels(reference_data):
    def listed(*paths):
        labels = events.joined(map(read_labels, paths))
        return Part(events=labels.dropna(), missing=tuple(set(labels["filename"])))

    folds = sorted((reference_data / "tut2017-labels").rglob("*_evaluate.txt"))
    tut = sedlab.Dataset("", "", listed(*folds), folds=dict.fromkeys(range(len(folds)), ()))
    synthetic, validation = (
        listed(*(reference_data / "desed2019-labels").rglob(name))
        for name in ("synthetic*.tsv", "validation.tsv")
    )
    desed = sedlab.Dataset("", "", synthetic, validation)
    known = [[paper.is_its_data(dataset) for dataset in (tut, desed)] for paper in PAPERS.values()]
    assert known == [[True, False], [False, True]]
