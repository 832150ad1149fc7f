"""Arrays computed from audio, kept on disk by the audio's content and the recipe's settings."""

import contextlib
import functools
import hashlib
import os
import uuid
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs
import xxhash


def folder() -> Path:
    """`SEDLAB_CACHE`, or the user's cache folder. Anything in it may be deleted at any time."""
    return Path(os.environ.get("SEDLAB_CACHE") or platformdirs.user_cache_dir("sedlab"))


def fingerprint(path: Path) -> str:
    """A hash of the file's content."""
    status = path.stat()
    return _digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@functools.lru_cache(maxsize=100_000)
def _digest(path: Path, _version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()  # type: ignore[arg-type]


def cached(path: Path, recipe: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """What `compute` gives for the audio file at `path`. `repr(recipe)` must name all else that it depends on.

    An entry ends with a checksum, so a damaged one is computed again. A full disk only costs time.
    """
    entry = (
        folder() / "arrays" / f"{xxhash.xxh3_128_hexdigest(f'{fingerprint(path)}{recipe!r}'.encode())}.npy"
    )
    with (
        contextlib.suppress(OSError, ValueError, EOFError, SyntaxError, MemoryError),
        entry.open("rb") as file,
    ):
        array = np.lib.format.read_array(file, allow_pickle=False)
        if file.read() == _checksum(array):
            return array
    array = np.ascontiguousarray(compute())
    scratch = entry.with_suffix(f".{uuid.uuid4().hex}.part")
    with contextlib.suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        try:
            with scratch.open("wb") as file:
                np.lib.format.write_array(file, array, allow_pickle=False)
                file.write(_checksum(array))
            scratch.replace(entry)
        finally:
            scratch.unlink(missing_ok=True)
    return array


def _checksum(array: np.ndarray) -> bytes:
    return (
        xxhash.xxh3_64_digest(array.tobytes("A")) + repr((array.shape, array.strides, array.dtype)).encode()
    )
