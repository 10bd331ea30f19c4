"""The vault alone at scale: `python -m tests.benchmarks.vault_scale [--messages N ...] [--turns N]`.

A message is 200 characters with an embedding of 2,048 bytes. A turn is two commits of one message each.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import psutil

from assistant.records import Embedding
from assistant.vault.vault import Vault
from tests.vault.helpers import PASSPHRASE, message


def stored(number):
    said = message(number, os.urandom(100).hex())
    return [said, Embedding(of=said.id, encoder="synthetic", vectors=os.urandom(2048))]


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def turn(vault, number):
    vault.commit(stored(number))
    vault.commit(stored(number + 1))


def watched(action, meanwhile):
    """Runs an action in a thread while polling. Returns its seconds and the peak of resident memory in MB."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(timed, action)
        while not running.done():
            meanwhile()
            peak = max(peak, psutil.Process().memory_info().rss)
            time.sleep(0.05)
        return running.result(), peak / 1e6


def measure(path, messages):
    import lancedb  # noqa: F401 - imports are not part of the figures.

    start = time.perf_counter()
    with Vault.open(path, PASSPHRASE) as vault:
        print(f"{messages:,} messages, {vault.disk_bytes / 1e6:.0f} MB; unlock {time.perf_counter() - start:.2f} s")
        print(f"  memory before reading: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
        seconds, peak = watched(lambda: sum(map(len, vault.read())), lambda: None)
        print(f"  read all: {seconds:.2f} s, peak {peak:.0f} MB")
        turns = [1000 * timed(turn, vault, messages + 2 * number) for number in range(200)]
        mean, median = statistics.mean(turns), statistics.median(turns)
        print(f"  store a turn: median {median:.0f} ms, mean {mean:.0f} ms, worst {max(turns):.0f} ms, never idle")
        vault.commit([], ["m0"], erase=True)
        waits = []
        seconds, peak = watched(vault.purge, lambda: waits.append(timed(vault.commit, stored(-1))))
        print(f"  purge: {seconds:.2f} s, peak {peak:.0f} MB, slowest commit meanwhile {1000 * max(waits):.0f} ms")


def single_turns(path, turns):
    with Vault.create(path, PASSPHRASE) as vault:
        for number in range(turns):
            turn(vault, 2 * number)
        sealed = vault._writer.generation.tally.live_bytes
        print(f"{turns:,} single turns: {vault.disk_bytes / 1e6:.1f} MB, {vault.disk_bytes / sealed:.2f} x the sealed")
    with Vault.open(path, PASSPHRASE) as vault:
        print(f"  read all: {timed(lambda: sum(map(len, vault.read()))):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--turns", type=int, default=10_000)
    arguments = parser.parse_args()
    for size in arguments.messages:
        with tempfile.TemporaryDirectory() as folder:
            with Vault.create(Path(folder, "vault"), PASSPHRASE) as filling:
                for first in range(0, size, 2500):
                    filling.commit([r for n in range(first, min(size, first + 2500)) for r in stored(n)])
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                fresh.submit(measure, Path(folder, "vault"), size).result()
    if arguments.turns:
        with tempfile.TemporaryDirectory() as folder:
            single_turns(Path(folder, "vault"), arguments.turns)
