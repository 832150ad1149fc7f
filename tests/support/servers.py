"""Programs that run beside a test, on loopback."""

import contextlib
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

PATIENCE = 90  # seconds; a cold Numba cache on a busy machine needs them


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def background(command, **options):
    """Runs `python COMMAND` until the block ends. Yields its process, with `log()`."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch) / "log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, *map(str, command)], stdout=output, stderr=output, **options
            )
        process.log = log.read_text
        try:
            yield process
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()
            process.wait()


@contextlib.contextmanager
def listening(command, port, **options):
    """As `background`, once the process answers at its `url`."""
    with background(command, **options) as process:
        process.url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + PATIENCE
        while not answers(port):
            assert process.poll() is None and time.monotonic() < deadline, process.log()
            time.sleep(0.05)
        yield process
