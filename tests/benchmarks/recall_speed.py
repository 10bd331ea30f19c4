"""The time of `recall` with 10,000 and with 100,000 messages: `python -m tests.benchmarks.recall_speed`.

The vault is vault_scale's filler, with about 900 real statements on top so that scoring has real work to do.
"""

import argparse
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
from msgspec.structs import replace

from assistant import Assistant, NewMessage
from assistant.records import Fact, Quote
from tests.benchmarks.corpus import lines
from tests.benchmarks.vault_scale import PASSPHRASE, fill


def measure(size, requests):
    with tempfile.TemporaryDirectory() as folder:
        fill(path := Path(folder, "vault"), size - len(lines()))
        with Assistant.open(path, PASSPHRASE) as assistant:
            stored = assistant.add_messages(NewMessage(f"told {n}", line[0]) for n, line in enumerate(lines()))
            facts = [Fact(quotes=(Quote(message.text, message.at, message.id),)) for message in stored]
            screened = (replace(message, screened=True) for message in stored)  # As idle work leaves them.
            assistant._core.store.put(*screened, *facts, *assistant._core.recall.embeddings_for(facts))
            assistant.recall("Where do I live?")
            times = []
            for request in requests:
                start = perf_counter()
                assistant.recall(request)
                times.append(1000 * (perf_counter() - start))
    print(f"{size:,} messages: median {np.median(times):.0f} ms, p95 {np.percentile(times, 95):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, nargs="*", default=[10_000, 100_000])
    # A question, a request for advice and an unrelated request from each line.
    asked = [line[column] for line in lines()[::14] for column in (1, 2, -1)]
    for count in parser.parse_args().messages:
        measure(count, asked)
