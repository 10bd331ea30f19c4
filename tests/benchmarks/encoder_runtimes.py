"""The encoders in PyTorch against ONNX Runtime: `python -m tests.benchmarks.encoder_runtimes`.

It needs `pip install onnx onnxruntime`. Only the networks are timed, and errors are against PyTorch.
"""

import random
import tempfile
import warnings
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic

from assistant.inference.encoders import Encoder, Reranker
from tests.benchmarks.corpus import lines

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class Positional(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, *inputs):
        return self.network(**dict(zip(INPUTS, inputs, strict=True)))[0]


def in_torch(network, batch):
    with torch.inference_mode():
        return network(*(batch[name] for name in INPUTS)).numpy()


def in_onnx(file):
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # The chat model needs the cores next.
    session = onnxruntime.InferenceSession(file, options)
    return lambda batch: session.run(None, {name: batch[name].numpy() for name in INPUTS})[0]


def compare(label, network, batches, folder):
    network, whole, small = Positional(network).eval(), folder / f"{label}.onnx", folder / f"{label}-8.onnx"
    example, axes = tuple(batches[-1][0][name] for name in INPUTS), {name: {0: "text", 1: "token"} for name in INPUTS}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, example, whole, input_names=INPUTS, dynamic_axes=axes, dynamo=False)
    quantize_dynamic(whole, small, per_channel=True, reduce_range=True)
    runtimes = {"PyTorch": partial(in_torch, network), "ONNX": in_onnx(whole), "ONNX, 8 bits": in_onnx(small)}
    for alike in batches:
        exact = [in_torch(network, batch) for batch in alike]
        for name, run in runtimes.items():
            times, errors = [], []
            for batch, expected in zip(alike, exact, strict=True):
                start = perf_counter()
                errors.append(np.abs(run(batch) - expected).mean())
                times.append(perf_counter() - start)
            size = len(alike[0]["input_ids"])
            print(f"{label}, {size} at once, {name}: {median(times) * 1000:.0f} ms, error {np.mean(errors):.2f}")


def main():
    chance, pairs = random.Random(0), [line[:2] for line in lines()]

    def batches(tokenizer, size, columns):
        samples = (list(map(list, zip(*chance.sample(pairs, size), strict=True))) for _ in range(25))
        options = {"padding": True, "return_tensors": "pt", "return_token_type_ids": True}
        return [tokenizer(*sample[:columns][::-1], **options) for sample in samples]

    reranker, encoder = Reranker("answers").load(), Encoder().load()
    with tempfile.TemporaryDirectory() as folder:
        compare("cross-encoder", reranker.model, [batches(reranker.tokenizer, n, 2) for n in (6, 30)], Path(folder))
        compare("granite", encoder[0].auto_model, [batches(encoder.tokenizer, n, 1) for n in (1, 32)], Path(folder))


if __name__ == "__main__":
    main()
