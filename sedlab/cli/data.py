"""Commands about data sets and label files."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sedlab
from sedlab.cli import options


def score(
    reference: Annotated[Path, Argument(metavar="REFERENCE", help="The true events, in any label format.")],
    estimate: Annotated[Path, Argument(metavar="ESTIMATE", help="The detected ones.")],
    segment: options.Segment = 1.0,
    collar: options.Collar = 0.2,
    onset_only: options.OnsetOnly = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with scores as fractions.")] = False,
) -> None:
    """Score detected events against the true ones."""
    scores = sedlab.score(reference, estimate, segment=segment, collar=collar, onset_only=onset_only)
    print(json.dumps(scores.to_dict(), indent=2) if as_json else scores)


def inspect(data: options.Data = "demo", group: options.Group = None) -> None:
    """Show a data set's hours, classes and problems."""
    from sedlab.datasets import summarise

    print(summarise(sedlab.load_dataset(data, group=group)))


def download(
    name: Annotated[str, Argument(metavar="NAME", help="tut2017.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="Where it is unpacked.")] = Path("data"),
) -> None:
    """Fetch a public data set, and verify it."""
    from sedlab.datasets import download

    print(download(name, out, progress=sys.stderr.isatty()))
