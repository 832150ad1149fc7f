"""A small run on easy data, whose classes have awkward names and whose test labels have known faults."""

import shutil

import pytest
from support.planted import QUICK, write_planted

import sedlab
from sedlab.views.workspace import Workspace


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    return write_planted(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, planted):
    folder = tmp_path_factory.mktemp("trained")
    sedlab.crossval(planted, out=folder / "folds", generations=3, **QUICK)
    sedlab.train(planted, out=folder / "short", generations=2, seed=1, **QUICK)
    sedlab.train(planted, out=folder / "long", generations=6, **QUICK)
    return folder


@pytest.fixture
def workspace(tmp_path, trained, planted):
    return Workspace(shutil.copytree(trained, tmp_path / "runs"), [planted])


@pytest.fixture
def run(workspace):
    return workspace.run("long")
