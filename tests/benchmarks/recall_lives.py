"""What is recalled, on whole lives: `python -m tests.benchmarks.recall_lives [LIVES.json…] [--without SIGNAL…]`.

A question scores the share of its evidence that is recalled. It scores nothing if an old value is unmarked, if the
present one is marked, or if the words of the answer were cut away. An impersonal request must recall nothing.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from assistant.recall.weights import weights
from models import asked_lives
from models.labelled import DATA

OF_THE_PRESENT, OF_ONE_VALUE = ("now", "premise"), ("one", "now", "then")


def score(ask, memories, ids, texts):
    if ask["kind"] == "quiet":
        return not memories
    current = {source for memory in memories if not memory.outdated for source in memory.message_ids}
    cited = current if ask["kind"] in OF_THE_PRESENT else {s for memory in memories for s in memory.message_ids}
    told, shown = (" ".join(part).lower() for part in (map(texts.get, ask["evidence"]), (m.text for m in memories)))
    is_cut = ask["kind"] in OF_ONE_VALUE and any(
        w in told and w not in shown for w in map(str.lower, ask.get("answer", []))
    )
    misleads = any(ids[label] in current for label in ask.get("stale", []))
    return 0 if is_cut or misleads else mean(ids[label] in cited for label in ask["evidence"])


def measure(file, folder):
    scores, sizes = defaultdict(list), []
    for life in asked_lives.read(file):
        texts, now = {said["id"]: said["text"] for said in life["says"]}, asked_lives.now_of(life)
        with asked_lives.living(life, folder) as (assistant, ids):
            for ask in (ask for ask in life["asks"] if ask.get("evidence") or ask["kind"] == "quiet"):
                memories = assistant.recall(ask["ask"], now=now)
                scores[ask["kind"]].append(score(ask, memories, ids, texts))
                sizes += [sum(len(memory.text) for memory in memories)] * (ask["kind"] in OF_ONE_VALUE)
    kinds = ", ".join(f"{kind} {mean(own):.1%} of {len(own)}" for kind, own in scores.items())
    every = [one for own in scores.values() for one in own]
    print(
        f"{file.name}: {mean(every):.1%} ({kinds}); {median(sizes or [0]):.0f} characters for one fact, at the median"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="*", default=[DATA / "asked" / "held-back.json"])
    parser.add_argument("--keep", type=Path, help="a folder for the vaults; empty it when learning changes")
    parser.add_argument("--without", nargs="+", default=[], help="signals of models/recall.toml to leave out")
    args = parser.parse_args()
    for table in weights().values():
        for name in args.without:
            table.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        for file in args.files:
            measure(file, args.keep or Path(scratch))


if __name__ == "__main__":
    main()
