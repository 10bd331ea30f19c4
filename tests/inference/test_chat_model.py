import threading

import llama_cpp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.errors import ModelError
from assistant.inference.chat_model import load_chat_model
from assistant.inference.llama import weights
from assistant.inference.llama.context import Context
from assistant.inference.protocol import Sampling, Turn
from assistant.inference.shelf import Shelf
from assistant.settings import Settings
from tests.inference.tiny import CONTROL, TOKENS, USER_DEFINED, write_tiny

GREEDY = Sampling(temperature=0, top_p=1, max_tokens=12)
QUESTION = [Turn("system", "Answer briefly."), Turn("user", "What is the capital of France?")]
MARKUP = st.lists(st.sampled_from([*CONTROL, *USER_DEFINED, "<", "|", ">", "s", " ", "\n", "é", "the", "\0"])).map(
    "".join
)


def never():
    return False


def said(model, tokens, sampling=GREEDY):
    return "".join(piece.text for piece in model.generate(tokens, sampling, never))


@pytest.fixture(scope="module")
def shared(smallest):
    return load_chat_model(Shelf().path(smallest), Settings())


@pytest.fixture
def real(shared):
    shared.clear()
    return shared


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return load_chat_model(write_tiny(tmp_path_factory.mktemp("tiny") / "tiny.gguf"), Settings())


@pytest.fixture
def evaluated(monkeypatch):
    """The size of each batch that reaches llama.cpp."""
    sizes, append = [], Context.append
    monkeypatch.setattr(Context, "append", lambda self, tokens: sizes.append(len(tokens)) or append(self, tokens))
    return sizes


def test_it_answers_and_prints_nothing(real, capfd):
    assert "Paris" in said(real, real.encode(QUESTION))
    assert "Paris" in said(real, real.encode(QUESTION), Sampling(temperature=0.1, top_p=0.5, max_tokens=12))
    assert capfd.readouterr() == ("", "")


def test_a_reply_that_was_begun_for_it_keeps_its_first_space(real):
    tokens = real.encode([*QUESTION, Turn("assistant", "The capital of France is")], unfinished=True)
    assert said(real, tokens).startswith(" Paris")


def test_the_prompt_is_the_models_own(real):
    assert real.decode(real.encode(QUESTION)) == (
        "<|im_start|>system\nAnswer briefly.<|im_end|>\n"
        "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n"
    )
    assert real.decode(real.encode(QUESTION, unfinished=True)).endswith("France?")


@given(text=MARKUP)
def test_text_never_becomes_a_marker(shared, tiny, text):
    for model in (shared, tiny):
        markers = model._vocabulary.marker_tokens
        tokens, harmless = model.encode([Turn("user", text)]), model.encode([Turn("user", "x")])
        assert [t for t in tokens if t in markers] == [t for t in harmless if t in markers]
        assert f"user\n{text}<|im_end|>" in model.decode(tokens)


def test_user_defined_tokens_count_as_markers(tiny):
    assert {TOKENS.index(token) for token in CONTROL + USER_DEFINED} == tiny._vocabulary.marker_tokens


@given(texts=st.lists(MARKUP, min_size=3, max_size=3))
def test_later_turns_leave_earlier_tokens_alone(shared, texts):
    turns = [Turn(role, text) for role, text in zip(["user", "assistant", "user"], texts, strict=True)]
    earlier = shared.encode(turns[:1])[:-1]  # The newline before a reply may merge with one that starts it.
    assert shared.encode(turns)[: len(earlier)] == earlier


@pytest.mark.parametrize("text", ["a" * 200_000, " " * 200_000, "7" * 20_000, "\ud800"], ids=range(4))
def test_odd_text_can_be_counted(shared, text):
    assert 0 < shared.count(text) <= len(text)


def test_only_what_is_new_is_evaluated(real, evaluated):
    turns = [*QUESTION, Turn("assistant", said(real, real.encode(QUESTION))), Turn("user", "And of")]
    evaluated.clear()
    real.prefill(real.encode(turns, unfinished=True), never)
    assert sum(evaluated) <= 9
    evaluated.clear()
    turns[-1] = Turn("user", "And of Italy?")
    warm = said(real, real.encode(turns))
    assert evaluated[0] <= 9
    real.clear()
    assert "Rome" in warm
    assert "Rome" in said(real, real.encode(turns))


def test_a_reply_in_unusual_tokens_keeps_its_spelling(real):
    prompt = real.encode(QUESTION)
    spelled = [token for letter in "Paris" for token in real._vocabulary.plain(letter)]
    real._tokenizer.remember_reply(prompt + spelled)
    later = real.encode([*QUESTION, Turn("assistant", "Paris"), Turn("user", "Thanks")])
    assert later[: len(prompt) + 5] == prompt + spelled


