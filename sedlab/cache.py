"""Arrays computed from audio, kept on disk by the audio's content and the recipe's settings."""

import contextlib
import functools
import hashlib
import io
import os
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs
import xxhash

REVISION = 2  # raise it whenever the same recipe comes to give other numbers

_DIGEST_BYTES = 16
_SETTLED = 2.0  # seconds: the coarsest file systems cannot tell two writes apart that are closer than this


def folder() -> Path:
    """`SEDLAB_CACHE`, or the user's cache folder. Anything in it may be deleted at any time."""
    return Path(os.environ.get("SEDLAB_CACHE") or platformdirs.user_cache_dir("sedlab"))


def fingerprint(path: Path) -> str:
    """A hash of the file's content."""
    status = path.stat()
    hashed = _hashed.__wrapped__ if abs(time.time() - status.st_ctime) < _SETTLED else _hashed
    return hashed(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@functools.lru_cache(maxsize=100_000)
def _hashed(path: Path, _version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return _digest(file).hex()


def _digest(file: io.BufferedIOBase) -> bytes:
    """Of the rest of the file."""
    return hashlib.file_digest(file, xxhash.xxh3_128).digest()  # type: ignore[arg-type]


def cached(path: Path, recipe: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """What `compute` gives for the audio at `path`. `repr(recipe)` must name all else that it depends on."""
    return remembered(f"{fingerprint(path)} {recipe!r}", compute)


def content(*arrays: np.ndarray) -> str:
    """A hash of some arrays, for a key."""
    return " ".join(f"{array.shape} {xxhash.xxh3_128_hexdigest(array.ravel().data)}" for array in arrays)


def remembered(key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """What `compute` gives. `key` must name all that it depends on.

    An entry starts with a checksum, so a damaged one is computed again. A full disk only costs time.
    """
    entry = folder() / "arrays" / xxhash.xxh3_128_hexdigest(f"{REVISION} {key}".encode())
    with contextlib.suppress(OSError), entry.open("rb") as file:
        if file.read(_DIGEST_BYTES) == _digest(file):
            file.seek(_DIGEST_BYTES)
            return np.lib.format.read_array(file, allow_pickle=False)
    array = np.ascontiguousarray(compute())
    with contextlib.suppress(OSError):
        _write(entry, array)
    return array


def _write(entry: Path, array: np.ndarray) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    scratch = entry.with_suffix(f".{uuid.uuid4().hex}.part")
    try:
        with scratch.open("w+b") as file:
            file.write(bytes(_DIGEST_BYTES))
            np.lib.format.write_array(file, array, allow_pickle=False)
            file.seek(_DIGEST_BYTES)
            digest = _digest(file)
            file.seek(0)
            file.write(digest)
        scratch.replace(entry)
    finally:
        scratch.unlink(missing_ok=True)
