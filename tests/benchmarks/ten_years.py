"""What a large vault costs its user: `python -m tests.benchmarks.ten_years [--messages N…] [--model NAME]`.

The vaults are those of `vault_scale`, with a few real statements among them. Each unlock is a fresh process that has
imported only what the app does while the passphrase is typed, and includes the key derivation and loading the models.
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from assistant.inference.model_store.catalogue import STARTER
from assistant.settings import models_folder

PASSPHRASE = "benchmark"
TOLD = {
    "My sister lives in Porto.": "Where does my sister live?",
    "My dog is called Rufus.": "What is my dog called?",
    "I drive a green Skoda.": "What car do I drive?",
}


def make(path, messages):
    from assistant import Assistant, NewMessage
    from assistant.vault import keys
    from tests.benchmarks import vault_scale

    cost = keys.ARGON2_COST
    vault_scale.fill(path, messages)
    keys.ARGON2_COST = cost
    with Assistant.open(path, vault_scale.PASSPHRASE) as assistant:
        assistant.add_messages(
            [*(NewMessage("told", text) for text in TOLD), NewMessage("told", "I see.", "assistant")]
        )
        assistant._core.learn_from("told")
        assistant._core.vault.change_passphrase(PASSPHRASE)


def entered(path, model):
    from assistant.service.credentials import Credential
    from assistant.service.session import Session

    return Session.enter(path, Credential("passphrase", PASSPHRASE), "window", model)


def first_words(session, question):
    start, reply = perf_counter(), session.chat(question, temperature=0, max_tokens=32)
    seconds = next(perf_counter() - start for piece in reply if piece.strip())
    "".join(reply)
    assert reply.memories, question
    return seconds


def unlock(path, model):
    from assistant.service import entry

    entry.warm_up(path)
    start = perf_counter()
    with entered(path, model) as session:
        usable = perf_counter() - start
        first_words(session, next(iter(TOLD.values())))
        return usable, perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def erase(path, model):
    from assistant.views.erasure import Choice

    def timed(action):
        start = perf_counter()
        return action(), perf_counter() - start

    with entered(path, model) as session, ThreadPoolExecutor(1) as behind:
        session.idle.pause_or_resume()
        vault, usual, during = session._core.vault, [], []
        for question in [*TOLD.values()] * 4:
            session.prepare("")
            usual.append(first_words(session, question))
        chat = next(key for n in count() if session.messages(key := f"chat-{n}"))
        plan, planning = timed(lambda: session.erasure.plan(Choice((chat,))))
        _, erasing = timed(lambda: session.erasure.carry_out(plan))
        rewriting = behind.submit(timed, session._core.look_after_the_disk)
        session.prepare("")
        for question in [*TOLD.values()] * 3:
            sleep(0.4)
            if seconds := vault.purge_pending and first_words(session, question):
                during.append(seconds)
            session.prepare("")
        _, rewritten = rewriting.result()
        assert during and not vault.purge_pending
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        return median(usual[3:]), during, planning, erasing, rewritten, peak


def afresh(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(work, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="*", default=[100_000])
    parser.add_argument("--model", default=STARTER)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--no-erasure", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for the vaults, which are slow to make")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(FIRESIDE_MODELS=str(models_folder()), FIRESIDE_HOME=folder)
        paths = {size: Path(given.keep or folder, str(size)) for size in (0, *given.messages)}
        for size, path in paths.items():
            if not path.exists():
                afresh(make, path, size)
        afresh(unlock, paths[0], given.model)  # It fills the caches.
        runs = [{size: afresh(unlock, path, given.model) for size, path in paths.items()} for _ in range(given.runs)]
        empty = median(run[0][1] for run in runs)
        for size, path in paths.items():
            usable, answered, peak = map(median, zip(*(run[size] for run in runs), strict=True))
            print(f"{size:,} messages: the chat shows after {usable:.1f} s", end=", ")
            print(f"an answer after {answered:.1f} s ({answered / empty:.2f} x), with {peak:.2f} GB", flush=True)
            if size and not given.no_erasure:
                usual, during, planning, erasing, rewritten, peak = afresh(erase, path, given.model)
                print(f"  an erasure: preview {planning:.2f} s, out of use {erasing:.2f} s", end=", ")
                print(f"off the disk {rewritten:.1f} s, with {peak:.2f} GB")
                print(f"  first words: usually {usual:.2f} s; in {len(during)} turns during the rewrite", end=", ")
                print(f"median {median(during) / usual:.2f} x, worst {max(during) / usual:.2f} x", flush=True)


if __name__ == "__main__":
    main()
