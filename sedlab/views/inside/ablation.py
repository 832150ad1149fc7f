"""What a class's scores lose when synapses are switched off."""

from collections.abc import Collection

import numpy as np
from markupsafe import Markup

from sedlab.datasets import Dataset
from sedlab.jneat.network import Ensemble
from sedlab.jneat.samples import Frames
from sedlab.scoring.rule import Rule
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

    def errors(self, detector: EvolvedDetector, label: str, ensemble: Ensemble) -> Errors:
        votes = self._frames.votes(ensemble.program(detector.front.width))
        return self._marker.errors(label, votes, detector.decodings[detector.classes.index(label)])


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
