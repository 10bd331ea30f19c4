"""Low-rank adapters on a frozen encoder, by peft. Importing this module imports torch.

A task's weights are one flat dict: the adapter as peft saves it, and the task's own head under any other names.
"""

import warnings
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model, set_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors.torch import load

Weights = dict[str, Any]

_DOWN = ".lora_A.weight"


class Adapters:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._layers: list[Any] = []
        self._heads: dict[str, Weights] = {}
        self._in_use: str | None = None

    def use(self, task: str | None) -> Weights:
        """Switch to the adapter in models/TASK.safetensors, or to none, and return its head."""
        if task and task not in self._heads:
            with torch.inference_mode(False):
                self.add(task, shipped(task))
        if task != self._in_use:
            self._in_use = task
            for layer in self._layers:
                layer.set_adapter([task] if task else [], inference_mode=True)
        return self._heads[task] if task else {}

    def add(self, task: str, weights: Mapping[str, Any]) -> None:
        """The weights themselves tell which layers they adapt, and at what rank. It is left ready to be trained."""
        downs = {name.removesuffix(_DOWN): tensor for name, tensor in weights.items() if name.endswith(_DOWN)}
        self.add_blank(task, list(downs), len(next(iter(downs.values()))))
        set_peft_model_state_dict(self._model, {k: v for k, v in weights.items() if ".lora_" in k}, task)
        self._model.eval()
        self._in_use = ""  # So that `use` freezes it.
        self._heads[task] = {name: tensor.float() for name, tensor in weights.items() if ".lora_" not in name}

    def add_blank(self, task: str, layers: list[str], rank: int, dropout: float = 0) -> None:
        """One that changes nothing yet. It is left in use, ready to be trained."""
        config = LoraConfig(r=rank, lora_alpha=rank, target_modules=layers, lora_dropout=dropout)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Already found a `peft_config`")  # Several adapters are what we want.
            inject_adapter_in_model(config, self._model, task)
        self._layers = [module for module in self._model.modules() if isinstance(module, LoraLayer)]
        self._heads[task], self._in_use = {}, task

    def weights(self, task: str) -> Weights:
        return dict(get_peft_model_state_dict(self._model, adapter_name=task, save_embedding_layers=False))

    def merge(self, task: str) -> None:
        """Fold an adapter in for good, after which it costs no time."""
        self.use(task)
        for layer in self._layers:
            layer.merge()


def shipped(task: str) -> Weights:
    return load(files("assistant.models").joinpath(f"{task}.safetensors").read_bytes())
