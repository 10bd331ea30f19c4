"""The planner's answers over whole lives, and how soon they start: `python -m tests.benchmarks.planner`.

The chat model is scripted, so a question that the planner passes on counts as missed.
"""

import argparse
import random
import re
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from time import perf_counter

from assistant import Assistant, NewMessage
from assistant.records import Amount, Entry, Timing, aware
from tests.benchmarks.vault_scale import PASSPHRASE
from tests.scripted import ScriptedModel

LIVES = Path(__file__).with_name("planner_lives.txt")
DOUBTS = re.compile(r"I can't tell|I'm not sure|I have no|haven't told")
TIMED = (
    "what's on next week?",
    "what's left on the shopping list?",
    "how much did I spend on coffee last month?",
    "how much have I spent on the garden?",
    "how many times did I go swimming this year?",
    "how long since I painted the fence?",
    "remind me to call the vet on Friday at 9",
)


def lives():
    says, asks = [], []
    for line in LIVES.read_text("utf-8").splitlines():
        if line[:1].isdigit():
            if asks:
                yield says, asks
                says, asks = [], []
            says.append(NewMessage(line[:10], line[17:], at=datetime.fromisoformat(line[:16])))
        elif line.startswith("NOW"):
            now = datetime.fromisoformat(line[4:])
        elif line.startswith("?"):
            kind, ask, *words = (part.strip() for part in line[1:].split("|"))
            asks.append((kind, ask, now, *([word.strip() for word in own.split(",") if word] for own in words)))
    yield says, asks


@contextmanager
def fresh():
    model = ScriptedModel()
    with tempfile.TemporaryDirectory() as folder, Assistant.create(Path(folder, "vault"), PASSPHRASE, model) as made:
        yield made


def has(reply, word):
    return re.search(rf"(?<!\w){re.escape(word)}(?!\d)", re.sub(r"(?<=\d),(?=\d{3})", "", reply), re.I)


def accuracy(show):
    scores, silent = defaultdict(list), 0
    for says, asks in lives():
        with fresh() as assistant:
            assistant.add_messages(says)
            assistant.consolidate(asks[0][2])
            for kind, ask, now, wanted, unwanted in asks:
                reply = "".join(answer := assistant.chat(ask, now=now))
                is_computed = bool(assistant.messages(answer.conversation)[-1].planner)
                assistant.forget(answer.conversation)
                figures = reply.partition("\n")[0] if kind in ("total", "span") else reply  # Not just one of its rows.
                right = (
                    is_computed and all(has(figures, w) for w in wanted) and not any(has(reply, w) for w in unwanted)
                )
                scores[kind].append(right)
                silent += is_computed and not right and not DOUBTS.search(reply)
                if show and not right:
                    print(f"{ask} {wanted} {unwanted}\n    {reply!r}")
    print(
        ", ".join(f"{kind} {sum(own)} of {len(own)}" for kind, own in scores.items()),
        f"; {silent} wrong without saying so",
    )


def speed(count):
    """Over ten years: mostly amounts, with some events and items."""
    random.seed(1)
    now = aware(None)
    words = sorted({word for says, _ in lives() for said in says for word in re.findall(r"[a-z]{5,}", said.text)})
    with fresh() as assistant:
        times = sorted(now - timedelta(days=3650 * random.random()) for _ in range(count))
        chats, messages = assistant._core.chats.compose(
            [NewMessage(f"{at:%F}", f"paid 5 for {' '.join(random.sample(words, 2))}", at=at) for at in times]
        )
        kinds = [{"act": "did", "amount": Amount("spent", ("5",), "£", "home")}] * 8 + [{"act": "item"}]
        entries = [
            Entry(
                at=m.at,
                message_id=m.id,
                words=m.text[11:],
                **random.choice([*kinds, {"act": "event", "when": Timing(m.at.date())}]),
            )
            for m in messages
        ]
        assistant._core.store.put(*chats, *messages, *entries)
        while assistant._core.recall.step(in_bulk=True):
            pass
        # These also load the encoders, as the app does when it opens.
        for ask in ("I painted the fence today", "went swimming", "spent £5 on garden twine", *TIMED[::5]):
            list(assistant.chat(ask))
        for ask in TIMED:
            while assistant._core.recall.step():  # As the app does between messages.
                pass
            started = perf_counter()
            reply = assistant.chat(ask)
            next(iter(reply))
            print(f"{perf_counter() - started:.2f} s  {ask}")
            list(reply)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="print each miss")
    parser.add_argument("--entries", type=int, help="time the answers among so many entries instead")
    args = parser.parse_args()
    speed(args.entries) if args.entries else accuracy(args.show)
