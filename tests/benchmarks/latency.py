"""What memory costs a turn, against bare llama-cpp-python: `python -m tests.benchmarks.latency [--model NAME]`.

The vault holds 300 statements. Fireside and the bare model (same file, all cores, flash attention, no memory) take
turns at the questions of a running chat, and the figures are ratios of medians. What is typed reaches the real
scheduler at five characters a second, Enter included, so only that much time is there to work ahead.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from threading import Timer
from time import perf_counter, sleep
from typing import NamedTuple

import llama_cpp

from assistant import NewMessage
from assistant.inference.model_store.store import ModelStore
from assistant.service.credentials import Credential
from assistant.service.session import Session
from assistant.settings import models_folder
from tests.benchmarks.corpus import lines

PAIRS = random.Random(0).sample([line[:2] for line in lines()], 300)
REPLY_TOKENS = 32
SECONDS_A_KEY = 0.2
STORY = "Write a long story about a lighthouse."
GENERAL = [
    *("What is the capital of Peru?", "Why is the sky blue?", "How do bees make honey?", "Who wrote Middlemarch?"),
    *("How long does an egg take to boil?", "What does a transistor do?", "When did the Roman Empire fall?"),
    *("What is the square root of 144?", "Explain compound interest briefly.", "Which planet has the most moons?"),
    *("What causes the tides?", "How does a fridge keep things cold?", "Give a synonym for brave."),
    *("What language is spoken in Brazil?", "Why do leaves turn red in autumn?", "How far away is the Moon?"),
]


class Times(NamedTuple):
    first_token: float  # The model's, which may be held back.
    first_words: float  # That the user sees.
    tokens_a_second: float


class Bare:
    def __init__(self, model, threads):
        path = str(ModelStore().path(model))
        self.llama = llama_cpp.Llama(
            path, n_ctx=4096, n_threads=threads, n_threads_batch=threads, flash_attn=True, verbose=False
        )
        self.start()

    def start(self):
        self.history = [{"role": "system", "content": "You are a helpful assistant. /no_think"}]

    def chat(self, text, max_tokens):
        self.history += [{"role": "user", "content": text}, reply := {"role": "assistant", "content": ""}]
        chunks = self.llama.create_chat_completion(self.history[:-1], temperature=0, max_tokens=max_tokens, stream=True)
        for chunk in chunks:
            if piece := chunk["choices"][0]["delta"].get("content"):
                reply["content"] += piece
                yield piece


def timed(start_reply):
    start = perf_counter()
    pieces = [(perf_counter() - start, text) for text in start_reply()]
    first, shown = pieces[0][0], next(at for at, text in pieces if text.strip())
    return Times(first, shown, (len(pieces) - 1) / max(pieces[-1][0] - first, 1e-9))


def ask(session, text, chat, max_tokens=REPLY_TOKENS):
    return timed(lambda: (p.text for p in session.chat(text, chat, temperature=0, max_tokens=max_tokens).pieces()))


def type_in(session, text, chat):
    for length in range(1, len(text) + 1):
        session.idle.typed(text[:length], chat)
        sleep(SECONDS_A_KEY)


def caught_up(session, chat):
    """As after the user has read the last reply."""
    session.idle.learn_from(chat)
    session.prepare("", chat)


def first_tokens(session, bare, label, questions, *, typed):
    """The first question is left out, as the bare model has its instructions to read then."""
    ours, theirs = [], []
    bare.start()
    for question in questions:
        caught_up(session, label)
        if typed:
            type_in(session, question, label)
        times = ask(session, question, label)
        caught_up(session, label)
        bare_times = timed(lambda question=question: bare.chat(question, REPLY_TOKENS))
        if times.tokens_a_second:  # What the app says by itself comes in one piece, and is no first token.
            ours.append(times)
            theirs.append(bare_times.first_token)
    report(f"{label}, first token", median(times.first_token for times in ours[1:]), median(theirs[1:]), "s")
    report(f"{label}, first words", median(times.first_words for times in ours[1:]), median(theirs[1:]), "s")
    session.forget(label)


def streaming(session, bare, label):
    ours, theirs = [], []
    for _ in range(3):
        ours.append(ask(session, STORY, None, 100).tokens_a_second)
        bare.start()
        theirs.append(timed(lambda: bare.chat(STORY, 100)).tokens_a_second)
    report(label, median(ours), median(theirs), "tokens/s")


def stopping(session):
    waits = []
    for n in range(5):
        reply = session.chat(f"Summarise part {n}: " + f"The tide came in over beach {n}, and went out again. " * 80)
        start = perf_counter()
        Timer(0.5, reply.stop).start()
        assert not list(reply), "The prompt was evaluated before the stop."
        waits.append(perf_counter() - start - 0.5)
    print(f"stop during prompt evaluation: at worst {max(waits):.3f} s")


@contextmanager
def one_core_busy():
    other = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        yield
    finally:
        other.kill()


@contextmanager
def a_window(model):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(FIRESIDE_MODELS=str(models_folder()), FIRESIDE_HOME=folder)
        with Session.create(path := Path(folder, "vault"), "benchmark") as session:
            start = datetime.now() - timedelta(days=len(PAIRS))
            session.add_messages(
                NewMessage(f"told {n}", said, at=start + timedelta(days=n)) for n, (said, _) in enumerate(PAIRS)
            )
            session.consolidate()
        with Session.enter(path, Credential("passphrase", "benchmark"), "window", model) as session:
            session.settings.change(lock_after_minutes=0)
            session.idle.pause_or_resume()  # Or it would run beside the bare model.
            session.turns.load_models()
            yield session


def report(label, ours, theirs, unit):
    print(f"{label}: {ours:.3f} against {theirs:.3f} {unit}, {ours / theirs:.2f} x", flush=True)


def main():
    needing = [question for _, question in PAIRS]
    chats = {"typed": needing[:16], "pasted": needing[40:56], "general-typed": GENERAL, "general-pasted": GENERAL}
    parts = [*chats, "streaming", "busy", "stop"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="smollm3-3b")
    parser.add_argument("--questions", type=int, default=len(GENERAL))
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    given = parser.parse_args()
    with a_window(given.model) as session:
        bare = Bare(given.model, os.cpu_count())
        for label in (label for label in chats if label in given.only):
            first_tokens(session, bare, label, chats[label][: given.questions], typed=label.endswith("typed"))
        if "streaming" in given.only:
            streaming(session, bare, "streaming")
        if "busy" in given.only:
            with one_core_busy():
                streaming(session, Bare(given.model, 1), "streaming with one core busy, against one thread")
        if "stop" in given.only:
            stopping(session)


if __name__ == "__main__":
    main()
