"""Filling the C templates with one detector's numbers."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from string import Template

import numpy as np

from sedlab.archive import write_atomically
from sedlab.errors import SedlabError
from sedlab.export.tables import Tables
from sedlab.features import patches, texture
from sedlab.jneat import activations
from sedlab.salience import spans
from sedlab.systems.detector import Detector
from sedlab.systems.parts.chooser import Chooser
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.systems.parts.learned_front import CUE_LIMIT, LearnedFront
from sedlab.systems.parts.paper_front import PaperFront

BANNER = b"/* Written by sedlab"
_FLOAT, _SHORT = np.float32, np.uint16


@dataclass(frozen=True)
class Footprint:
    """What an exported detector asks of its device."""

    folder: Path
    constant_bytes: int  # the numbers' tables, without the code
    state_bytes: int
    multiply_adds: int  # per frame, as are the activations
    activations: int
    supplied: str

    def __str__(self) -> str:
        return (
            f"Wrote sedlab.c and sedlab.h to {self.folder}\n"
            f"Memory: {self.constant_bytes:,} bytes of constants, and {self.state_bytes:,} bytes of state\n"
            f"Operations per frame: {self.multiply_adds:,} multiply-adds, {self.activations:,} activations\n"
            f"The device must supply: {self.supplied}"
        )


def obstacle(detector: Detector) -> str | None:
    """Why a detector cannot be exported, if it cannot."""
    if not isinstance(detector, EvolvedDetector):
        return f"{detector.system} has no C export: only jneat, jneat-plain and single-layer do"
    if detector.refiner or (detector.chooser and isinstance(detector.front, PaperFront)):
        return "this detector's salience refinement has no C export: train with refine=false"
    return None


def write_c(detector: Detector, folder: str | Path) -> Footprint:
    """Write `sedlab.c` and `sedlab.h`: all of the detector that follows its features."""
    if why := obstacle(detector):
        raise SedlabError(why)
    assert isinstance(detector, EvolvedDetector)
    front, tables = detector.front, _tables(detector)
    arrays = _network_arrays(tables) | (_projection_arrays(front) if isinstance(front, LearnedFront) else {})
    arrays |= _chooser_arrays(detector.chooser) if detector.chooser else {}
    sizes, supplied = _sizes(detector, tables), _supplied(front)
    _write(
        Path(folder),
        {
            "sedlab.h": {
                "supplied": textwrap.fill(supplied, 110, initial_indent=" * ", subsequent_indent=" * "),
                "constants": _defines(
                    {f"SEDLAB_{name}": value for name, value in {**sizes, "HOP": detector.hop}.items()}
                ),
            },
            "sedlab.c": {
                "activations": ", ".join(activation.name for activation in activations.Activation),
                "tables": _definitions(detector, tables, arrays),
                "chooser": _chooser_code(detector.chooser) if detector.chooser else "",
            },
        },
    )
    classes, units, answers = len(detector.classes), sizes["UNITS"], _filters(front) * texture.BANDS
    floats = tables.rows + (sizes["HISTORY"] + 6) * classes
    if units:
        floats += texture.CUES + patches.SIDE * (texture.BANDS + 2) + (2 * sizes["DELAY"] + 1) * units
    if detector.chooser:
        floats += 2 + sizes["DELAY"] + (2 + 4 * spans.LONGEST) * classes
    return Footprint(
        Path(folder),
        constant_bytes=sum(array.nbytes for array in arrays.values())
        + 6 * len(tables.operations)
        + 24 * classes,
        state_bytes=4 * (2 + floats),
        multiply_adds=len(tables.terms) + len(arrays.get("projection", ())) + answers * patches.KERNEL,
        activations=len(tables.operations) + answers + units * (sizes["DELAY"].bit_length() + 1),
        supplied=supplied,
    )


def supplied_features(detector: EvolvedDetector, path: str | Path) -> np.ndarray:
    """What a device must supply for an audio file, to check its own against: (frames, features)."""
    front = detector.front
    return front.paths(Path(path)) if isinstance(front, PaperFront) else front.raw_cues(Path(path))


def _tables(detector: EvolvedDetector) -> Tables:
    front, tables = detector.front, Tables(detector.front.width)
    if isinstance(front, PaperFront):
        tables.add_projection(front.matrix, front.offset)
    for ensemble in detector.ensembles:
        tables.add_ensemble(ensemble.program(front.width))
    if tables.rows > 2**16:
        raise SedlabError(f"the detector has {tables.rows:,} values, and the C export holds 65,536 at most")
    return tables


def _sizes(detector: EvolvedDetector, tables: Tables) -> dict[str, int]:
    front = detector.front
    return {
        "FEATURES": texture.CUES if isinstance(front, LearnedFront) else front.matrix.shape[1],
        "CLASSES": len(detector.classes),
        "DELAY": front.projection.reach if isinstance(front, LearnedFront) else 0,
        "UNITS": front.projection.units if isinstance(front, LearnedFront) else 0,
        "BANDS": texture.BANDS if isinstance(front, LearnedFront) else 0,
        "STRETCH": spans.LONGEST if detector.chooser else 0,
        "INPUTS": front.width,
        "ROWS": tables.rows,
        "HISTORY": 2 * max(sum(decoding.in_frames(detector.hop)[2:4]) for decoding in detector.decodings) + 1,
    }


def _filters(front: PaperFront | LearnedFront) -> int:
    return front.projection.filters if isinstance(front, LearnedFront) else 0


def _supplied(front: PaperFront | LearnedFront) -> str:
    if isinstance(front, PaperFront):
        paths, rate = front.scattering.width, front.scattering.rate
        what = f"{paths} log scattering paths of audio at {rate:,} Hz, then the channel difference"
    else:
        mel = front.texture.mel
        what = (
            f"{texture.BANDS} log mel levels less their background, {texture.REGIONS} plain levels and "
            f"{len(texture.TEXTURES)} textures in {texture.REGIONS} regions, from {mel.window * 1000:.3g} ms "
            f"windows of audio at {mel.rate:,} Hz"
        )
    return f"{what}, every {front.hop:.4g} s. sedlab.export.supplied_features computes them for a file."


def _network_arrays(tables: Tables) -> dict[str, np.ndarray]:
    rows, weights = zip(*tables.terms, (0, 0), strict=True)  # one more, since C has no empty arrays
    return {
        "term_rows": np.array(rows, _SHORT),
        "term_weights": np.array(weights, _FLOAT),
        "member_rows": np.concatenate(tables.members).astype(_SHORT),
        "first_members": np.cumsum([0, *map(len, tables.members)]).astype(_SHORT),
        "tanh_above": np.array(activations.TANH_ABOVE),
        "tanh_below": np.array(activations.TANH_BELOW),
    }


def _projection_arrays(front: LearnedFront) -> dict[str, np.ndarray]:
    *hidden, weights, bias = front.projection.pieces()
    projection = np.concatenate([*hidden, weights / 2, bias / 2], axis=None)  # inputs are half the log odds
    return {"means": front.mean, "scales": front.scale, "projection": projection}


def _chooser_arrays(chooser: Chooser) -> dict[str, np.ndarray]:
    return {"span_weights": chooser.weights, "usual_lengths": np.array(chooser.lengths, _FLOAT)}


def _chooser_code(chooser: Chooser) -> str:
    counts = {name: getattr(spans, name) for name in ("LULL", "RECENT", "TRAITS")}
    levels = {name: _FLOAT(getattr(spans, name)) for name in ("QUIET", "SLOPE", "FAINT", "COST", "LEVEL")}
    levels["HEIGHT"] = _FLOAT(chooser.height)
    return _template("chooser.c").substitute(constants=_defines(counts | levels))


def _definitions(detector: EvolvedDetector, tables: Tables, arrays: dict[str, np.ndarray]) -> str:
    limits = {name: getattr(activations, name) for name in ("LIMIT", "LEAK", "STEEPNESS", "TANH_EDGE")}
    frames = (decoding.in_frames(detector.hop) for decoding in detector.decodings)
    decodings = ((_FLOAT(threshold), _FLOAT(peak), *rest) for threshold, peak, *rest in frames)
    numbers = (
        _array(
            f"static const {'float' if array.dtype == _FLOAT else 'uint16_t'} {name}", map(_literal, array)
        )
        for name, array in arrays.items()
    )
    return "\n\n".join(
        [
            _defines(limits | {"CUE_LIMIT": _FLOAT(CUE_LIMIT), "PATCH_GAIN": patches.GAIN}),
            _defines({"FILTERS": _filters(detector.front), "RANGES": patches.RANGES}),
            _array("const char *const sedlab_classes", map(_string, detector.classes)),
            _array("static const decoding decodings", map(_struct, decodings)),
            _array("static const operation operations", map(_struct, tables.operations)),
            *numbers,
        ]
    )


def _literal(number: object) -> str:
    return f"{number!s}f" if isinstance(number, _FLOAT) else str(number)


def _struct(fields: Iterable[object]) -> str:
    return "{" + ",".join(map(_literal, fields)) + "}"


def _string(text: str) -> str:
    """Any byte but a letter or a digit is escaped, so a name can never be read as code."""
    return (
        '"'
        + "".join(chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in text.encode())
        + '"'
    )


def _array(declaration: str, items: Iterable[str]) -> str:
    lines = textwrap.wrap(", ".join(items), 104, break_long_words=False, break_on_hyphens=False)
    return "\n    ".join([f"{declaration}[] = {{", *lines]) + "\n};"


def _defines(values: dict[str, object]) -> str:
    return "\n".join(f"#define {name} {_literal(value)}" for name, value in values.items())


def _write(folder: Path, files: dict[str, dict[str, str]]) -> None:
    for path in (folder / name for name in files):
        if path.exists() and not path.read_bytes().startswith(BANNER):
            raise SedlabError(f"{path}: exists, and was not written by sedlab")
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in files.items():
        write_atomically(folder / name, _template(name).substitute(values).encode())


def _template(name: str) -> Template:
    return Template(resources.files(__package__).joinpath(f"{name}.in").read_text())
