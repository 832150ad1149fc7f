"""Typed values as bytes: JSON and plain arrays in one zip file. Reading executes nothing.

A value is any nesting of dataclasses, containers, numbers, text and NumPy arrays. Alternatives
(`A | B`) must be tagged `msgspec.Struct`s. The reader names the type that it expects.
"""

import contextlib
import io
import os
import uuid
import zipfile
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from sedlab.errors import SedlabError

T = TypeVar("T")


def dumps(value: Any) -> bytes:
    """Equal values give equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as members:

        def store(array: Any) -> Any:
            if isinstance(array, np.generic):
                return array.item()
            name = f"{len(members.filelist)}.npy"
            with members.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
            return name

        members.writestr(zipfile.ZipInfo("value.json"), msgspec.json.encode(value, enc_hook=store))
    return buffer.getvalue()


def loads(data: bytes, kind: type[T], *, source: object = "stored data") -> T:
    """The value in `data`, checked against `kind`. `source` names it in an error."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as members:
            _check_sizes(members.infolist(), len(data))
            unread = set(members.namelist())

            def fetch(_: type, name: str) -> np.ndarray:
                if name not in unread:  # each is used once, or a small file could fill the memory
                    raise ValueError(f"the array {name!r} is missing")
                unread.remove(name)
                array = np.lib.format.read_array(io.BytesIO(members.read(name)), allow_pickle=False)
                if not array.itemsize or not array.dtype.isnative:
                    raise ValueError(f"{name} has the type {array.dtype}")
                return array

            return msgspec.json.decode(members.read("value.json"), type=kind, dec_hook=fetch)
    except Exception as error:  # zipfile, NumPy's header parser and each type's own checks raise all kinds
        raise SedlabError(f"{source}: damaged, or not written by sedlab ({error})") from error


def _check_sizes(members: list[zipfile.ZipInfo], size: int) -> None:
    if any(one.compress_type for one in members) or sum(one.compress_size for one in members) > size:
        raise ValueError("its members are compressed, or overlap")


def write_json(path: Path, value: Any) -> None:
    """Write a value that has no arrays as indented JSON, atomically."""
    text = msgspec.json.encode(value, enc_hook=np.generic.item)
    write_atomically(path, msgspec.json.format(text) + b"\n")


def write_atomically(path: Path, data: bytes) -> None:
    """Afterwards `path` holds all of `data` or what it held before, whatever interrupts the write."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with scratch.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise SedlabError(f"{path}: cannot be written ({error.strerror})") from error
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()
