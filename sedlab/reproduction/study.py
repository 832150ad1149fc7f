"""What the reproductions share: a paper's description, the runs behind its tables, and the tables."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sedlab import systems
from sedlab.datasets import Dataset, Part
from sedlab.errors import SedlabError
from sedlab.runs import Run, Spec, State
from sedlab.runs.launch import create, specify
from sedlab.runs.records import Order
from sedlab.runs.spec import fingerprint
from sedlab.runs.workers import Workers
from sedlab.scoring import Rule


@dataclass(frozen=True)
class Row:
    """A figure is None where its data is absent. A row that the paper lacks has none `published`."""

    name: str
    figures: Sequence[float | None]
    published: Sequence[float] = ()


@dataclass(frozen=True)
class Table:
    title: str
    columns: Mapping[str, str]  # each heading, and the format of its figures
    rows: Sequence[Row]
    remark: str = ""

    def __str__(self) -> str:
        """As Markdown."""
        header = ["Method", *(heading for column in self.columns for heading in (column, "Paper"))]
        lines = [header, ["---", *["---:"] * (len(header) - 1)], *map(self._cells, self.rows)]
        body = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        return f"## {self.title}\n\n{body}\n\n{self.remark}".strip()

    def _cells(self, row: Row) -> list[str]:
        pairs = zip(
            self.columns.values(), row.figures, row.published or [math.nan] * len(self.columns), strict=True
        )
        return [row.name, *(_cell(figure, form) for form, *pair in pairs for figure in pair)]


def _cell(figure: float | None, form: str) -> str:
    return "absent" if figure is None else "-" if math.isnan(figure) else format(figure, form)


@dataclass(frozen=True, kw_only=True)
class Paper:
    citation: str
    data_name: str
    is_its_data: Callable[[Dataset], bool]
    rule: Rule
    systems: tuple[str, ...]
    tables: Callable[["Study"], list[Table]]

    def changes(self, preset: str | None, settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        """For each system, the settings that it has. All are checked before any run starts."""
        known = {name: dataclasses.asdict(systems.get(name).defaults) for name in self.systems}
        strays = {key for key in settings if not any(key in own for own in known.values())}
        changes = {
            name: {key: value for key, value in settings.items() if key in own or key in strays}
            for name, own in known.items()
        }
        for name, own in changes.items():
            systems.get(name).settings(preset, own)
        return changes


@dataclass(frozen=True)
class Study:
    """One paper on one data set."""

    paper: Paper
    dataset: Dataset
    out: Path
    preset: str | None
    changes: Mapping[str, Mapping[str, Any]]  # of each system's settings
    seed: int
    workers: Workers
    follow: Callable[[Run], object]

    def heading(self) -> str:
        paper = self.paper
        changed = {key: value for own in self.changes.values() for key, value in own.items()}
        choices = [
            self.preset or "none (the defaults)",
            *(f"{key}={value}" for key, value in changed.items()),
        ]
        stranger = f" This is not the paper's data set ({paper.data_name}), so the figures do not compare."
        return (
            f"# {paper.citation}\n\n"
            f"Data: {self.dataset.title}.{'' if paper.is_its_data(self.dataset) else stranger}\n\n"
            f"Preset: {', '.join(choices)}. Seed: {self.seed}. Scoring: {paper.rule}."
        )

    def run(self, name: str, system: str, *, crossval: bool = False, **fixed: Any) -> Run:
        """The finished run of this name: found, resumed or made. `fixed` settings define its rows."""
        settings, path = {**self.changes[system], **fixed}, self.out / name
        spec, _ = specify(
            self.dataset,
            system,
            self.preset,
            settings,
            seed=self.seed,
            rule=self.paper.rule,
            crossval=crossval,
        )
        run = Run(path, data=self.dataset) if path.exists() else create(path, spec, self.dataset)
        if not self._serves(run.spec, spec):
            raise SedlabError(f"{path}: was started with other data or settings: choose another folder")
        if run.state is not State.FINISHED:
            run.take(Order("resume"), workers=self.workers)
            self.follow(run)
        if run.state is not State.FINISHED:
            raise SedlabError(f"{path}: the run is {run.state}: the same command again goes on with it")
        return run

    def _serves(self, found: Spec, wanted: Spec) -> bool:
        """A cross-validation still serves if the data has since gained a test part, which it does not use."""
        prints = {wanted.fingerprint}
        if len(wanted.folds) > 1:
            prints.add(fingerprint(dataclasses.replace(self.dataset, test=Part())))
        same = dataclasses.replace(found, created=wanted.created, fingerprint=wanted.fingerprint) == wanted
        return same and found.fingerprint in prints


def listed(part: Part) -> int:
    return len(part) + len(part.missing)
