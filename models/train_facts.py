"""Train the fact reader or the change judge: `python -m models.train_facts reader|judge [REQUESTS.tsv…]`.

It uses a GPU if there is one. REQUESTS.tsv holds people's requests as `intent<TAB>text`, which are examples of no fact.
"""

import argparse
import random
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import torch
from peft import set_peft_model_state_dict
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from assistant.inference.adapters import Adapters
from assistant.inference.classifiers.fact_labels import KEPT_KINDS, KINDS, RELATIONS, SENSE_WIDTH
from assistant.inference.classifiers.fact_network import OUTSIDE, JudgeHead, ReaderHeads, states_of
from models import judge_examples, reader_examples
from models.lives import lives
from models.reader_examples import UNKNOWN

MOST_TOKENS = 256
REQUESTS_AN_EPOCH = 1200
SHARE_OF_EASY_TALK = 0.3
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
HAS_BFLOAT16 = DEVICE == "cuda" or torch.cpu._is_avx512_bf16_supported()
TOKENS_A_BATCH = 3000 if DEVICE == "cuda" else 1100


def some(things, share):
    return [thing for thing in things if random.random() < share]


def reader_epoch(tokenizer, known, requests, *, varied):
    written = list(reader_examples.from_lives(known))
    if varied:
        asked = random.sample(requests, min(len(requests), REQUESTS_AN_EPOCH))
        plain = [said for said in written if said.turn.sort == "U" and 20 < len(said.turn.text) < 140]
        others = asked + some((said for said in plain if not said.turn.labels), 0.25)
        # Talk with no "I" or "my" in it is soon learned, and would take a third of the time.
        written = [s for s in written if not reader_examples.is_easy(s) or random.random() < SHARE_OF_EASY_TALK]
        mixed = (
            reader_examples.spliced(s, random.choice(others)) for s in some((s for s in plain if s.turn.labels), 0.1)
        )
        written = map(reader_examples.retyped, [*written, *mixed, *asked, *some(reader_examples.from_lines(), 0.5)])
    found = (example for said in written for example in reader_examples.examples(said, tokenizer))
    return [(example.encoding, example) for example in found if example.sentences]


def judge_epoch(tokenizer, known, _, *, varied):
    pairs = [*judge_examples.from_lives(known), *some(judge_examples.from_lines(), 0.4 * varied)]
    return [(tokenizer.encode(*pair), RELATIONS.index(relation)) for pair, relation in pairs]


