import io
import json
import math
import struct
from contextlib import suppress
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from assistant.errors import BadInput, ModelError
from assistant.history.export_files import ExportFiles
from assistant.history.formats import json_stream
from assistant.inference.gguf_header import looks_like_chat_model, read_header
from assistant.text.limits import check_text
from assistant.views.files import UNWATCHED, ImportReport
from tests.fuzz import files
from tests.fuzz.fragments import JSON, MARKUP, texts

NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)
ODD_VALUES = st.sampled_from(
    [None, True, 0, -1, 1e300, 10**400, math.nan, "", "q", "root", "\ud83d", "0001-01-01", [], [None], [{}], {"a": 1}]
)
EXPORTS = st.sampled_from([files.chatgpt_export, files.claude_export, files.openwebui_export])
SIZES = ("context_length", "block_count", "attention.causal", "attention.head_count", "pooling_type")
GGUF_KEYS = st.sampled_from(["general.alignment", "general.architecture", *(f"llama.{size}" for size in SIZES)])
GGUF_VALUES = st.sampled_from(
    [
        *((files.UINT32, struct.pack("<I", number)) for number in (0, 32, 2**32 - 1)),
        *((files.FLOAT32, struct.pack("<f", number)) for number in (0.5, math.nan, math.inf)),
        *((files.ARRAY, files.gguf_array(files.UINT8, count, b"\1" * min(count, 2))) for count in (0, 2, 2**63)),
        (files.ARRAY, files.gguf_array(files.STRING, 1, files.gguf_string("many"))),
        (files.ARRAY, files.gguf_array(files.ARRAY, 1, b"") * 5000 + files.gguf_array(files.UINT8, 0, b"")),
        (files.STRING, files.gguf_string("many")),
        (99, b""),
    ]
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def places_in(value):
    keys = value.keys() if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places_in(value[key])]]


@st.composite
def damaged_exports(draw):
    export = draw(EXPORTS)(draw(texts(MARKUP)))
    for holder, key in draw(st.lists(st.sampled_from(places_in(export)), max_size=3)):
        holder[key] = draw(ODD_VALUES)
    return export


@st.composite
def damaged_ggufs(draw):
    fields = [(key, *value) for key, value in draw(st.lists(st.tuples(GGUF_KEYS, GGUF_VALUES), max_size=2))]
    data = bytearray(files.gguf(fields))
    for at in draw(st.lists(st.integers(0, len(data) - 1), max_size=2)):
        data[at] = draw(st.sampled_from([0, 1, 9, 127, 255]))
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])


@given(st.builds(str.encode, texts(JSON), st.sampled_from(["utf-8", "utf-16", "utf-32-be"])) | st.binary())
@example(b"[" * 100_000)
@example(b"1" * 5000)
def test_any_bytes_are_entries_or_bad_input(data):
    with suppress(BadInput):
        list(json_stream.entries(io.BytesIO(data)))


@given(st.lists(st.dictionaries(st.text(), st.text() | st.floats(allow_nan=False) | st.none(), max_size=2), max_size=3))
def test_entries_are_the_same_wherever_a_read_ends(entries):
    with patch.object(json_stream, "_READ_AT_ONCE", 3):
        assert list(json_stream.entries(io.BytesIO(json.dumps(entries).encode()))) == entries


@given(damaged_exports())
@example(files.chatgpt_export("\ue200entity\ue202" + "[" * 100_000 + "\ue201"))
def test_whatever_is_read_from_an_export_can_be_stored(folder, export):
    path = folder / "conversations.json"
    path.write_text(json.dumps(export))
    items = []
    with suppress(BadInput):
        items += ExportFiles(ImportReport(), UNWATCHED, NOW).items([path])
    for item in items:
        earlier = {None}
        for said in (*item.messages, *item.notes):
            check_text(said.text)
            assert said.at.timestamp() > 0
        for message in item.messages:
            assert message.parent in earlier
            earlier.add(message.id)


@given(damaged_ggufs())
@example(files.gguf(shape=[2**63] * 1000))
@example(files.gguf([("llama.context_length", files.STRING, files.gguf_string("many"))]))
@example(files.gguf([("llama.block_count", files.FLOAT32, struct.pack("<f", math.inf))]))
def test_any_gguf_is_a_header_with_sizes_or_a_model_error(folder, data):
    path = folder / "model.gguf"
    path.write_bytes(data)
    assert looks_like_chat_model(path) in (True, False)
    with suppress(ModelError):
        header = read_header(path)
        assert all(isinstance(size, int) for size in (*map(header.number, SIZES), header.cache_bytes(100)))


def test_a_damaged_count_does_not_read_on_into_the_weights(folder):
    path = folder / "large.gguf"
    path.write_bytes(files.gguf())
    assert read_header(path).architecture == "llama"
    with path.open("wb") as file:
        file.write(struct.pack("<4sIQQ", b"GGUF", 3, 0, 1) + files.gguf_string("list") + struct.pack("<I", files.ARRAY))
        file.write(files.gguf_array(files.UINT8, 70_000_000, b""))
        file.truncate(80_000_000)
    with pytest.raises(ModelError, match="damaged"):
        read_header(path)
