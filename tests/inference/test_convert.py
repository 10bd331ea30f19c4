"""The conversion, against transformers: on a small random network with the starter's layout."""

import json

import llama_cpp
import numpy as np
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM

from assistant.inference.chat_model import load_chat_model
from assistant.inference.convert import convert
from assistant.inference.llama.template import CHATML
from assistant.settings import Settings

TEXT = "My sister lives in Porto, and my brother lives in Lisbon with his sister's cat."


def test_the_gguf_gives_the_same_tokens_and_logits(tmp_path):
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator([TEXT], special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    vocabulary = json.loads(tokenizer.to_str())
    vocabulary["model"]["merges"] = [" ".join(pair) for pair in vocabulary["model"]["merges"]]
    config = {
        **{"vocab_size": tokenizer.get_vocab_size(), "hidden_size": 128, "intermediate_size": 128},
        **{"num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.1},
        **{"max_position_embeddings": 1024, "rms_norm_eps": 1e-5, "rope_theta": 100_000, "tie_word_embeddings": True},
        **{"bos_token_id": 1, "eos_token_id": 2},
    }
    torch.manual_seed(0)
    original = LlamaForCausalLM(LlamaConfig(**config)).to(torch.bfloat16)
    original.save_pretrained(tmp_path)
    for name, value in {
        "config": config,
        "tokenizer": vocabulary,
        "tokenizer_config": {"chat_template": CHATML},
    }.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(value))

    convert(tmp_path, tmp_path / "converted.gguf", "converted")

    model = load_chat_model(tmp_path / "converted.gguf", Settings())
    tokens = model._vocabulary.plain(TEXT)
    assert tokens == tokenizer.encode(TEXT).ids
    model._chat_context().fill(tokens, bool)
    logits = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(model._chat.handle, -1), (config["vocab_size"],))
    expected = original.float()(torch.tensor([tokens])).logits[0, -1].detach().numpy()
    assert np.abs(logits - expected).max() < 0.15 * expected.std()
