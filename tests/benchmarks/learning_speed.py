"""How long learning from one message takes among many facts: `python -m tests.benchmarks.learning_speed`."""

import argparse
import random
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import psutil

from assistant import NewMessage
from assistant.inference.classifiers.fact_labels import SENSE_BYTES
from assistant.records import LEARNER, Fact, Quote, aware
from assistant.service.session import Session
from models.lives import lives
from tests.conftest import idle_step


def as_fact(label, at):
    """As none of these has been retired, every timeline is far more crowded than a real one."""
    quote = Quote(label.turn.text[slice(*label.quote)], at)
    sense = bytes(random.randrange(-19, 20) % 256 for _ in range(SENSE_BYTES))
    return Fact(
        quotes=(quote,), attribute=label.attribute, value=label.words, sense=sense, learner=LEARNER, screened=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--messages", type=int, default=100)
    args = parser.parse_args()
    random.seed(1)
    labels = [label for life in lives(held_back=False) for label in life.labels if label.who is None]
    turns = (turn for life in lives(held_back=True) for chat in life.chats for turn in chat)
    unseen = [turn.text for turn in turns if turn.sort == "U"]
    long_ago = aware(None) - timedelta(days=400)
    with tempfile.TemporaryDirectory() as scratch, Session.create(Path(scratch, "vault"), "a passphrase") as session:
        facts = [as_fact(label, long_ago) for label in random.choices(labels, k=args.facts)]
        session._core.store.put(*facts, *session._core.recall.embeddings_for(facts))
        seconds, processor = [], []
        for text in ["I keep bees.", *random.sample(unseen, args.messages)]:
            session.add_messages([NewMessage("chat", text), NewMessage("chat", "I see.", "assistant")])
            started, used = time.perf_counter(), time.process_time()
            session.consolidate()
            seconds.append(time.perf_counter() - started)
            processor.append(time.process_time() - used)
        started = time.perf_counter()
        idle_step(session)
        idle = time.perf_counter() - started
    print(f"first message, which loads the model: {seconds[0]:.2f} s")
    for name, (_, *times) in (("elapsed", seconds), ("processor", processor)):
        p95 = statistics.quantiles(times, n=20)[-1]
        print(f"{name}: median {statistics.median(times):.3f} s, p95 {p95:.3f} s, most {max(times):.3f} s")
    print(f"a step with nothing to do: {idle * 1000:.2f} ms; memory: {psutil.Process().memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