class Reader(ReaderHeads):
    """With a point for every attribute, listed or not, that the senses of its facts are drawn to."""

    def __init__(self, width, known):
        super().__init__(width)
        self.named = {name: n for n, name in enumerate(sorted({x.attribute for life in known for x in life.labels}))}
        self.anchors = torch.nn.Parameter(0.05 * torch.randn(len(self.named), SENSE_WIDTH))

    def loss(self, states, mask, examples, tally):
        states = self.norm(states)
        tags = pad_sequence([torch.tensor(e.tags) for e in examples], True, UNKNOWN).to(DEVICE)
        tagged = self.tags(states).float()
        loss = cross_entropy(tagged.flatten(0, 1), tags.flatten(), reduction="sum") / (4 * len(examples))
        loss += self.sentence_loss(states, examples, tally)
        if values := [(row, value) for row, example in enumerate(examples) for value in example.values]:
            loss += self.value_loss(states, mask, values, tally) * len(values) / len(examples)
        if tally is not None:
            found, wanted = (tagged.argmax(2) != OUTSIDE) & (tags != UNKNOWN), tags > OUTSIDE
            note(tally, "value tokens found", found[wanted])
            note(tally, "found tokens right", wanted[found])
        return loss

    def sentence_loss(self, states, examples, tally):
        rows = [(row, *sentence) for row, example in enumerate(examples) for sentence in example.sentences]
        logits = self.of_sentences(states, [(row, *place) for row, place, _, _ in rows])[0].float()
        allowed = torch.tensor([[kind in kinds for kind in KINDS] for _, _, kinds, _ in rows], device=DEVICE)
        kept = torch.arange(len(KINDS), device=DEVICE) < len(KEPT_KINDS)
        is_fact, is_none = allowed[:, kept].any(1, True), allowed[:, ~kept].any(1, True)
        scores = logits[:, :-1].log_softmax(1)
        sides = ((0.5, allowed), (1, (is_fact & kept) | (is_none & ~kept)))
        loss = -sum(share * scores.masked_fill(~mask, -1e4).logsumexp(1).mean() for share, mask in sides)
        games = torch.tensor([game for *_, game in rows], device=DEVICE)
        errors = binary_cross_entropy_with_logits(logits[:, -1], games.clamp(0), reduction="none")
        if tally is not None:
            keeps = scores[:, kept].exp().sum(1, True) > 0.5
            note(tally, "facts kept", keeps[is_fact & ~is_none])
            note(tally, "others passed", ~keeps[is_none & ~is_fact])
            note(tally, "games seen", (logits[:, -1] > 0)[games == 1])
        return loss - 0.02 * scores.mean() + (errors * (games >= 0) * (1 + 3 * (games > 0))).mean()

    def value_loss(self, states, mask, values, tally):
        def wanted(name):
            return torch.tensor([value[name] for _, value in values], device=DEVICE)

        found = self.of_values(states, mask, [(row, *value["place"]) for row, value in values])
        named = torch.tensor([self.named.get(value["named"], 0) for _, value in values], device=DEVICE)
        pointers = wanted("pointers")
        if tally is not None:
            for name in ("attribute", "kind"):
                note(tally, name, found[name].argmax(1) == wanted(name))
            right = found["pointers"].argmax(2) == pointers
            note(tally, "quote", right[:, :2].all(1))
            note(tally, "about the user", right[:, 2:6].all(1)[(pointers[:, 2:6] == 0).all(1)])
            note(tally, "about another", (right & (pointers > 0))[:, 2:6].any(1)[(pointers[:, 2:6] > 0).any(1)])
        return (
            cross_entropy(found["attribute"].float(), wanted("attribute"), label_smoothing=0.05)
            + 0.5 * cross_entropy(found["kind"].float(), wanted("kind"), label_smoothing=0.03)
            + binary_cross_entropy_with_logits(found["flags"].float(), wanted("flags").float())
            + 0.5 * cross_entropy(12 * found["sense"] @ normalize(self.anchors).T, named)
            + 2.5 * cross_entropy(found["pointers"].flatten(0, 1), pointers.flatten())
        )


class Judge(JudgeHead):
    def __init__(self, width, _):
        super().__init__(width)

    def loss(self, states, mask, relations, tally):
        logits, wanted = self(states, mask).float(), torch.tensor(relations, device=DEVICE)
        changes, is_change = logits.softmax(1)[:, 2:].sum(1), wanted >= 2
        for bar in (0.5, 0.9) if tally is not None else ():
            note(tally, f"changes found at {bar}", changes[is_change] > bar)
            note(tally, f"others left at {bar}", changes[~is_change] <= bar)
        return cross_entropy(logits, wanted, label_smoothing=0.01)


def note(tally, name, right):
    tally[name, True] += int(right.sum())
    tally[name, False] += int((~right).sum())


