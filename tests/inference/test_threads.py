import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from threadpoolctl import threadpool_info

from assistant.inference import threads
from assistant.inference.threads import Threads


@pytest.fixture
def work(monkeypatch, tmp_path):
    """A computer with four cores. `work(ours, others)` lets a second pass with so many of them busy."""
    clock = SimpleNamespace(now=0.0, ours=0.0, busy=0.0)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(threads, "_CONTAINER_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(threads, "_allowed_cpus", lambda: {0, 1, 2, 3})
    monkeypatch.setattr(threads, "monotonic", lambda: clock.now)
    monkeypatch.setattr(threads, "process_time", lambda: clock.ours)
    monkeypatch.setattr(threads.psutil, "cpu_count", lambda logical: 4)
    monkeypatch.setattr(
        threads.psutil, "cpu_times", lambda percpu: [SimpleNamespace(user=clock.busy / 4, system=0)] * 4
    )

    def work(ours, others):
        clock.now, clock.ours, clock.busy = clock.now + 1, clock.ours + ours, clock.busy + ours + others

    return work


def test_it_gives_way_to_other_programs_and_comes_back(work):
    chosen, counts = Threads(0), []
    for others in (0, 0.1, 0.8, 1, 4, 0):
        work(min(chosen.count(), 4 - others), others)
        counts.append(chosen.count())
    assert counts == [4, 4, 3, 3, 1, 4]


def test_a_setting_is_obeyed(work):
    chosen = Threads(6)
    work(1, 3)
    assert chosen.count() == 6


def test_the_environment_and_a_containers_quota_cap_it(work, monkeypatch, tmp_path):
    (tmp_path / "cpu.max").write_text("300000 100000\n")
    assert Threads(0).count() == 3
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert Threads(0).count() == 2


@pytest.mark.skipif(sys.platform != "linux", reason="GNU OpenMP is Linux's")
def test_a_threads_workers_end_with_its_work():
    import torch

    def running():
        return {thread.id for thread in psutil.Process().threads()}

    with threads.pool_released():  # Earlier tests may have left this thread a pool.
        pass
    with threads.torch_threads():
        torch.set_num_threads(2)
        before = running()
        torch.rand(1_000_000).exp()
        workers = running() - before
    deadline = time.monotonic() + 10
    while workers & running() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert workers
    assert not workers & running()


def test_numpy_keeps_no_workers_spinning_beside_the_models():
    with threads.torch_threads():
        pools = [pool for pool in threadpool_info() if "numpy" in pool["filepath"]]
    if not pools:
        pytest.skip("This NumPy has no BLAS of its own.")
    assert {pool["num_threads"] for pool in pools} == {1}


def test_work_beside_a_busy_core_spares_it_and_stops_with_it(work):
    chosen, counts = Threads(0), []

    def until(stopped):
        counts.append(chosen.count())
        while not stopped():
            time.sleep(0.001)

    with threads.on_the_other_cores(until):
        assert chosen.count() == 4
    assert counts == [3]
