"""Train the question reader: `python -m models.train_question [REQUESTS.tsv…] --encoder FOLDER`.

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
from transformers import AutoModel

from assistant.attributes import ATTRIBUTES
from assistant.inference.adapters import Adapters
from assistant.inference.classifiers.fact_network import states_of
from assistant.inference.classifiers.question import ASKS, LEANINGS
from assistant.inference.classifiers.question_network import QuestionHeads
from models import question_examples as given
from models.lives import lives
from models.question_examples import HELP, Example
from models.statement_vectors import vectors_of
from models.train_facts import HAS_BFLOAT16, note

RANK, FIRST_LAYER, TOKENS_A_BATCH, RIVALS, SHARPNESS = 32, 3, 800, 600, 16
PLACES = {name: n for n, name in enumerate(ATTRIBUTES)}
# Of people's requests, the intents that need nothing of the user's, and those that want words for someone else.
INTENTS = {
    ("general", "social"): r"qa_|datetime_|general_joke|news_|weather|calcul|calories|nutrition|cook_time|food_last"
    r"|ingredient_sub|definition|spelling|translate|exchange_rate|measurement|timezone|plug_type|fun_fact|tell_joke"
    r"|flip_coin|roll_dice|jump_start|tire_change|oil_change_how|meaning_of_life|are_you|you_have|your_|_you$|greeting",
    ("write",): r"email_sendemail|social_post|^text$",
}


class Pool:
    """Every statement, with the vector that the index would hold for it."""

    def __init__(self, held_back, cache):
        self.by_attribute = given.embedded_statements(held_back)
        of_lives = {one.text: one.all_attributes for own in self.by_attribute.values() for one in own}
        texts = dict.fromkeys(given.paired_statements(held_back), ()) | of_lives
        self.places = {text: n for n, text in enumerate(texts)}
        self.attributes = list(texts.values())
        self.vectors = vectors_of(list(texts), cache)


class Heads(QuestionHeads):
    def loss(self, states, mask, examples, pool, tally):
        found = self(states, mask)
        allowed = torch.tensor([[ask in example.asks for ask in ASKS] for example in examples])
        scores = found["ask"].log_softmax(1)
        loss = -scores.masked_fill(~allowed, -1e4).logsumexp(1).sum() - 0.01 * scores.mean(1).sum()
        wanted = {
            "leaning": [LEANINGS.index(e.leaning) if e.leaning else -1 for e in examples],
            "attribute": [PLACES.get(e.attribute, len(PLACES)) if e.attribute else -1 for e in examples],
        }
        for name, labels in ((name, torch.tensor(labels)) for name, labels in wanted.items()):
            loss += 0.6 * cross_entropy(found[name], labels, ignore_index=-1, reduction="sum", label_smoothing=0.01)
            note(tally, name, (found[name].argmax(1) == labels)[labels >= 0])
        note(tally, "ask", allowed[range(len(examples)), scores.argmax(1)])
        if rows := [n for n, example in enumerate(examples) if example.bond in ("answers", "implies")]:
            loss += self.need_loss(found["need"][rows], [examples[n] for n in rows], pool, tally)
        return loss

    def need_loss(self, needs, examples, pool, tally):
        places = [pool.places[e.statement.text] for e in examples] + random.sample(range(len(pool.places)), RIVALS)
        also_right = torch.tensor(
            [
                [e.attribute in pool.attributes[p] or p == own for p in places]
                for e, own in zip(examples, places, strict=False)
            ]
        )
        also_right.fill_diagonal_(False)
        order, loss = torch.arange(len(examples)), 0
        # The index holds plain vectors, so the need must serve for those too.
        for name, vectors in (
            ("plain", self.centred(pool.vectors[places])),
            ("offer", self.offer(pool.vectors[places])),
        ):
            with torch.autocast("cpu", enabled=False):
                logits = (SHARPNESS * needs @ vectors.T).masked_fill(also_right, -1e4)
            loss += 0.5 * cross_entropy(logits, order, reduction="sum")
            ahead = (logits > logits[order, order][:, None]).sum(1)
            for bond in ("answers", "implies"):
                note(tally, f"{bond} in the first 6 by {name}", ahead[[e.bond == bond for e in examples]] < 6)
        return loss


def requests_in(files):
    for intent, text in (line.split("\t") for file in files for line in file.read_text("utf-8").splitlines()):
        plain = re.sub(r"\[\w+ : ([^]]*)]", r"\1", text).strip()
        yield from (Example(plain, asks, "") for asks, names in INTENTS.items() if plain and re.search(names, intent))


def epoch(tokenizer, pool, requests, held_back):
    lines = [
        e
        for e in given.paired(held_back)
        if random.random() < (0.2 if e.bond == "misses" and len(e.asks) > 1 else 0.7 if e.bond else 1)
    ]
    lines += [example for _ in range(2) for example in given.written(pool.by_attribute, held_back)]
    lines += random.sample(requests, min(len(requests), 1500))
    prompts = (life for life in lives(held_back=held_back) if life.name.startswith("prompts"))
    tasks = [
        turn.text for life in prompts for chat in life.chats for turn in chat if turn.sort != "A" and not turn.labels
    ]
    lines += [Example(text, ("general", "write"), "") for text in random.sample(tasks, len(tasks) // 2)]
    facts = [one.text for name, own in pool.by_attribute.items() if name for one in own if "?" not in one.text]
    lines += [Example(text, ("telling", *HELP), "") for text in random.sample(facts, 500)]
    encoded = sorted(
        ((tokenizer.encode(given.hasty(e.text)), e) for e in lines), key=lambda pair: len(pair[0]) + 3 * random.random()
    )
    batches = [[]]
    for pair in encoded:
        if len(batches[-1]) * len(pair[0]) > TOKENS_A_BATCH:
            batches.append([])
        batches[-1].append(pair)
    return random.sample(batches, len(batches))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path, nargs="*")
    parser.add_argument("--encoder", type=Path, required=True, help="the folder of the encoder to adapt")
    parser.add_argument("--file", type=Path, default=Path(__file__).with_name("question.safetensors"))
    parser.add_argument("--cache", type=Path, help="a file that keeps the statements' vectors between runs")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--rate", type=float, default=1.2e-3)
    parser.add_argument("--start", type=Path, help="weights to go on from")
    args = parser.parse_args()
    random.seed(1)
    torch.manual_seed(1)
    pool, held_back = Pool(False, args.cache), Pool(True, args.cache)
    requests = list(requests_in(args.requests))
    tokenizer = Tokenizer.from_file(str(args.encoder / "tokenizer.json"))
    tokenizer.no_padding()
    model = AutoModel.from_pretrained(args.encoder, dtype=torch.float32, attn_implementation="eager").requires_grad_(
        False
    )
    adapters = Adapters(model)
    layers = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]
    adapters.add_blank("question", [name for name in layers if int(re.findall(r"\d+", name)[0]) >= FIRST_LAYER], RANK)
    head = Heads(model.config.hidden_size, len(ASKS), len(LEANINGS), len(ATTRIBUTES) + 1)
    head.centre.copy_(pool.vectors.mean(0))
    if args.start:
        start = load_file(args.start)
        set_peft_model_state_dict(model, {name: t for name, t in start.items() if ".lora_" in name}, "question")
        head.load_state_dict({name: t for name, t in start.items() if ".lora_" not in name})
    adapted = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups = [{"params": adapted, "lr": 0.6 * args.rate}, {"params": list(head.parameters()), "lr": 1.5 * args.rate}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    epochs = [epoch(tokenizer, pool, requests, False) for _ in range(args.epochs)]
    steps, checked, started = sum(map(len, epochs)), epoch(tokenizer, held_back, [], True)[:30], time.monotonic()
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 30, 1 - n / steps))

    def loss_of(batch, pool, tally):
        encodings, examples = zip(*batch, strict=True)
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            return head.loss(*states_of(model, encodings), examples, pool, tally) / 50

    for number, batches in enumerate(epochs, 1):
        head.train()
        for step, batch in enumerate(batches, 1):
            loss_of(batch, pool, Counter()).backward()
            torch.nn.utils.clip_grad_norm_([*adapted, *head.parameters()], 4.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            if step % 100 == 0:
                print(f"{step}/{len(batches)}, {time.monotonic() - started:.0f} s", flush=True)
        weights = adapters.weights("question") | head.eval().state_dict()
        save_file({name: tensor.half().contiguous() for name, tensor in weights.items()}, args.file)
        tally = Counter()
        with torch.no_grad():
            for batch in checked:
                loss_of(batch, held_back, tally)
        shares = {name: tally[name, True] / max(1, tally[name, True] + tally[name, False]) for name, _ in tally}
        print(
            f"Epoch {number}, held back:",
            ", ".join(f"{name} {share:.1%}" for name, share in shares.items()),
            flush=True,
        )


if __name__ == "__main__":
    main()
