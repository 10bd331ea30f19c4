"""Trains the read gate's heads for one encoder, and prints figures on lines that they were not trained on.

.venv/bin/python models/train_read_gate.py english
"""

import argparse
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from assistant.inference.encoders import Reranker
from assistant.recall.heads import BUCKETS, INTENTS, Heads, buckets
from assistant.recall.recall import ENCODERS
from assistant.recall.signals import in_other_script, signals, with_reranker

FOLDER = Path(__file__).parent
FOLDS = 3
VAULT_SIZE = 40
RIVALS = 2  # The judge meets only a vault's closest memories, so those are its negatives.


@dataclass(frozen=True)
class Example:
    text: str
    intent: str
    line: int  # Examples from one line stay in one fold.
    statement: str | None = None
    bond: str = ""  # Answers, implies, misses (a near miss) or intrudes (a lookalike).


def rows(pattern):
    paths = sorted((FOLDER / "data" / "read").glob(pattern))
    return [line.split("\t") for path in paths for line in path.read_text("utf-8").splitlines() if line]


def load_examples():
    lines = [[(text, intent, None, "")] for intent, text in rows("intents-*")]
    for said, question, *requests, lookalike in rows("needs-*"):
        implied = [(request, "advice", said, "implies") for request in requests]
        lines.append([(question, "memory", said, "answers"), *implied, (lookalike, "general", said, "intrudes")])
    for said, *questions in rows("answers-*"):
        bonds = ("answers", "answers", "misses", "misses")
        lines.append([(text, "memory", said, bond) for text, bond in zip(questions, bonds, strict=True)])
    for said, reworded, *requests in rows("implied-*"):
        lines.append([(text, "advice", one, "implies") for text in requests for one in (said, reworded)])
    examples = [
        Example(text, intent, n, said, bond) for n, line in enumerate(lines) for text, intent, said, bond in line
    ]
    told = {example.statement: example.line for example in examples[::12] if example.statement}
    return examples + [Example(said, "telling", line) for said, line in told.items() if "?" not in said]


class Network(torch.nn.Module):
    def __init__(self, inputs, hidden, outputs, dropout=0.0, gain=1.0):
        super().__init__()
        self.first, self.second = torch.nn.Linear(inputs, hidden), torch.nn.Linear(hidden, outputs)
        self.dropout, self.gain = torch.nn.Dropout(dropout), gain

    def forward(self, given):
        return self.second(self.dropout(self.first(self.dropout(given) * self.gain).relu()))

    def exported(self, name):
        first, second = self.first, self.second
        parts = {
            "in": first.weight.T * self.gain,
            "in_bias": first.bias,
            "out": second.weight.T,
            "out_bias": second.bias,
        }
        return {f"{name}.{part}": tensor.detach().numpy() for part, tensor in parts.items()}


