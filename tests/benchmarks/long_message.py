"""What a message of a million characters costs a search: `python -m tests.benchmarks.long_message`."""

import random
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from assistant import Assistant, NewMessage
from assistant.text.limits import MAX_MESSAGE_CHARACTERS
from tests.benchmarks.corpus import lines
from tests.benchmarks.vault_scale import PASSPHRASE

MOST_SLOWDOWN = 2


def timed(work, *arguments):
    start = perf_counter()
    work(*arguments)
    return 1000 * (perf_counter() - start)


def measure(assistant, label, questions):
    """The first of each is shown apart, as it pays for whatever is done only once."""
    figures = {}
    for work in (assistant.search, assistant.recall):
        first, *rest = (timed(work, question) for question in questions)
        figures[work.__name__] = median(rest)
        print(f"{label}, {work.__name__}: first {first:.0f} ms, median {median(rest):.0f} ms, most {max(rest):.0f} ms")
    return figures["search"]


def main():
    told = lines()[:300]
    questions = [line[1] for line in told[::10]]
    # Made of the very sentences that are asked for, so that it is among the candidates of every search.
    text = " ".join(line[0] for line in random.Random(1).choices(told, k=30_000))[:MAX_MESSAGE_CHARACTERS]
    with tempfile.TemporaryDirectory() as folder, Assistant.create(Path(folder, "vault"), PASSPHRASE) as assistant:
        assistant.add_messages(NewMessage(f"told {n}", line[0]) for n, line in enumerate(told))
        assistant.consolidate()
        assistant.search("Hello"), assistant.recall("Where do I live?")
        usual = measure(assistant, "Without it", questions)
        print(f"Adding it: {timed(assistant.add_messages, [NewMessage('log', text)]):.0f} ms")
        fresh = measure(assistant, "Before idle work", questions)
        print(f"Idle work: {timed(assistant.consolidate) / 1000:.0f} s")
        slowdown = max(fresh, measure(assistant, "After idle work", questions)) / usual
    print(f"A search takes {slowdown:.2f} times as long.")
    return slowdown > MOST_SLOWDOWN


if __name__ == "__main__":
    sys.exit(main())
