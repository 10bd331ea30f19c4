"""The encoder's vectors of training statements, kept between runs."""

import pickle

import numpy as np
import torch

from assistant.inference.encoders import Encoder


def vectors_of(texts, cache=None):
    known = pickle.loads(cache.read_bytes()) if cache and cache.exists() else {}
    if new := sorted(set(texts) - set(known)):
        known.update(zip(new, Encoder().encode(new), strict=True))
        if cache:
            cache.write_bytes(pickle.dumps(known))
    return torch.from_numpy(np.array([known[text] for text in texts]))
