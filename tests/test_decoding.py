import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.chunks import ragged

from sedlab import events
from sedlab.datasets import Part, Recording
from sedlab.decoding import Decoding, Follower, find_spans
from sedlab.errors import SedlabError
from sedlab.scoring import Rule
from sedlab.systems.parts.tuning import Marker, tune_decodings

frames = st.integers(0, 6)
decodings = st.builds(
    Decoding,
    threshold=st.sampled_from([0.2871, 0.5193]),
    peak=st.sampled_from([0, 0.8017]),
    smoothing=frames,
    median=frames,
    gap=frames,
    min_length=frames,
)


def bursts(seed):
    rng = np.random.default_rng(seed)
    return (rng.random(300) ** 0.5 * np.repeat(rng.random(20) < 0.4, 15)).astype(np.float32)


def plain_spans(scores, decoding):
    def mean(values, length):
        return np.array(
            [np.mean(values[max(i - length // 2, 0) : i + length // 2 + 1]) for i in range(len(values))]
        )

    smooth = mean(scores, int(decoding.smoothing))
    spans = []
    for frame in np.flatnonzero(mean(smooth > decoding.threshold, int(decoding.median)) > 0.5):
        if spans and frame - spans[-1][1] < max(decoding.gap, 1):
            spans[-1][1:] = frame + 1, max(spans[-1][2], smooth[frame])
        else:
            spans.append([frame, frame + 1, smooth[frame]])
    return [span for span in spans if span[1] - span[0] >= decoding.min_length and span[2] > decoding.peak]


@given(st.integers(0, 999), decodings)
def test_decoding_equals_its_definition(seed, decoding):
    expected = np.reshape(plain_spans(bursts(seed), decoding), (-1, 3))
    np.testing.assert_allclose(decoding.spans(bursts(seed), hop=1, duration=300), expected, atol=1e-5)


@given(st.integers(0, 999), decodings)
def test_following_equals_decoding_at_once(seed, decoding):
    follower, chunks = Follower(decoding, 1), ragged(bursts(seed), seed, count=40)
    found = [follower.push(chunk, last=chunk is chunks[-1]) for chunk in chunks]
    np.testing.assert_allclose(
        np.concatenate(found), find_spans(bursts(seed), *decoding.in_frames(1)), atol=1e-6
    )


def test_overlapping_labels_of_one_class_train_as_one_and_a_point_takes_a_frame():
    table = events.table([("a", 0, 5, "x"), ("a", 4, 6, "x"), ("a", 8, 8, "x")])
    assert np.flatnonzero(events.roll(table, ["x"], frames=10, hop=1)).tolist() == [0, 1, 2, 3, 4, 5, 8]


def test_tuning_mends_scores_that_are_low_and_ragged():
    table = events.table([("a", 6 * k + 1, 6 * k + 4, "x") for k in range(30)])
    marker = Marker(Part((Recording("a", None, 180, 8000, 1),), table), [1800], hop=0.1, rule=Rule())
    scores = 0.05 + 0.3 * marker.targets(["x", "unseen"]) * (np.arange(1800)[:, None] % 5 != 2)
    tuned, _ = tune_decodings(marker, scores, ["x", "unseen"])
    assert marker.errors("x", scores[:, 0], Decoding())["event_f1"] == 0
    assert marker.errors("x", scores[:, 0], tuned)["event_f1"] == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"gap": "wide"}, "a number"),
        ({"gap": -1}, "at least 0"),
        ({"gap": "nan"}, "finite"),
        ({"gaps": 1}, "mean gap"),
    ],
)
def test_a_bad_setting_is_named(changes, cause):
    with pytest.raises(SedlabError, match=cause):
        Decoding().updated(changes)
