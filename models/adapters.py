"""Trains an adapter, with a head, for the entailment encoder."""

import random
import re
import time
from itertools import count

import torch

RANK = 16
ADAPTED = re.compile(r"deberta\.encoder\.layer\.([3-9]|1\d)\..*(query_proj|value_proj|dense)")
BATCH = 16
_ROUNDS = count()


def retyped(text):
    """The same words as another person might type them, character for character in the same places."""
    chance = random.random()
    if chance < 0.15 and len(text.lower()) == len(text):
        return text.lower().rstrip(".")
    if chance < 0.35 and text.isascii():
        text = re.sub(r"\bi\b", "I", text[:1].upper() + text[1:])
        return text + "." if text[-1].isalnum() and not re.match(r"Wh|How|Is|Do|Can|Are", text) else text
    return text


def in_batches(examples):
    """One epoch, in batches of like length. Each example starts with its encoding."""
    ordered = sorted(examples, key=lambda example: len(example[0]) + 4 * random.random())
    epoch = [ordered[n : n + BATCH] for n in range(0, len(ordered), BATCH)]
    return random.sample(epoch, len(epoch))


def inference_rows(network, labels):
    """The encoder's own head, with a row for each of these of its labels: a good start for a related task."""
    return network.model.classifier.weight[[network.model.config.label2id[label] for label in labels]]


def first_weights(network, head):
    """A blank adapter on the upper layers, under this head."""
    weights = {"head": head, "bias": torch.zeros(len(head))}
    for name, linear in network.model.named_modules():
        if ADAPTED.fullmatch(name):
            weights[f"{name}.lora_A.weight"] = torch.randn(RANK, linear.in_features) / linear.in_features**0.5
            weights[f"{name}.lora_B.weight"] = torch.zeros(linear.out_features, RANK)
    return weights


def fit(network, start, batches, loss_of, rate):
    """The weights after one step for each batch, in half precision. They are left in use."""
    task = f"round-{next(_ROUNDS)}"
    has_adapter = any(".lora_" in name for name in start)
    if has_adapter:
        network.adapters.add(task, start)
    weights = {name: t.detach().float().clone().requires_grad_() for name, t in start.items() if ".lora_" not in name}
    trained = [*weights.values(), *(p for name, p in network.model.named_parameters() if f".{task}." in name)]
    halved = torch.cpu._is_avx512_bf16_supported()  # Without it, bfloat16 is many times slower.
    optimiser = torch.optim.AdamW(trained, rate, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 40, 1 - n / len(batches)))
    losses = []
    for number, batch in enumerate(batches, 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            loss = loss_of(network, weights, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if number % 50 == 0:
            print(
                f"{number}/{len(batches)}: loss {sum(losses[-50:]) / 50:.3f}, {time.process_time():.0f} s", flush=True
            )
    weights |= network.adapters.weights(task) if has_adapter else {}
    return {name: tensor.detach().half() for name, tensor in weights.items()}
