"""Train the planner's reader: `python -m models.train_planner [REQUESTS.tsv…] --encoder FOLDER`.

REQUESTS.tsv holds people's requests as `intent<TAB>text`.
"""

import argparse
import random
import re
import time
from collections import Counter
from pathlib import Path

import torch
from peft import set_peft_model_state_dict
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from assistant.inference.adapters import Adapters
from assistant.inference.classifiers.fact_network import states_of
from assistant.inference.classifiers.plan_labels import CATEGORIES, INTENTS, SCOPES, TAGS
from assistant.inference.classifiers.plan_network import PlanHeads
from assistant.inference.classifiers.plans import as_pair, decoded
from models.planner_epochs import epoch, other_talk, pair_epoch, requests_in
from models.planner_examples import Pair, pairs, written
from models.train_facts import HAS_BFLOAT16

RANK, FIRST_LAYER, TOKENS_A_BATCH = 32, 2, 640


def token_labels(example, encoding):
    """For each token, the tags that are right, whether it begins its mark, and its category. -1 is for no label."""
    owners = [n for n, (words, _, _) in enumerate(example.pieces) for _ in words]
    spent_on = {category for _, _, category in example.pieces if category}
    allowed, begins, categories, last = [], [], [], None
    for text, (_, end) in zip(encoding.sequence_ids, encoding.offsets, strict=True):
        owner = owners[end - 1] if text == 1 else None
        _, tag, category = example.pieces[owner] if text == 1 else ("", "", "")
        if tag in ("for", "did") and len(spent_on) == 1:
            (category,) = spent_on
        allowed.append([text != 1 or own == tag or (not tag and own in example.may_be) for own in TAGS])
        begins.append(int(owner != last) if tag else -1)
        categories.append(CATEGORIES.index(category) if category else -1)
        last = owner
    return torch.tensor(allowed), torch.tensor(begins), torch.tensor(categories)


def any_of(logits, allowed):
    """The loss where any of some labels is right."""
    return -logits.log_softmax(-1).masked_fill(~allowed, -1e4).logsumexp(-1).sum()


def loss_of(found, batch):
    examples = [example for _, example in batch]
    if isinstance(examples[0], Pair):
        return cross_entropy(found["fits"], torch.tensor([int(pair.fits) for pair in examples]), reduction="sum") / 20
    allowed, begins, categories = zip(*(token_labels(example, encoding) for encoding, example in batch), strict=True)
    loss = any_of(found["intent"], torch.tensor([[i in e.intents for i in INTENTS] for e in examples]))
    loss += 0.5 * any_of(found["tag"], pad_sequence(allowed, True, True))
    wanted = {
        "begins": (0.3, pad_sequence(begins, True, -1)),
        "category": (0.4, pad_sequence(categories, True, -1)),
        "scope": (1.5, torch.tensor([SCOPES.index(e.scope) if e.scope or _asks(e) else -1 for e in examples])),
        "more": (0.7, torch.tensor([int(e.more) if e.intents[0][0] == "!" else -1 for e in examples])),
    }
    for name, (weight, labels) in wanted.items():
        loss += weight * cross_entropy(found[name].flatten(0, -2), labels.flatten(), ignore_index=-1, reduction="sum")
    return loss / 30


def _asks(example):
    return example.scope is not None and example.intents[0][0] == "?"


def in_batches(tokenizer, examples):
    def texts(one):
        return (
            as_pair(one.heading, one.text, is_topic=one.is_topic)
            if isinstance(one, Pair)
            else (one.after or "-", one.text)
        )

    encoded = [(tokenizer.encode(*texts(example)), example) for example in examples]
    batches = [[]]
    for pair in sorted(encoded, key=lambda pair: len(pair[0]) + 4 * random.random()):
        if len(batches[-1]) * len(pair[0]) > TOKENS_A_BATCH:
            batches.append([])
        batches[-1].append(pair)
    return [batch for batch in batches if batch]


