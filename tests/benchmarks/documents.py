"""How well questions about documents are answered: `python -m tests.benchmarks.documents [--model NAME]`.

A reply is judged by the model's own words where any were shown, and otherwise by its quotation. An answer that is
offered only as the closest is not right. With no model named, one that says nothing leaves the app to quote.
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median
from time import process_time

from assistant.chat import app_replies
from tests.benchmarks.library import HALVES, library, questions
from tests.scripted import ScriptedModel

REPLY_TOKENS = 60
NOT_THERE = (
    app_replies.NOT_IN_THE_DOCUMENTS,
    app_replies.NOT_SURE_OF_THE_DOCUMENTS,
    app_replies.NOT_KNOWN,
    app_replies.NOT_SURE,
    "I have nothing logged",
)


def verdict(question, reply):
    if reply.startswith(NOT_THERE):
        quotes = ", yet quotes it" * question.is_answered_by(reply)
        return f"wrong: doubts that it is there{quotes}" if question.words else "right: it isn't there"
    if own := re.split(r"^From .*:\n> ", reply, flags=re.MULTILINE)[0].strip():
        is_right = question.words and re.search(question.answer, own, re.IGNORECASE)
        return "right: in its own words" if is_right else "wrong: in its own words"
    return "right: by quoting" if question.is_answered_by(reply) else "wrong: quotes something else, or says nothing"


def measure(session, asked, verbose):
    counts, verdicts, seconds = Counter(), Counter(), []
    for question in asked:
        key, started = session.chats.start(incognito=True), process_time()
        reply = session.chat(question.text, key, temperature=0, max_tokens=REPLY_TOKENS)
        text = "".join(reply)
        seconds += [process_time() - started] * question.is_related
        session.chats.leave(key)
        shown = any(question.is_answered_by(source.text) for source in reply.sources)
        if question.is_related:
            counts.update(answerable=bool(question.words), shown=shown)
            verdicts[verdict(question, text)] += 1
        else:
            counts.update(
                unrelated=1, stray=bool(reply.sources), taken="\n> " in text or text.startswith(NOT_THERE[:2])
            )
        if verbose and (question.is_related or reply.sources):
            print(f"[{verdict(question, text)}, {shown=}] {question.text} -> {text[:300]!r}", flush=True)
    right, total = sum(n for judged, n in verdicts.items() if judged.startswith("right")), verdicts.total()
    print("The right passage was shown for {shown} of {answerable} questions that have one.".format_map(counts))
    print(
        f"{right} of {total} replies were right ({right / total:.0%}), in a median of {median(seconds):.2f} s of CPU:"
    )
    print(*(f"{count:5} {judged}" for judged, count in sorted(verdicts.items())), sep="\n")
    if counts["unrelated"]:
        print(
            "Of {unrelated} unrelated messages, {stray} got a passage, and {taken} a reply about it.".format_map(counts)
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--half", choices=HALVES, default="held-back")
    parser.add_argument("--model", help="a chat model, such as smollm3-3b; it is not sent the unrelated messages")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--keep", type=Path, help="a folder for the vault; empty it when reading or embedding changes")
    parser.add_argument("--verbose", action="store_true", help="print each reply")
    given = parser.parse_args()
    asked = [question for question in questions(given.half) if question.is_related or not given.model]
    model = given.model or ScriptedModel([""] * 2 * len(asked), context_size=4096)
    with tempfile.TemporaryDirectory() as scratch, library(given.half, given.keep or Path(scratch), model) as session:
        measure(session, asked[:: given.every], given.verbose)


if __name__ == "__main__":
    main()
