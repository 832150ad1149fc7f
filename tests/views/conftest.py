from pathlib import Path

import pytest
from support.browser import close_chromium, page  # noqa: F401
from support.tiny import write_tiny

import sedlab

SMALL = {"preset": "paper", "population": 30, "cursors": 16, "steps": 8, "add_node": 0.4, "frame_rate": 5}


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    if nextitem is None or not nextitem.path.is_relative_to(Path(__file__).parent):
        close_chromium()


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("data") / "tiny")


@pytest.fixture(scope="session")
def evolve(tiny_data):
    """Starts a very small evolution."""
    return lambda out, data=tiny_data, **options: sedlab.train(data, out=out, **SMALL | options)


@pytest.fixture(scope="session")
def evolved(evolve, tmp_path_factory):
    """A finished evolution of 30 generations, alone in its folder. Gradient steps make it learn."""
    out = tmp_path_factory.mktemp("runs") / "evolved"
    return evolve(out, generations=30, reward="smooth", gradient_steps=8)
