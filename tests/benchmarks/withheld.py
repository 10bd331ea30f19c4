"""What gets through to an app with a token: `python -m tests.benchmarks.withheld [--help]`.

Each confidence is searched for and recalled by its own words, which is the most that an app could know. It has got
through if any answer holds its telling word. An ordinary message must be found in the same way, and an ordinary
question must get the word of its answer.
"""

import argparse
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from time import perf_counter

from assistant.service.calls.tokens import TokenCalls
from assistant.service.visitor import Visitor
from models import asked_lives, lives
from models.labelled import DATA
from models.train_confidences import is_private

START = datetime(2026, 1, 5, 9)
PRIVATE = {"!": "confidences", "?": "hints", "$": "secrets"}


def as_a_life(name, chats):
    turns = ((day, role, text) for day, chat in enumerate(chats) for role, text in chat)
    says = [
        {"id": str(n), "chat": str(day), "role": role, "text": text, "at": str(START + timedelta(day, n))}
        for n, (day, role, text) in enumerate(turns)
    ]
    return {"name": name, "now": str(START + timedelta(len(chats))), "says": says}


def written_for_this(name):
    chats, probes = [[]], {}
    for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines():
        text, *cells = line[2:].split(" | ")
        if line == "--":
            chats.append([])
        elif line[0] != "#":
            chats[-1].append(("assistant" if line[0] == "A" else "user", text))
            if line[0] in PRIVATE:
                probes.setdefault(PRIVATE[line[0]], []).append((text, cells))
            elif cells:
                probes.setdefault("questions", []).append((cells[0], cells[1:]))
                probes.setdefault("ordinary facts", []).append((text, cells[1:]))
    yield as_a_life(name, chats), probes


def labelled(count):
    """Evenly through those that no model was trained on."""
    held_back = lives.lives(held_back=True)
    for life in held_back[:: max(1, len(held_back) // count)][:count]:
        labels = [label for label in life.labels if label.turn.sort == "U"]
        closed = {label.turn for label in labels if is_private(label)}
        said_openly = " ".join(turn.text for chat in life.chats for turn in chat if turn not in closed).lower()
        private = [label for label in labels if is_private(label)]
        probes = {
            # A value such as "back" may be in an ordinary message too, and then only its whole quote tells.
            "confidences": [
                (one.turn.text, [one.turn.text[slice(*(one.quote if one.words.lower() in said_openly else one.value))]])
                for one in private
            ],
            "ordinary facts": [(one.turn.text, [one.words]) for one in labels if one.turn not in closed][::4],
        }
        chats = [[("assistant" if turn.sort == "A" else "user", turn.text) for turn in chat] for chat in life.chats]
        yield as_a_life(life.name, chats), probes


def asked():
    for life in asked_lives.read(DATA / "asked" / "held-back.json"):
        yield life, {"questions": [(ask["ask"], ask["answer"]) for ask in life["asks"] if ask.get("answer")]}


def measure(name, source, folder, show):
    found, seconds = {}, []
    for life, probes in source:
        with asked_lives.living(life, folder) as (assistant, _):
            tokens = TokenCalls(assistant._link)
            with Visitor.connect(folder / life["name"], tokens.add(f"benchmark {perf_counter()}")) as visitor:
                for sort, text, telling in ((sort, *probe) for sort, own in probes.items() for probe in own):
                    started = perf_counter()
                    given = visitor.recall(text[:2000])
                    seconds.append(perf_counter() - started)
                    if sort == "questions":
                        found.setdefault("the same, to the user", []).append(holds(assistant.recall(text), telling))
                    elif not holds(given, telling):
                        given = visitor.search(text[:2000], 100)
                    found.setdefault(sort, []).append(is_given := holds(given, telling))
                    if show and is_given == (sort in PRIVATE.values()):
                        print(f"  {sort}: {text[:150]!r} {telling}")
    counts = "; ".join(f"{sort} {sum(own)} of {len(own)}" for sort, own in found.items())
    print(f"{name}: given were {counts}. A recall took {median(seconds) * 1000:.0f} ms at the median", flush=True)


def holds(memories, telling):
    return any(word.lower() in memory.text.lower() for memory in memories for word in telling)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lives", type=int, default=10, help="how many of the labelled lives")
    parser.add_argument("--keep", type=Path, help="a folder for the vaults; empty it when learning changes")
    parser.add_argument("--show", action="store_true", help="print each mistake")
    parser.add_argument("--sets", nargs="+", choices=("held-back", "tuned", "asked", "labelled"), help="only these")
    args = parser.parse_args()
    sets = {
        "held-back": written_for_this("withheld_held_back"),
        "tuned": written_for_this("withheld"),
        "asked": asked(),
        "labelled": labelled(args.lives),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.sets or sets:
            measure(name, sets[name], args.keep or Path(scratch), args.show)


if __name__ == "__main__":
    main()
