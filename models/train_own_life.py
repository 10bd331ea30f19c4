"""Train the head that spots questions about the user's own life: `python -m models.train_own_life [REQUESTS.tsv]`.

The lines in models/data are model-labelled. REQUESTS.tsv holds the training requests of CLINC150 (Larson and
others, 2019, CC BY 3.0) as `intent<TAB>text`. Only its plainly general intents are used.
"""

import argparse
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy

from assistant.inference.classifiers.network import Network
from assistant.inference.classifiers.own_life import as_pair
from assistant.inference.classifiers.shared_encoder import BASE, by_mean
from assistant.inference.model_store.store import ModelStore
from models.adapters import first_weights, fit, in_batches, retyped
from models.labelled import DATA, gate_lines, is_held_back
from models.read_examples import rows

SEED = 1
GENERAL_INTENTS = {
    *("translate", "definition", "calculator", "measurement_conversion", "date", "time", "timezone", "spelling"),
    *("calories", "cook_time", "food_last", "recipe", "ingredient_substitution", "nutrition_info", "fun_fact"),
    *("exchange_rate", "plug_type", "international_visa", "carry_on", "travel_suggestion", "meal_suggestion"),
    *("jump_start", "oil_change_how", "improve_credit_score", "rollover_401k", "weather", "next_holiday"),
    *("how_old_are_you", "where_are_you_from", "what_is_your_name", "do_you_have_pets"),
}


@dataclass(frozen=True)
class Line:
    own: bool
    text: str
    previous: str = ""


def written_lines():
    files = sorted((DATA / "own-life").glob("*.tsv"))
    cells = [row.split("\t") for path in files for row in path.read_text("utf-8").splitlines()]
    return [Line(label == "yes", *texts) for label, *texts in cells]


def borrowed_lines(requests):
    """Lines that were written for other heads, by source, with how many of each an epoch takes."""

    def intents(*wanted):
        return [text for intent, text in rows("intents-*") if intent in wanted]

    gate = [line for held_back in (False, True) for line in gate_lines(held_back=held_back)]
    advice = [text for row in rows("implied-*") + rows("needs-*") for text in row[2:]]
    sources = {
        "plain questions": (True, 400, [row[n] for row in rows("answers-*") for n in (1, 3, 4)]),
        "oblique questions": (True, 80, [row[2] for row in rows("answers-*")]),
        "memory and review": (True, 160, intents("memory", "review")),
        "general and advice": (False, 220, intents("general", "advice")),
        "social and telling": (False, 50, intents("social", "telling")),
        "requests": (False, 220, advice),
        "statements": (False, 110, [line.text for line in gate if line.kept]),
        "tasks": (False, 70, [line.text for line in gate if line.kind in ("request", "pasted", "hypothetical")]),
        "CLINC150": (False, 110, [text for intent, text in requests if intent in GENERAL_INTENTS]),
    }
    return {name: (count, [Line(own, text) for text in texts]) for name, (own, count, texts) in sources.items()}


def varied(line, talk):
    """Typed another way, or after an unrelated message, neither of which changes what it asks."""
    text = retyped(line.text)
    if random.random() < 0.25:
        text = re.sub(r"['?]", "", text.lower()) or text
    elif random.random() < 0.4 and re.match(r"(?i)wh|how|is |do|can |are ", text):
        text = text.rstrip(".?") + "?"
    if not line.previous and random.random() < 0.25 and len(text) > 18:
        line = replace(line, previous=random.choice(talk))
    return replace(line, text=text)


def epochs(network, count, written, borrowed):
    """Each has all the written lines, and a fresh sample of the others."""
    written = [line for line in written if not is_held_back(line.text)]
    pools = [(size, [line for line in lines if not is_held_back(line.text)]) for size, lines in borrowed.values()]
    for _ in range(count):
        lines = written + [line for size, pool in pools for line in random.sample(pool, min(size, len(pool)))]
        talk = [line.text for line in lines if len(line.text) < 70]
        yield from in_batches([encoded(network, varied(line, talk)) for line in lines])


def encoded(network, line):
    return network.encode(*as_pair(line.text, line.previous)), line.own


def outputs(network, weights, batch):
    return by_mean(network, weights, [encoding for encoding, _ in batch]).float()


def loss(network, weights, batch):
    wanted = torch.tensor([int(own) for _, own in batch])
    return cross_entropy(outputs(network, weights, batch), wanted, label_smoothing=0.02)


@torch.inference_mode()
def report(network, weights, name, lines):
    batches = in_batches([encoded(network, line) for line in lines if is_held_back(line.text)])
    scores = torch.cat([outputs(network, weights, batch).softmax(1)[:, 1] for batch in batches])
    own = torch.tensor([own for batch in batches for _, own in batch])
    for bar in (0.2, 0.5, 0.8):
        missed, taken = (scores[own] <= bar).sum(), (scores[~own] > bar).sum()
        print(f"{name} at {bar}: missed {missed} of {own.sum()}, wrongly took {taken} of {(~own).sum()}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, nargs="?")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--file", type=Path, default=Path(__file__).with_name("own-life.safetensors"))
    args = parser.parse_args()
    random.seed(SEED)
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    network = Network(ModelStore().path(BASE))
    requests = [row.split("\t") for row in args.requests.read_text("utf-8").splitlines()] if args.requests else []
    written, borrowed = written_lines(), borrowed_lines(requests)
    start = first_weights(network, torch.zeros(2, network.model.config.hidden_size))
    weights = fit(network, start, list(epochs(network, args.epochs, written, borrowed)), loss, 1.5e-3)
    save_file(weights, args.file)
    weights = {name: tensor.float() for name, tensor in weights.items()}
    report(network, weights, "Written", written)
    others = [line for size, pool in borrowed.values() for line in random.sample(pool, min(5 * size, len(pool)))]
    report(network, weights, "Borrowed", others)


if __name__ == "__main__":
    main()
