"""Tune the cross-encoder to tell an answer from a near miss: `python -m models.train_answers`."""

import argparse
import random
import re
import time
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from assistant.attributes import ATTRIBUTES, traits_of, vocabulary
from assistant.inference.adapters import Adapters
from assistant.inference.classifiers.answers import as_passage
from assistant.inference.encoders import Reranker
from assistant.inference.model_store.store import ModelStore
from models import question_examples as given
from models.question_examples import Statement
from models.statement_vectors import vectors_of
from models.train_facts import HAS_BFLOAT16

RANK, BATCH, MOST_TOKENS = 32, 32, 96
NEAREST = 150


class Rivals:
    """Statements that a question might be taken to mean, though they don't answer it."""

    def __init__(self, held_back, cached):
        self._told = given.told(held_back)
        self._all = [one for own in given.embedded_statements(held_back).values() for one in own]
        self._all += map(Statement, given.paired_statements(held_back))
        self._places = {one.text: n for n, one in enumerate(self._all)}
        vectors = vectors_of([one.text for one in self._all], cached)
        self._vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
        self._labelled = torch.arange(len(self._all)) < len(self._all) - len(given.paired_statements(held_back))
        self._after = defaultdict(list)
        for one in (one for own in self._told.values() for one in own if one.before):
            self._after[one.before].append(one)

    def of(self, example):
        own, chance = example.statement, random.random()
        if not example.attribute:
            return self._near(own.text, 20, NEAREST) if chance < 0.7 else random.choice(self._all)
        alike = self._told[example.attribute]
        if example.asks == ("when",) and chance < 0.5:
            return random.choice([one for one in alike if one.value.lower() != own.value.lower()] or [None])
        if chance < (0.5 if own.who else 0.12):
            others = [one for one in alike if one.who != own.who and one.all_attributes.count(one.attribute) == 1]
            return random.choice([one for one in others if not own.who or str(own.who) not in one.text] or [None])
        if chance < 0.3 and self._after[own.text]:
            rival = random.choice(self._after[own.text])
        elif chance < 0.9:
            near = (self._near(random.choice(alike).text, 0, NEAREST, self._labelled) for _ in range(12))
            wants_talk = random.random() < 0.45
            unlike = [one for one in near if one and example.attribute not in one.all_attributes]
            rival = max(unlike, key=lambda one: bool(one.attribute) != wants_talk, default=None)
        else:
            rival = random.choice(self._all)
        return rival if rival and example.attribute not in rival.all_attributes else None

    def _near(self, text, first, last, among=None):
        if text not in self._places:
            return None
        key = text, among is None
        if key not in self._after:
            likeness = self._vectors @ self._vectors[self._places[text]]
            self._after[key] = (likeness if among is None else likeness - 9 * ~among).topk(NEAREST).indices.tolist()
        return self._all[random.choice(self._after[key][first:last])]


@cache
def terms(attribute, sort):
    return [term for term in vocabulary().get(attribute, {}).get(sort, "").split(", ") if term]


@cache
def finder(attribute, sort):
    longest_first = sorted(terms(attribute, sort), key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})\b", re.I)


def revalued(said, attribute):
    """With another value in place of its own, or None. The lives hold too few of the world's names."""
    own = finder(said.attribute, "values").findall(said.text)
    if len(own) != 1 or own[0] not in said.value or not terms(attribute, "values"):
        return None
    new = random.choice(terms(attribute, "values"))
    if attribute != said.attribute and (
        finder(said.attribute, "topic").search(said.text) or new in terms(said.attribute, "values")
    ):
        return None
    return replace(said, text=said.text.replace(said.value, new))


def by_value_alone(example):
    """Pairs in which only the value tells an answer from a rival."""
    if not example.attribute or example.asks == ("when",):
        return []
    akin = [name for name in ATTRIBUTES if traits_of(name).heading == traits_of(example.attribute).heading]
    other = random.choice(akin if akin and random.random() < 0.5 else list(ATTRIBUTES))
    names = {example.attribute: "answers"} | ({other: "rival"} if other != example.attribute else {})
    return [(example.text, said, bond) for name, bond in names.items() if (said := revalued(example.statement, name))]


