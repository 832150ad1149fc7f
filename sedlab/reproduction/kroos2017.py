"""The two tables of Kroos and Plumbley (2017)."""

from sedlab.datasets import Dataset
from sedlab.reproduction.study import Paper, Row, Study, Table, listed
from sedlab.scoring import Rule, Scores

CLASSES = ("brakes squeaking", "car", "children", "large vehicle", "people speaking", "people walking")
COLUMNS = {"Segment ER": ".3f", "Segment F1": ".1%", "Event ER": ".2f", "Event F1": ".1%"}
ROWS = {  # each system's name in the paper, and its figures in Tables 1 and 2
    "mlp": ("Baseline", (0.72, 0.5140, 3.30, 0.0674), (0.936, 0.428)),
    "jneat": ("J-NEAT ensemble", (0.73, 0.4924, 1.46, 0.0646), (0.898, 0.449)),
    "jneat-plain": ("J-NEAT plain", (0.72, 0.5055, 1.37, 0.0566), (0.891, 0.416)),
    "single-layer": ("Single-layer FFN", (0.69, 0.5647, 1.40, 0.0585), (1.014, 0.438)),
}


def tables(study: Study) -> list[Table]:
    development, evaluation = [], []
    covered = "The data has no evaluation set."
    for system, (name, first, second) in ROWS.items():
        pooled = study.run(f"{system}-crossval", system, crossval=True).scores
        tested = study.run(f"{system}-evaluation", system).scores if len(study.dataset.test) else None
        development.append(Row(name, _figures(pooled), first))
        evaluation.append(Row(name, _figures(tested)[:2], second))
        covered = f"Scored on {tested.coverage}." if tested else covered
    assert pooled
    return [
        Table("Table 1: development data", COLUMNS, development, f"All folds pooled: {pooled.coverage}."),
        Table("Table 2: evaluation data", dict(list(COLUMNS.items())[:2]), evaluation, covered),
    ]


def _figures(scores: Scores | None) -> list[float | None]:
    return [scores.segment.er, scores.segment.f1, scores.event.er, scores.event.f1] if scores else [None] * 4


def _is_tut(dataset: Dataset) -> bool:
    return dataset.classes == CLASSES and listed(dataset.train) == 24 and len(dataset.folds) == 4


PAPER = Paper(
    citation="Kroos and Plumbley (2017)",
    data_name="TUT Sound Events 2017",
    is_its_data=_is_tut,
    rule=Rule(collar=0.5, onset_only=True),
    systems=("jneat", "jneat-plain", "single-layer", "mlp"),
    tables=tables,
)
