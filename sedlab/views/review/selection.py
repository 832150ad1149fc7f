"""The events behind a number."""

import msgspec
import numpy as np
import pandas as pd

from sedlab.errors import SedlabError
from sedlab.scoring import OUTCOMES, Rule

HIT, MISS, FALSE_ALARM, SUBSTITUTION = OUTCOMES
ERRORS = (MISS, FALSE_ALARM, SUBSTITUTION)
PLURALS = {HIT: "Hits", MISS: "Misses", FALSE_ALARM: "False alarms", SUBSTITUTION: "Substitutions"}
COLOURS = {HIT: "#009e73", MISS: "#0072b2", FALSE_ALARM: "#d55e00", SUBSTITUTION: "#cc79a7"}
SIDES = ("reference", "estimate")
LABELLED = (HIT, MISS, SUBSTITUTION)

_GROUPS: dict[tuple[str, ...], str] = {ERRORS: "Errors", LABELLED: "Labelled events"}
_GROUPS |= {(outcome,): plural for outcome, plural in PLURALS.items()}


class Selection(msgspec.Struct, frozen=True, array_like=True):
    """Some rows of `Scorer.match`. Where no class is named, any will do."""

    outcomes: tuple[str, ...] = ERRORS
    labels: tuple[str, ...] = ()  # the reference's or, for a false alarm, the detection's
    taken_for: tuple[str, ...] = ()  # the detection's

    def of(self, matches: pd.DataFrame) -> pd.DataFrame:
        wanted = {"outcome": self.outcomes, "event_label": self.labels, "estimate_label": self.taken_for}
        for column, values in wanted.items():
            matches = matches[matches[column].isin(values)] if values else matches
        return matches

    @property
    def title(self) -> str:
        if self.taken_for:
            return f"{named(self.labels)} detected as {named(self.taken_for)}"
        kind = _GROUPS.get(self.outcomes, "Events")
        return f"{kind} of {named(self.labels)}" if self.labels else kind

    @property
    def key(self) -> str:
        """As text, for a page to send back."""
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_key(cls, key: str) -> "Selection":
        try:
            return msgspec.json.decode(key, type=cls)
        except msgspec.MsgspecError:
            raise SedlabError("the page asked for events that it cannot have: reload it") from None


def named(labels: tuple[str, ...]) -> str:
    return labels[0] if len(labels) == 1 else f"{len(labels)} others"


def described(match: pd.Series) -> str:
    """What happened, in a few words."""
    if match["outcome"] == SUBSTITUTION:
        return f"{match['reference_label']} detected as {match['estimate_label']}"
    return f"{match['outcome']}: {match['event_label']}"


def partner(matches: pd.DataFrame, match: pd.Series) -> pd.Series | None:
    """The false alarm of its class that overlaps a miss most, or the reverse: one sound, timed twice."""
    opposite = {MISS: FALSE_ALARM, FALSE_ALARM: MISS}.get(match["outcome"])
    onsets, offsets = matches["onset"].to_numpy(), matches["offset"].to_numpy()
    overlap = np.minimum(offsets, match["offset"]) - np.maximum(onsets, match["onset"])
    wanted = (match["filename"], match["event_label"], opposite)
    rows = np.flatnonzero(overlap > 0)
    kinds = zip(*(matches[name].array[rows] for name in ("filename", "event_label", "outcome")), strict=True)
    rows = rows[[kind == wanted for kind in kinds]]
    return matches.iloc[rows[overlap[rows].argmax()]] if len(rows) else None


def cause(match: pd.Series, other: pd.Series | None, rule: Rule) -> str:
    """How the detection differs from the label, given the match's `partner`."""
    if other is None:
        return "no detection fits" if match["outcome"] == MISS else f"confidence {match['confidence']:.2f}"
    label, detection = (match, other) if match["outcome"] == MISS else (other, match)
    edge, verb = (
        ("onset", "starts") if abs(match["onset"] - other["onset"]) > rule.collar else ("offset", "ends")
    )
    lag = detection[edge] - label[edge]
    return f"{verb} {abs(lag):.2f} s {'late' if lag > 0 else 'early'}"