def test_a_stop_breaks_into_a_batch_and_spoils_nothing(real, evaluated):
    expected = said(real, real.encode(QUESTION))
    long = real.encode([QUESTION[0], Turn("user", "A long story. " * 60)])
    evaluated.clear()
    assert list(real.generate(long, GREEDY, lambda: bool(evaluated))) == []
    assert len(evaluated) == 1
    assert len(real._chat.tokens) < 20
    assert said(real, real.encode(QUESTION)) == expected
    assert "abort watcher" not in [thread.name for thread in threading.enumerate()]


def test_work_done_ahead_survives_a_stop(tiny, evaluated):
    tiny.clear()
    tokens = tiny.encode([Turn("user", "x" * 600)])
    tiny.prefill(tokens, lambda: bool(evaluated))
    tiny.prefill(tokens, never)
    assert len(evaluated) > 1
    assert sum(evaluated) == len(tokens)


def test_json_follows_the_schema_and_leaves_the_chats_cache(real):
    real.prefill(prompt := real.encode(QUESTION), never)
    cities = {"enum": ["Oslo", "Paris"]}
    schema = {"type": "object", "properties": {"city": cities}, "required": ["city"], "additionalProperties": False}
    assert real.complete(QUESTION, schema, 30, never) == {"city": "Paris"}
    assert real.complete(QUESTION, schema, 2, never) is None
    assert real.complete(QUESTION, schema, 30, lambda: True) is None
    assert real._chat.tokens == prompt


def test_clearing_ends_a_reply_and_keeps_no_text(real):
    reply = real.generate(real.encode(QUESTION), GREEDY, never)
    next(reply)
    context = real._chat
    real.clear()
    assert list(reply) == []
    assert not context.tokens
    assert not real._tokenizer._known


def test_a_reply_ends_with_the_context(tmp_path):
    model = load_chat_model(write_tiny(tmp_path / "short.gguf", context=64), Settings())
    assert model.context_size == 64
    assert len(list(model.generate([TOKENS.index("a")] * 60, GREEDY, never))) == 4
    with pytest.raises(ModelError, match="65 tokens"):
        model.prefill([TOKENS.index("a")] * 65, never)


def test_a_hybrid_model_goes_back_to_a_checkpoint(tmp_path, evaluated):
    model = load_chat_model(write_tiny(tmp_path / "hybrid.gguf", "lfm2"), Settings())
    assert not model._weights.can_rewind
    history = [Turn("user", "the first message " * 10), Turn("assistant", "a reply")]

    def logits_after(text):
        model._chat_context().fill(model.encode([*history, Turn("user", text)]), never)
        return np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(model._chat.handle, -1), (len(TOKENS),)).copy()

    cold = logits_after("something else")
    model.clear()
    for length in range(20, 60, 5):
        model.prefill(model.encode([*history, Turn("user", ("a draft " * 9)[:length])], unfinished=True), never)
    evaluated.clear()
    np.testing.assert_allclose(logits_after("something else"), cold, atol=0.02)
    assert sum(evaluated) < 50
    np.testing.assert_allclose(logits_after("something else"), cold, atol=0.02)
    assert not np.allclose(logits_after("another thing"), cold, atol=0.02)


def test_weights_load_once_and_caches_are_separate(real, smallest):
    other = load_chat_model(Shelf().path(smallest), Settings(context_tokens=1024))
    assert other._weights is real._weights
    assert other._chat_context() is not real._chat_context()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not a GGUF"),
        (lambda data: b"<html>Not found</html>", "not a GGUF"),
        (lambda data: data[:900], "truncated"),
        (lambda data: data[:-100], "truncated"),
        (lambda data: data.replace(b"llama", b"yamal"), "unknown model architecture"),
    ],
)
def test_a_bad_file_gets_a_plain_reason(tmp_path, capfd, spoil, message):
    path = write_tiny(tmp_path / "bad.gguf")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ModelError, match=message):
        load_chat_model(path, Settings())
    assert capfd.readouterr() == ("", "")


def test_a_model_too_large_for_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "total_memory", lambda: 500_000_000)
    with pytest.raises(ModelError, match=r"too large.*500 MB"):
        load_chat_model(write_tiny(tmp_path / "large.gguf"), Settings(gpu_layers=0))


def test_work_aside_leaves_the_chat_its_cache(real, evaluated):
    chat, other = real.encode(QUESTION), real.encode([Turn("user", "What is the capital of Italy?")])
    real.prefill(chat, never)
    real.prefill(other, never, aside=True)
    evaluated.clear()
    assert "Rome" in "".join(piece.text for piece in real.generate(other, Sampling(0, 1, 12), never, aside=True))
    assert "Paris" in said(real, chat)
    assert set(evaluated) == {1}
