"""Sliders for the constants of onsets and offsets."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import panel as pn

from sedlab.salience.analysis import ORDERS
from sedlab.salience.onsets import Constants
from sedlab.views.html import Html

# A field of `Constants`: its label, and its slider's start, end and step.
_SLIDERS = {
    "smoothing": ("Smoothing (s)", 0, 0.5, 0.005),
    "height": ("Peak height", 0, 10, 0.1),
    "gap": ("Onset gap (s)", 0, 1, 0.005),
    "rise": ("Rise within an event (dB)", 0, 30, 1),
    "threshold": ("Energy threshold (dB)", -5, 40, 0.5),
    "excess": ("Excess (dB)", 0, 20, 0.5),
    "faint": ("Faint below (dB)", 1, 40, 1),
    "depth": ("Depth (dB)", 5, 60, 1),
    "window": ("Energy window (s)", 0, 0.5, 0.005),
    "hold": ("Hold (s)", 0, 2, 0.005),
    "shortest": ("Shortest event (s)", 0, 1, 0.005),
}


class Knobs:
    """They show fitted constants, except where the user has moved them: those are the `changes`."""

    def __init__(self, on_change: Callable[[], Any]):
        self.changes: dict[str, float] = {}
        self._on_change, self._showing = on_change, False
        size: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": (5, 5)}
        self.sliders: dict[str, Any] = {
            "order": pn.widgets.DiscreteSlider(label="Kalman order", options=list(ORDERS), **size)
        }
        for name, (label, start, end, step) in _SLIDERS.items():
            self.sliders[name] = pn.widgets.FloatSlider(
                label=label, start=start, end=end, step=step, format="0[.][000]", css_classes=[name], **size
            )
        for name, slider in self.sliders.items():
            slider.param.watch(lambda event, name=name: self._moved(name, event.new), "value")
        self.reset = pn.widgets.Button(
            label="Reset", margin=5, align="end", on_click=lambda event: self._reset()
        )
        self.help = Html(height=50, margin=5)

    def show(self, fitted: Constants) -> None:
        self._showing = True
        shown = fitted.updated(self.changes)
        self.sliders["order"].value = min(ORDERS, key=lambda order: abs(order - shown.order))
        for name, (_, start, end, _) in _SLIDERS.items():
            value = getattr(fitted, name)
            self.sliders[name].param.update(
                start=min(start, value), end=max(end, value), value=getattr(shown, name)
            )
        self._showing = False

    def _moved(self, name: str, value: float) -> None:
        if not self._showing:
            self.changes[name] = value
            self.help.show(next(field.metadata["help"] for field in fields(Constants) if field.name == name))
            self._on_change()

    def _reset(self) -> None:
        self.changes.clear()
        self.help.show("")
        self._on_change()
