"""Adds the toy system to sedlab's. As a script, this is the command line with it."""

import os
import subprocess
import sys
from pathlib import Path

from sedlab import cli, systems

FOLDER = str(Path(__file__).with_name("systems"))
ENVIRONMENT = {"PYTHONPATH": str(Path(__file__).parents[1])}


def install():
    systems.__path__.append(FOLDER)


def spawn(*arguments, **options):
    """`sedlab ARGUMENTS` in a process of its own."""
    command = [sys.executable, "-m", "support.with_toy", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | ENVIRONMENT, **pipes, **options)


if __name__ == "__main__":
    install()
    cli.main()
