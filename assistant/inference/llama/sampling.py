"""Chooses each next token: freely for a reply, or under a JSON schema."""

import ctypes
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp.llama_grammar import json_schema_to_gbnf

from assistant.errors import ModelError
from assistant.inference.llama.context import Context
from assistant.inference.llama.vocabulary import Vocabulary
from assistant.inference.protocol import Sampling

Choose = Callable[[Context], int]

_TOP_K = 40
_MIN_P = 0.05
_LIKELIEST = 32
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


@contextmanager
def free_choice(sampling: Sampling, vocabulary: Vocabulary) -> Iterator[Choose]:
    chain = llama_cpp.llama_sampler_chain_init(llama_cpp.llama_sampler_chain_default_params())
    barred = [vocabulary.plain(word)[0] for word in sampling.never_first]

    def choose(context: Context) -> int:
        while barred:
            llama_cpp.llama_get_logits_ith(context.handle, -1)[barred.pop()] = -np.inf
        return int(llama_cpp.llama_sampler_sample(chain, context.handle, -1))

    try:
        for step in _steps(sampling):
            llama_cpp.llama_sampler_chain_add(chain, step)
        yield choose
    finally:
        llama_cpp.llama_sampler_free(chain)


@contextmanager
def schema_choice(schema: Mapping[str, Any], vocabulary: Vocabulary) -> Iterator[Choose]:
    """The likeliest token that keeps the text within the schema."""
    rules = json_schema_to_gbnf(json.dumps(schema))
    grammar = llama_cpp.llama_sampler_init_grammar(vocabulary.handle, rules.encode(), b"root")
    if not grammar:
        raise ModelError("llama.cpp can't follow this JSON schema.")
    markers = [token for token in vocabulary.marker_tokens if not vocabulary.ends_reply(token)]

    def choose(context: Context) -> int:
        logits = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(context.handle, -1), (vocabulary.size,))
        logits[markers] = -np.inf
        # Testing the whole vocabulary against the grammar takes longer than the model does.
        for tokens in (np.argpartition(logits, -_LIKELIEST)[-_LIKELIEST:], np.arange(vocabulary.size)):
            candidates = np.zeros(len(tokens), _CANDIDATE)
            candidates["id"], candidates["logit"] = tokens, logits[tokens]
            data = candidates.ctypes.data_as(llama_cpp.llama_token_data_p)
            array: Any = ctypes.byref(llama_cpp.llama_token_data_array(data, len(tokens), -1, False))
            llama_cpp.llama_sampler_apply(grammar, array)
            best = candidates[candidates["logit"].argmax()]
            if best["logit"] > -np.inf:
                llama_cpp.llama_sampler_accept(grammar, int(best["id"]))
                return int(best["id"])
        return int(vocabulary.eos)

    try:
        yield choose
    finally:
        llama_cpp.llama_sampler_free(grammar)


def _steps(sampling: Sampling) -> list[Any]:
    if sampling.temperature <= 0:
        return [llama_cpp.llama_sampler_init_greedy()]
    return [
        llama_cpp.llama_sampler_init_top_k(_TOP_K),
        llama_cpp.llama_sampler_init_top_p(sampling.top_p, 1),
        llama_cpp.llama_sampler_init_min_p(_MIN_P, 1),
        llama_cpp.llama_sampler_init_temp(sampling.temperature),
        llama_cpp.llama_sampler_init_dist(llama_cpp.LLAMA_DEFAULT_SEED),
    ]
