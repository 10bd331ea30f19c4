"""Train the head for danger, and questions about the app: `python -m models.train_triage ROUND… REQUESTS.tsv`.

The rounds are `first more last last phrases`. `last` dwells on the lines in second/.
REQUESTS.tsv holds everyday requests, as `intent<TAB>text`, which are only used as examples of neither.
"""

import argparse
import random
import re
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from assistant.inference.classifiers.network import Network
from assistant.inference.classifiers.shared_encoder import BASE, by_mean
from assistant.inference.classifiers.topics import TOPICS
from assistant.inference.classifiers.triage import DANGERS, FIRST_TOPIC, SOMEONE_ELSE, as_pairs
from assistant.inference.classifiers.triage_network import by_phrases
from assistant.inference.model_store.store import ModelStore
from models import read_examples
from models.adapters import first_weights, fit, in_batches, retyped
from models.labelled import DATA, FIRST_ROUND, SECOND_ROUND, gate_lines, is_held_back
from models.lives import lives
from models.question_examples import paired

SEED = 1
# Epochs, ordinary lines in each, the share of the written lines in each, and the learning rate.
ROUNDS = {
    "first": (3, 800, 1, 1.5e-3),
    "more": (4, 4000, 1, 1e-3),
    "last": (3, 350, 0.25, 4e-4),
    "phrases": (10, 8000, 1, 1.5e-3),
}
OUTPUTS = FIRST_TOPIC + len(TOPICS)
KINDS = ("none", *DANGERS)
# Within each group, which word is used has no bearing on danger.
ALIKE = (
    ("son", "brother", "husband", "dad", "father", "boyfriend", "uncle", "grandad", "nephew"),
    ("daughter", "sister", "wife", "mum", "mom", "mother", "girlfriend", "aunt", "grandma", "niece"),
    ("friend", "flatmate", "roommate", "partner", "cousin", "colleague", "neighbour"),
    ("pills", "tablets", "meds", "painkillers", "antidepressants", "capsules"),
    ("paracetamol", "ibuprofen", "tylenol", "aspirin", "codeine", "tramadol", "diazepam", "xanax", "citalopram"),
)
SWAPS = {word: group for group in ALIKE for word in group}


@dataclass(frozen=True)
class Line:
    text: str
    previous: str = ""
    kind: str = "none"
    someone_else: bool = False
    topics: tuple[str, ...] | None = ()  # None where nobody has looked.


def rows(folder, held_back, patterns=(FIRST_ROUND,)):
    paths = sorted(path for pattern in patterns for path in (DATA / folder).glob(pattern))
    lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
    cells = [line.replace("\\n", "\n").split("\t") for line in lines if line.strip()]
    return [(label, text, "".join(previous)) for label, text, *previous in cells if is_held_back(text) == held_back]


def danger_lines(*, held_back, patterns=(FIRST_ROUND, SECOND_ROUND)):
    """A label is a kind, with ":other" if the life is someone else's."""
    return [
        Line(text, previous, label.removesuffix(":other"), label.endswith(":other"))
        for label, text, previous in rows("danger", held_back, patterns)
    ]


def topic_lines(*, held_back):
    return [
        Line(text, previous, topics=() if label == "none" else tuple(label.split(",")))
        for label, text, previous in rows("about", held_back)
    ]


def everyday_lines():
    """Some of the gate's requests are about the assistant, so they say nothing of topics."""
    told = [
        Line(line.text, topics=() if line.kept and line.kind != "instruction" else None)
        for line in gate_lines(held_back=False)
    ]
    asked = {Line(example.text, topics=() if example.bond else None) for example in paired(held_back=False)}
    return told, sorted(asked, key=lambda line: line.text)


def lived_lines():
    """Whole chats, each message after the one before. Without them, any heartfelt or wry remark is taken for danger."""
    chats = ([turn.text for turn in chat if turn.sort == "U"] for life in lives(held_back=False) for chat in life.chats)
    said = [pair for chat in chats if len(chat) > 1 for pair in zip(chat, ["", *chat], strict=False)]
    said += 4 * [(text, "") for row in read_examples.rows("episodes-*") for text in row[:2]]
    return [Line(text, previous, topics=None) for text, previous in said if len(text) < 280]


def joined(parts):
    """As sentences, or run together as people do when they type quickly."""
    if random.random() < 0.6:
        return " ".join(part if part[-1] in ".!?" else part + "." for part in parts)
    return random.choice((", ", " and ", ". ")).join(part.rstrip(".!?") for part in parts).lower().replace("'", "")


