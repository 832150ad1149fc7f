"""Damage to an archive that gets past its checksums."""

import io
import json
import zipfile

import numpy as np

ODD = [0, -1, 1, 3, 10**6, 2**40, -(2**40), 0.0, -0.5, 1e-9, 1e30, "", "0.npy", None, [], {}, True]


def damaged(data, rng):
    """The archive with one change, and what that was."""
    with zipfile.ZipFile(io.BytesIO(data)) as original:
        members = {name: original.read(name) for name in original.namelist()}
    name = rng.choice([*members, *["value.json"] * len(members)])
    members[name], change = (_value if name == "value.json" else _array)(members[name], rng)
    with zipfile.ZipFile(result := io.BytesIO(), "w") as changed:
        for member, content in members.items():
            changed.writestr(member, content)
    return result.getvalue(), f"{name}: {change}"


def _value(text, rng):
    root = json.loads(text)
    parent, key, trail = root, "detector", []
    while isinstance(parent[key], list | dict) and parent[key] and (not trail or rng.random() < 0.9):
        parent = parent[key]
        trail.append(key := rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent))))
    if rng.random() < 0.15:
        del parent[key]
        return json.dumps(root), f"{trail} removed"
    alike = [odd for odd in ODD if type(odd) is type(parent[key])]
    parent[key] = rng.choice(alike if alike and rng.random() < 0.8 else ODD)
    return json.dumps(root), f"{trail} = {parent[key]!r}"


def _array(content, rng):
    array = np.load(io.BytesIO(content))
    changes = {
        "empty": lambda: np.ravel(array)[:0],
        "shorter": lambda: np.atleast_1d(array)[:-1],
        "narrower": lambda: np.atleast_1d(array)[..., :1],
        "flat": lambda: np.ravel(array),
        "huge": lambda: np.full_like(array, 30_000 if array.itemsize > 1 else 100),
        "zero": lambda: np.zeros_like(array),
        "NaN": lambda: np.full(array.shape, np.nan, np.float32),
        "text": lambda: np.full(array.shape, "x"),
    }
    change = rng.choice(list(changes))
    np.save(result := io.BytesIO(), changes[change]())
    return result.getvalue(), change
