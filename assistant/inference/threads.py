"""How many threads the models get. They wait for each other, so one that shares a core holds up the rest."""

import ctypes
import math
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from threading import Event
from time import monotonic, process_time

import psutil

from assistant.inference.protocol import Stopped

_WINDOW_SECONDS = 0.2
_STALE_SECONDS = 30
_BUSY_SHARE = 0.4  # Of a core. Below this, sharing it costs less than giving it up.
_CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_OMP_PAUSE_SOFT = 1
_spared = ContextVar("spared", default=0)


class Threads:
    """The number in the settings or, for 0, one for each physical core that other programs leave free."""

    def __init__(self, setting: int) -> None:
        self._fixed = setting
        self._cpus = _allowed_cpus()
        self._most = self._count = setting or min(len(self._cpus), *_limits())
        self._last = self._sample()

    def count(self) -> int:
        return max(1, self._free() - _spared.get())

    def _free(self) -> int:
        if self._fixed or self._most == 1 or monotonic() - self._last[0] < _WINDOW_SECONDS:
            return self._count
        sample = self._sample()
        seconds, by_others = sample[0] - self._last[0], sample[1] - self._last[1]
        self._last = sample
        taken = math.floor(by_others / seconds + 1 - _BUSY_SHARE) if seconds < _STALE_SECONDS else 0
        self._count = max(1, min(self._most, len(self._cpus) - taken))
        return self._count

    def _sample(self) -> tuple[float, float]:
        """The time, and the seconds of work that other programs have done on our CPUs."""
        times = psutil.cpu_times(percpu=True)
        return monotonic(), sum(
            cpu.user + cpu.system + getattr(cpu, "nice", 0) for n, cpu in enumerate(times) if n in self._cpus
        ) - process_time()


@contextmanager
def on_the_other_cores(work: Callable[[Stopped], None]) -> Iterator[None]:
    """Runs a model while the block keeps one core busy, and stops it when the block ends."""
    over = Event()
    with ThreadPoolExecutor(1, initializer=_spared.set, initargs=(1,)) as meanwhile:
        working = meanwhile.submit(work, over.is_set)
        try:
            yield
        finally:
            over.set()
        working.result()


@contextmanager
def pool_released() -> Iterator[None]:
    """Ends this thread's OpenMP workers afterwards.

    GNU OpenMP keeps a pool for each thread that has used it. Once there are more workers than cores, even idle ones,
    it sleeps at every barrier, which halves the speed of decoding.
    """
    try:
        yield
    finally:
        if sys.platform == "linux":
            with suppress(OSError, AttributeError):  # Not loaded, or too old.
                ctypes.CDLL("libgomp.so.1", os.RTLD_NOLOAD).omp_pause_resource_all(_OMP_PAUSE_SOFT)


@contextmanager
def torch_threads() -> Iterator[None]:
    """Run PyTorch on the cores that are free, and leave them to llama.cpp afterwards."""
    import torch

    if (count := _for_torch().count()) != torch.get_num_threads():
        torch.set_num_threads(count)
    with pool_released():
        yield


@cache
def _for_torch() -> Threads:
    from threadpoolctl import ThreadpoolController

    # After each product NumPy's workers spin for a tenth of a second, on the cores that a model needs next.
    ThreadpoolController().select(prefix="libscipy_openblas").limit(limits=1)
    return Threads(0)


def _allowed_cpus() -> set[int]:
    process = psutil.Process()
    # macOS has no affinity.
    return set(process.cpu_affinity() if hasattr(process, "cpu_affinity") else range(os.cpu_count() or 1))


def _limits() -> list[int]:
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    with suppress(KeyError, ValueError):
        limits.append(max(1, int(os.environ["OMP_NUM_THREADS"])))
    with suppress(OSError, ValueError):
        quota, period = _CONTAINER_QUOTA.read_text("ascii").split()
        limits.append(max(1, int(quota) // int(period)))
    return limits
