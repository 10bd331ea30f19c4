"""Builds the files that the fuzz tests and `parser_growth` read."""

import struct

from tests.history.exports import claude_chat, claude_message, gpt_chat, gpt_message

UINT8, UINT32, FLOAT32, STRING, ARRAY = 0, 4, 6, 8, 9


def gguf_string(text):
    return struct.pack("<Q", len(text.encode())) + text.encode()


def gguf_array(kind, count, items):
    return struct.pack("<IQ", kind, count) + items


def gguf(fields=(), shape=(2, 2)):
    """A small chat model with these fields too, each a key, a type and the bytes of its value."""
    fields = [
        ("general.architecture", STRING, gguf_string("llama")),
        *fields,
        ("tokenizer.ggml.tokens", ARRAY, gguf_array(STRING, 2, gguf_string("a") + gguf_string("b"))),
    ]
    header = struct.pack("<4sIQQ", b"GGUF", 3, 1, len(fields))
    header += b"".join(gguf_string(key) + struct.pack("<I", kind) + value for key, kind, value in fields)
    header += gguf_string("token_embd.weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, 0)
    return header + bytes(-len(header) % 32 + 16)


def chatgpt_export(text):
    context = {"content_type": "user_editable_context", "user_profile": text, "model_set_context": text}
    saved = gpt_message("assistant", text, recipient="bio")
    return [gpt_chat("a", "Hello", text, gpt_message("user", context), saved)]


def claude_export(text):
    chat = claude_chat("a", claude_message("q", "human", "Hello"), claude_message("r", "assistant", text))
    file = {"content": text, "updated_at": text}
    return [chat, {"conversations_memory": text, "project_memories": {"p": text}, "memory_files": [file]}]


def openwebui_export(text):
    question = {"id": "q", "role": "user", "content": [{"text": "Hello"}], "timestamp": 1_700_000_000}
    reply = {"id": "r", "role": "assistant", "content": text, "parentId": "q"}
    tree = {"history": {"messages": {"q": question, "r": reply}, "currentId": "r"}, "params": {"system": text}}
    return [{"id": "a", "title": text, "chat": tree}, {"chat": {"messages": [question, reply]}}]
