"""A data set as the CRNN meets it: log-mel frames with strong, weak, pseudo or no labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sedlab import events
from sedlab.crnn import STRIDES
from sedlab.crnn.batches import Batches, Clip, Pool
from sedlab.datasets.dataset import Part, Recording
from sedlab.features.frame_rate import frames_in
from sedlab.features.mel import LogMel
from sedlab.systems.parts.boundaries import Boundaries
from sedlab.systems.parts.crnn_detector import CrnnDetector
from sedlab.systems.parts.crnn_settings import CrnnSettings
from sedlab.systems.parts.front import prepare, transformed
from sedlab.systems.parts.tuning import Marker
from sedlab.systems.system import Task


@dataclass(frozen=True, eq=False)
class Marked:
    """Labelled recordings that a network does not learn from."""

    frames: Sequence[np.ndarray]
    marker: Marker

    def errors(self, detector: CrnnDetector) -> dict[str, dict[str, float | None]]:
        scores = np.concatenate([detector.scores_of(frames) for frames in self.frames])
        columns = zip(detector.classes, scores.T, detector.decodings, strict=True)
        return {label: self.marker.errors(label, column, decoding) for label, column, decoding in columns}


class Material:
    """Every recording's frames, held once for all the networks."""

    def __init__(self, task: Task, settings: CrnnSettings, mel: LogMel) -> None:
        self.task, self.settings, self.mel = task, settings, mel
        parts = (task.data.train, task.data.weak, task.data.unlabelled, task.watched)
        recordings = [recording for part in parts for recording in part.recordings]
        prepare(task, mel, recordings)
        self.frames = {recording.path: transformed(mel, recording.path) for recording in recordings}

    def batches(self, strong: Sequence[Part], *, frames: int) -> Batches:
        data, settings = self.task.data, self.settings
        timed = [self._timed(part, recording) for part in strong for recording in part.recordings]
        return Batches(
            strong=Pool(timed, settings.strong_batch),
            weak=Pool(list(map(self._tagged, data.weak.recordings)), settings.weak_batch),
            unlabelled=Pool(list(map(self._tagged, data.unlabelled.recordings)), settings.unlabelled_batch),
            classes=len(data.classes),
            frames=frames,
            augment=settings.augment,
        )

    def marked(self, part: Part) -> Marked:
        frames, stride = [self.frames[one.path] for one in part.recordings], STRIDES[self.settings.network]
        steps = [frames_in(len(some), stride) for some in frames]
        return Marked(frames, Marker(part, steps, hop=self.mel.hop * stride, rule=self.task.rule))

    def _timed(self, part: Part, recording: Recording) -> Clip:
        frames, classes = self.frames[recording.path], self.task.data.classes
        return Clip(
            frames, events.roll(part.events_of(recording), classes, frames=len(frames), hop=self.mel.hop)
        )

    def _tagged(self, recording: Recording) -> Clip:
        tags = [label in recording.tags for label in self.task.data.classes]
        return Clip(self.frames[recording.path], np.array([tags]))


def single_class(weak: Part) -> list[Recording]:
    return [recording for recording in weak.recordings if len(set(recording.tags)) == 1]


def pseudo_labelled(task: Task, boundaries: Boundaries) -> Part:
    """Section 2.2: the weak clips of one class, with the events that the derivative salience finds."""
    clips = single_class(task.data.weak)
    curves = task.map(boundaries.curves, [clip.path for clip in clips], "Pseudo-labels")
    rows = [
        (clip.name, onset, offset, clip.tags[0])
        for clip, some in zip(clips, curves, strict=True)
        for onset, offset, _ in boundaries.spans(some, clip.duration, label=clip.tags[0]).tolist()
    ]
    found = Part(tuple(clips), events.table(rows)).only(name for name, *_ in rows)
    task.note(
        f"Pseudo-labels: {len(rows):,} events in {len(found):,} of {len(clips):,} single-class weak clips."
    )
    return found