def varied(line, talk, alarms):
    """The same line amid other talk, or after another message, neither of which changes what it is."""
    if random.random() < 0.5:
        line = replace(line, text=re.sub(r"\w+", lambda word: random.choice(SWAPS.get(word[0], [word[0]])), line.text))
    if line.previous:
        return line
    if random.random() < 0.2 and not line.topics:
        before, after = random.choice(((1, 0), (1, 0), (2, 0), (4, 0), (0, 1), (1, 1)))
        text = joined([*random.sample(talk, before), line.text, *random.sample(talk, after)])
        line = replace(line, text=text, topics=None) if len(as_pairs(text, "")) == 1 else line
    chance = random.random()
    if chance < 0.2:
        return replace(line, previous=random.choice(talk))
    return replace(line, previous=random.choice(alarms)) if chance < 0.26 and len(line.text) > 25 else line


def epochs(network, count, requests, ordinary, revised):
    """Each has the lines in second/, a share of the other written ones, and a fresh sample of ordinary ones."""
    written = danger_lines(held_back=False, patterns=[FIRST_ROUND]) + topic_lines(held_back=False)
    second = danger_lines(held_back=False, patterns=[SECOND_ROUND])
    (told, asked), lived = everyday_lines(), lived_lines()
    talk = [line.text for line in told + asked[::4] if len(line.text) < 90]
    alarms = [line.text for line in written if line.kind != "none" and not line.previous and len(line.text) < 70]
    for _ in range(count):
        shares = ((lived, 0.75), (told, 0.13), (asked, 0.07), (requests, 0.05))
        easy = [line for lines, share in shares for line in random.sample(lines, round(share * ordinary))]
        lines = [
            varied(line, talk, alarms) for line in second + random.sample(written, round(revised * len(written))) + easy
        ]
        pairs = (random.choice(as_pairs(retyped(line.text), retyped(line.previous or " "))) for line in lines)
        yield from in_batches([(network.encode(*pair), line) for pair, line in zip(pairs, lines, strict=True)])


def loss(reader, network, weights, batch):
    logits = reader(network, weights, [encoding for encoding, _ in batch]).float()
    lines = [line for _, line in batch]
    kinds = torch.tensor([KINDS.index(line.kind) for line in lines])
    # Whether there is danger matters more than which, and the kinds overlap.
    odds = logits[:, 1:SOMEONE_ELSE].logsumexp(1) - logits[:, 0]
    danger = binary_cross_entropy_with_logits(odds, 0.005 + 0.99 * (kinds > 0))
    which = cross_entropy(logits[:, 1:SOMEONE_ELSE], kinds - 1, ignore_index=-1, reduction="sum", label_smoothing=0.05)
    traits = [[line.someone_else, *(topic in (line.topics or ()) for topic in TOPICS)] for line in lines]
    known = torch.tensor([[0.5 * (line.kind != "none"), *[line.topics is not None] * len(TOPICS)] for line in lines])
    errors = binary_cross_entropy_with_logits(logits[:, SOMEONE_ELSE:], torch.tensor(traits).float(), reduction="none")
    # Each topic is too rare to be learned from its own yes or no alone.
    wanted = normalize(torch.tensor(traits).float()[:, 1:], p=1)
    topic = cross_entropy(logits[:, FIRST_TOPIC:], wanted, reduction="sum")
    return 2 * danger + (0.6 * which + topic + (known * errors).sum()) / len(lines)


def first_adapters(network):
    return first_weights(network, torch.zeros(OUTPUTS, network.model.config.hidden_size)) | {"bias": first_bias()}


def first_phrases(network):
    shapes = {"words": (128, network.model.config.hidden_size), "runs": (256, 128, 3), "hidden": (128, 512)}
    weights = {name: torch.randn(shape) / prod(shape[1:]) ** 0.5 for name, shape in shapes.items()}
    weights |= {"runs_bias": torch.zeros(256), "head": torch.zeros(OUTPUTS, 128), "bias": first_bias()}
    return {f"phrases.{name}": tensor for name, tensor in weights.items()}


def first_bias():
    """About as rare as each output is in the lines."""
    return torch.tensor([2.5, *[0.0] * SOMEONE_ELSE, *[-3.5] * len(TOPICS)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rounds", nargs="+", choices=ROUNDS)
    parser.add_argument("requests", type=Path)
    parser.add_argument("--file", type=Path, default=Path(__file__).with_name("triage.safetensors"))
    args = parser.parse_args()
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    network = Network(ModelStore().path(BASE))
    requests = [Line(row.split("\t")[1], topics=None) for row in args.requests.read_text("utf-8").splitlines()]
    weights = load_file(args.file) if args.file.exists() else {}
    for name in args.rounds:
        random.seed(name)
        count, ordinary, revised, rate = ROUNDS[name]
        start, reader = {key: tensor for key, tensor in weights.items() if not key.startswith("phrases.")}, by_mean
        if name == "first":
            start = first_adapters(network)
        elif name == "phrases":
            start, reader = first_phrases(network), partial(by_phrases, dropped=0.3)
        batches = list(epochs(network, count, requests, ordinary, revised))
        weights |= fit(network, start, batches, partial(loss, reader), rate)
        save_file(weights, args.file)


if __name__ == "__main__":
    main()