def optimise(parameters, count, loss_of, epochs, batch, rate, decay):
    optimiser = torch.optim.AdamW(parameters, rate, weight_decay=decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=epochs * -(-count // batch))
    for _ in range(epochs):
        for chosen in torch.randperm(count).split(batch):
            optimiser.zero_grad()
            loss_of(chosen).backward()
            optimiser.step()
            schedule.step()


def centred(vectors, texts, mean):
    return functional.normalize(torch.tensor(np.array([vectors[text] for text in texts]) - mean), dim=1)


def train_intents(examples, queries, mean):
    labelled = {example.text: INTENTS.index(example.intent) for example in examples}
    given, labels = centred(queries, labelled, mean), torch.tensor(list(labelled.values()))
    bags = [torch.tensor(buckets(text)) for text in labelled]
    network = Network(given.shape[1], 128, len(INTENTS), dropout=0.2, gain=10)
    by_word = torch.nn.EmbeddingBag.from_pretrained(torch.zeros(BUCKETS, len(INTENTS)), freeze=False, mode="sum")
    balance = labels.bincount().float() ** -0.5

    def loss_of(chosen):
        starts = torch.tensor([0, *(len(bags[n]) for n in chosen[:-1])]).cumsum(0)
        logits = network(given[chosen]) + by_word(torch.cat([bags[n] for n in chosen]), starts)
        return functional.cross_entropy(logits, labels[chosen], weight=balance, label_smoothing=0.02)

    optimise([*network.parameters(), by_word.weight], len(labels), loss_of, 12, 128, 5e-3, 0.05)
    return {**network.exported("intent"), "intent_words": by_word.weight.detach().numpy()}


def train_needs(examples, queries, passages, query_mean, passage_mean):
    pairs = [example for example in examples if example.bond in ("answers", "implies")]
    statements = {example.statement: example.line for example in pairs}
    place = {statement: n for n, statement in enumerate(statements)}
    given = centred(queries, [pair.text for pair in pairs], query_mean)
    targets = centred(passages, statements, passage_mean)
    labels, lines = torch.tensor([place[pair.statement] for pair in pairs]), torch.tensor(list(statements.values()))
    network = Network(given.shape[1], 768, given.shape[1], dropout=0.15, gain=5)
    torch.nn.init.zeros_(network.second.weight), torch.nn.init.zeros_(network.second.bias)

    def loss_of(chosen):
        wanted = labels[chosen]
        needs = functional.normalize(given[chosen] + network(given[chosen]), dim=1)
        twins = (lines[wanted] == lines[wanted][:, None]) & ~torch.eye(len(chosen), dtype=torch.bool)
        logits = (22 * needs @ targets[wanted].T).masked_fill(twins, -1e4)
        order = torch.arange(len(chosen))
        # Both ways, so that one threshold suits every message.
        return functional.cross_entropy(logits, order) + 0.5 * functional.cross_entropy(logits.T, order)

    optimise(network.parameters(), len(pairs), loss_of, 8, 256, 1.5e-3, 0.3)
    return network.exported("need")


def train_wishes(examples, queries, passages):
    query_mean, passage_mean = np.mean(list(queries.values()), 0), np.mean(list(passages.values()), 0)
    return {
        "query_mean": query_mean,
        "passage_mean": passage_mean,
        **train_intents(examples, queries, query_mean),
        **train_needs(examples, queries, passages, query_mean, passage_mean),
    }


def judged_pairs(heads, examples, queries, passages, rerank, chance):
    """Set each held-back message against a small vault that holds its statement, if it has one."""
    statements = list({example.statement: None for example in examples if example.statement})
    pairs, ranks, right_intent = [], {"answers": [], "implies": []}, []
    for example in examples:
        wish = heads.wish(example.text, queries[example.text])
        right_intent.append(max(wish.intents, key=wish.intents.get) == example.intent)
        unjudged = example.intent in ("followup", "resume", "review", "telling") or in_other_script(example.text)
        if unjudged or (example.bond == "implies" and chance.random() < 0.8):
            continue
        others = [statements[n] for n in chance.choice(len(statements), VAULT_SIZE, replace=False)]
        others = [other for other in others if other != example.statement]
        bearings = heads.bearing(wish.need, np.array([passages[other] for other in others]))
        shown = [others[n] for n in np.argsort(-bearings)[: RIVALS - (example.bond == "misses")]]
        if example.bond in ranks:
            ranks[example.bond].append(np.sum(bearings > heads.bearing(wish.need, passages[example.statement])))
        if example.statement:
            shown.append(example.statement)
        vectors = np.array([passages[text] for text in shown])
        cheap = signals(heads, example.text, queries[example.text], wish, shown, vectors)
        found = with_reranker(cheap, rerank(example.text, shown))
        pairs += [(row, example, text == example.statement) for row, text in zip(found, shown, strict=True)]
    print(f"intent right {np.mean(right_intent):.1%}", end="")
    for bond, values in ranks.items():
        print(f"; {bond} first {np.mean(np.array(values) < 1):.1%}, in 6 {np.mean(np.array(values) < 6):.1%}", end="")
    print(flush=True)
    return pairs


def train_judge(pairs, name, columns):
    given = torch.tensor(np.array([row[columns] for row, _, _ in pairs]))
    wanted = [own and example.bond in ("answers", "implies") for _, example, own in pairs]
    labels = torch.tensor([[want, want] for want in wanted]).float()
    # A near miss may be recalled, and only must not pass for an answer. An intrusion costs most.
    counts = torch.tensor(
        [
            [
                0 if own and example.bond == "misses" else 1 + 2 * (example.intent == "general"),
                example.intent == "memory",
            ]
            for _, example, own in pairs
        ]
    ).float()
    network = Network(given.shape[1], 24, 2)

    def loss_of(chosen):
        return functional.binary_cross_entropy_with_logits(network(given[chosen]), labels[chosen], counts[chosen])

    optimise(network.parameters(), len(pairs), loss_of, 30, 256, 1e-2, 0.05)
    logits = network(given).detach().numpy()
    print(f"{name}: share of pairs above a logit of -3, -2, -1, 0, 1: wanted | answers")
    kinds = np.array([example.bond if own else f"other memory, {example.intent}" for _, example, own in pairs])
    for kind in sorted(set(kinds)):
        shares = [[f"{np.mean(column > low):4.0%}" for low in range(-3, 2)] for column in logits[kinds == kind].T]
        print(f"{kind:24}", *shares[0], "|", *shares[1])
    return network.exported(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", choices=ENCODERS)
    parser.add_argument("--cache", type=Path, help="a file that keeps the encoders' outputs between runs")
    args = parser.parse_args()
    torch.manual_seed(0)
    chance = np.random.default_rng(0)
    encoder, reranker, examples = ENCODERS[args.encoder], Reranker(), load_examples()
    cache = pickle.loads(args.cache.read_bytes()) if args.cache and args.cache.exists() else {}

    def encoded(encode, texts):
        known = cache.setdefault((encoder.name, encode.__name__), {})
        new = sorted(set(texts) - set(known))
        known.update(zip(new, encode(new), strict=True))
        return {text: known[text] for text in texts}

    def rerank(query, texts):
        known = cache.setdefault(query, {})
        new = [text for text in texts if text not in known]
        known.update(zip(new, reranker.scores(query, new), strict=True))
        return np.array([known[text] for text in texts])

    queries = encoded(encoder.queries, [example.text for example in examples])
    passages = encoded(encoder.passages, [example.statement for example in examples if example.statement])
    pairs = []
    for fold in range(FOLDS):
        heads = Heads(train_wishes([e for e in examples if e.line % FOLDS != fold], queries, passages))
        pairs += judged_pairs(heads, [e for e in examples if e.line % FOLDS == fold], queries, passages, rerank, chance)
    if args.cache:
        args.cache.write_bytes(pickle.dumps(cache))
    weights = {
        **train_wishes(examples, queries, passages),
        **train_judge(pairs, "screen", slice(-1)),
        **train_judge(pairs, "judge", slice(None)),
    }
    np.savez_compressed(
        FOLDER / f"read-gate-{encoder.name}.npz", **{k: v.astype(np.float16) for k, v in weights.items()}
    )


if __name__ == "__main__":
    main()
