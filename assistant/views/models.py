"""What front ends see of models."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Quantization = Literal["Q8_0", "Q4_K_M"]
# Bits for each 16-bit weight, rounded up to cover the scales and the vocabulary.
_BITS = {"Q8_0": 9, "Q4_K_M": 5}
Stage = Literal["Downloading", "Converting"]


@dataclass(frozen=True)
class RemoteFile:
    path: str
    size: int
    sha256: str = ""


@dataclass(frozen=True)
class ModelEntry:
    """A model: in the catalogue, added as a file, run by the user's server, or kept by another app."""

    name: str
    kind: Literal["chat", "encoder"]
    summary: str
    files: tuple[RemoteFile, ...]
    licence: str = ""
    memory: int = 0
    repository: str = ""
    revision: str = "main"
    recommend: bool = True
    # The maker's advice: any of temperature, top_p, top_k and min_p.
    sampling: Mapping[str, float] = field(default_factory=dict, hash=False)
    quantization: Quantization = "Q8_0"  # What safetensors are converted to.
    original: "ModelEntry | None" = None  # The same model as safetensors, to convert if its GGUF is refused.
    origin: Literal["catalogue", "file", "server", "app"] = "catalogue"

    @property
    def sources(self) -> tuple["ModelEntry", ...]:
        return (self, self.original) if self.original else (self,)

    @property
    def presence(self) -> str:
        """The word for its being here."""
        return {"server": "served", "app": "found"}.get(self.origin, "installed")

    @property
    def file_name(self) -> str:
        """In the models folder."""
        return self.name if self.kind == "encoder" else f"{self.name}.gguf"

    @property
    def size(self) -> int:
        """Bytes to download."""
        return sum(file.size for file in self.files)

    @property
    def weights(self) -> RemoteFile:
        return max(self.files, key=lambda file: file.size)

    @property
    def needs_converting(self) -> bool:
        return self.kind == "chat" and self.weights.path.endswith(".safetensors")

    @property
    def converted_size(self) -> int:
        return self.size * _BITS[self.quantization] // 16 if self.needs_converting else 0


@dataclass(frozen=True)
class Addition:
    entries: list[ModelEntry]
    refused: list[tuple[str, str]] = field(default_factory=list)  # A server's model, and why it can't be used.


@dataclass(frozen=True)
class Offer:
    entry: ModelEntry
    installed: bool
    chosen: bool
    recommended: bool
