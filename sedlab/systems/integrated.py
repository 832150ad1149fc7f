"""Kothinti et al. (2019), whole: salience finds the events' boundaries, and CRNNs say what they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
from sedlab.systems.parts.refiner import blend
from sedlab.systems.parts.tuning import Marker, tune_decodings
from sedlab.systems.system import System, Task, Training

VOTERS = (Recipe("linear-softmax", True), Recipe("attention", True), Recipe("attention", False))
SHARES = (0.0, 0.3, 0.6, 1.0)


@dataclass(frozen=True, kw_only=True)
class IntegratedSettings(CrnnSettings):
    salience: Kind = setting("derivative", "The measure of change whose peaks are onsets.")
    vote: bool = setting(False, "Let three CRNNs vote: PL+LS, PL and the baseline.")


@dataclass(frozen=True, kw_only=True, eq=False)
class IntegratedDetector(Detector):
    """Its frame scores are the members' mean posteriors, each member's own, and the boundaries' curves.

    A class's events are decoded from a blend of its posterior and of the spans that it labels.
    """

    boundaries: Boundaries
    members: tuple[CrnnDetector, ...]  # none while the boundaries are being trained
    salience: Kind
    share: float = 1.0  # of the labelled spans in the blend
    own_constants: bool = False  # each class labels spans found with its own constants, not the strongest's

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hop != self.boundaries.hop or any(one.classes != self.classes for one in self.members):
            raise ValueError("the boundaries and CRNNs do not fit the detector's hop and classes")

    @property
    def size(self) -> Size:
        return Size(self.boundaries.parameters + sum(member.size.parameters for member in self.members))

    @property
    def decodes_whole(self) -> bool:
        return True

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
        posteriors = scores[:, : -self.boundaries.width].reshape(len(scores), -1, len(self.classes))
        painted = np.zeros_like(posteriors[:, 0])
        for label in self.classes if self.own_constants else [self.strongest_class(scores)]:
            spans = self.boundaries.spans(self.curves(scores), duration, kind=self.salience, label=label)
            for first, end in np.rint(spans[:, :2] / self.hop).astype(int).tolist():
                if len(inside := posteriors[first:end]):
                    means = inside.mean(axis=0)
                    winner = majority(means[1:])
                    if not self.own_constants or self.classes[winner] == label:
                        painted[first:end, winner] = painted[first:end, winner].clip(min=means[0, winner])
        return painted

    def refined(self, scores: np.ndarray, duration: float) -> np.ndarray:
        return blend(scores[:, : len(self.classes)], self.labelled(scores, duration), self.share)

    def _with_mean(self, columns: np.ndarray) -> np.ndarray:
        """Posteriors are clipped, since a change of frame rate overshoots a little."""
        members = columns[:, : -self.boundaries.width].clip(0, 1)
        each = members.reshape(len(columns), len(self.members), len(self.classes))
        return np.hstack([each.sum(axis=1) / max(len(self.members), 1), members, self.curves(columns)])


def majority(posteriors: np.ndarray) -> int:
    """The class that most of (members, classes) rank first; of several, that with the highest mean."""
    votes = np.bincount(posteriors.argmax(axis=1), minlength=posteriors.shape[1])
    return int(np.lexsort((posteriors.sum(axis=0), votes))[-1])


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
    )


def _fitted(task: Task, detector: IntegratedDetector, trained: Trained) -> IntegratedDetector:
    """With the blend and the decoding that score best on the held-out recordings."""
    detector, recordings = replace(detector, own_constants=True), trained.held_out.recordings
    curves = task.map(detector.boundaries.curves, [one.path for one in recordings], "Salience")
    scores = list(map(detector.scores_of, zip(*trained.posteriors, strict=True), curves))
    posteriors = np.concatenate([some[:, : len(detector.classes)] for some in scores])
    labelled = np.concatenate(list(map(detector.labelled, scores, (one.duration for one in recordings))))
    marker = Marker(trained.held_out, list(map(len, scores)), hop=detector.hop, rule=task.rule)

    def trial(share: float) -> tuple[float, IntegratedDetector]:
        blended = blend(posteriors, labelled, share)
        decodings = tune_decodings(marker, blended, detector.classes)
        merit = sum(map(marker.merit, detector.classes, blended.T, decodings))
        return merit, replace(detector, share=share, decodings=decodings)

    _, best = max(map(trial, SHARES), key=lambda pair: pair[0])
    task.note(f"Events are read from a blend: {best.share:.0%} labelled salience spans, the rest posteriors.")
    return best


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
    return _fitted(task, detector, trained) if len(trained.held_out) else detector


SYSTEM = System(
    name="integrated",
    summary="Boundaries from bottom-up salience, labelled by a CRNN.",
    defaults=IntegratedSettings(),
    presets={"paper": PAPER_CRNN | {"salience": "derivative", "vote": True}},
    train=train,
    detector=IntegratedDetector,
    needs_times=False,
)
