"""Syncing at scale, with the vault of `vault_scale`: `python -m tests.benchmarks.sync_scale [MESSAGES]`."""

import os
import statistics
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

from assistant.service import profiles
from assistant.service.session import Session
from assistant.settings import models_folder
from assistant.sync import syncer
from tests.benchmarks.vault_scale import TURNS_A_CHAT, fill, turn
from tests.vault.helpers import PASSPHRASE

MOST_SECONDS, MOST_BYTES = 1.0, 1e6
CHATS = 20


def timed(folder, action):
    """The result, the seconds, and the bytes of the files that it added to the folder."""
    before, start = set(folder.iterdir()), time.perf_counter()
    result = action()
    seconds = time.perf_counter() - start
    return result, seconds, sum(file.stat().st_size for file in set(folder.iterdir()) - before)


def measure(root, messages):
    def told(what, action):
        result, seconds, size = timed(shared, action)
        print(f"{what}: {seconds:.2f} s, {size / 1e6:.3f} MB written", flush=True)
        return result

    def joined():
        profiles.join(shared, root / "second", PASSPHRASE)
        return Session.open(root / "second", PASSPHRASE)

    (shared := root / "shared").mkdir()
    fill(root / "first", messages)
    with Session.open(root / "first", PASSPHRASE) as first:
        told("The first sync", lambda: first.vault.sync(shared))
        with told("Joining", joined) as second:
            assert second.vault.sync().merged.messages == messages
            sent, taken = [], []
            for chat in range(CHATS):
                writer, reader = (first, second) if chat % 2 else (second, first)
                start = messages // 2 + chat * TURNS_A_CHAT
                writer._core.store.put(*chain(*chain(*map(turn, range(start, start + TURNS_A_CHAT)))))
                sent.append(timed(shared, writer.vault.sync)[1:])
                status, *cost = timed(shared, reader.vault.sync)
                assert status.merged.messages == 2 * TURNS_A_CHAT
                taken.append(cost)
            for what, costs in (("Sending", sent), ("Taking in", taken)):
                seconds, sizes = zip(*costs, strict=True)
                figures = f"median {statistics.median(seconds):.3f} s, worst {max(seconds):.3f} s, {max(sizes):,} bytes"
                print(f"{what} a new chat of {2 * TURNS_A_CHAT} messages: {figures}")
            first.vault.sync()
            told("With nothing new", first.vault.sync)
            first.forget("chat-3")
            told("Sending an erasure", first.vault.sync)
            told("Taking it in", second.vault.sync)
            assert second.messages("chat-3") == []
    return all(seconds < MOST_SECONDS and size < MOST_BYTES for seconds, size in (*sent, *taken))


if __name__ == "__main__":
    syncer.SECONDS_BETWEEN_ROUNDS = 1e6
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("FIRESIDE_MODELS", str(models_folder()))
        os.environ["FIRESIDE_HOME"] = folder
        sys.exit(not measure(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 100_000))
