"""Finds and reads the print in a picture, with the models that ship inside RapidOCR."""

import os
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from statistics import median
from typing import Any

import numpy as np
from PIL import Image

_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}
_LEGIBLE = 0.8  # The model's confidence in a line. Clean print gets over 0.95.
_UPRIGHT = 0.9
_MOST_THREADS = 2  # Waiting threads spin, which on a busy computer counts towards the limit on CPU time.
_PROSE_CHARACTERS = 25  # Shorter lines side by side are a table's cells, not columns of prose.
_SHORTEST_SIDE_SEEN = 320


@dataclass(frozen=True)
class _Line:
    text: str
    confidence: float
    left: float
    right: float
    middle: float  # From the top, once the page's tilt is taken out.
    height: float

    @property
    def length(self) -> float:
        return self.right - self.left

    @property
    def is_partly_lost(self) -> bool:
        """Letters of a script that the model doesn't know are skipped, which leaves too few for the line's length."""
        is_long = self.length > 3 * self.height
        return is_long and (self.confidence < _LEGIBLE or len(self.text) < self.length / self.height / 2)


def recognise(picture: Image.Image) -> tuple[str, bool]:
    """Its text in reading order, and whether all the print that was found could be read."""
    lines = _lines(picture)
    is_sideways = sum(line.length < line.height for line in lines) > len(lines) / 2
    for angle in (90, 270) if is_sideways else (180,):
        if lines and _clarity(lines) < _UPRIGHT:
            lines = max(lines, _lines(picture.rotate(angle, expand=True)), key=_clarity)
    legible = [line for line in lines if line.confidence >= _LEGIBLE and any(map(str.isalnum, line.text))]
    text = "\n".join(row for column in _columns(legible) for row in _rows(column))
    return text, not any(line.is_partly_lost for line in lines)


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or ONNX Runtime reports to Microsoft. It must be set before the import.
    from rapidocr import RapidOCR

    # Given their paths, RapidOCR never tries to download its models.
    paths = {f"{task}.model_path": str(files("rapidocr") / "models" / name) for task, name in _MODELS.items()}
    options = {
        "Global.use_cls": False,  # It turns single lines, which leaves an upturned page's lines in reverse order.
        "Global.text_score": 0.0,
        "Global.max_side_len": 8000,
        "Det.limit_side_len": _SHORTEST_SIDE_SEEN,
        "Rec.rec_batch_num": 1,  # A batch is padded to its longest line.
        "EngineConfig.onnxruntime.intra_op_num_threads": min(os.cpu_count() or 1, _MOST_THREADS),
    }
    return RapidOCR(params=paths | options)


def _lines(picture: Image.Image) -> list[_Line]:
    found = _engine()(picture)
    if not getattr(found, "txts", None):
        return []
    corners = np.asarray(found.boxes)  # For each line, clockwise from the top left.
    along = corners[:, 1] - corners[:, 0]
    tilt = along[:, 1].sum() / max(along[:, 0].sum(), 1)
    return [
        _Line(
            text.strip(),
            confidence,
            left=box[:, 0].min(),
            right=box[:, 0].max(),
            middle=box[:, 1].mean() - tilt * box[:, 0].mean(),
            height=float(np.linalg.norm(box[3] - box[0])),
        )
        for box, text, confidence in zip(corners, found.txts, found.scores, strict=True)
    ]


def _clarity(lines: list[_Line]) -> float:
    """The mean confidence in a character. Lines that run down the page count for half."""
    sure = sum(len(line.text) * line.confidence / (1 + (line.height > line.length)) for line in lines)
    return sure / max(sum(len(line.text) for line in lines), 1)


def _columns(lines: list[_Line]) -> list[list[_Line]]:
    """Splits at a gutter that few lines cross, and that has prose on both sides."""
    for gutter in sorted(line.left for line in lines):
        left, right = [line for line in lines if line.left < gutter], [line for line in lines if line.left >= gutter]
        is_clear = sum(line.right > gutter for line in left) <= len(left) // 10
        if is_clear and _is_prose(left) and _is_prose(right):
            return [left, *_columns(right)]
    return [lines]


def _is_prose(lines: list[_Line]) -> bool:
    return len(lines) > 3 and median(len(line.text) for line in lines) >= _PROSE_CHARACTERS


def _rows(lines: list[_Line]) -> list[str]:
    rows: list[list[_Line]] = []
    for line in sorted(lines, key=lambda line: line.middle):
        if not rows or line.middle - rows[-1][0].middle > min(line.height, rows[-1][0].height) / 2:
            rows.append([])
        rows[-1].append(line)
    return [" ".join(line.text for line in sorted(row, key=lambda line: line.left)) for row in rows]
