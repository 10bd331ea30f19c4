"""Learning, on the whole lives that training never saw: `python -m tests.benchmarks.lives [--show] [PREFIX…]`.

Each life is told to a new vault through the public API, and its facts are then held against the labels.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean

from assistant import Assistant, NewMessage
from assistant.attributes import ATTRIBUTES
from assistant.text.words import stems
from models.judge_examples import relations
from models.lives import lives
from models.reader_examples import kind_of

START = datetime(2026, 1, 5, 9)
DAYS_BETWEEN_CHATS = 4


def learned(life):
    """The facts from each turn, and the CPU seconds that a message took."""
    told = {
        turn: NewMessage(
            f"chat {n}",
            turn.text,
            role="assistant" if turn.sort == "A" else "user",
            at=START + timedelta(days=DAYS_BETWEEN_CHATS * n, minutes=place),
        )
        for n, chat in enumerate(life.chats)
        for place, turn in enumerate(chat)
    }
    now = START + timedelta(days=DAYS_BETWEEN_CHATS * len(life.chats))
    with tempfile.TemporaryDirectory() as scratch, Assistant.create(Path(scratch, "v"), "for a benchmark") as assistant:
        stored = assistant.add_messages(told.values())
        started = time.process_time()
        assistant.consolidate(now=now)
        seconds = (time.process_time() - started) / sum(turn.sort != "A" for turn in told)
        facts = assistant.facts(history=True, now=now)
    return {turn: [f for f in facts if m.id in f.message_ids] for turn, m in zip(told, stored, strict=True)}, seconds


def checks(life, facts):
    """Each is its name, whether it came out right, and what to show if not."""
    changed = {old for own in relations(life).values() for old, link in own.items() if link != "repeats"}
    for turn, own in facts.items():
        if turn.sort != "A" and not turn.labels:
            yield (
                "made-up or pasted text gives no fact" if turn.sort in "FP" else "other talk gives none",
                not own,
                turn.text,
            )
    for label in life.labels:
        own, shown = facts[label.turn], f"{label.attribute}: {label.words} | {label.turn.text}"
        fact = max(own, key=lambda fact: likeness(fact, label), default=None)
        is_found = fact is not None and (len(label.turn.labels) == 1 or likeness(fact, label) >= 1)
        yield "a fact is found", is_found, shown
        if not is_found:
            continue
        shown += f" -> {fact.about}, {fact.attribute}: {fact.value}, {fact.kind}, {fact.state}"
        yield "its person is right", is_about(fact, label.who), shown
        if label.attribute in ATTRIBUTES:
            yield "its attribute is right", fact.attribute == label.attribute, shown
        if label in changed:
            yield "what changed is retired", not fact.current, shown
        elif kind_of(label) not in ("plan", "state", "temporary"):
            yield "what still holds is not retired", fact.state != "replaced", shown
            yield "what lasts has not faded", fact.state != "faded", shown


def likeness(fact, label):
    shares_words = bool(stems(fact.value or "") & stems(label.words)) or (fact.value or "") == label.words
    return 2 * shares_words + (fact.attribute == label.attribute) + 0.5 * (label.words in fact.text)


def is_about(fact, who):
    if who is None or fact.about == "you":
        return who is None and fact.about == "you"
    return not who.name or who.name.lower()[:3] in fact.about.lower() or fact.about == who.relation.lower()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help="of the names of the lives to use")
    parser.add_argument("--show", action="store_true", help="print each miss")
    args = parser.parse_args()
    scores, costs = defaultdict(list), []
    for life in (life for life in lives(held_back=True) if life.name.startswith(tuple(args.prefixes))):
        facts, seconds = learned(life)
        costs.append(seconds)
        for name, right, shown in checks(life, facts):
            scores[name].append(right)
            if args.show and not right:
                print(f"{name}? {shown[:400]!r}")
    for name, results in sorted(scores.items()):
        print(f"{name}: {mean(results):.1%} of {len(results)}")
    print(f"{len(costs)} lives; {mean(costs[1:] or costs):.2f} CPU-seconds a message, once the models are loaded")


if __name__ == "__main__":
    main()
