"""How many threads to decode with. They wait for each other, so one that shares a core holds up the rest."""

import math
import os
from contextlib import suppress
from pathlib import Path
from time import monotonic, process_time

import psutil

_WINDOW_SECONDS = 0.2
_STALE_SECONDS = 30
_BUSY_SHARE = 0.4  # Of a core. Below this, sharing it costs less than giving it up.
_CONTAINER_QUOTA = Path("/sys/fs/cgroup/cpu.max")


class Threads:
    """The number in the settings or, for 0, one for each physical core that other programs leave free."""

    def __init__(self, setting: int) -> None:
        self._fixed = setting
        self._cpus = _allowed_cpus()
        self._most = self._count = setting or min(len(self._cpus), *_limits())
        self._last = self._sample()

    def count(self) -> int:
        if self._fixed or self._most == 1 or monotonic() - self._last[0] < _WINDOW_SECONDS:
            return self._count
        sample = self._sample()
        seconds, by_others = sample[0] - self._last[0], sample[1] - self._last[1]
        self._last = sample
        taken = math.floor(by_others / seconds + 1 - _BUSY_SHARE) if seconds < _STALE_SECONDS else 0
        self._count = max(1, min(self._most, len(self._cpus) - taken))
        return self._count

    def _sample(self) -> tuple[float, float]:
        """The time, and the seconds of work that other programs have done on our CPUs, low priority work aside."""
        times = psutil.cpu_times(percpu=True)
        return monotonic(), sum(
            cpu.user + cpu.system for n, cpu in enumerate(times) if n in self._cpus
        ) - process_time()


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
