import json

from hypothesis import example, given
from hypothesis import strategies as st

from assistant.inference.protocol import ToolCall
from assistant.inference.reply_reader import ReplyReader
from assistant.inference.tool_calls import parse_calls
from tests.fuzz.fragments import CALLS, CHARACTERS, THOUGHTS, texts

CALL = '<tool_call>{"name": "search", "arguments": {"q": %s}}</tool_call>'


def read(data, step, tools=("search",)):
    reader = ReplyReader("", tools)
    outputs = [piece for at in range(0, len(data), step) for piece in reader.feed(data[at : at + step])]
    outputs += reader.finish()
    pieces = [output for output in outputs if not isinstance(output, ToolCall)]
    thought, answer = ("".join(p.text for p in pieces if p.thinking == kind) for kind in (True, False))
    return thought, answer, [output for output in outputs if isinstance(output, ToolCall)]


@given(texts(CALLS))
@example("<tool_call>" + "[" * 100_000)
@example(CALL % '"\\ud83d"')
@example(CALL % ("1" * 5000))
def test_any_call_that_is_read_is_valid_text(text):
    calls, rest = parse_calls(text)
    assert len(rest) <= len(text)
    for call in calls:
        assert json.dumps([call.name, dict(call.arguments)], ensure_ascii=False).encode()


@given(texts(THOUGHTS + CHARACTERS))
def test_a_call_carries_any_argument(text):
    assert read((CALL % json.dumps(text)).encode(), 3) == ("", "", [ToolCall("search", {"q": text})])


@given(texts(CALLS + THOUGHTS).map(str.encode) | st.binary(), st.integers(1, 9))
@example(b"<tool_call>" + b"[" * 5000, 9)
def test_a_reply_reads_the_same_however_it_is_cut_into_tokens(data, step):
    assert read(data, step) == read(data, len(data) + 1)


def test_a_call_that_never_ends_is_shown_as_text():
    text = "<tool_call>" + "and on " * 5000
    reader = ReplyReader("", ["search"])
    assert "".join(piece.text for piece in reader.feed(text.encode())) == text


def test_a_call_stands_however_long_the_model_runs_on():
    text = CALL % '"tea"' + "\nand on" * 5000
    assert read(text.encode(), 100) == ("", "", [ToolCall("search", {"q": "tea"})])
