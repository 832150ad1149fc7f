import math

import numpy as np
import pytest

from sedlab import events
from sedlab.scoring import PSDS1, PSDS2, psds


def noisy_case(seed, recordings, levels):
    """Noisy frame scores for three classes whose true events they partly follow, and partly confuse."""
    rng = np.random.RandomState(seed)  # its stream never changes
    rows, scores, durations = [], {}, {}
    for number in range(recordings):
        name, frames = f"r{number}", rng.randint(300, 900)
        active = np.zeros((frames, 3))
        for column in range(3 * bool(number)):
            for first, end in np.sort(rng.choice(frames - 1, 2 * rng.randint(4), replace=False)).reshape(
                -1, 2
            ):
                rows.append((name, first / 10 + 0.03, end / 10 + 0.01, "abc"[column]))
                active[first:end, column] = rng.uniform(0.3, 2)
        noisy = active + 0.4 * np.roll(active, 1, axis=1) + rng.normal(0, 0.8, active.shape)
        smooth = np.column_stack([np.convolve(column, np.ones(9) / 9, "same") for column in noisy.T])
        scores[name] = 1 / (1 + np.exp(1 - 2 * smooth))
        scores[name] = np.round(scores[name] * levels) / levels if levels else scores[name]
        durations[name] = frames / 10 - 0.04
    return rows, scores, durations


@pytest.mark.parametrize(
    ("case", "expected"),
    [  # from sed_scores_eval 0.0.4, `intersection_based.psds`
        ((0, 12, None), [0.377022392, 0.697745648]),
        ((1, 12, 20), [0.311010625, 0.671314364]),
        ((2, 4, None), [0.438804379, 0.814107164]),
        ((3, 25, 100), [0.408678039, 0.864304081]),
        ((4, 12, 4), [0.153327258, 0.620758248]),
    ],
)
def test_psds_equals_sed_scores_eval(case, expected):
    rows, scores, durations = noisy_case(*case)
    options = {"classes": list("abc"), "hop": 0.1, "durations": durations}
    values = [psds(events.table(rows), scores, scenario=scenario, **options) for scenario in (PSDS1, PSDS2)]
    assert values == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("scenario", [PSDS1, PSDS2])
def test_the_extremes(scenario):
    overlapping = [("a", 1, 5, "x"), ("a", 4, 6, "x"), ("a", 2.5, 2.5, "x")]
    perfect = {"a": events.roll(events.table(overlapping), ["x", "y"], frames=1000, hop=0.1)}

    def value(rows, scores=perfect):
        options = {"classes": ["x", "y"], "hop": 0.1, "durations": {"a": 100}, "scenario": scenario}
        return psds(events.table(rows), scores, **options)

    assert value(overlapping) == 1
    assert value(overlapping, {"a": np.zeros((1000, 2))}) == 0
    assert value([*overlapping, ("a", 20, 21, "unlearned")]) == 0  # a mean of 0.5, less a spread of 0.5
    assert math.isnan(value([]))
