"""Vectors at one byte a dimension, in the vault and in memory, searched exactly."""

import numpy as np
from numpy.typing import NDArray

from assistant.inference.encoders import DIMENSIONS, Floats

_PACKED = np.dtype([("scale", "<f4"), ("values", "i1", DIMENSIONS)])
_PAGE = 16_384  # Pages let the table grow without ever being copied.
_CHUNK = 256  # So few vectors stay in the CPU's cache once widened to floats.


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def pack(vectors: Floats) -> bytes:
    packed = np.empty(len(vectors), _PACKED)
    packed["scale"] = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
    packed["values"] = np.round(vectors / packed["scale"][:, None])
    return packed.tobytes()


class Vectors:
    def __init__(self) -> None:
        self._pages: list[NDArray[np.void]] = []
        self._free = memoryview(b"")  # The rest of the last page.
        self.count = 0

    def append(self, data: bytes) -> tuple[int, int]:
        """Return where these packed vectors start, and how many they are."""
        start, count = self.count, len(data) // _PACKED.itemsize
        while len(data) > (room := len(self._free)):
            if room:
                self._free[:], data = data[:room], data[room:]
            self._pages.append(np.zeros(_PAGE, _PACKED))
            self._free = self._pages[-1].view(np.uint8).data
        if data:
            self._free[: len(data)] = data
            self._free = self._free[len(data) :]
        self.count += count
        return start, count

    def wipe(self, start: int, count: int) -> None:
        for place in range(start, start + count):
            self._pages[place // _PAGE][place % _PAGE] = 0

    def take(self, places: NDArray[np.intp]) -> Floats:
        packed = np.empty(len(places), _PACKED)
        page_numbers = places // _PAGE
        for number in np.unique(page_numbers):
            on_page = page_numbers == number
            packed[on_page] = self._pages[number][places[on_page] % _PAGE]
        vectors: Floats = packed["values"] * packed["scale"][:, None]
        return vectors

    def similarities(self, queries: Floats) -> Floats:
        """One row a vector, and one column a query."""
        result = np.empty((self.count, len(queries)), np.float32)
        columns = np.ascontiguousarray(queries.T)
        for number, page in enumerate(self._pages):
            out = result[number * _PAGE : (number + 1) * _PAGE]
            values = page["values"][: len(out)]
            for start in range(0, len(out), _CHUNK):
                np.matmul(values[start : start + _CHUNK].astype(np.float32), columns, out=out[start : start + _CHUNK])
            out *= page["scale"][: len(out), None]
        return result