def batches_of(task, folder, requests, seed):
    """One epoch, in batches of like length. With no seed, the held-back lives as they were written."""
    random.seed(seed or 0)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_TOKENS)
    epoch = reader_epoch if task == "reader" else judge_epoch
    found = epoch(tokenizer, lives(held_back=not seed), reader_examples.from_requests(requests), varied=bool(seed))
    found.sort(key=lambda example: len(example[0]) + 5 * random.random())
    batches = [[]]
    for example in found:
        if len(batches[-1]) * len(example[0]) > TOKENS_A_BATCH:
            batches.append([])
        batches[-1].append(example)
    return random.sample(batches, len(batches) if seed else min(len(batches), 80_000 // TOKENS_A_BATCH))


def train(args):
    held_back = batches_of(args.task, args.encoder, args.requests, None)
    torch.manual_seed(1)
    attention = "sdpa" if DEVICE == "cuda" else "eager"  # The fused kind is slow to differentiate on a CPU.
    model = AutoModel.from_pretrained(args.encoder, dtype=torch.float32, attn_implementation=attention)
    model.requires_grad_(False)
    adapters = Adapters(model)
    layers = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]
    upper = [name for name in layers if int(re.findall(r"\d+", name)[0]) >= args.first_layer]
    adapters.add_blank(args.task, upper, args.rank, args.dropout)
    head = (Reader if args.task == "reader" else Judge)(model.config.hidden_size, lives(held_back=False))
    both = torch.nn.ModuleList([model, head]).to(DEVICE)
    if args.start:
        start = load_file(args.start)
        set_peft_model_state_dict(model, {name: t for name, t in start.items() if ".lora_" in name}, args.task)
        head.load_state_dict({name: t for name, t in start.items() if ".lora_" not in name}, strict=False)
    trained = {name: parameter for name, parameter in both.named_parameters() if parameter.requires_grad}
    # The half of an adapter that starts at random needs smaller steps than the half that starts at zero.
    halves = ([p for name, p in trained.items() if (".lora_A." in name) == first] for first in (True, False))
    groups = [{"params": half, "lr": share * args.rate} for half, share in zip(halves, (0.4, 1), strict=True)]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    peaks = [group["lr"] for group in optimiser.param_groups]

    def loss_of(batch, tally=None):
        encodings, wanted = zip(*batch, strict=True)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=HAS_BFLOAT16):
            return head.loss(*states_of(model, encodings), wanted, tally)

    def save():
        weights = adapters.weights(args.task) | {k: v for k, v in head.state_dict().items() if k != "anchors"}
        save_file({name: tensor.half().cpu().contiguous() for name, tensor in weights.items()}, args.file)

    started, losses = time.monotonic(), []
    for number in range(1, args.epochs + 1):
        epoch = batches_of(args.task, args.encoder, args.requests, number)
        usual_size = mean(map(len, epoch))
        both.train()
        for step, batch in enumerate(epoch, 1):
            loss = loss_of(batch)
            (loss * len(batch) / usual_size).backward()  # So that a short example counts as much as a long one.
            losses.append(loss.item())
            if step % 100 == 0:
                print(f"{step}/{len(epoch)}, {time.monotonic() - started:.0f} s: {mean(losses[-100:]):.2f}", flush=True)
                save()
            torch.nn.utils.clip_grad_norm_(trained.values(), 4.0)
            left = 1 - (number - 1 + step / len(epoch)) / args.epochs
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * min(len(losses) / 50, left)
            optimiser.step()
            optimiser.zero_grad()
        save()
        both.eval()
        tally = Counter()
        with torch.no_grad():
            loss = sum(float(loss_of(batch, tally)) for batch in held_back) / len(held_back)
        shares = {name: tally[name, True] / max(1, tally[name, True] + tally[name, False]) for name, _ in tally}
        figures = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        print(f"Epoch {number}, {time.monotonic() - started:.0f} s, held back: loss {loss:.3f}, {figures}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("reader", "judge"))
    parser.add_argument("requests", type=Path, nargs="*")
    parser.add_argument("--encoder", type=Path, required=True, help="the folder of the encoder to adapt")
    parser.add_argument("--file", type=Path, help="where the weights go; models/TASK.safetensors by default")
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--rank", type=int, default=32)
    parser.add_argument("--rate", type=float, default=1.5e-3)
    parser.add_argument("--dropout", type=float, default=0.1)
    parser.add_argument("--first-layer", type=int, default=0, help="those below it are left as they are")
    parser.add_argument("--start", type=Path, help="weights of the same shape to go on from")
    args = parser.parse_args()
    args.file = args.file or Path(__file__).with_name(f"{args.task}.safetensors")
    train(args)


if __name__ == "__main__":
    main()
