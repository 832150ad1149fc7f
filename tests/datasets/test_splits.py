from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from sedlab import events
from sedlab.datasets import Part, Recording, inner_folds


def part(groups, labels):
    recordings = (Recording(str(at), Path(), 10.0, 8000, 1, group) for at, group in enumerate(groups))
    return Part(
        tuple(recordings), events.table((str(at), 0, 1, label) for at, label in enumerate(labels) if label)
    )


@given(
    st.lists(st.tuples(st.sampled_from([None, "a", "b", "0"]), st.sampled_from(["", "x", "y"])), max_size=12),
    st.integers(2, 5),
    st.integers(0, 9),
)
def test_each_recording_is_held_out_once_with_its_group(clips, count, seed):
    whole = part([group for group, _ in clips], [label for _, label in clips])
    groups = len({recording.group or recording for recording in whole.recordings})
    folds = inner_folds(whole, count, seed=seed)
    assert len(folds) == (min(count, groups) if groups > 1 else 0)
    for fit, held in folds:
        assert held.recordings
        assert (len(fit) + len(held), len(fit.events) + len(held.events)) == (len(whole), len(whole.events))
        assert {one.group for one in fit.recordings} & {one.group for one in held.recordings} <= {None}
    assert sorted(one.name for _, held in folds for one in held.recordings) == sorted(
        one.name for one in whole.recordings if folds
    )


def test_a_rare_class_reaches_every_fold_and_the_seed_decides_the_rest():
    whole = part([None] * 40, ["rare"] * 4 + ["common"] * 36)
    splits = [[held for _, held in inner_folds(whole, 4, seed=seed)] for seed in (0, 0, 1)]
    for held in splits[0] + splits[2]:
        assert held.events["event_label"].value_counts().to_dict() == {"common": 9, "rare": 1}
    assert splits[0][0].recordings == splits[1][0].recordings != splits[2][0].recordings
