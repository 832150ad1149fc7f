"""Pairing the recordings of two tables, which often name them from different folders."""

from collections.abc import Iterable

from sedlab.errors import SedlabError

Parts = tuple[str, ...]


def pair_names(reference: Iterable[str], estimate: Iterable[str]) -> dict[str, str]:
    """The reference's name for each of the estimate's recordings that it has.

    Two names pair when one path ends with the other, part by part. Of several, the closest wins: the same
    name, or else the one with the most parts in common. A tie is an error.
    """
    reference, estimate = dict.fromkeys(reference), dict.fromkeys(estimate)
    same = {name: name for name in estimate if name in reference}
    whole: dict[Parts, list[str]] = {}
    ending: dict[Parts, list[str]] = {}
    for name in reference:
        whole.setdefault(_parts(name), []).append(name)
        for tail in _tails(name):
            ending.setdefault(tail, []).append(name)
    claims: dict[str, str] = dict(same)
    for name in estimate:
        if name in same:
            continue
        within = (whole[tail] for tail in _tails(name) if tail in whole)
        options = whole.get(_parts(name)) or ending.get(_parts(name)) or next(within, [])
        if len(options) > 1:
            raise SedlabError(f"{name} in the estimate may be {options[0]} or {options[1]} in the reference")
        if options and options[0] not in same and (rival := claims.setdefault(options[0], name)) != name:
            raise SedlabError(f"{options[0]} in the reference may be {rival} or {name} in the estimate")
    return {name: own for own, name in claims.items()}


def _parts(name: str) -> Parts:
    """A path's parts after its last `..`, above which nothing is known."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    return tuple(parts[len(parts) - parts[::-1].index("..") :] if ".." in parts else parts)


def _tails(name: str) -> list[Parts]:
    """The longest first."""
    parts = _parts(name)[-64:]
    return [parts[start:] for start in range(len(parts))]
