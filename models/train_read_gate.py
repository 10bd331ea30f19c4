"""Trains the read gate's heads, and prints figures on lines that they were not trained on.

python -m models.train_read_gate
"""

import argparse
import pickle
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from assistant.inference.encoders import Encoder, Reranker
from assistant.recall.heads import BUCKETS, INTENTS, Heads, buckets
from assistant.recall.signals import signals, with_reranker
from assistant.text.language import in_other_script
from models.read_examples import FOLDER, SMALL_TALK, load_examples

VAULT_SIZE = 40
PURPOSES = ("memory", "advice", "general")
GENERAL_HANDICAP = 7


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
    optimiser = torch.optim.AdamW(parameters, rate, weight_decay=decay, fused=True)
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
    # To the encoder, small talk is close to everything, so it is set against every message.
    talk = centred(passages, [example.text for example in examples if example.intent in SMALL_TALK], passage_mean)
    need, offer = (Network(given.shape[1], 640, given.shape[1], dropout=0.25, gain=5) for _ in range(2))
    for parameter in (*need.second.parameters(), *offer.second.parameters()):
        torch.nn.init.zeros_(parameter)

    def loss_of(chosen):
        wanted, order = labels[chosen], torch.arange(len(chosen))
        plain = torch.cat([targets[wanted], talk[torch.randint(len(talk), (48,))]])
        needs = functional.normalize(given[chosen] + need(given[chosen]), dim=1)
        offers = functional.normalize(plain + offer(plain), dim=1)
        twins = (lines[wanted] == lines[wanted][:, None]) & ~torch.eye(len(chosen), dtype=torch.bool)
        twins = functional.pad(twins, (0, len(plain) - len(chosen)))
        logits, rough = ((12 * needs @ others.T).masked_fill(twins, -1e4) for others in (offers, plain))
        # Both ways, so that one threshold suits every message; and with plain vectors, which are all the index has.
        shares = ((1, logits), (0.5, logits.T[: len(chosen)]), (0.3, rough))
        return sum(share * functional.cross_entropy(scores, order) for share, scores in shares)

    optimise([*need.parameters(), *offer.parameters()], len(pairs), loss_of, 6, 256, 1.5e-3, 0.3)
    return {**need.exported("need"), **offer.exported("offer")}


def train_wishes(examples, queries, passages):
    query_mean, passage_mean = np.mean(list(queries.values()), 0), np.mean(list(passages.values()), 0)
    return {
        "query_mean": query_mean,
        "passage_mean": passage_mean,
        **train_intents(examples, queries, query_mean),
        **train_needs(examples, queries, passages, query_mean, passage_mean),
    }


def judged_pairs(heads, examples, queries, passages, chance):
    """Set each held-back message against a small vault that holds its statement, if it has one."""
    statements = list({example.statement: None for example in examples if example.statement})
    talk = [example.text for example in examples if example.intent in SMALL_TALK]
    pairs, ranks, right_intent = [], {"answers": [], "implies": []}, []
    for example in examples:
        wish = heads.wish(example.text, queries[example.text])
        right_intent.append(max(wish.intents, key=wish.intents.get) == example.intent)
        if example.intent not in PURPOSES or in_other_script(example.text):
            continue
        others = [
            texts[n] for texts in (statements, talk) for n in chance.choice(len(texts), VAULT_SIZE, replace=False)
        ]
        others = [other for other in others if other not in (example.statement, example.text)]
        bearings = heads.bearing(wish.need, np.array([passages[other] for other in others]))
        if example.bond in ranks:
            ranks[example.bond].append(np.sum(bearings > heads.bearing(wish.need, passages[example.statement])))
        # Two rivals stand for all but the closest. Leaving those out would teach that far is good.
        order = np.argsort(-bearings)
        counts = {others[order[0]]: 1, others[chance.choice(order[1:6])]: 5}
        counts[others[chance.choice(order[6:])]] = len(order) - 6
        counts.update({example.statement: 1} if example.statement else {})
        shown = list(counts)
        cheap = signals(heads, example.text, queries[example.text], wish, shown, np.array([passages[t] for t in shown]))
        reranked = Reranker("answers").scores(example.text, shown if example.intent != "advice" else [])
        for row, text in zip(with_reranker(cheap, reranked if len(reranked) else 0 * cheap[:, 0]), shown, strict=True):
            pairs.append((row, example.intent, example.bond if text == example.statement else "other", counts[text]))
    print(f"intent right {np.mean(right_intent):.1%}", end="")
    for bond, values in ranks.items():
        print(f"; {bond} first {np.mean(np.array(values) < 1):.1%}, in 6 {np.mean(np.array(values) < 6):.1%}", end="")
    print(flush=True)
    return pairs


