"""Commands that make web pages."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sedlab
from sedlab.cli import options


def serve(
    runs_folder: Annotated[Path, Argument(metavar="RUNS_FOLDER", help="Pages write only here.")] = Path(
        "runs"
    ),
    data: Annotated[
        list[str] | None,
        Option("--data", metavar="DATA", help="A data set that pages may read. Repeat for more."),
    ] = None,
    port: Annotated[int, Option(metavar="N", min=1, max=65535)] = 5006,
    address: Annotated[
        str, Option(metavar="HOST", help="Whoever can reach it can use the runs and hear the data.")
    ] = "127.0.0.1",
    show: Annotated[bool, Option(help="Open a browser.")] = True,
) -> None:
    """Serve the apps."""
    sedlab.serve(runs_folder, data=data or (), port=port, address=address, show=show)


def report(
    run: options.RunFolder,
    out: Annotated[Path | None, Option(metavar="FILE", help="By default, report.html in the run.")] = None,
) -> None:
    """Write a run's report as one HTML file."""
    from sedlab.views.report import write_report

    write_report(sedlab.open_run(run), out := out or run / "report.html")
    print(out)
