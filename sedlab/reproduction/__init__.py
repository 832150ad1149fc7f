"""Every row of a paper's tables, with the paper's figures beside ours."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from sedlab import archive
from sedlab.datasets import Dataset, load_dataset
from sedlab.errors import SedlabError
from sedlab.reproduction import kothinti2019, kroos2017
from sedlab.reproduction.study import Study
from sedlab.runs import Run
from sedlab.runs.launch import Data
from sedlab.runs.workers import Workers, hire

PAPERS = {"kroos2017": kroos2017.PAPER, "kothinti2019": kothinti2019.PAPER}
TABLES = "tables.md"


def reproduce(
    paper: str,
    data: Data = "demo",
    *,
    out: str | Path,
    preset: str | None = None,
    seed: int = 0,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    follow: Callable[[Run], object] = Run.wait,
    **settings: Any,
) -> str:
    """Make the runs that a paper's tables need in `out`; return the tables, which are saved there too.

    The same call again goes on where this one ended. `follow` gets each live run, and returns when it rests.
    Other keywords are settings, for those of the paper's systems that have them.
    """
    if paper not in PAPERS:
        raise SedlabError(f"there is no paper {paper!r}: choose from {', '.join(PAPERS)}")
    changes = PAPERS[paper].changes(preset, settings)
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    with hire(workers, scheduler) as hired:
        study = Study(PAPERS[paper], dataset, Path(out), preset, changes, seed, hired, follow)
        text = "\n\n".join([study.heading(), *map(str, study.paper.tables(study))]) + "\n"
    archive.write_atomically(Path(out, TABLES), text.encode())
    return text