def train_judge(pairs, name, columns):
    """A logistic regression for each purpose, and one for answering. No signal may count against a memory."""
    rows, intents, bonds, counts = map(np.array, zip(*pairs, strict=True))
    given = torch.tensor(rows[:, columns])
    labels = torch.tensor(np.isin(bonds, ("answers", "implies"))).float()[:, None].expand(-1, 4)
    # A near miss may be recalled, and only must not pass for an answer.
    shares = [(intents == intent) * (bonds != "misses") * counts for intent in PURPOSES]
    shares.append((intents == "memory") * counts)
    shares = torch.tensor(np.array(shares).T).float()
    weights, bias = torch.full((given.shape[1], 4), 0.5, requires_grad=True), torch.zeros(4, requires_grad=True)

    def loss_of(chosen):
        logits = given[chosen] @ weights.abs() + bias
        return functional.binary_cross_entropy_with_logits(logits, labels[chosen], shares[chosen])

    optimise([weights, bias], len(pairs), loss_of, 600, len(pairs), 0.2, 0)
    weights, bias = weights.detach().abs().numpy(), bias.detach().numpy()
    if columns == slice(None):
        weights[-1, PURPOSES.index("advice")] = 0
    # Nothing is ever wanted for a general request, so it gets the bar for a reminder, set far higher.
    weights[:, 2], bias[2] = weights[:, 0] / 2, bias[0] / 2 - GENERAL_HANDICAP
    logits = given.numpy() @ weights + bias
    print(f"{name}: memories a message above a logit of -5 to 0: wanted | answers", weights.T.round(1), bias, sep="\n")
    for intent, bond in sorted(set(zip(intents, bonds, strict=True))):
        chosen = (intents == intent) & (bonds == bond)
        messages = np.sum(chosen) / (3 if bond == "other" else 1)
        for column in (PURPOSES.index(intent), 3):
            print(
                *(f"{counts[chosen] @ (logits[chosen, column] > low) / messages:5.2f}" for low in range(-5, 1)),
                end=" | ",
            )
        print(intent, bond)
    return {f"{name}.weights": weights, f"{name}.bias": bias}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a file that keeps the encoders' outputs between runs")
    args = parser.parse_args()
    torch.manual_seed(0)
    chance = np.random.default_rng(0)
    encoder, examples = Encoder(), load_examples()
    cache = pickle.loads(args.cache.read_bytes()) if args.cache and args.cache.exists() else {}

    def encoded(texts):
        known = cache.setdefault(encoder.name, {})
        new = sorted(set(texts) - set(known))
        known.update(zip(new, encoder.encode(new), strict=True))
        return {text: known[text] for text in texts}

    queries = encoded([example.text for example in examples])
    passages = encoded(
        [e.statement for e in examples if e.statement] + [e.text for e in examples if e.intent in SMALL_TALK],
    )
    heads = Heads(train_wishes([example for example in examples if not example.held_back], queries, passages))
    pairs = judged_pairs(heads, [example for example in examples if example.held_back], queries, passages, chance)
    if args.cache:
        args.cache.write_bytes(pickle.dumps(cache))
    weights = {
        **train_wishes(examples, queries, passages),
        **train_judge(pairs, "screen", slice(-1)),
        **train_judge(pairs, "judge", slice(None)),
    }
    np.savez_compressed(FOLDER / "read-gate.npz", **{k: v.astype(np.float16) for k, v in weights.items()})


if __name__ == "__main__":
    main()
