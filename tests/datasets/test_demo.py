import numpy as np
import pytest

from sedlab import audio
from sedlab.datasets import demo, load_dataset, summarise
from sedlab.datasets.demo import scenes, sounds
from sedlab.errors import SedlabError


def test_the_demo_has_every_part_with_every_class_and_says_it_is_synthetic():
    dataset = load_dataset()
    summary = summarise(dataset)
    assert (dataset.source, "synthetic" in dataset.title, summary.problems) == ("demo", True, ())
    assert dataset.classes == ("bird", "brakes", "car", "footsteps", "horn")
    assert summary.classes[["train", "test", "weak"]].min(axis=None) >= 5
    assert summary.parts.loc["train", "overlap"] > 0.3
    assert all(dataset.fold(number).test.events["event_label"].nunique() == 5 for number in (1, 2, 3, 4))
    assert len(dataset.unlabelled) == 12
    left, right = audio.read(dataset.test.recordings[0].path).T
    assert 0.1 < np.corrcoef(left, right)[0, 1] < 0.99


@pytest.mark.parametrize("label", sounds.SOUNDS)
def test_a_sound_lies_where_its_label_says(monkeypatch, label):
    monkeypatch.setattr(
        scenes, "_background", lambda rng, seconds: np.zeros((2, 5 * sounds.RATE), np.float32)
    )
    for seed in range(6):
        samples, heard = scenes.clip(np.random.default_rng(seed), 5, label)
        loud = np.flatnonzero(np.abs(samples).max(axis=0) > 1e-3 * np.abs(samples).max()) / sounds.RATE
        assert label in [event[2] for event in heard]
        assert loud[[0, -1]] == pytest.approx([heard[0][0], max(event[1] for event in heard)], abs=0.1)


def test_it_is_written_once_and_again_the_same_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("SEDLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(demo, "PARTS", dict.fromkeys(demo.PARTS, (2, 10)))
    path = load_dataset().train.recordings[0].path
    content, written = path.read_bytes(), path.stat().st_mtime_ns
    load_dataset()
    assert path.stat().st_mtime_ns == written
    for damage in (path.unlink, lambda: path.write_bytes(content[:-9] + bytes(9))):
        damage()
        load_dataset()
        assert path.read_bytes() == content


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SEDLAB_CACHE", str(tmp_path / "file"))
    with pytest.raises(SedlabError, match="set SEDLAB_CACHE"):
        load_dataset()
