"""A real scheduler and two worker processes, on loopback. The last tests kill them."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import with_toy
from support.runs import outcome, small, steps, until

import sedlab
from sedlab import SedlabError, systems

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the processes: two workers, then the scheduler."""
    folder = tmp_path_factory.mktemp("cluster")
    contact = folder / "scheduler.json"
    environment = os.environ | {"PYTHONPATH": str(Path(with_toy.__file__).parents[1])}

    def dask(*arguments):
        common = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", contact]
        return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)

    (folder / "toy.py").write_text("from support import with_toy; with_toy.install()")
    scheduler = dask("scheduler", "--port", "0")
    workers = [dask("worker", "--nthreads", "1", "--no-nanny", "--preload", "toy.py") for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=str(contact), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(contact.read_text())["address"], [*workers, scheduler]
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


def test_sweep_and_detect_give_the_local_results(cluster, plain, finished, tmp_path, monkeypatch):
    address, _ = cluster
    sedlab.sweep(plain, out=tmp_path, system="toy", seeds=[0, 1], scheduler=address)
    assert outcome(sedlab.open_run(tmp_path / "seed=0")) == outcome(finished)
    monkeypatch.chdir(plain)
    remote = sedlab.detect(finished.path, "audio", scheduler=address)
    pd.testing.assert_frame_equal(remote, sedlab.detect(finished.path, "audio"))
    assert remote["filename"].str.startswith("audio/").all()


@pytest.mark.parametrize("system", systems.names())
def test_every_system_moves_between_threads_and_a_cluster_with_one_result(cluster, plain, tmp_path, system):
    options = {"system": system, **small(system)}
    unbroken = sedlab.train(plain, out=tmp_path / "unbroken", workers=1, **options)
    moved = sedlab.train(plain, out=tmp_path / "moved", paused=True, workers=3, **options).step().stop()
    assert max(steps(moved).values()) == 1
    assert outcome(sedlab.resume(moved.path, scheduler=cluster[0])) == outcome(unbroken)


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, start, folded, monkeypatch):
    address, processes = cluster
    monkeypatch.setattr("sedlab.runs.workers.Cluster.slice", 0.05)
    run = start(folded, begin=sedlab.crossval, scheduler=address, delay=0.015)
    until(lambda: run.history()[0])
    processes[0].kill()
    assert run.state.busy
    assert outcome(run.wait()) == outcome(start(folded, begin=sedlab.crossval).wait())


def test_without_workers_a_run_can_be_stopped_and_without_a_scheduler_it_fails(
    cluster, start, finished, monkeypatch
):
    address, (*workers, scheduler) = cluster
    monkeypatch.setattr("sedlab.runs.workers.CONNECTING", 4.0)
    run = start(scheduler=address, paused=True).step()
    for worker in workers:
        worker.kill()
    assert run.resume().wait(timeout=0.3).state.busy
    assert run.stop().state == "stopped"
    run.resume(scheduler=address)
    scheduler.kill()
    with pytest.raises(SedlabError, match="cluster"):
        run.wait(timeout=60)
    assert outcome(sedlab.resume(run.path)) == outcome(finished)


def test_a_wrong_address_is_one_line_and_leaves_no_folder(start, tmp_path, monkeypatch):
    monkeypatch.setattr("sedlab.runs.workers.CONNECTING", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(SedlabError, match="no Dask scheduler answers"):
            start(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert not list(tmp_path.iterdir())
