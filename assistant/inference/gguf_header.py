"""A GGUF file's header. The `gguf` package's reader needs seconds for a vocabulary, and this runs at every start."""

import math
import mmap
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assistant.errors import ModelError

_MAGIC = b"GGUF"
_VERSIONS = (2, 3)
_STRING, _ARRAY = 8, 9
_SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_LENGTH = struct.Struct("<Q")
_DAMAGE = (struct.error, KeyError, OverflowError, TypeError, ZeroDivisionError, RecursionError)
_PART = re.compile(r"(.*)-\d{5}(-of-(\d{5})\.gguf)", re.IGNORECASE)
_NOT_FOR_CHAT = re.compile("bert|embed|encoder|clip|whisper")
_EMBEDDINGS = _LENGTH.pack(len("token_embd.weight")) + b"token_embd.weight"
_LONGEST_HEADER = 64_000_000
_LONGEST_TENSOR_NAME = 128
_MOST_DIMENSIONS = 4


@dataclass(frozen=True)
class GgufHeader:
    metadata: dict[str, Any]
    file_size: int

    @property
    def architecture(self) -> str:
        return str(self.metadata.get("general.architecture", ""))

    def number(self, key: str, default: int = 0) -> int:
        """One of the architecture's sizes. Where it differs by layer, the largest."""
        value = self.metadata.get(f"{self.architecture}.{key}", default)
        sizes = value if isinstance(value, tuple) else (value,)
        return int(max((n for n in sizes if isinstance(n, int | float) and math.isfinite(n)), default=default))

    def cache_bytes(self, tokens: int) -> int:
        """The size of the 16-bit keys and values for this many tokens, if every layer attends to them all."""
        heads = self.number("attention.head_count")
        width = self.number("attention.key_length", self.number("embedding_length") // max(heads, 1))
        return 4 * tokens * self.number("block_count") * self.number("attention.head_count_kv", heads) * width


def read_header(path: Path) -> GgufHeader:
    """Raises ModelError unless the file is a whole GGUF."""
    try:
        with path.open("rb") as file:
            if file.read(4) != _MAGIC:
                raise ModelError(f"{path} is not a GGUF model. Fireside runs chat models in the GGUF format.")
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return _parse(_Reader(data), path)
    except OSError as error:
        raise ModelError(f"Can't read {path}: {error.strerror}.") from None
    except _DAMAGE:
        raise ModelError(f"{path} is truncated or damaged: its header can't be read. Download it again.") from None


def parts_of(path: Path) -> list[Path]:
    """A large GGUF may be split into numbered files, and is loaded by the first."""
    if (split := _PART.fullmatch(path.name)) and (count := int(split[3])):
        return [path.with_name(f"{split[1]}-{number:05}{split[2]}") for number in range(1, count + 1)]
    return [path]


def looks_like_chat_model(path: Path) -> bool:
    """A glance that skips the vocabulary, for going through many files. It misses a cut in the last tensor."""
    parts = parts_of(path)
    try:
        if path != parts[0] or not all(part.is_file() for part in parts):
            return False
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            reader = _Reader(data)
            return _describes_a_writer(reader) and (len(parts) > 1 or _reaches_its_last_tensor(reader))
    except (OSError, ValueError, *_DAMAGE):
        return False


def _describes_a_writer(reader: "_Reader") -> bool:
    """Not an embedder, a projector or an adapter. Those that have a vocabulary say what they are before it."""
    magic, version, _, fields = reader.take("4sIQQ")
    metadata: dict[str, Any] = {}
    for _ in range(fields if magic == _MAGIC and version in _VERSIONS else 0):
        if (key := reader.string()) in ("tokenizer.ggml.tokens", "tokenizer.ggml.merges"):
            header = GgufHeader(metadata, 0)
            embeds = header.number("pooling_type") or not header.number("attention.causal", 1)
            other = _NOT_FOR_CHAT.search(header.architecture) or metadata.get("general.type", "model") != "model"
            return not (embeds or other)
        metadata[key] = reader.value(*reader.take("I"))
    return False


def _reaches_its_last_tensor(reader: "_Reader") -> bool:
    """Finds the table of tensors by the one that every model has, and reads on until it stops making sense."""
    reader.at, furthest = reader.data.find(_EMBEDDINGS, reader.at, _LONGEST_HEADER), 0
    if reader.at < 0:
        return False
    while 0 < _LENGTH.unpack_from(reader.data, reader.at)[0] <= _LONGEST_TENSOR_NAME:
        furthest = max(furthest, reader.tensor()[-1])
    return reader.at + furthest < len(reader.data)


def _parse(reader: "_Reader", path: Path) -> GgufHeader:
    from gguf import GGML_QUANT_SIZES

    _, version, tensors, fields = reader.take("4sIQQ")
    if version not in _VERSIONS:
        raise ModelError(f"{path} is in a version of GGUF that Fireside can't read. Look for another copy of it.")
    metadata = {reader.string(): reader.value(*reader.take("I")) for _ in range(fields)}
    data_size = 0
    for _ in range(tensors):
        *shape, kind, offset = reader.tensor()
        block, block_bytes = GGML_QUANT_SIZES.get(kind, (1, 0))
        data_size = max(data_size, offset + math.prod(shape) // block * block_bytes)
    needed = reader.at + -reader.at % metadata.get("general.alignment", 32) + data_size
    size = len(reader.data)
    if tensors and size < needed:
        raise ModelError(f"{path} is truncated: it has {size:,} of its {needed:,} bytes. Download it again.")
    return GgufHeader(metadata, size)


class _Reader:
    def __init__(self, data: mmap.mmap) -> None:
        self.data = data
        self.at = 0
        self._end = min(len(data), _LONGEST_HEADER)  # Or one damaged length could read gigabytes of weights.

    def take(self, layout: str) -> tuple[Any, ...]:
        start = self.at
        self.at += struct.calcsize("<" + layout)
        if self.at > self._end:
            raise struct.error
        return struct.unpack_from("<" + layout, self.data, start)

    def string(self) -> str:
        start = self.at + _LENGTH.size
        self.at = start + _LENGTH.unpack_from(self.data, self.at)[0]
        if self.at > self._end:
            raise struct.error
        return self.data[start : self.at].decode(errors="replace")

    def tensor(self) -> tuple[Any, ...]:
        """Its shape, and then its type and its offset."""
        self.string()
        (dimensions,) = self.take("I")
        if dimensions > _MOST_DIMENSIONS:
            raise struct.error
        return self.take(f"{dimensions}QIQ")

    def value(self, kind: int) -> Any:
        if kind == _STRING:
            return self.string()
        if kind != _ARRAY:
            return self.take(_SCALARS[kind])[0]
        kind, count = self.take("IQ")
        if kind in _SCALARS:
            return self.take(f"{count}{_SCALARS[kind]}")
        return [self.value(kind) for _ in range(count)]
