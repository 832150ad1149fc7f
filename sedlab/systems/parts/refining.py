"""Giving a detector a `Chooser`, for the classes where held-out recordings show a gain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from sedlab import audio, streams
from sedlab.datasets import Dataset, Part, inner_folds
from sedlab.decoding import Decoding
from sedlab.errors import SedlabError
from sedlab.features.frame_rate import with_length
from sedlab.features.texture import Texture
from sedlab.salience import spans
from sedlab.scoring import Rule
from sedlab.systems.detector import Detector
from sedlab.systems.parts.chooser import Chooser, class_evidence, loudness_of
from sedlab.systems.parts.front import usual_rate
from sedlab.systems.parts.tuning import CAUTION, Marker, tune_decodings
from sedlab.systems.system import Task

HEIGHTS = (1000.0, 1.0, 0.25)  # of salient boundaries; no salience reaches the first
HEIGHT_MARGIN = 0.005  # of merit, that each lower height must gain
RIDGE, MOST_RIDGE = 0.01, 10.0  # for each event: a few events could not move weights that were held firmly
MOST_FRAMES = 1_000_000  # in the stretches that the weights are fitted to, shared evenly by the classes
D = TypeVar("D", bound=Detector)


def refine(detector: D, held_out: Part, rule: Rule | None = None) -> D:
    """A copy of any detector, with a chooser and decoder fitted to recordings that it has not seen."""
    if detector.decodes_whole:
        raise SedlabError(f"this {detector.system} detector uses salience boundaries already")
    if held_out.events.empty:
        raise SedlabError("refining needs recordings with labelled events")
    task = Task(Dataset("held-out", "held-out", held_out), rule or Rule())
    opinions = [_opinions(detector, recording.path) for recording in held_out.recordings]
    marker = Marker(held_out, list(map(len, opinions)), hop=detector.hop, rule=task.rule)
    return with_chooser(detector, task, marker, np.concatenate(opinions))


def with_chooser(detector: D, task: Task, marker: Marker, opinions: np.ndarray) -> D:
    """`opinions` are of the marker's recordings, from a model that never heard them.

    As with decodings, all classes go one way, and a class departs from it only for a clear gain.
    """
    classes, source = detector.classes, detector.salience_source(usual_rate(marker.part))
    paths = [recording.path for recording in marker.part.recordings]
    levels = task.map(partial(loudness_of, source, detector.hop), paths, "Salience")
    evidence = np.hstack([opinions, np.concatenate(list(map(with_length, levels, np.diff(marker.edges))))])
    trial = _Trial(classes, marker, evidence, _halves(marker))
    plain = tune_decodings(marker, opinions, classes)

    choosers = [chooser for height in HEIGHTS if (chooser := trial.chooser(source, height))]
    helped, best = np.zeros(len(classes), bool), None
    if choosers:
        worths = np.array(list(map(trial.refined_worth, choosers)))
        margins = HEIGHT_MARGIN * len(marker.part.events) * np.arange(len(choosers))
        place = (worths.sum(axis=1) - margins).argmax()
        gains, lengths = worths[place] - trial.plain_worth(), np.array(choosers[place].lengths)
        helped = (lengths > 0) & (gains > (-CAUTION if gains.sum() > CAUTION else CAUTION))
        best = replace(choosers[place], lengths=tuple((helped * lengths).tolist())) if helped.any() else None
    task.note(f"By the gain on held-out recordings, salience refines {_named(classes, helped)}.")
    decodings = tuple(Decoding() if own else tuned for own, tuned in zip(helped, plain, strict=True))
    return replace(detector, decodings=decodings, chooser=best)


Half = tuple[Marker, np.ndarray]  # of the recordings, and which frames are theirs


@dataclass(frozen=True, eq=False)
class _Trial:
    """A class's worth is its merit times its number of events, summed over the halves."""

    classes: Sequence[str]
    marker: Marker
    evidence: np.ndarray
    halves: Sequence[Half]

    def chooser(self, source: Texture, height: float) -> Chooser | None:
        """Logistic regression from the traits of all classes' spans to their hits, if only some are hits."""
        from sklearn.linear_model import LogisticRegression

        each = (self._examples(k, height) for k in range(len(self.classes)))
        traits, hits = map(np.concatenate, zip(*each, strict=True))
        if hits.all() or not hits.any():
            return None
        events = self.marker.part.events
        ridge = min(RIDGE * len(events), MOST_RIDGE)
        model = LogisticRegression(C=1 / ridge, solver="newton-cholesky").fit(traits, hits)
        weights = np.append(model.coef_, model.intercept_).astype(np.float32)
        frames = (events["offset"] - events["onset"]) / self.marker.hop
        lengths = frames.groupby(events["event_label"]).mean().clip(1).reindex(self.classes, fill_value=0.0)
        return Chooser(source, weights, height, tuple(lengths))

    def refined_worth(self, chooser: Chooser) -> np.ndarray:
        worths = np.zeros(len(self.classes))
        for k, label in enumerate(self.classes):
            scores = np.concatenate([chooser.refined(evidence, k) for evidence in self._recordings(k)])
            worths[k] = sum(_worth(half, label, scores, Decoding()) for half in self.halves)
        return worths

    def plain_worth(self) -> np.ndarray:
        """A decoding flatters the recordings that it was tuned to, so each half gets the other's."""
        worths = np.zeros(len(self.classes))
        for half, (other, frames) in zip(self.halves, self.halves[::-1], strict=True):
            decodings = tune_decodings(other, self.evidence[frames, : len(self.classes)], self.classes)
            worths += list(map(partial(_worth, half), self.classes, self.evidence.T, decodings))
        return worths

    def _examples(self, k: int, height: float) -> tuple[np.ndarray, np.ndarray]:
        """The traits of one class's spans, and whether each is a hit."""
        stretches = [
            (recording, start, evidence[start:end])
            for recording, evidence in enumerate(self._recordings(k))
            for start, end in spans.stretches(evidence[:, spans.SCORE], True)[0]
        ]
        places, traits = [np.empty((0, 3), int)], [np.empty((0, spans.TRAITS))]
        stride = len(self.classes) * sum(len(evidence) for _, _, evidence in stretches) // MOST_FRAMES + 1
        for recording, start, evidence in stretches[::stride]:
            found, _, own = spans.proposals(evidence, height)
            places.append(np.column_stack([np.full(len(found), recording), start + found]))
            traits.append(own)
        return np.concatenate(traits), self.marker.hits(self.classes[k], np.concatenate(places))

    def _recordings(self, k: int) -> list[np.ndarray]:
        return np.split(class_evidence(self.evidence, k, len(self.classes)), self.marker.edges[1:-1])


def _halves(marker: Marker) -> list[Half]:
    """Two that share no group or, where there cannot be, the whole."""
    lengths, halves = np.diff(marker.edges), []
    for part in [held for _, held in inner_folds(marker.part, 2, seed=0)] or [marker.part]:
        names = {recording.name for recording in part.recordings}
        own = np.array([recording.name in names for recording in marker.part.recordings])
        halves.append((Marker(part, lengths[own], hop=marker.hop, rule=marker.rule), own.repeat(lengths)))
    return halves


def _worth(half: Half, label: str, scores: np.ndarray, decoding: Decoding) -> float:
    marker, frames = half
    return marker.merit(label, scores[frames], decoding) * (marker.part.events["event_label"] == label).sum()


def _named(classes: Sequence[str], chosen: np.ndarray) -> str:
    if chosen.mean() <= 0.5:
        return ", ".join(np.array(classes)[chosen]) or "no class"
    return "every class" if chosen.all() else "every class but " + ", ".join(np.array(classes)[~chosen])


def _opinions(detector: Detector, path: Path) -> np.ndarray:
    info = audio.info(path)
    return streams.drain(detector.opinions(info.rate, info.channels), audio.blocks(path))
