"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import sys

import typer

from sedlab.cli import data, detecting, pages, training
from sedlab.errors import SedlabError, one_line

app = typer.Typer(
    help="A workbench for sound event detection.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    pages.serve,
    training.train,
    training.crossval,
    training.resume,
    training.sweep,
    training.reproduce,
    training.settings,
    detecting.detect,
    detecting.salience,
    detecting.export,
    pages.report,
    data.score,
    data.inspect,
    data.download,
):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="sedlab")
    except (SedlabError, OSError) as error:
        print(f"sedlab: {one_line(error)}", file=sys.stderr)
        sys.exit(1)
