"""Adds the toy system to sedlab's, here or in another process."""

import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path

from sedlab import cli, systems

FOLDER = str(Path(__file__).with_name("systems"))


def install():
    if FOLDER not in systems.__path__:
        systems.__path__.append(FOLDER)


def uninstall():
    systems.__path__.remove(FOLDER)


def spawn(*arguments, log, largest_file=resource.RLIM_INFINITY):
    """`sedlab ARGUMENTS` in a process of its own, forked from one that has done the slow imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sedlab.runs", "sedlab.cli.terminal", "scipy.linalg", "sed_eval"])
    arguments = ([*map(str, arguments)], log, largest_file, dict(os.environ))
    process = context.Process(target=_command, args=arguments, daemon=True)
    process.start()
    return process


def _command(arguments, log, largest_file, environment):
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, resource.RLIM_INFINITY))
    install()
    sys.stdout = sys.stderr = log.open("w", buffering=1)
    cli.main(arguments)


if __name__ == "__main__":
    install()
    cli.main()
