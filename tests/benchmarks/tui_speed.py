"""How quick the app feels: `python -m tests.benchmarks.tui_speed`.

It runs as its own process on a pseudo-terminal of 100x30, with the starter model. A time runs from writing a key to
reading its effect. The vault has 5,000 short chats that idle work has not seen, and one of 2,000 messages.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import numpy as np
import psutil

from assistant.inference.model_store.catalogue import STARTER
from assistant.records import Conversation, Message
from assistant.service.session import Session
from assistant.settings import models_folder, profile_folder, save_settings
from assistant.vault.vault import Vault
from tests.benchmarks.corpus import lines
from tests.tui.terminal import APP, Terminal

PASSPHRASE = "benchmark"
LETTERS = "бвгджзклмнпфцчшщ"  # Nothing else on the screen has these.
NEW, CHATS, QUIT, CLEAR, HOME, PAGE_DOWN = "\x0e", "\x0f", "\x11", "\x15", "\x1b[H", "\x1b[6~"
ESCAPE = "\x1b"
REPLY = "Here is **one way**:\n\n- first this\n- then that\n\n```python\nprint('hello')\n```\n\nDoes that help?"


def fill(chats, messages):
    statements, now = cycle(line[0] for line in lines()), datetime.now().astimezone()
    records = [Conversation(id="long", at=now, name="Long", pinned=True)]
    for n in range(messages):
        role, text = ("assistant", f"{REPLY} end{n + 1}") if n % 2 else ("user", next(statements))
        records.append(
            Message(
                id=f"m{n}",
                conversation="long",
                text=text,
                role=role,
                at=now,
                position=n,
                parent=f"m{n - 1}" if n else None,
                answers=f"m{n - 1}" if n % 2 else None,
                recalled=(f"m{n // 2}",) if n % 4 == 3 else (),
            )
        )
    for n in range(1, chats + 1):
        records.append(chat := Conversation(at=now - timedelta(hours=n), name=f"Chat {n:05}"))
        records.append(Message(conversation=chat.id, text=next(statements), role="user", at=chat.at, position=0))
    with Vault.create(profile_folder("full"), PASSPHRASE) as vault:
        vault.commit(records)


@contextmanager
def opened(profile):
    with Terminal([*APP, "--profile", profile]) as terminal:
        terminal.sees("Passphrase")
        terminal.type(f"{PASSPHRASE}\r")
        terminal.sees("for commands")
        yield terminal


def seconds(terminal, keys, effect):
    start = perf_counter()
    terminal.type(keys)
    terminal.sees(effect)
    return perf_counter() - start


def report(label, times):
    p50, p95 = np.percentile(times, [50, 95]) * 1000
    print(f"{label}: p50 {p50:.0f} ms, p95 {p95:.0f} ms, worst {max(times) * 1000:.0f} ms of {len(times)}", flush=True)


def echoes(terminal, going_on, lead=""):
    """Ten keys a second, for as long as `going_on` holds of the output since the start."""
    times, start = [], len(terminal.output)
    while True:
        terminal.type(CLEAR + lead)
        sleep(0.1)
        for letter in LETTERS:
            if times and not going_on(terminal.output[start:], len(times)):
                terminal.type(CLEAR)
                return times
            times.append(seconds(terminal, letter, letter))
            sleep(0.1)


def first_frame(runs):
    ours, textuals = [], []
    for _ in range(runs):
        start = perf_counter()
        subprocess.run([sys.executable, "-c", "import os, textual.app, textual.widgets; os._exit(0)"], check=True)
        textuals.append(perf_counter() - start)
        start = perf_counter()
        with Terminal([*APP, "--profile", "full"]) as terminal:
            terminal.sees("Passphrase")
            ours.append(perf_counter() - start)
    ours, textuals = median(ours), median(textuals)
    print(f"first frame: {ours:.2f} s against {textuals:.2f} s to import Textual, {ours / textuals:.2f} x", flush=True)


def full_vault(runs, chats, messages):
    with opened("full") as terminal:
        report("echo while loading", echoes(terminal, lambda output, _: b"context" not in output))
        sleep(5)
        # A draft would put idle work off, and the start of a slash command does not.
        report("echo during idle work", echoes(terminal, lambda _, count: count < 30 * runs, lead="/"))
        terminal.type(CHATS)
        sleep(1)
        times = []
        for _ in range(min(20 * runs, chats // 30)):
            times.append(seconds(terminal, PAGE_DOWN, "▌"))
            sleep(0.1)
        report(f"a page down {chats:,} chats", times)
        times = []
        for _ in range(runs):
            terminal.type(NEW)
            terminal.sees("on your mind")
            sleep(1)
            terminal.type(CHATS)
            sleep(1)
            terminal.type(HOME)
            sleep(1)
            times.append(seconds(terminal, "\r", f"end{messages}"))
        report(f"opening a chat of {messages:,} messages", times)


def first_token(runs):
    """From Enter to the reply's first words, after typing the message and a short pause."""
    with opened("empty") as terminal:
        terminal.sees("context")
        times = []
        for subject in islice(cycle(("a lighthouse", "the sea", "a fox", "two trains", "an island")), 2 * runs):
            sleep(2)
            seconds(terminal, f"Write a long story about {subject}.", subject.split()[-1])
            sleep(1.5)
            times.append(seconds(terminal, "\r", "writing"))
            terminal.type(ESCAPE)
            terminal.sees("stopped")
            seconds(terminal, NEW, "on your mind")
        report("first token", times)


