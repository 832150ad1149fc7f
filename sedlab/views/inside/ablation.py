"""What a class's scores lose when synapses are switched off."""

from collections.abc import Collection

import numpy as np
from markupsafe import Markup

from sedlab.datasets import Dataset
from sedlab.jneat.network import Ensemble
from sedlab.jneat.samples import Frames
from sedlab.salience import spans
from sedlab.scoring.rule import Rule
from sedlab.systems.parts.chooser import class_evidence
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.systems.parts.tuning import Marker
from sedlab.systems.system import MEASURES
from sedlab.views.graph.networks import Choice
from sedlab.views.html import table

Errors = dict[str, float | None]


def without(ensemble: Ensemble, synapses: Collection[Choice]) -> Ensemble:
    members = list(ensemble.members)
    for synapse in synapses:
        members[synapse.member] = members[synapse.member].without(synapse.number)
    return Ensemble(tuple(members))


class Judge:
    """Scores ensembles on the test part or, where there is none, on the training part."""

    def __init__(self, detector: EvolvedDetector, dataset: Dataset, rule: Rule):
        self.part, part = ("test", dataset.test) if dataset.test else ("training", dataset.train)
        inputs = [detector.front.inputs(recording.path) for recording in part.recordings]
        lengths = [len(frames) for frames in inputs]
        self._frames = Frames(np.concatenate(inputs), lengths)
        self._marker = Marker(part, lengths, hop=detector.hop, rule=rule)
        self._evidence: list[np.ndarray] = []  # of each recording, once a chooser needs it

    def errors(self, detector: EvolvedDetector, label: str, ensemble: Ensemble) -> Errors:
        k, scores = detector.classes.index(label), self._frames.votes(ensemble.program(detector.front.width))
        if chooser := detector.chooser:
            cuts, paths = self._marker.edges[1:-1], (one.path for one in self._marker.part.recordings)
            inputs = np.split(self._frames.inputs, cuts)
            self._evidence = self._evidence or list(map(detector.evidence_of, inputs, paths))
            for evidence, votes in zip(self._evidence, np.split(scores, cuts), strict=True):
                own = class_evidence(evidence, k, len(detector.classes))
                own[:, spans.SCORE] = votes
                votes[:] = chooser.refined(own, k)
        return self._marker.errors(label, scores, detector.decodings[k])


def comparison(stored: Errors, changed: Errors) -> Markup:
    def row(measure: str) -> list[str]:
        before, after = stored[measure], changed[measure]
        level, name = measure.split("_")
        known = (
            []
            if before is None or after is None
            else [f"{before:.3f}", f"{after:.3f}", f"{after - before:+.3f}"]
        )
        return [f"{level.capitalize()} {name.upper()}", *(known or ["\N{EN DASH}"] * 3)]

    return table(("", "As evolved", "As shown", "Change"), map(row, MEASURES))
