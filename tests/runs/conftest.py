import pytest
from support import with_toy
from support.tiny import write_tiny

import sedlab


@pytest.fixture(scope="module", autouse=True)
def toy_system():
    with_toy.install()
    yield
    with_toy.uninstall()


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def folded(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("folded"), layout="tut")


@pytest.fixture(scope="module")
def finished(toy_system, plain, tmp_path_factory):
    """An unbroken run of the toy's defaults. Tests leave it as it is."""
    return sedlab.train(plain, out=tmp_path_factory.mktemp("runs") / "finished", system="toy")


@pytest.fixture
def start(plain, tmp_path):
    """Starts toy runs without waiting, and stops those that the test leaves live."""
    runs = []

    def start(data=plain, *, begin=sedlab.train, **options):
        runs.append(begin(data, out=tmp_path / f"run{len(runs)}", system="toy", wait=False, **options))
        return runs[-1]

    yield start
    for run in runs:
        run.stop()