def pairs_of(held_back, rivals, fillings):
    examples = [e for e in given.paired(held_back) if e.bond in ("answers", "misses") and e.asks != ("general",)]
    examples += [e for _ in range(fillings) for e in given.written(given.told(held_back), held_back) if e.statement]
    pairs = [(e.text, e.statement, e.bond) for e in examples]
    for example in (example for example in examples if example.bond == "answers"):
        count = random.choice((1, 1, 2)) if example.attribute else random.random() < 0.3
        pairs += [(example.text, rival, "rival") for _ in range(count) if (rival := rivals.of(example))]
        pairs += by_value_alone(example)
    # Most statements were written alone, and a turn before one must not seem to make it an answer.
    talk = given.told(held_back)[""]
    befores = (said.before or (random.choice(talk).text if random.random() < 0.15 else "") for _, said, _ in pairs)
    return [(given.hasty(q), as_passage(said.text, b), bond) for (q, said, bond), b in zip(pairs, befores, strict=True)]


def batches(pairs):
    """Of like length, to waste little on padding."""
    ordered = sorted(pairs, key=lambda pair: len(pair[0] + pair[1]) + 12 * random.random())
    found = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    return random.sample(found, len(found))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", type=Path, default=Path(__file__).with_name("answers.safetensors"))
    parser.add_argument("--cache", type=Path, help="a file that keeps the statements' vectors between runs")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--rate", type=float, default=1e-3)
    parser.add_argument("--start", type=Path, help="weights to go on from")
    args = parser.parse_args()
    torch.manual_seed(0)
    random.seed(1 if args.start else 0)
    folder = ModelStore().path(Reranker.name)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder, attn_implementation="eager")
    adapters = Adapters(model.eval().requires_grad_(False))
    if args.start:
        adapters.add("answers", load_file(args.start))
    else:
        adapters.add_blank("answers", [n for n, m in model.named_modules() if isinstance(m, torch.nn.Linear)], RANK)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]

    def logits_of(batch):
        questions, statements, _ = zip(*batch, strict=True)
        inputs = tokenizer(
            questions, statements, padding=True, truncation=True, max_length=MOST_TOKENS, pad_to_multiple_of=4
        )
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            return model(**inputs.convert_to_tensors("pt")).logits[:, 0].float()

    def report(label):
        scores = defaultdict(list)
        with torch.no_grad():
            for batch in held_back:
                for (*_, bond), logit in zip(batch, logits_of(batch).tolist(), strict=True):
                    scores[bond].append(logit)
        answers = torch.tensor(scores["answers"])[:, None]
        ahead = {bond: (answers > torch.tensor(scores[bond])).float().mean() for bond in ("misses", "rival")}
        print(
            f"{label}: an answer outscores a near miss {ahead['misses']:.1%}, a rival {ahead['rival']:.1%}", flush=True
        )

    held_back, rivals = batches(pairs_of(True, Rivals(True, args.cache), 2))[:70], Rivals(False, args.cache)
    epochs = [batches(pairs_of(False, rivals, 3)) for _ in range(args.epochs)]
    steps, started = sum(map(len, epochs)), time.monotonic()
    report("At the start")
    optimiser = torch.optim.AdamW(trained, args.rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 60, 1 - n / steps))
    for number, epoch in enumerate(epochs, 1):
        for step, batch in enumerate(epoch, 1):
            labels = torch.tensor([0.99 if bond == "answers" else 0.005 for *_, bond in batch])
            torch.nn.functional.binary_cross_entropy_with_logits(logits_of(batch), labels).backward()
            torch.nn.utils.clip_grad_norm_(trained, 1)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            if step % 200 == 0:
                print(f"{step}/{len(epoch)}, {time.monotonic() - started:.0f} s", flush=True)
        report(f"Epoch {number}")
        save_file({name: tensor.half() for name, tensor in adapters.weights("answers").items()}, args.file)


if __name__ == "__main__":
    main()
