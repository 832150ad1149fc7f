import math

import pytest
from support.tiny import write_tiny

from sedlab.datasets import Corrections, Event, load_dataset
from sedlab.errors import SedlabError

DOG, CAT, FOUND = Event("a.wav", 1, 2, "dog"), Event("b.wav", 3, 4, "cat"), Event("a.wav", 5, 6, "dog")


@pytest.fixture
def corrections(folder):
    files = {"train.csv": "a.wav,1,2,dog\n", "test.csv": "b.wav,3,4,cat\n", "a.wav": 8, "b.wav": 8}
    return Corrections(load_dataset(folder(files)))


def rows(table):
    return sorted(table.itertuples(index=False, name=None))


def test_each_decision_changes_the_labels_and_can_be_undone(corrections):
    steps = [
        (lambda: corrections.accept(FOUND), [DOG, FOUND, CAT]),
        (lambda: corrections.accept(FOUND), [DOG, FOUND, CAT]),
        (lambda: corrections.reject(DOG), [FOUND, CAT]),
        (lambda: corrections.reject(DOG), [FOUND, CAT]),
        (lambda: corrections.relabel(CAT, " owl "), [FOUND, ("b.wav", 3, 4, "owl")]),
        (lambda: corrections.resize(FOUND, 4, 99), [("a.wav", 4, 8, "dog"), ("b.wav", 3, 4, "owl")]),
    ]
    for decide, expected in steps:
        decide()
        assert rows(corrections.events) == expected
    for expected in reversed([[DOG, CAT], *(expected for _, expected in steps[:-1])]):
        assert corrections.undo()
        assert rows(corrections.events) == expected
    assert corrections.undo() is None


def test_impossible_decisions_change_nothing(corrections):
    for onset, offset in (2, 1), (-1, 1), (9, 10), (math.nan, 1):
        with pytest.raises(SedlabError, match="lasts 8 s"):
            corrections.resize(DOG, onset, offset)
    for label in " ", "a\tb":
        with pytest.raises(SedlabError, match="needs a name"):
            corrections.relabel(DOG, label)
    with pytest.raises(SedlabError, match="not a labelled recording"):
        corrections.accept(DOG._replace(filename="c.wav"))
    assert (corrections.history, rows(corrections.events)) == ((), [DOG, CAT])


def test_saving_never_overwrites(corrections):
    with pytest.raises(SedlabError, match="need a new folder"):
        corrections.save(corrections.dataset.source)
    assert rows(load_dataset(corrections.dataset.source).train.events) == [DOG]


def test_a_split_that_sedlab_made_is_saved_as_it_was(folder, tmp_path):
    table = "".join(f"{number}.wav,0,1,owl\n" for number in range(7))
    before = load_dataset(folder({"labels.csv": table} | {f"{number}.wav": 1 for number in range(6)}))
    after = load_dataset(Corrections(before).save(tmp_path / "corrected"))
    assert (after.train.recordings, after.train.missing) == (before.train.recordings, ("6.wav",))
    assert after.test.recordings == before.test.recordings
    assert all(after.fold(k).test.recordings == before.fold(k).test.recordings for k in before.folds)


@pytest.mark.parametrize("layout", ["plain", "tut", "desed"])
def test_the_saved_folder_is_the_same_data_set_but_for_the_corrections(tmp_path, layout):
    root = write_tiny(tmp_path / "original", layout=layout)
    load_dataset(root).train.recordings[-1].path.unlink()
    before = load_dataset(root)
    corrections, first = Corrections(before), rows(before.train.events)[:4]
    for event in first[:3]:  # all of one recording's
        corrections.reject(event)
    corrections.relabel(first[3], "=1+1")
    after = load_dataset(corrections.save(tmp_path / "corrected"))
    assert rows(after.train.labels) == sorted([(*first[3][:3], "=1+1"), *rows(before.train.labels)[4:]])
    assert rows(after.test.events) == rows(before.test.events)
    for part in "train", "test", "weak", "unlabelled":
        assert getattr(after, part).recordings == getattr(before, part).recordings
    assert (after.folds, after.train.missing) == (before.folds, before.train.missing)
    assert after.title == "original, corrected"


def test_a_journal_keeps_decisions_and_their_undoing(corrections, tmp_path):
    def reopened():
        return Corrections(corrections.dataset, journal=tmp_path / "labels/journal.json")

    first = reopened()
    first.accept(FOUND)
    first.relabel(CAT, "owl")
    assert (reopened().history, rows(reopened().events)) == (first.history, rows(first.events))
    reopened().undo()
    assert rows(reopened().events) == [DOG, FOUND, CAT]
    (tmp_path / "labels/journal.json").write_text("[{")
    with pytest.raises(SedlabError, match=r"journal\.json: damaged"):
        reopened()
