"""The tables of docs/results.md.

    python benchmarks/results.py [--runs FOLDER] [TABLE ...]

With `--runs`, the runs are kept there, and the same command goes on where it ended.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from common import find_set, print_table

import sedlab
from sedlab import events
from sedlab.scoring import Scores

RULES = {
    "outdoor": {},
    "finch": {"segment": 0.05, "collar": 0.02},
    "birds": {"segment": 0.1, "collar": 0.05},
    "clips": {},
}
SEEDS = (0, 1, 2)
ABLATIONS = {
    "The default": {},
    "`single-layer`": {"system": "single-layer"},
    "The paper's features": {"front": "paper"},
    "No augmentation": {"augment": False},
    "No temporal context": {"context": 0},
    "No patch filters": {"filters": 0},
    "No borrowing from other classes": {"borrowed": 0},
    "No gradient steps": {"gradient_steps": 0},
    "No salience refinement": {"refine": False},
    "No refinement, and no fitted decoder": {"tune_decoding": False},
}
VARIANTS = {
    "The paper's": {},
    "Full input for every population": {"full_input": True},
    "Synapses between populations": {"symbiosis": True},
}


def finished(runs: Path, name: str, **options: object) -> sedlab.Run:
    """The run of these options on a set. `outdoor` is cross-validated, unless a fold is named."""
    out = runs / re.sub(
        r"[^\w.=,]", "", ",".join([name, *(f"{key}={value}" for key, value in options.items())])
    )
    if out.exists():
        return sedlab.resume(out)
    start = sedlab.crossval if name == "outdoor" and "fold" not in options else sedlab.train
    return start(find_set(name), out=out, **RULES[name], **options)


def measures(scores: Sequence[Scores]) -> np.ndarray:
    """Segment ER and F1, and macro event F1: (3, seeds)."""
    return np.array([(one.segment.er, 100 * one.segment.f1, 100 * one.event.macro_f1) for one in scores]).T


def cells(rows: np.ndarray, sign: str = "") -> list[str]:
    """Several seeds give a mean and a standard deviation."""
    return [
        f"{row.mean():{sign}.{digits}f}" + (f" ± {row.std(ddof=1):.{digits}f}" if len(row) > 1 else "")
        for row, digits in zip(rows, (3, 1, 1), strict=True)
    ]


def figures(runs: Sequence[sedlab.Run]) -> list[str]:
    """The measures, and the largest size."""
    sizes = [run.detector_of(fold).size for run in runs for fold in run.spec.folds]
    return [
        *cells(measures([run.scores for run in runs])),
        str(max(size.synapses or 0 for size in sizes) or ""),
        f"{max(size.parameters for size in sizes):,}",
    ]


def defaults(runs: Path) -> Iterator[list[str]]:
    for name in RULES:
        measured = []
        for system in ("jneat", "single-layer"):
            seeds = [finished(runs, name, system=system, seed=seed) for seed in SEEDS]
            measured.append(measures([run.scores for run in seeds]))
            yield [f"`{name}`", f"`{system}`", *figures(seeds)]
        yield ["", "the difference, seed by seed", *cells(measured[0] - measured[1], "+"), "", ""]


def large(runs: Path) -> Iterator[list[str]]:
    yield ["`clips`", "`integrated`", *figures([run := finished(runs, "clips", system="integrated")])]
    alone, test = run.detector.members[0], run.dataset().test
    found = events.joined(alone.detect(one.path).assign(filename=one.name) for one in test.recordings)
    yield [
        "",
        "its CRNN alone",
        *cells(measures([sedlab.score(test, found)])),
        "",
        f"{alone.size.parameters:,}",
    ]
    yield ["`clips`", "`crnn`", *figures([finished(runs, "clips", system="crnn")])]
    yield [
        "`birds`",
        "`crnn`",
        *figures([finished(runs, "birds", system="crnn", seed=seed) for seed in SEEDS]),
    ]


def paper(runs: Path) -> Iterator[list[str]]:
    for system in ("jneat", "single-layer"):
        yield [
            "`outdoor`",
            f"`{system}`",
            *figures([finished(runs, "outdoor", system=system, preset="paper")]),
        ]


def baseline(runs: Path) -> Iterator[list[str]]:
    for name in ("finch", "birds"):
        yield [f"`{name}`", "`mlp`", *figures([finished(runs, name, system="mlp")])]


def variants(runs: Path) -> Iterator[list[str]]:
    for title, changes in VARIANTS.items():
        run = finished(runs, "outdoor", preset="paper", generations=100, **changes)
        yield ["`outdoor`", title, *figures([run])]


def ablation(runs: Path) -> Iterator[list[str]]:
    for title, changes in ABLATIONS.items():
        options = {"system": "jneat", "seed": 0} | changes
        each = (
            finished(runs, "outdoor", **options, fold=4),
            *(finished(runs, name, **options) for name in ("finch", "birds")),
        )
        yield [title, *(" / ".join(figures([run])[:3]) for run in each)]


HEADER = ["Set", "System", "Segment ER", "Segment F1", "Event F1", "Synapses per class", "Parameters"]
TABLES = {table.__name__: (HEADER, table) for table in (defaults, large, baseline, paper, variants)}
TABLES["ablation"] = (["ER / F1 / event F1", "`outdoor`, fold 4", "`finch`", "`birds`"], ablation)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The tables of docs/results.md.")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    parser.add_argument("--runs", type=Path, help="keep the runs in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for header, rows in map(TABLES.__getitem__, arguments.tables or TABLES):
            print_table(header, rows(arguments.runs or Path(scratch)))
