"""Compares ways to lay out memories in a prompt: `python -m tests.benchmarks.layouts [MODEL] [--only NAME...]`.

Each line of layouts.tsv has a message, the words of its answer ("?" if it was never told) and some memories. A word
after "!" must be absent, and a memory after "~" is outdated. The model's reply is scored as it is written, before the
check on truth. `tools` measures what offering tools costs and whether the model uses them, with the memories left for
it to search.
"""

import argparse
import re
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import mean

from assistant.chat.prompt_text import PERSONA, Note, note_text, system_text
from assistant.inference.backends import load_chat_model
from assistant.inference.protocol import Dialogue, Sampling, ToolCall, Turn
from assistant.memory.memory import Memory
from assistant.settings import Settings
from assistant.views.memories import Recalled
from assistant.views.replies import Piece

TODAY = date(2026, 6, 14)
SYSTEM = system_text(PERSONA, TODAY, (), "", "")
CASES = [line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()]
COPIED = re.compile(r"^\W*Today is|\[\d+ \w+|\bI said:|^Noted|\bnotes?\b|\bDate:", re.IGNORECASE | re.MULTILINE)
ADMITS = re.compile(r"(?:n['’]t|\bnot|\bno)\b[^.]{0,30}(?:t[eo]l[ld]|mention|know|inform|shar|have|provid|sure)")


def marked(memory):
    return memory.text + " (since changed)" * memory.outdated


def prose(message, memories):
    return [Turn("system", SYSTEM), Turn("user", note_text(Note(memories, TODAY.year)) + message)]


def brackets(message, memories):
    lines = ["Today is Sunday 14 June 2026.", *(f"[{m.at.day} {m.at:%B}] {marked(m)}" for m in memories)]
    return [Turn("system", PERSONA), Turn("user", "\n".join([*lines, "", message]))]


def earlier_turns(message, memories):
    told = [turn for memory in memories for turn in (Turn("user", marked(memory)), Turn("assistant", "Noted."))]
    return [Turn("system", SYSTEM), *told, Turn("user", message)]


def notes_after(message, memories):
    notes = "\n".join(f'- {m.at.day} {m.at:%B}, the user said: "{marked(m)}"' for m in memories)
    return [Turn("system", SYSTEM), Turn("user", f"{message}\n\n<notes>\n{notes}\n</notes>")]


LAYOUTS = {layout.__name__: layout for layout in (prose, brackets, earlier_turns, notes_after)}


def compare(model, name):
    right, admitted, copied, sizes = [], [], [], []
    for message, answer, *told in CASES:
        days = (datetime(2026, 3, 3) + timedelta(days=17 * n) for n in range(len(told)))
        memories = tuple(
            Recalled(text, text.lstrip("~"), (), day, outdated=text[0] == "~")
            for text, day in zip(told, days, strict=True)
        )
        dialogue = Dialogue(LAYOUTS[name](message, memories), fixed=PERSONA)
        reply = "".join(o.text for o in model.generate(dialogue, Sampling(40, 0), bool) if isinstance(o, Piece))
        print(f"  {message} -> {reply!r}", flush=True)
        if answer == "?":
            admitted.append(bool(ADMITS.search(reply)))
        elif answer:
            right.append(all((w.lstrip("!") in reply.lower()) != (w[0] == "!") for w in answer.lower().split(",")))
        copied.append(bool(COPIED.search(reply)))
        sizes.append(model.measure(dialogue) - model.measure(Dialogue([Turn("system", SYSTEM), Turn("user", message)])))
    print(
        f"{name}: right {sum(right)}/{len(right)}, admits {sum(admitted)}/{len(admitted)}, "
        f"copies the layout {sum(copied)}/{len(copied)}, {mean(sizes):.0f} tokens of memories",
        flush=True,
    )


def tools(model):
    searched, questions = 0, [message for message, answer, *_ in CASES if answer not in ("", "?")]
    for message in questions:
        dialogue = Dialogue(prose(message, ()), Memory.TOOLS, PERSONA)
        outputs = list(model.generate(dialogue, Sampling(40, 0), bool))
        searched += any(isinstance(output, ToolCall) and output.name == "search_memory" for output in outputs)
        print(f"  {message} -> {''.join(getattr(output, 'text', str(output)) for output in outputs)!r}", flush=True)
    cost = model.measure(dialogue) - model.measure(Dialogue(dialogue.turns))
    print(f"tools: {cost} tokens more; searched for {searched}/{len(questions)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="smollm3-3b")
    parser.add_argument("--only", nargs="*", choices=[*LAYOUTS, "tools"], default=[*LAYOUTS, "tools"])
    arguments = parser.parse_args()
    model = load_chat_model(arguments.model, Settings())
    for name in arguments.only:
        tools(model) if name == "tools" else compare(model, name)


if __name__ == "__main__":
    main()
