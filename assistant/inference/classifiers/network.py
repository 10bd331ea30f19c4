"""The entailment encoder, with an adapter for each classifier. Importing this module imports torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Encoding, Tokenizer
from transformers import AutoModelForSequenceClassification

from assistant.inference.adapters import Adapters, Weights

MOST_TOKENS = 192
_REACH = 64


class Network:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MOST_TOKENS)
        self.model = AutoModelForSequenceClassification.from_pretrained(folder, local_files_only=True)
        self.model.eval().requires_grad_(False)
        self._shorten_reach()
        self.adapters = Adapters(self.model)

    def encode(self, first: str, second: str) -> Encoding:
        return self.tokenizer.encode(first, second)

    def by_mean(self, head: Weights, batch: Sequence[Encoding]) -> Any:
        """Logits from the mean of the second text's tokens."""
        states = self._states(batch)
        tokens = ([n for n, text in enumerate(encoding.sequence_ids) if text == 1] or [0] for encoding in batch)
        means = torch.stack([states[row, own].mean(0) for row, own in enumerate(tokens)])
        return torch.nn.functional.linear(means, head["head"], head["bias"])

    def pairs(self, head: Weights, batch: Sequence[Encoding]) -> Any:
        pooled = self.model.pooler(self._states(batch))
        return torch.nn.functional.linear(pooled, head["head"], head["bias"])

    def entailment(self, encoding: Encoding) -> float:
        """The encoder's own task, with no adapter."""
        self.adapters.use(None)
        logits = self.model.classifier(self.model.pooler(self._states([encoding])))
        return float(logits.softmax(1)[0, self.model.config.label2id["entailment"]])

    def _states(self, batch: Sequence[Encoding]) -> Any:
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(encoding.ids) for encoding in batch], batch_first=True)
        mask = torch.arange(ids.shape[1]) < torch.tensor([[len(encoding.ids)] for encoding in batch])
        return self.model.deberta(ids, attention_mask=mask.long()).last_hidden_state

    def _shorten_reach(self) -> None:
        """Every pass projects the whole table of relative positions, and short texts need only its middle."""
        encoder = self.model.deberta.encoder
        middle = encoder.position_buckets
        table = encoder.rel_embeddings.weight[middle - _REACH : middle + _REACH]
        encoder.rel_embeddings = torch.nn.Embedding.from_pretrained(table.clone())
        encoder.position_buckets = _REACH
        for layer in encoder.layer:
            layer.attention.self.position_buckets = layer.attention.self.pos_ebd_size = _REACH
