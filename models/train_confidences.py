"""Fits models/confidences.safetensors, which tells what other apps must not be given. It takes about ten minutes.

A logistic model over the encoder's vector of a text and the marks of its words. It learns from the labelled lives, the
write gate's lines and data/confidences.
"""

import argparse
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from assistant.attributes import traits_of
from assistant.inference.classifiers.confidences import (
    CONFIDENCE_FROM,
    IN_DOUBT_FROM,
    MARKS,
    confidence_odds,
    hashed,
    marks_of,
    private_terms,
    terms_in,
)
from models import lives
from models.labelled import DATA, gate_lines, is_held_back
from models.statement_vectors import vectors_of

OWN_WEIGHT = 6
VECTOR_SCALE = 8  # The encoder's vectors lie close together.


def is_private(label):
    return "private" in label.flags or traits_of(label.attribute).private


def from_lives(held_back):
    """Every confidence, and a third of the rest."""
    for life in lives.lives(held_back=held_back):
        for turn in (turn for chat in life.chats for turn in chat if turn.sort == "U"):
            if (private := any(map(is_private, turn.labels))) or zlib.crc32(turn.text.encode()) % 3 == 0:
                yield turn.text[:600], private
    yield from ((line.text[:600], line.delicate or line.kind == "health") for line in gate_lines(held_back=held_back))


def own_lines(held_back):
    for name, private in (("private", True), ("ordinary", False)):
        lines = (DATA / "confidences" / f"{name}.txt").read_text("utf-8").splitlines()
        yield from ((line, private) for line in lines if line and is_held_back(line) == held_back)


def features(lines, cache):
    texts = [text for text, _ in lines]
    marks = sparse.lil_matrix((len(texts), MARKS))
    for row, text in enumerate(texts):
        marks[row, marks_of(text)] = 1
    vectors = vectors_of(texts, cache).numpy() * VECTOR_SCALE
    return sparse.hstack([vectors, marks], "csr"), np.array([private for _, private in lines])


def telling_terms(lines):
    """A listed value counts unless the lines show it to be mostly harmless. Any other term has to be shown to tell."""
    counts = Counter((term, private) for text, private in lines for term in terms_in(text))
    for term, lists in private_terms().items():
        private, ordinary = counts[term, True], counts[term, False]
        is_a_value = any(name.endswith("values") and name != "allergy: values" for name in lists)
        if (is_a_value and private >= ordinary) or (private >= 2 and private >= 3 * ordinary):
            yield term


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cache", type=Path, help="a file for the encoder's vectors")
    cache = parser.parse_args().cache
    borrowed, own = list(from_lives(False)), list(own_lines(False))
    x, y = features(borrowed + own, cache)
    weights = np.array([1.0] * len(borrowed) + [OWN_WEIGHT] * len(own))
    model = LogisticRegression(C=0.1, max_iter=500).fit(x, y, weights)
    fitted = {
        "vector": model.coef_[0, :-MARKS] * VECTOR_SCALE,
        "marks": model.coef_[0, -MARKS:],
        "bias": model.intercept_,
    }
    fitted = {name: values.astype(np.float16) for name, values in fitted.items()}
    fitted["telling"] = np.array(sorted(map(hashed, telling_terms(borrowed + own))), np.uint32)
    save_file(fitted, DATA.parent / "confidences.safetensors")
    for name, lines in (("lives", list(from_lives(True))), ("lines", list(own_lines(True)))):
        vectors = vectors_of([text for text, _ in lines], cache).numpy()
        odds = np.array([confidence_odds(text, vector[None]) for (text, _), vector in zip(lines, vectors, strict=True)])
        y = np.array([private for _, private in lines])
        for bar in (CONFIDENCE_FROM, IN_DOUBT_FROM):
            caught, wrongly = (f"{(odds[sort] >= bar).sum()} of {sort.sum()}" for sort in (y, ~y))
            print(f"Held-back {name}, from {bar}: {caught} confidences, and {wrongly} ordinary lines")


if __name__ == "__main__":
    main()
