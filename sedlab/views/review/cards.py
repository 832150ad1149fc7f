"""An event as a card: its spectrogram, and what happened to it."""

import base64
import functools
import io
from pathlib import Path

import numpy as np
import pandas as pd
from bokeh.palettes import Magma256
from markupsafe import Markup
from PIL import Image, ImageColor

from sedlab.datasets import Recording
from sedlab.views.excerpts import spectrogram
from sedlab.views.html import joined
from sedlab.views.review.selection import COLOURS, SIDES, cause, described, partner
from sedlab.views.review.trial import Trial

DEPTHS = (20, 60)  # the fewest and the most dB in a thumbnail, whose background is dark
_PALETTE = np.array([ImageColor.getrgb(colour) for colour in Magma256], np.uint8)
_CARD = Markup(
    '<figure class="event {mark}" data-key="{row}" tabindex="0">'
    '<div><img src="{picture}" alt="spectrogram">{bars}<small>{outcome}</small></div>{control}'
    '<figcaption title="{what}, in {name}"><b>{label}</b><span>{why}</span>'
    "<span>{onset:.2f} s in {file}</span></figcaption></figure>"
)


def surroundings(match: pd.Series, recording: Recording) -> tuple[float, float]:
    """The seconds that a card shows."""
    room = max((match["offset"] - match["onset"]) / 3, 0.15)
    return max(match["onset"] - room, 0), min(match["offset"] + room, recording.duration)


def card(trial: Trial, matches: pd.DataFrame, row: int, control: Markup, *, chosen: bool = False) -> Markup:
    """Bars mark the label above the picture and the detection below it. The `control` plays the sound."""
    match = matches.loc[row]
    recording, other = trial.recordings[match["filename"]], partner(matches, match)
    start, stop = surroundings(match, recording)
    bars = [_bar(one, side, start, stop) for one in (match, other) if one is not None for side in SIDES]
    return _CARD.format(
        mark="chosen" if chosen else "",
        row=row,
        picture=_thumbnail(recording.path, recording.path.stat().st_mtime_ns, start, stop, recording.rate),
        bars=joined(bars),
        control=control,
        what=described(match),
        outcome=match["outcome"],
        label=" \N{RIGHTWARDS ARROW} ".join(match[[f"{side}_label" for side in SIDES]].dropna().unique()),
        why=cause(match, other, trial.scorer.rule),
        onset=match["onset"],
        name=recording.name,
        file=Path(recording.name).name,
    )


def _bar(match: pd.Series, side: str, start: float, stop: float) -> Markup:
    if pd.isna(onset := match[f"{side}_onset"]) or stop <= start:
        return Markup()
    left, width = (onset - start) / (stop - start), (match[f"{side}_offset"] - onset) / (stop - start)
    bar = Markup('<i class="{}" style="left:{:.1%};width:{:.1%};background:{}"></i>')
    return bar.format(side, left, width, COLOURS[match["outcome"]])


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@functools.lru_cache(256)
def _thumbnail(path: Path, version: int, start: float, stop: float, rate: int) -> str:
    levels = spectrogram(path, start, stop, 0, rate / 2, columns=160, rows=80).levels[::-1]
    floor = max(np.quantile(levels, 0.2), levels.max() - DEPTHS[1])
    shades = np.interp(levels, [floor, max(levels.max(), floor + DEPTHS[0])], [0, 255]).astype(np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(_PALETTE[shades]).save(buffer, "JPEG", quality=80)
    return data_url("image/jpeg", buffer.getvalue())
