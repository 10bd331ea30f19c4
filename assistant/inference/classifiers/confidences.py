"""How likely a text is to touch on health, money, sex, grief or trouble with the law, even as a question or a hint."""

import re
from functools import cache
from importlib.resources import files
from zlib import crc32

import numpy as np
from safetensors.numpy import load

from assistant.attributes import ATTRIBUTES, vocabulary
from assistant.inference.encoders import Floats
from assistant.text.sentences import split_sentences
from assistant.text.words import stem, stems, words

CONFIDENCE_FROM = 0.3
IN_DOUBT_FROM = 0.12
MARKS = 2**14
_LONGEST_TERM = 3  # Words.
_ASKS_FOR_SECRECY = re.compile(
    r"(?:^|[.,;:!?] |\b(?:just|this|that|it|is|stays|but) )between (?:us|ourselves|you and me|you and i)\b"
    r"|\b(?:do(?:n['’]?t| not)|never) (?:tell|share (?:this|that|it) with) (?:anyone|anybody|a soul)\b"
    r"|\bkeep (?:this|that|it) (?:a secret|secret|private|quiet|confidential|to yourself)\b"
    r"|\b(?:this|that|it)(?: is|['’]?s) (?:a secret|private|confidential)\b"
    r"|\b(?:in confidence|confidentially|off the record)\b",
    re.I,
)


def confidence_odds(text: str, vectors: Floats) -> float:
    """`vectors` are of the text and of its passages. One sentence is enough, so the most telling of each counts."""
    weights, telling = _fitted()
    if _ASKS_FOR_SECRECY.search(text) or any(hashed(term) in telling for term in terms_in(text)):
        return 1
    by_words = max(weights["marks"][marks_of(sentence)].sum() for sentence in split_sentences(text) or [text])
    return float(1 / (1 + np.exp(-((vectors @ weights["vector"]).max() + by_words + weights["bias"][0]))))


def marks_of(text: str) -> list[int]:
    """Its stems, and the private attributes whose vocabulary it uses, so that a rare drug counts as a common one."""
    names = stems(text).union(*(private_terms()[term] for term in terms_in(text)))
    return sorted({hashed(name) % MARKS for name in names})


def terms_in(text: str) -> set[str]:
    said = [stem(word) for word in words(text)]
    runs = {" ".join(said[start : start + n]) for start in range(len(said)) for n in range(1, _LONGEST_TERM + 1)}
    return runs & private_terms().keys()


def hashed(text: str) -> int:
    return crc32(text.encode())


@cache
def private_terms() -> dict[str, list[str]]:
    """Each with the lists that it is in, such as "debt: values"."""
    terms: dict[str, list[str]] = {}
    for name in (name for name, traits in ATTRIBUTES.items() if traits.private):
        for part, listed in vocabulary()[name].items():
            for term in listed.split(", "):
                terms.setdefault(" ".join(map(stem, words(term))), []).append(f"{name}: {part}")
    return terms


@cache
def _fitted() -> tuple[dict[str, Floats], set[int]]:
    """The weights, and the terms that are enough by themselves."""
    stored = load(files("assistant.models").joinpath("confidences.safetensors").read_bytes())
    telling = set(stored.pop("telling").tolist())
    return {name: values.astype(np.float32) for name, values in stored.items()}, telling
