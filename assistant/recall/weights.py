"""The weights of recall's signals, from models/recall.toml. models/fit_recall.py writes it."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np

from assistant.inference.encoders import Floats

Signals = dict[str, Floats]
Table = Literal["gather", "alone"]


@cache
def weights() -> dict[str, dict[str, list[float]]]:
    return tomllib.loads(files("assistant.models").joinpath("recall.toml").read_text())


def weighed(table: Table, signals: Mapping[str, Floats], modes: Floats) -> Floats:
    known = weights()[table]
    return np.asarray(sum(np.float32(modes @ known[name]) * signals[name] for name in signals if name in known))


def judged(signals: Mapping[str, Floats]) -> Floats:
    """The logits of `alone`, corrected by a network with one hidden layer."""
    known = weights()["together"]
    hidden = np.array([signals[name] for name in known]).T @ np.array(list(known.values()), np.float32)
    return np.asarray(signals["alone"] + np.tanh(hidden) @ weights()["output"]["hidden"], np.float32)
