"""The three tables of Kothinti et al. (2019), from two runs.

One has the RBMs and the three CRNNs that vote; the other has neither RBMs nor pseudo-labels.
"""

import dataclasses
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sedlab import events
from sedlab.crnn import require_torch
from sedlab.datasets import Dataset
from sedlab.errors import SedlabError
from sedlab.reproduction.study import Paper, Row, Study, Table, listed
from sedlab.runs import Run
from sedlab.salience.analysis import Kind
from sedlab.scoring import Rule, score
from sedlab.systems.detector import Detector
from sedlab.systems.integrated import IntegratedDetector, as_in_the_paper
from sedlab.systems.parts.boundaries import Boundaries
from sedlab.systems.parts.boundaries_oracle import oracle_events, oracle_labels
from sedlab.systems.parts.crnn_detector import CrnnDetector
from sedlab.systems.parts.front import transformed

COLUMNS = {"Eval 2018": ".1%", "Validation": ".1%"}
SUBSET = "eval_dcase2018"
FULL: dict[str, Any] = {"networks": 1, "vote": True, "rbm": True}
PLAIN: dict[str, Any] = FULL | {
    "vote": False,
    "rbm": False,
    "pooling": "linear-softmax",
    "pseudo_labels": False,
}


def tables(study: Study) -> list[Table]:
    require_torch()
    if not len(study.dataset.test):
        raise SedlabError(f"{study.dataset.source}: there is no test part, which every table needs")
    full = study.run("vote", "integrated", **FULL)
    plain = study.run("plain", "integrated", **PLAIN)
    rows = _Rows(study, full)
    boundaries, (both, pseudo, baseline) = _detector(full).boundaries, _detector(full).members
    test, (linear,) = study.dataset.test, _detector(plain).members
    top_down = [
        rows.row("Baseline", rows.alone(baseline), 0.2259, 0.2418),
        rows.row("Linear softmax (LS)", rows.alone(linear), 0.2448, 0.2630),
        rows.row("Pseudo-labels (PL)", rows.alone(pseudo), 0.2650, 0.2861),
        rows.row("PL+LS", rows.alone(both), 0.2970, 0.3129),
    ]
    bottom_up = [
        rows.row("Derivative", oracle_events(boundaries, test), 0.4416, 0.4532),
        rows.row("Kalman filter", oracle_events(boundaries, test, kind="kalman"), 0.4325, 0.4152),
        rows.row("PL+LS boundaries", oracle_labels(test.events, rows.alone(both)), 0.3605, 0.3727),
        rows.row("Derivative, without the RBMs", oracle_events(_detector(plain).boundaries, test)),
        rows.row("Derivative, with no training", oracle_events(Boundaries(), test)),
    ]
    voters = [both, pseudo, baseline]
    integrated = [
        rows.row("Derivative, PL+LS", rows.integrated("derivative", [both]), 0.3461),
        rows.row("Derivative, vote", rows.integrated("derivative", voters), 0.3531),
        rows.row("Kalman filter, PL+LS", rows.integrated("kalman", [both]), 0.3437),
        rows.row("Kalman filter, vote", rows.integrated("kalman", voters), 0.3500),
    ]
    assert full.scores
    if full.spec.settings["fit_decoding"]:
        integrated.append(Row("Vote, blended with the mean posteriors", [full.scores.event.macro_f1]))
    covered = f"Macro event F1 on {dataclasses.replace(full.scores, silent=0).coverage}."
    oracle = "An analysis, not a detector: the reference gives the labels, and picks each clip's constants."
    return [
        Table("Table 1: top-down systems", COLUMNS, top_down, covered),
        Table("Table 2: boundaries with oracle labels", COLUMNS, bottom_up, f"{covered} {oracle}"),
        Table("Table 3: integrated systems", {"Validation": COLUMNS["Validation"]}, integrated, covered),
    ]


class _Rows:
    """Events in the test part, and their scores. Each CRNN hears each clip once."""

    def __init__(self, study: Study, run: Run) -> None:
        self.study, self.run, self.test = study, run, study.dataset.test
        self.heard: dict[CrnnDetector, list[np.ndarray]] = {}

    def row(self, name: str, estimate: pd.DataFrame, *published: float) -> Row:
        """With one published figure, the row has the last column alone."""
        subset = self.study.dataset.subsets.get(SUBSET)
        parts = [self.test.only(subset) if subset else None, self.test][-len(published) :]
        rule = dataclasses.asdict(self.study.paper.rule)
        return Row(
            name,
            [score(part, estimate, **rule).event.macro_f1 if part else None for part in parts],
            published,
        )

    def alone(self, crnn: CrnnDetector) -> pd.DataFrame:
        return self._events(crnn, self._posteriors(crnn))

    def integrated(self, salience: Kind, members: Sequence[CrnnDetector]) -> pd.DataFrame:
        trained = _detector(self.run)
        detector = as_in_the_paper(trained.classes, trained.boundaries, members, salience)
        curves = (trained.curves(self.run.frame_scores(one.name)) for one in self.test.recordings)
        posteriors = zip(*map(self._posteriors, members), strict=True)
        return self._events(detector, map(detector.scores_of, posteriors, curves))

    def _posteriors(self, crnn: CrnnDetector) -> list[np.ndarray]:
        if crnn not in self.heard:
            futures = self.study.workers.map(partial(_hear, crnn), [one.path for one in self.test.recordings])
            self.heard[crnn] = [future.result() for future in futures]
        return self.heard[crnn]

    def _events(self, detector: Detector, scores: Iterable[np.ndarray]) -> pd.DataFrame:
        pairs = zip(self.test.recordings, scores, strict=True)
        return events.joined(
            detector.decode(some, name=one.name, duration=one.duration) for one, some in pairs
        )


def _hear(crnn: CrnnDetector, path: Path) -> np.ndarray:
    return crnn.scores_of(transformed(crnn.mel, path))


def _detector(run: Run) -> IntegratedDetector:
    detector = run.detector
    assert isinstance(detector, IntegratedDetector)
    return detector


def _is_desed(dataset: Dataset) -> bool:
    return "Electric_shaver_toothbrush" in dataset.classes and listed(dataset.test) == 1168


PAPER = Paper(
    citation="Kothinti, Sell, Watanabe and Elhilali (2019)",
    data_name="DESED 2019",
    is_its_data=_is_desed,
    rule=Rule(),
    systems=("integrated",),
    tables=tables,
)
