"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sedlab import systems
from sedlab.errors import SedlabError

Data = Annotated[str, Argument(metavar="DATA", help='A TUT 2017, DESED or plain folder, or "demo".')]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
Trained = Annotated[Path, Argument(metavar="RUN", help="A run's folder, or a saved detector.")]
Audio = Annotated[list[str], Argument(metavar="AUDIO_OR_FOLDER...", help="Folders are searched in depth.")]

NewRun = Annotated[Path, Option("--out", metavar="RUN", help="The run's new folder.")]
System = Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(systems.names())}.")]
Preset = Annotated[str | None, Option(metavar="NAME", help='"paper" is the published recipe.')]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeat for more.")
]
Seed = Annotated[int, Option(metavar="N", help="One seed gives one result.")]
Fold = Annotated[int | None, Option(metavar="K", help="Test on this fold, and train on the others.")]
Group = Annotated[
    str | None,
    Option(metavar="BY", help='Keep recordings together in splits: "folder", a column, or a pattern.'),
]

Segment = Annotated[float, Option(metavar="S", help="Length of a scoring segment, in seconds.")]
Collar = Annotated[float, Option(metavar="S", help="How far an onset may be off, in seconds.")]
OnsetOnly = Annotated[bool, Option("--onset-only", help="Ignore offsets in the event scores.")]

Workers = Annotated[int | None, Option(metavar="N", help="Threads. By default, one for each core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]


def pairs(texts: list[str] | None, option: str = "--set") -> dict[str, str]:
    """KEY=VALUE texts as a mapping."""
    found: dict[str, str] = {}
    for text in texts or []:
        key, equals, value = map(str.strip, text.partition("="))
        if not (key and equals):
            raise SedlabError(f"{option} takes KEY=VALUE, not {text!r}")
        if key in found:
            raise SedlabError(f"{option} gives {key} twice")
        found[key] = value
    return found
