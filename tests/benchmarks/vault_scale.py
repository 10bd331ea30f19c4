"""The vault at scale, through the real assistant: `python -m tests.benchmarks.vault_scale`.

Half of the messages are replies, in chats of 20. Each has three sentences of made-up words with Zipf frequencies, and
four random vectors. Beside them lie the records that real use adds: logs, marks of learning, facts, episodes, titles.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from msgspec.structs import replace

from assistant import records
from assistant.inference.encoders import DIMENSIONS, Encoder
from assistant.memory.backlog import studied_id
from assistant.recall.vectors import pack
from assistant.service.session import Session
from assistant.settings import models_folder
from assistant.vault import keys
from assistant.vault.vault import Vault
from tests.vault.helpers import AT, CHEAP, PASSPHRASE

TURNS_A_CHAT = 10
_chance = np.random.default_rng(0)
_WORDS = ["".join(_chance.choice(list("aeioubdfghklmnprst"), 2 + int(np.log(n + 2) / 1.6))) for n in range(30_000)]


def text():
    picks = (len(_WORDS) ** _chance.random((3, 12))).astype(int) - 1
    return " ".join(" ".join(_WORDS[n] for n in sentence).capitalize() + "." for sentence in picks)


def vectors(record, count):
    random = _chance.standard_normal((count, DIMENSIONS), np.float32) / DIMENSIONS**0.5
    return records.Embedding(of=record.id, encoder=Encoder().name, vectors=pack(random))


def turn(number):
    """A turn's commits: the message, the reply, and then what is learned from both."""
    chat, place = divmod(number, TURNS_A_CHAT)
    key, at = f"chat-{chat}", AT - timedelta(days=2000) + timedelta(minutes=50 * number)
    message, before = partial(records.Message, conversation=key, at=at), f"{number - 1:016x}" if place else None
    said = message(text=text(), role="user", position=2 * place, parent=before, screened=True)
    reply = message(text=text(), role="assistant", position=2 * place + 1, parent=said.id, answers=said.id)
    reply = replace(reply, id=f"{number:016x}")
    log = records.TurnLog(
        reply=reply.id, at=at, prompt_tokens=900, reply_tokens=60, first_token_seconds=0.5, seconds=2, memories=0
    )
    studied = records.Studied(
        id=studied_id(said.id), message_id=said.id, learner=records.LEARNER, screened=True, tracked=True
    )
    sent, learned = [said], [vectors(said, 4), vectors(reply, 4), studied]
    if place == 0:
        fact = records.Fact(quotes=(records.Quote(said.text[:60], at, said.id),), learner=records.LEARNER)
        ids = (said.id, reply.id)
        episode = records.Episode(conversation=key, message_ids=ids, title=said.text[:30], summary=text(), at=at)
        title = records.Title(conversation=key, text=said.text[:30], message_ids=ids)
        sent.append(records.Conversation(id=key, at=at))
        learned += [fact, vectors(fact, 1), episode, vectors(episode, 4), title]
    return sent, [reply, log], learned


def fill(path, messages):
    keys.ARGON2_COST = CHEAP  # Key derivation is not part of the figures.
    with Vault.create(path, PASSPHRASE) as vault:
        for first in range(0, messages // 2, 1000):
            turns = map(turn, range(first, min(messages // 2, first + 1000)))
            vault.commit([record for commits in turns for commit in commits for record in commit])


def watched(action):
    """Runs an action in a thread. Returns its result, its time in words, and the peak of resident memory in MB."""
    peak, wall, cpu = 0, time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(lambda: (action(), time.perf_counter() - wall, time.process_time() - cpu))
        while not running.done():
            peak = max(peak, resident())
            time.sleep(0.02)
    result, wall, cpu = running.result()
    return result, f"{wall:.2f} s ({cpu:.2f} s of CPU)", max(peak, resident())


def resident():
    return psutil.Process().memory_info().rss / 1e6


def measure(path, messages):
    with Session.create(path.with_name("empty"), PASSPHRASE) as empty:  # Imports and models come first.
        empty.add_messages([records.NewMessage("chat", text())])
        empty.search(text())
    models = resident()

    def unlock_and_search():
        session = Session.open(path, PASSPHRASE)
        assert len(session.search(text()[:40])) == 10
        return session

    session, took, peak = watched(unlock_and_search)
    with session:
        print(f"{messages:,} messages, {session._core.vault.disk_bytes / 1e6:.0f} MB on disk")
        print(f"  unlock to first search: {took}, peak {peak - models:.0f} MB beyond the models")
        times = []
        for number in range(messages // 2, messages // 2 + 200):
            sent, answered, learned = turn(number)
            start = time.perf_counter()
            session._core.store.put(*sent)
            session._core.store.put(*answered)
            times.append(1000 * (time.perf_counter() - start))
            session._core.store.put(*learned)
        median, mean = statistics.median(times), statistics.mean(times)
        print(f"  store a turn, never idle: median {median:.0f} ms, mean {mean:.0f} ms, worst {max(times):.0f} ms")
        print(f"  erase a chat from search: {watched(lambda: session.forget('chat-3'))[1]}")
        _, took, peak = watched(session._core.vault.purge)
        print(f"  and from the disk: {took}, peak {peak - models:.0f} MB beyond the models")


def single_turns(path, turns):
    worst = 0
    with Vault.create(path, PASSPHRASE) as vault:
        for number in range(turns):
            for commit in turn(number):
                vault.commit(commit)
            if number >= turns - 100:  # Disk use rises and falls between compactions.
                worst = max(worst, vault.disk_bytes / vault._writer.generation.tally.live_bytes)
        print(f"{turns:,} single turns, never idle: at most {worst:.2f} times the sealed data on disk")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--turns", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault("FIRESIDE_MODELS", str(models_folder()))
        os.environ["FIRESIDE_HOME"] = folder
        for size in arguments.messages:
            fill(vault_path := Path(folder, str(size), "vault"), size)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                fresh.submit(measure, vault_path, size).result()
        if arguments.turns:
            single_turns(Path(folder, "single"), arguments.turns)
