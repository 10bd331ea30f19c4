"""How common a word is. An encoder's vocabulary is sorted by frequency, which saves shipping a word list."""

from functools import cache
from pathlib import Path

import msgspec

from assistant.errors import ModelError
from assistant.inference.classifiers.shared_encoder import BASE
from assistant.inference.model_store.store import ModelStore

EVERYDAY_BELOW = 1500
RARE_FROM = 4000
_RANKS_A_LETTER = 600


class _Model(msgspec.Struct):
    vocab: list[tuple[str, float]]


class _Tokenizer(msgspec.Struct):
    model: _Model


def ranks() -> "Ranks":
    try:
        return _read(ModelStore().path(BASE))
    except (ModelError, OSError, msgspec.DecodeError):  # Erasing must work without the encoders.
        return Ranks({})


def is_everyday_word(word: str) -> bool:
    return ranks()[word] < EVERYDAY_BELOW


class Ranks(dict[str, int]):
    def __missing__(self, word: str) -> int:
        return RARE_FROM if self else min(len(word) * _RANKS_A_LETTER, RARE_FROM)


@cache
def _read(folder: Path) -> Ranks:
    vocabulary = msgspec.json.decode((folder / "tokenizer.json").read_bytes(), type=_Tokenizer).model.vocab
    return Ranks({piece[1:]: rank for rank, (piece, _) in enumerate(vocabulary[:RARE_FROM]) if piece[:1] == "▁"})
