"""A real Dask scheduler and two workers, all on the loopback address."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import psutil
import pytest

from tests.batch.entries import RANGE, numbers_in, on_each_target, until
from xsieve.batch import dask_executor, run_batch

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Running(NamedTuple):
    address: str
    scheduler: psutil.Popen
    victim: psutil.Popen
    family: list[psutil.Process]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, started = tmp_path_factory.mktemp("cluster"), []

    def start(role, *arguments):
        command = [sys.executable, "-m", "dask", role, *LOOPBACK, *arguments]
        started.append(psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        return started[-1]

    def family():
        alive = [parent for parent in started if parent.poll() is None]
        return [process for parent in alive for process in (parent, *parent.children(recursive=True))]

    def announced():
        with suppress(OSError, ValueError):
            return json.loads((folder / "scheduler.json").read_text())["address"]

    try:
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        address = until(announced)
        assert address.startswith("tcp://127.0.0.1:")
        worker = ("worker", address, "--nthreads", "1", "--local-directory", str(folder))
        victim = start(*worker, "--name", "victim", "--no-nanny")
        start(*worker)
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield Running(address, scheduler, victim, family())
    finally:
        for process in family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        for process in started:
            process.wait()


def test_everything_listens_on_loopback_only(cluster):
    sockets = [socket for process in cluster.family for socket in process.net_connections()]
    # The scheduler and each worker have a port and an HTTP server; the nanny has a port.
    assert sum(socket.status == "LISTEN" for socket in sockets) >= 7
    assert {end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end} == {"127.0.0.1"}


def test_results_equal_the_local_ones_though_a_worker_is_killed(cluster, local, source, tmp_path):
    with (
        distributed.Client(cluster.address, set_as_default=False) as watcher,
        ThreadPoolExecutor(1) as thread,
    ):
        workers = watcher.scheduler_info()["workers"]
        (victim,) = (address for address, worker in workers.items() if worker["name"] == "victim")

        def kill_when_busy():
            until(lambda: watcher.processing()[victim])
            cluster.victim.kill()

        killing = thread.submit(kill_when_busy)
        with dask_executor(cluster.address) as executor:
            assert executor.slots == 2
            batch = run_batch("*(n,*)", tmp_path, source=source, executor=executor, **RANGE)
            killing.result()
            assert executor.slots == 1
    assert len(batch.having("valid")) == 3
    assert numbers_in(tmp_path) == numbers_in(local.folder)


def test_losing_the_scheduler_keeps_what_is_done(cluster, source, tmp_path):
    def kill_scheduler():
        if cluster.scheduler.poll() is None:
            cluster.scheduler.kill()
            cluster.scheduler.wait()

    with dask_executor(cluster.address) as executor, on_each_target(kill_scheduler):
        batch = run_batch("*(n,*)", tmp_path, source=source, executor=executor, **RANGE)
    assert batch.having("valid") and batch.having("failed")
    assert all("lost" in outcome.reason for outcome in batch.having("failed"))
    assert (tmp_path / "index.html").is_file()
