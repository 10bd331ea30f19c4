"""The sentence encoder and the cross-encoder. Each loads on first use, once a process, from a local folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from assistant.errors import ModelError
from assistant.heap import uncollected
from assistant.inference.model_store.store import ModelStore
from assistant.inference.threads import pool_released, torch_threads

if TYPE_CHECKING:
    from assistant.inference.adapters import Adapters

Floats = NDArray[np.float32]

DIMENSIONS = 384
_ENCODER_TOKENS = 1024  # A passage of Chinese or of emoji has more tokens than characters.
_ADAPTED_TOKENS = 512
_RERANKER_TOKENS = 512
_LEAST_BATCH = 4
_CHARACTERS_A_BATCH = 2000
_FEWEST_FOR_BFLOAT16 = 8  # With fewer texts, casting the weights costs more than it saves.
# Fast tokenizers refuse to be shared between threads.
_lock = RLock()
_adapters: dict[Any, "Adapters"] = {}


class Encoder:
    """The one sentence encoder, for every language. With an adapter, it also reads facts."""

    name = "granite-embedding-97m-multilingual-r2"

    def load(self) -> Any:
        with _lock:
            return _load("SentenceTransformer", ModelStore().path(self.name), _ENCODER_TOKENS)

    def encode(self, texts: Sequence[str]) -> Floats:
        """Unit vectors."""
        if not texts:
            return np.zeros((0, DIMENSIONS), np.float32)
        with _lock:
            model = self.load()
            if adapters := _adapters.get(model):
                adapters.use(None)
            with torch_threads(), _halved_for(len(texts)):
                vectors = model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
                return np.asarray(vectors, np.float32)

    @contextmanager
    def adapted(self, task: str) -> Iterator[tuple[Any, Any]]:
        """Its network with the task's adapter, and its tokenizer, for this thread alone."""
        with _lock:
            model = self.load()
            import torch

            from assistant.inference.adapters import Adapters

            network, tokenizer = model[0].auto_model, model.tokenizer.backend_tokenizer
            _adapters.setdefault(model, Adapters(network)).use(task)
            tokenizer.no_padding()  # Encoding sets both again.
            tokenizer.enable_truncation(_ADAPTED_TOKENS)
            with torch_threads(), torch.inference_mode():
                yield network, tokenizer


class Reranker:
    name = "ms-marco-MiniLM-L6-v2"

    def __init__(self, adapters: str | None = None) -> None:
        """`adapters` names a file of our own tuning in models/."""
        self._adapters = adapters

    def load(self) -> Any:
        with _lock:
            return _load("CrossEncoder", ModelStore().path(self.name), _RERANKER_TOKENS, self._adapters)

    def pieces(self, word: str) -> int:
        """One for an everyday English word. Names, codes and other languages are spelt out in several."""
        with _lock:
            return len(self.load().tokenizer.tokenize(word))

    def scores(self, query: str, passages: Sequence[str]) -> Floats:
        """Logits: above zero, the passage probably answers the query."""
        if not passages:
            return np.zeros(0, np.float32)
        with _lock, torch_threads(), _halved_for(len(passages)):
            # Long passages go in small batches of like length, which waste less on padding.
            size = max(_LEAST_BATCH, _CHARACTERS_A_BATCH // max(1, *(len(query + passage) for passage in passages)))
            pairs = [(query, passage) for passage in passages]
            scores = self.load().predict(
                pairs, batch_size=size, activation_fn=lambda x: x.float(), show_progress_bar=False
            )
            return np.asarray(scores, np.float32)


def _halved_for(count: int) -> Any:
    import torch

    return torch.autocast(
        "cpu", torch.bfloat16, count >= _FEWEST_FOR_BFLOAT16 and torch.cpu._is_avx512_bf16_supported()
    )


@cache
@pool_released()
@uncollected()
def _load(class_name: str, folder: Path, most_tokens: int, adapters: str | None = None) -> Any:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    import sentence_transformers
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = getattr(sentence_transformers, class_name)(
            str(folder), device="cpu", local_files_only=True, model_kwargs={"dtype": torch.float32}
        )
    except Exception as error:
        raise ModelError(
            f"The encoder in {folder} can't be loaded ({type(error).__name__}). "
            f"Run `fireside models remove {folder.name}`, then `fireside models pull {folder.name}`."
        ) from error
    model.max_seq_length = most_tokens
    if adapters:
        from assistant.inference.adapters import Adapters

        Adapters(model.model).merge(adapters)
    return model
