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
    "No gradient steps": {"gradient_steps": 0},
    "No fitted decoder": {"tune_decoding": False},
    "With synapses between populations": {"symbiosis": True},
    "With other classes' inputs to choose from": {"add_input": 0.1},
    "With salience refinement": {"refine": True},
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


def figures(runs: Sequence[sedlab.Run]) -> list[str]:
    """Segment ER and F1, macro event F1, and size. Several seeds give a mean and a standard deviation."""
    scores = [run.scores for run in runs]
    columns = np.array([(one.segment.er, 100 * one.segment.f1, 100 * one.event.macro_f1) for one in scores]).T
    cells = [
        f"{column.mean():.{digits}f}" + (f" ± {column.std(ddof=1):.{digits}f}" if len(runs) > 1 else "")
        for column, digits in zip(columns, (3, 1, 1), strict=True)
    ]
    sizes = [run.detector_of(fold).size for run in runs for fold in run.spec.folds]
    return [
        *cells,
        str(max(size.synapses or 0 for size in sizes) or ""),
        f"{max(size.parameters for size in sizes):,}",
    ]


def defaults(runs: Path) -> Iterator[list[str]]:
    for name in RULES:
        for system in ("jneat", "single-layer"):
            yield [
                f"`{name}`",
                f"`{system}`",
                *figures([finished(runs, name, system=system, seed=seed) for seed in SEEDS]),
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
            finished(runs, "birds", **options),
        )
        yield [title, *(" / ".join(figures([run])[:3]) for run in each)]


HEADER = ["Set", "System", "Segment ER", "Segment F1", "Event F1", "Synapses per class", "Parameters"]
TABLES = {table.__name__: (HEADER, table) for table in (defaults, baseline, paper, variants)}
TABLES["ablation"] = (["ER / F1 / event F1", "`outdoor`, fold 4", "`birds`"], ablation)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The tables of docs/results.md.")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    parser.add_argument("--runs", type=Path, help="keep the runs in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for header, rows in map(TABLES.__getitem__, arguments.tables or TABLES):
            print_table(header, rows(arguments.runs or Path(scratch)))