def scored(run, batches):
    """The share of right intents, and the F1 of marks, where one that overlaps and has the right tag is right."""
    tally = Counter()
    for batch in batches:
        found = run(batch)
        for row, (encoding, example) in enumerate(batch):
            if isinstance(example, Pair):
                tally.update(
                    {("pairs", example.is_topic): 1, example.is_topic: int(found["fits"][row].argmax() == example.fits)}
                )
                continue
            read = decoded(example.text, encoding, {name: own[row] for name, own in found.items()})
            tally["intent"] += max(read.intents, key=read.intents.get) in example.intents
            wanted, start = [], 0
            for words, tag, _ in example.pieces:
                wanted += [(tag, start, start + len(words))] * bool(tag)
                start += len(words)
            hits = sum(any(m.tag == tag and m.start < b and a < m.end for m in read.marks) for tag, a, b in wanted)
            tally.update(lines=1, hits=hits, marks=len(wanted) + len(read.marks))
    shares = {"intent": tally["intent"] / tally["lines"], "marks": 2 * tally["hits"] / tally["marks"]}
    shares |= {name: tally[kind] / max(1, tally["pairs", kind]) for name, kind in (("things", False), ("topics", True))}
    return ", ".join(f"{name} {share:.1%}" for name, share in shares.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, nargs="*")
    parser.add_argument("--without", type=Path, help="JSON lines of requests that are kept for evaluation")
    parser.add_argument("--encoder", type=Path, required=True, help="the folder of the encoder to adapt")
    parser.add_argument("--file", type=Path, default=Path(__file__).with_name("planner.safetensors"))
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--rate", type=float, default=1e-3)
    parser.add_argument("--start", type=Path, help="weights to go on from")
    args = parser.parse_args()
    random.seed(f"{args.epochs} {args.rate}")
    torch.manual_seed(1)
    tokenizer = Tokenizer.from_file(str(args.encoder / "tokenizer.json"))
    tokenizer.no_padding()
    model = AutoModel.from_pretrained(args.encoder, dtype=torch.float32, attn_implementation="eager")
    adapters, head = Adapters(model.requires_grad_(False)), PlanHeads(model.config.hidden_size)
    layers = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]
    adapters.add_blank("planner", [name for name in layers if int(re.findall(r"\d+", name)[0]) >= FIRST_LAYER], RANK)
    if args.start:
        start = load_file(args.start)
        set_peft_model_state_dict(model, {name: t for name, t in start.items() if ".lora_" in name}, "planner")
        head.load_state_dict({name: t for name, t in start.items() if ".lora_" not in name})
    adapted = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups = [{"params": adapted, "lr": args.rate}, {"params": list(head.parameters()), "lr": 1.5 * args.rate}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    given = written(False), list(requests_in(args.requests, args.without)), list(other_talk(False))
    epochs = [
        in_batches(tokenizer, epoch(*given)) + in_batches(tokenizer, pair_epoch([*pairs(False)], given[0]))
        for _ in range(args.epochs)
    ]
    checked = in_batches(tokenizer, written(True)) + in_batches(tokenizer, pairs(True))
    steps, started = sum(map(len, epochs)), time.monotonic()
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 40, 1 - n / steps))

    def run(batch):
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            return head(*states_of(model, [encoding for encoding, _ in batch]))

    for number, batches in enumerate(epochs, 1):
        head.train()
        for step, batch in enumerate(random.sample(batches, len(batches)), 1):
            loss_of(run(batch), batch).backward()
            torch.nn.utils.clip_grad_norm_([*adapted, *head.parameters()], 4.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            if step % 100 == 0:
                print(f"{step}/{len(batches)}, {time.monotonic() - started:.0f} s", flush=True)
        weights = adapters.weights("planner") | head.eval().state_dict()
        save_file({name: tensor.half().contiguous() for name, tensor in weights.items()}, args.file)
        with torch.no_grad():
            print(f"Epoch {number}, held back: {scored(run, checked)}", flush=True)


if __name__ == "__main__":
    main()