def empty_vault(runs):
    from assistant.inference.model_store.catalogue import STARTER
    from tests.benchmarks.latency import STORY, Bare, timed

    bare, theirs, times = Bare(STARTER, os.cpu_count()), [], []
    with opened("empty") as terminal:
        terminal.sees("context")
        for _ in range(runs):
            seconds(terminal, f"{STORY}\r", "writing")
            terminal.sees("tok/s")
            times += echoes(terminal, lambda _, count: count < 20)
            sleep(0.2)
            seconds(terminal, NEW, "on your mind")
            sleep(10)
        report("echo while replying", times)
        for _ in range(runs):
            seconds(terminal, f"{STORY}\r", "writing")
            process = settled(terminal)
            seconds(terminal, NEW, "on your mind")
            settled(terminal)
            bare.start()
            theirs.append(timed(lambda: bare.chat(STORY, 200)).tokens_a_second)
        print(f"CPU when idle: {process.cpu_percent(4 * runs):.2f}%", flush=True)
        terminal.type(QUIT)
        terminal.ended()
    with Session.open(profile_folder("empty"), PASSPHRASE) as session:
        ours = median(session.turns.status(chat.id).tokens_per_second for chat in session.chats.listing()[:runs])
    print(f"streaming: {ours:.1f} against {median(theirs):.1f} tokens/s bare, {ours / median(theirs):.2f} x")


def settled(terminal):
    process = psutil.Process(terminal.process.pid)
    while process.cpu_percent(3) > 5:
        pass
    return process


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--chats", type=int, default=5000)
    parser.add_argument("--messages", type=int, default=2000)
    parts = ["frame", "token", "full", "empty"]
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(FIRESIDE_MODELS=str(models_folder()), FIRESIDE_HOME=str(Path(folder)))
        save_settings(model=STARTER, max_reply_tokens=200, temperature=0)
        fill(options.chats, options.messages)
        Vault.create(profile_folder("empty"), PASSPHRASE).close()
        if "frame" in options.only:
            first_frame(options.runs)
        if "token" in options.only:
            first_token(options.runs)
        if "full" in options.only:
            full_vault(options.runs, options.chats, options.messages)
        if "empty" in options.only:
            empty_vault(options.runs)


if __name__ == "__main__":
    main()
