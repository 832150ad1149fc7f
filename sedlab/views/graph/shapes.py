"""The few shapes that a network is drawn with, as SVG and as PNG. Lengths are in pixels."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup, escape

from sedlab.views.colours import FONT, INK

_ANCHORS = {"start": "lm", "middle": "mm", "end": "rm"}  # SVG's names, and Pillow's
_SHARPNESS = 4  # a PNG is drawn this much larger, and then halved


@dataclass(frozen=True, slots=True)
class Curve:
    """A cubic Bézier curve. Points are complex numbers."""

    points: tuple[complex, complex, complex, complex]
    colour: str
    width: float
    arrow: bool = False
    dashed: bool = False
    key: str = ""  # what a click on it sends
    tip: str = ""

    @property
    def head(self) -> list[complex]:
        """The corners of the arrow's head, which begins where the curve ends."""
        end, way = self.points[3], self.points[3] - self.points[2]
        way /= abs(way) or 1
        side = 1j * way * (2.2 + self.width / 2)
        return [end + 6 * way, end + side, end - side]

    def svg(self) -> str:
        path = "M{} C{} {} {}".format(*map(_pair, self.points))
        dashes = ' stroke-dasharray="3 4"' * self.dashed
        drawn = f'<path d="{path}" stroke="{self.colour}" stroke-width="{self.width:.1f}"{dashes}/>'
        if self.arrow:
            drawn += f'<polygon points="{" ".join(map(_pair, self.head))}" fill="{self.colour}"/>'
        reach = f'<path d="{path}" stroke="#000" stroke-opacity="0" stroke-width="9"/>'
        return _clickable(drawn + reach, self.key, self.tip) if self.key else drawn


@dataclass(frozen=True, slots=True)
class Disc:
    centre: complex
    radius: float
    colour: str
    key: str = ""
    tip: str = ""

    def svg(self) -> str:
        x, y = self.centre.real, self.centre.imag
        drawn = f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{self.radius}" fill="{self.colour}"/>'
        return _clickable(drawn, self.key, self.tip) if self.key else drawn


@dataclass(frozen=True, slots=True)
class Text:
    place: complex
    text: str
    colour: str = INK
    size: int = 10
    anchor: str = "middle"

    def svg(self) -> str:
        place = f'x="{self.place.real:.0f}" y="{self.place.imag + 0.35 * self.size:.1f}"'
        look = f'fill="{self.colour}" font-size="{self.size}" text-anchor="{self.anchor}"'
        return f'<text {place} {look} pointer-events="none">{escape(self.text)}</text>'


Shape = Curve | Disc | Text


def _pair(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"


def _clickable(drawn: str, key: str, tip: str) -> str:
    return f'<g data-key="{key}"><title>{escape(tip)}</title>{drawn}</g>'


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    shapes: Sequence[Shape]

    def svg(self, *, style: str = "") -> Markup:
        size = f'width="{self.width}" height="{self.height}" viewBox="0 0 {self.width} {self.height}"'
        look = f'fill="none" font-family="{FONT}" style="background:white;{style}"'
        body = "".join(shape.svg() for shape in self.shapes)
        return Markup(f'<svg xmlns="http://www.w3.org/2000/svg" {size} {look}>{body}</svg>')

    def png(self) -> bytes:
        """At twice the size."""
        from PIL import Image, ImageDraw, ImageFont

        def scaled(points: Sequence[complex] | np.ndarray) -> list[tuple[float, float]]:
            return [(point.real * _SHARPNESS, point.imag * _SHARPNESS) for point in points]

        image = Image.new("RGB", (self.width * _SHARPNESS, self.height * _SHARPNESS), "white")
        pen, t = ImageDraw.Draw(image), np.linspace(0, 1, 41)[:, None]
        bernstein = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        for shape in self.shapes:
            match shape:
                case Curve(points, colour, width, arrow, dashed):
                    line = scaled(bernstein @ points)
                    for piece in [line[k : k + 2] for k in range(0, 40, 2)] if dashed else [line]:
                        pen.line(piece, colour, round(width * _SHARPNESS), joint="curve")
                    if arrow:
                        pen.polygon(scaled(shape.head), colour)
                case Disc(centre, radius, colour):
                    pen.circle(scaled([centre])[0], radius * _SHARPNESS, colour)
                case Text(place, text, colour, size, anchor):
                    font = ImageFont.load_default(size * _SHARPNESS)
                    pen.text(scaled([place])[0], text, colour, font, _ANCHORS[anchor])
        buffer = io.BytesIO()
        image.reduce(2).save(buffer, "PNG")
        return buffer.getvalue()
