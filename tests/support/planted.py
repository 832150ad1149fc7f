"""The tiny data set with awkward class names, and one miss, false alarm and substitution planted in it."""

import re

from markupsafe import Markup
from support.tiny import write_tiny

import sedlab

BOLD, FORMULA, COMMENT = NAMES = ("<b>x</b>", "=1+1", "a*/b")
QUICK = {"system": "single-layer", "front": "paper", "frame_rate": 10, "segment": 0.5, "collar": 0.45}


def write_planted(folder):
    """In `test0.wav`, BOLD has lost its label and FORMULA is labelled COMMENT; `test1.wav` gains a label."""
    write_tiny(folder)
    for name in ("weak.tsv", "unlabelled.tsv"):
        (folder / name).unlink()
    for name in ("train.tsv", "test.tsv"):
        events = sedlab.read_labels(folder / name)
        events["event_label"] = events["event_label"].map({"chirp": BOLD, "hiss": FORMULA, "tone": COMMENT})
        first = events["filename"] == "audio/test0.wav"
        events.loc[first & (events["event_label"] == FORMULA), "event_label"] = COMMENT
        events = events[~(first & (events["event_label"] == BOLD))].copy()
        if name == "test.tsv":
            events.loc[99] = ("audio/test1.wav", 7.8, 7.9, FORMULA)
        sedlab.write_labels(events, folder / name)
    return folder


def opened(view):
    view.settle()
    assert not view.notice.content
    return view


def links(html):
    """The key and the text of each link in a component."""
    found = re.findall(r'<a data-key="([^"]*)"[^>]*>(.*?)</a>', html.content)
    return [(Markup(key).unescape(), Markup(text).unescape()) for key, text in found]
