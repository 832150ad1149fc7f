"""Kothinti et al. (2019), whole: salience finds the events' boundaries, and CRNNs say what they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sedlab import streams
from sedlab.crnn import require_torch
from sedlab.decoding import Decoding
from sedlab.features.frame_rate import Reframe, with_length
from sedlab.salience.analysis import Kind
from sedlab.settings import setting
from sedlab.systems.detector import Detector, Size
from sedlab.systems.parts.boundaries import Boundaries
from sedlab.systems.parts.boundaries_training import train_boundaries
from sedlab.systems.parts.crnn_data import single_class
from sedlab.systems.parts.crnn_detector import CrnnDetector
from sedlab.systems.parts.crnn_settings import PAPER_CRNN, CrnnSettings
from sedlab.systems.parts.crnn_training import Recipe, Trained, train_crnns
from sedlab.systems.parts.front import transformed
from sedlab.systems.parts.tuning import Marker, tune_decodings
from sedlab.systems.system import System, Task, Training

VOTERS = (Recipe("linear-softmax", True), Recipe("attention", True), Recipe("attention", False))
SHARES = (0.0, 0.5, 1.0)


@dataclass(frozen=True, kw_only=True)
class IntegratedSettings(CrnnSettings):
    salience: Kind = setting("derivative", "The measure of change whose peaks are onsets.")
    vote: bool = setting(
        False, "Let PL+LS, PL and baseline CRNNs vote, whatever pooling and pseudo_labels say."
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class IntegratedDetector(Detector):
    """Its frame scores are the members' mean posteriors, each member's own, and the boundaries' curves.

    A class's events are decoded from a blend of its posterior and of the spans that it labels.
    """

    boundaries: Boundaries
    members: tuple[CrnnDetector, ...]  # none while the boundaries are being trained
    salience: Kind
    shares: tuple[float, ...]  # of the labelled spans in each class's blend: in the paper, 1

    decodes_whole = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.shares) != len(self.classes) or any(one.classes != self.classes for one in self.members):
            raise ValueError("the CRNNs and shares do not fit the classes")
        if self.hop != self.boundaries.hop:
            raise ValueError("the hop is not that of the boundaries")

    @property
    def size(self) -> Size:
        return Size(self.boundaries.parameters + sum(member.size.parameters for member in self.members))

    def stage(self, rate: int, channels: int) -> streams.Stage:
        members = (
            streams.Chain(member.stage(rate, channels), Reframe(member.hop, self.hop))
            for member in self.members
        )
        columns = streams.Stack(*members, self.boundaries.stage(rate, channels))
        return streams.Chain(columns, streams.Apply(self._with_mean))

    def scores_of(self, posteriors: Sequence[np.ndarray], curves: np.ndarray) -> np.ndarray:
        """One recording's frame scores, from each member's posteriors and the boundaries' curves."""
        members = (
            with_length(streams.drain(Reframe(member.hop, self.hop), [scores]), len(curves))
            for member, scores in zip(self.members, posteriors, strict=True)
        )
        return self._with_mean(np.hstack([*members, curves]))

    def curves(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, -self.boundaries.width :]

    def strongest_class(self, scores: np.ndarray) -> str | None:
        """The class with the highest mean posterior, whose constants the boundaries use."""
        means = scores[:, : len(self.classes)].mean(axis=0)
        return self.classes[means.argmax()] if means.any() else None

    def labelled(self, scores: np.ndarray, duration: float) -> np.ndarray:
        """Each span's mean posterior along it, in the column of the class that wins it: (frames, classes)."""
        count, label = len(self.classes), self.strongest_class(scores)
        spans = self.boundaries.spans(self.curves(scores), duration, kind=self.salience, label=label)
        painted = np.zeros((len(scores), count), np.float32)
        for first, end in np.rint(spans[:, :2] / self.hop).astype(int):
            if first < min(end, len(scores)):
                means = scores[first:end, : -self.boundaries.width].mean(axis=0).reshape(-1, count)
                winner = majority(means[1:])
                painted[first:end, winner] = painted[first:end, winner].clip(min=means[0, winner])
        return painted

    def refined(self, scores: np.ndarray, duration: float) -> np.ndarray:
        posteriors = scores[:, : len(self.classes)]
        return blend(posteriors, self.labelled(scores, duration), self.shares)

    def _with_mean(self, columns: np.ndarray) -> np.ndarray:
        members = columns[:, : -self.boundaries.width].clip(
            0, 1
        )  # a change of frame rate overshoots a little
        each = members.reshape(len(columns), len(self.members), len(self.classes))
        return np.hstack([each.sum(axis=1) / max(len(self.members), 1), members, self.curves(columns)])


def majority(posteriors: np.ndarray) -> int:
    """The class that most of (members, classes) rank first; of several, that with the highest mean."""
    votes = np.bincount(posteriors.argmax(axis=1), minlength=posteriors.shape[1])
    return int(np.lexsort((posteriors.sum(axis=0), votes))[-1])


def blend(posteriors: np.ndarray, labelled: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    return posteriors + np.array(shares, np.float32) * (labelled - posteriors)


def as_in_the_paper(
    classes: tuple[str, ...], boundaries: Boundaries, members: Sequence[CrnnDetector], salience: Kind
) -> IntegratedDetector:
    """Every span is an event, and there are no others."""
    return IntegratedDetector(
        system="integrated",
        classes=classes,
        hop=boundaries.hop,
        decodings=(Decoding(threshold=0),) * len(classes),
        boundaries=boundaries,
        members=tuple(members),
        salience=salience,
        shares=(1.0,) * len(classes),
    )


def train(task: Task, settings: IntegratedSettings) -> Training:
    require_torch()

    def joined(boundaries: Boundaries, members: Sequence[CrnnDetector] = ()) -> IntegratedDetector:
        return as_in_the_paper(task.data.classes, boundaries, members, settings.salience)

    alone = Recipe(settings.pooling, settings.pseudo_labels and bool(single_class(task.data.weak)))
    boundaries = yield from train_boundaries(task, settings, draft=joined)
    trained = yield from train_crnns(
        task,
        settings,
        VOTERS if settings.vote else [alone],
        boundaries,
        draft=lambda some: joined(boundaries, some),
    )
    detector = joined(boundaries, trained.detectors)
    return detector


SYSTEM = System(
    name="integrated",
    summary="Boundaries from bottom-up salience, labelled by a CRNN.",
    defaults=IntegratedSettings(),
    presets={"paper": PAPER_CRNN | {"salience": "derivative", "vote": True}},
    train=train,
    detector=IntegratedDetector,
)
