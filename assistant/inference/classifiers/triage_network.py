"""The two readers whose outputs are averaged for triage. Importing this module imports torch.

The adapters follow a sentence's sense, but can be misled by its manner. The small network over the encoder's word
vectors knows only what phrases are about, and costs next to nothing, so it can learn from far more ordinary talk.
"""

from collections.abc import Sequence
from typing import Any

import torch
from tokenizers import Encoding
from torch.nn.functional import conv1d, dropout, layer_norm, linear
from torch.nn.utils.rnn import pad_sequence

from assistant.inference.adapters import Weights
from assistant.inference.classifiers.network import Network
from assistant.inference.classifiers.shared_encoder import by_mean


def by_both(network: Network, weights: Weights, batch: Sequence[Encoding]) -> Any:
    return (by_mean(network, weights, batch) + by_phrases(network, weights, batch)) / 2


def by_phrases(network: Network, weights: Weights, batch: Sequence[Encoding], dropped: float = 0) -> Any:
    """From the strongest runs of three tokens in each of the two texts."""
    ids = pad_sequence([torch.tensor(encoding.ids) for encoding in batch], batch_first=True)
    owners = ([0 if text is None else text + 1 for text in encoding.sequence_ids] for encoding in batch)
    texts = pad_sequence([torch.tensor(owner) for owner in owners], batch_first=True)[:, None]
    vectors = network.model.deberta.embeddings.word_embeddings(ids)
    words = linear(dropout(layer_norm(vectors, vectors.shape[-1:]), dropped), weights["phrases.words"])
    runs = conv1d(words.mT * (texts > 0), weights["phrases.runs"], weights["phrases.runs_bias"], padding=1).relu()
    strongest = torch.cat([(runs * (texts == text)).amax(2) for text in (1, 2)], 1)
    hidden = linear(dropout(strongest, dropped), weights["phrases.hidden"]).relu()
    return linear(hidden, weights["phrases.head"], weights["phrases.bias"])
