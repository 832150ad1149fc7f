"""What a click on a node or a synapse shows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from sedlab.jneat.genome import Kind
from sedlab.jneat.network import Network, Node, Synapse
from sedlab.systems.parts.front import FrontEnd
from sedlab.views.colours import ACCENT, LINE, MUTED
from sedlab.views.graph.networks import SYNAPSE_COLOURS, Choice
from sedlab.views.html import joined, swatch, table
from sedlab.views.theme import heading

_HERTZ = {20: "20", 100: "100", 300: "300", 1e3: "1k", 3e3: "3k", 1e4: "10k", 3e4: "30k", 1e5: "100k"}
_WIDTH, _LEFT = 280, 34  # of a sketch, in pixels


def about_node(member: int, network: Network, node: Node, reads: Markup) -> Markup:
    """Its activation curve, what it `reads`, and its synapses."""
    title = f"{node.kind.name.capitalize()} node {node.id}"
    parts = [heading(title, f"population {member + 1}, layer {node.layer}")]
    if node.kind is Kind.BIAS:
        parts.append(note("Its value is always 1."))
    else:
        x = np.linspace(-4, 4, 65)
        name = node.activation.name.lower().replace("_", " ")
        parts += [
            _subtitle(f"Activation: {name}"),
            sketch(x, node.activation.curve(x), {-4: "-4", 0: "0", 4: "4"}),
        ]
    parts.append(reads)
    synapses = [synapse for synapse in network.synapses if node.id in (synapse.source, synapse.target)]
    rows = [(_name(s), "recurrent" if s.recurrent else "forward", f"{s.weight:+.2f}") for s in synapses]
    keys = [str(Choice(member, "synapse", synapse.innovation)) for synapse in synapses]
    parts.append(table(("Synapse", "", "Weight"), rows, keys=keys) if rows else note("It has no synapses."))
    return joined(parts)


def about_feature(feature: int, front: FrontEnd) -> Markup:
    if feature >= front.width:
        return note(f"It reads the output of population {feature - front.width + 1}'s network.")
    profile = front.profile(feature)
    hz = profile.frequencies_hz
    ticks = {np.log(tick + 20): name for tick, name in _HERTZ.items() if hz[0] <= tick <= hz[-1]}
    bars = sketch(np.log(hz + 20), profile.weights, ticks, filled=True)
    return joined([_subtitle(f"Feature {feature}, by frequency in Hz"), bars, note(profile.title)])


def about_synapse(member: int, synapse: Synapse) -> Markup:
    how = "Recurrent: it reads the previous step." if synapse.recurrent else "Forward."
    return joined(
        [
            heading(f"Synapse {synapse.source} to {synapse.target}", f"population {member + 1}"),
            Markup("<p>Weight <b>{:+.3f}</b>. {}</p>").format(synapse.weight, how),
        ]
    )


def weight_history(steps: Sequence[int], weights: Sequence[float]) -> Markup:
    """A synapse's weight in the best ensemble of some generations; NaN where that ensemble lacks it."""
    present = [step for step, weight in zip(steps, weights, strict=True) if np.isfinite(weight)]
    line = sketch(
        np.array(steps), np.array(weights), {step: str(step) for step in (steps[0], steps[-1])}, height=130
    )
    seen = (
        f"It is in {len(present)} of the {len(steps)} best ensembles drawn, from generation {present[0]} on."
    )
    return joined([_subtitle("History of the weight, by generation"), line, note(seen)])


def sketch(
    x: np.ndarray, y: np.ndarray, ticks: Mapping[Any, str], *, height: int = 72, filled: bool = False
) -> Markup:
    """A small plot with zero in sight. NaN breaks the line, and a lone point is a dot."""
    low, high = min(np.nanmin(y), 0), max(np.nanmax(y), 0)
    floor = height - 16

    def level(value: np.ndarray | float) -> Any:
        return np.interp(value, (low, max(high, low + 1e-9)), (floor, 6))

    def across(value: np.ndarray | float) -> Any:
        return np.interp(value, (x[0], x[-1] + 1e-9), (_LEFT, _WIDTH - 14))

    zero = level(0)
    fresh = np.append(True, np.isnan(y[:-1]))
    points = zip(across(x), level(y), fresh, strict=True)
    path = "".join(f"{'M' if new else 'L'}{a:.1f},{b:.1f}h0" for a, b, new in points if np.isfinite(b))
    area = f'<path d="{path}V{zero:.1f}H{_LEFT}" fill="{ACCENT}" opacity="0.2"/>' * filled
    labels = [
        (_LEFT - 5, 9, "end", f"{high:.2g}"),
        (_LEFT - 5, floor + 3, "end", f"{low:.2g}"),
        *((round(float(across(place))), height - 2, "middle", name) for place, name in ticks.items()),
    ]
    texts = joined(
        Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>').format(*label) for label in labels
    )
    return Markup(
        f'<svg width="{_WIDTH}" height="{height}" font-size="10" fill="{MUTED}">'
        f'<path d="M{_LEFT},{zero:.1f}H{_WIDTH - 14}" stroke="{LINE}"/>{area}'
        f'<path d="{path}" fill="none" stroke="{ACCENT}" stroke-width="1.8" stroke-linecap="round"/>'
        f"{texts}</svg>"
    )


def note(text: str) -> Markup:
    return Markup('<p class="muted">{}</p>').format(text)


def _subtitle(text: str) -> Markup:
    return Markup("<h3>{}</h3>").format(text)


def _name(synapse: Synapse) -> Markup:
    colour = SYNAPSE_COLOURS[synapse.recurrent, synapse.weight < 0]
    return swatch(colour, f"{synapse.source} to {synapse.target}")


def find(network: Network, choice: Choice) -> Node | Synapse | None:
    if choice.kind == "node":
        return next((node for node in network.nodes if node.id == choice.number), None)
    return next((synapse for synapse in network.synapses if synapse.innovation == choice.number), None)
