"""SmolLM2's safetensors to a GGUF with Q8_0 matrices."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
from safetensors import safe_open

from assistant.errors import Cancelled

_Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(source: Path, target: Path, name: str, stopped: Callable[[], bool] = bool) -> None:
    config = _json(source / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(name)
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, _json(source / "tokenizer.json"), _json(source / "tokenizer_config.json"))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    # Through torch, because numpy has no bfloat16.
    with safe_open(source / "model.safetensors", "pt") as weights:
        for key in weights.keys():  # noqa: SIM118 - it is not a mapping.
            if stopped():
                raise Cancelled("The conversion was stopped.")
            tensor = weights.get_tensor(key).float().numpy()
            if heads := rotary_heads.get(key.split(".")[-2]):
                # llama.cpp rotates neighbouring rows, where transformers pairs the two halves of a head.
                tensor = tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            renamed = str(names.get_name(key, try_suffixes=[".weight"]))
            if tensor.ndim == 2:
                writer.add_tensor(renamed, gguf.quantize(tensor, _Q8), raw_dtype=_Q8)
            else:
                writer.add_tensor(renamed, tensor)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], options: dict[str, Any]
) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    control = {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in range(len(vocabulary))]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(options["chat_template"])


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
