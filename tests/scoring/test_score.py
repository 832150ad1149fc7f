import json

import pandas as pd
import pytest
from support.tiny import write_tiny

from sedlab import events
from sedlab.datasets import load_dataset, write_labels
from sedlab.errors import SedlabError
from sedlab.scoring import Rule, Scores, score
from sedlab.scoring.names import pair_names

A_AND_B = events.table([("a.wav", 0, 2, "A"), ("a.wav", 3, 5, "B")])


@pytest.mark.parametrize(
    ("reference", "estimate", "rule", "expected"),
    [
        ("desed-reference.tsv", "desed-estimate.csv", {}, [0.3752, 0.7547, 0.6935, 1.0291, 0.4095, 0.3987]),
        (
            "street-reference.txt",
            "street-estimate.txt",
            {"collar": 0.5, "onset_only": True},
            [1.0617, 0.3101, 0.1314, 2.4507, 0.0167, 0.0139],
        ),
    ],
)
def test_real_outputs_get_sed_evals_scores(reference_data, reference, estimate, rule, expected):
    scores = score(reference_data / "scoring" / reference, reference_data / "scoring" / estimate, **rule)
    figures = [
        scores.to_dict()[kind][name] for kind in ("segment", "event") for name in ("er", "f1", "macro_f1")
    ]
    assert figures == pytest.approx(expected, abs=5e-5)


def test_a_class_that_is_never_found_scores_zero():
    scores = score(A_AND_B, A_AND_B[:1])
    assert scores.classes["B"]["event_f1"] == scores.classes["B"]["segment_f1"] == 0
    assert scores.segment.macro_f1 == scores.event.macro_f1 == 0.5


def test_a_class_that_the_reference_lacks_costs_only_in_the_overall_scores():
    scores = score(A_AND_B[:1], A_AND_B)
    assert (scores.event.macro_f1, scores.event.er, scores.classes["B"]["event_f1"]) == (1, 1, None)


def test_a_clip_without_events_stays_and_takes_its_false_alarm(tmp_path):
    write_labels(A_AND_B, tmp_path / "reference.tsv", recordings=["a.wav", "quiet.wav"])
    scores = score(
        tmp_path / "reference.tsv", events.joined([A_AND_B, events.table([("quiet.wav", 1, 2, "A")])])
    )
    assert (scores.recordings, scores.event.false_alarms, scores.event.misses) == (2, 1, 0)


def test_overlapping_labels_of_one_class_are_scored_as_given(plain_sed_eval):
    reference, estimate = events.table([("a", 0, 5, "A"), ("a", 4, 6, "A")]), events.table([("a", 0, 6, "A")])
    scores = score(reference, estimate)
    assert (scores.segment.er, scores.event.total) == (0, (1, 2, 1))
    assert scores.event.er == pytest.approx(
        plain_sed_eval(reference, estimate, ["a"], Rule())[1].overall_error_rate()["error_rate"]
    )


def test_a_zero_length_event_is_a_point_that_can_be_hit():
    assert score(events.table([("a", 1.5, 1.5, "A")]), events.table([("a", 1.4, 1.6, "A")])).event.f1 == 1


def test_class_names_stay_text_and_are_escaped_in_a_page():
    names = ["NA", "None", "none", "0", "01", "Möwe", "a, b", "<b>x</b>", "overall"]
    table = events.table(("a", at, at + 1, name) for at, name in enumerate(names))
    scores = score(table, table)
    assert list(scores.table.index) == sorted(names)
    assert scores.event.macro_f1 == scores.segment.macro_f1 == 1
    assert "<b>x" not in scores._repr_html_()
    assert "&lt;b&gt;x" in scores._repr_html_()


def test_scores_state_their_rule_and_what_they_cover(tmp_path):
    (write_tiny(tmp_path) / "audio/test1.wav").unlink()
    part = load_dataset(tmp_path).test
    scores = score(part, events.joined([part.events, A_AND_B]), collar=0.5, onset_only=True)
    assert scores.event.f1 == 1
    assert "0.5 s collar, onset only; 1 of 2 recordings" in str(scores)
    assert "1 more in the estimate" in str(scores)
    assert "2 recordings, 1 with no detection" in str(score(tmp_path / "test.tsv", part.events))


def test_detections_named_from_another_folder_score_as_the_run_does(tmp_path):
    part = load_dataset(write_tiny(tmp_path)).test
    found = part.events[1:].assign(onset=part.events["onset"] + 0.1)
    write_labels(found.assign(filename=f"{tmp_path}/" + found["filename"]), tmp_path / "events.tsv")
    assert score(tmp_path / "test.tsv", tmp_path / "events.tsv") == score(part, found)


def test_scores_survive_json_and_folds_pool_their_counts():
    other = events.table([("b.wav", 0, 4, "C")])
    folds = [score(A_AND_B, A_AND_B[:1]), score(other, events.table())]
    pooled = Scores.pooled(folds)
    assert pooled == score(events.joined([A_AND_B, other]), A_AND_B[:1])
    assert Scores.from_dict(json.loads(json.dumps(pooled.to_dict(), allow_nan=False))) == pooled
    with pytest.raises(SedlabError, match="one rule"):
        Scores.pooled([pooled, score(other, other, segment=2)])


def test_a_label_track_pairs_with_the_one_recording_of_a_table(tmp_path):
    write_labels(A_AND_B, tmp_path / "a.txt", "audacity")
    assert score(tmp_path / "a.txt", A_AND_B).event.f1 == 1
    with pytest.raises(SedlabError, match="exactly one"):
        score(tmp_path / "a.txt", A_AND_B.assign(filename=["a.wav", "b.wav"]))


@pytest.mark.parametrize(
    ("estimate", "message"),
    [
        (A_AND_B.assign(filename="other.wav"), "no recording in common"),
        (A_AND_B.assign(onset=4), "estimate, row 0: the offset 2.0 s is before"),
        (pd.DataFrame({"filename": ["a.wav"]}), "estimate has no column onset"),
    ],
)
def test_bad_tables_are_refused(estimate, message):
    with pytest.raises(SedlabError, match=message):
        score(A_AND_B, estimate)


@pytest.mark.parametrize(
    ("reference", "estimate", "expected"),
    [
        (["audio/0.flac"], ["data/audio/0.flac", "audio/10.flac"], {"data/audio/0.flac": "audio/0.flac"}),
        (["data/audio/0.flac"], ["0.flac", "io/0.flac"], {"0.flac": "data/audio/0.flac"}),
        (["../audio/0.flac"], ["C:\\birds\\audio\\0.flac"], {"C:\\birds\\audio\\0.flac": "../audio/0.flac"}),
        (
            ["a/0.wav", "b/0.wav"],
            ["x/b/0.wav", "x/a/0.wav"],
            {"x/a/0.wav": "a/0.wav", "x/b/0.wav": "b/0.wav"},
        ),
        (["0.wav", "a/0.wav"], ["x/0.wav", "x/a/0.wav"], {"x/0.wav": "0.wav", "x/a/0.wav": "a/0.wav"}),
    ],
)
def test_names_pair_when_one_ends_with_the_other(reference, estimate, expected):
    assert pair_names(reference, estimate) == expected


@pytest.mark.parametrize("sides", [(["0.wav"], ["a/0.wav", "b/0.wav"]), (["a/0.wav", "b/0.wav"], ["0.wav"])])
def test_an_ambiguous_name_is_an_error(sides):
    with pytest.raises(SedlabError, match=r"may be a/0\.wav or b/0\.wav"):
        pair_names(*sides)
