import random
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.chat.prompt import RECENT_MESSAGES, Ingredients, PromptBuilder
from assistant.chat.prompt_text import Note
from assistant.errors import MessageTooLong
from assistant.inference.backends import load_chat_model
from assistant.records import Message
from assistant.settings import Settings
from assistant.views.memories import Recalled
from tests.scripted import ScriptedModel

NOW = datetime(2026, 5, 1, tzinfo=UTC)


def message(position, text):
    role = "assistant" if position % 2 else "user"
    return Message(conversation="chat", text=text, role=role, at=NOW, position=position)


def note_of(count, words):
    return lambda *_: Note(tuple(Recalled(str(n), "memory " * words, (), NOW) for n in range(count)))


def test_500_turns_never_overflow_the_real_tokenizer_and_seldom_lose_the_cache(smallest):
    model = load_chat_model(smallest, Settings())
    builder = PromptBuilder(model, reply_tokens=1024)
    chance = random.Random(1)
    history, notes, start, steps = [], {}, 0, 0
    for turn in range(500):
        text = f"Question {turn}: " + chance.choice(["why 🔥 ", "这是什么 ", "and so on "]) * chance.randint(1, 25)
        prompt = builder.build(Ingredients(history, text, note_of(chance.randint(0, 3), 12), notes=notes, start=start))
        assert prompt.tokens <= builder.budget < model.context_size
        shown = "".join(turn.text for turn in prompt.dialogue.turns)
        assert all(earlier.text in shown for earlier in history[-RECENT_MESSAGES:])
        steps += prompt.start != start
        history += [message(2 * turn, text), message(2 * turn + 1, f"Answer {turn}. " * chance.randint(1, 12))]
        start, notes = prompt.start, {**prompt.notes, history[-2].id: prompt.note}
    assert 10 < steps < 100


@settings(max_examples=60)
@given(st.lists(st.integers(1, 900), max_size=30), st.integers(1, 900), st.integers(0, 8), st.integers(0, 400))
def test_whatever_passes_the_length_check_fits(lengths, length, memories, profile_words):
    builder = PromptBuilder(ScriptedModel(context_size=1024), reply_tokens=256)
    text = "word " * length
    try:
        builder.check_length(text, (), "", NOW)
    except MessageTooLong as refusal:
        assert refusal.size > refusal.limit
        return
    history = [message(n, "old " * words) for n, words in enumerate(lengths)]
    given = Ingredients(
        history, text, note_of(memories, 50), ["fact " * profile_words], summary_before=lambda _: "so " * 90
    )
    prompt = builder.build(given)
    assert prompt.tokens <= builder.budget
    assert prompt.dialogue.turns[-1].text.endswith(text)


def test_idle_time_makes_room_before_a_turn_must():
    builder = PromptBuilder(ScriptedModel(context_size=1024), reply_tokens=256)
    given = Ingredients([message(n, "old " * 20) for n in range(24)], "", note_of(0, 0))
    assert builder.build(given).start == 0
    assert builder.build(given, make_room=True).start > 0


def windows_with_pauses(model, words):
    """The messages in the window at each of 100 turns, and how many of those turns lost the cache."""
    builder, history, start, sizes, steps = PromptBuilder(model, reply_tokens=1024), [], 0, [], 0
    for turn in range(100):
        prompt = builder.build(Ingredients(history, "", note_of(0, 0), start=start), make_room=True)
        steps += prompt.start != start
        start = prompt.start
        sizes.append(len(history) - start)
        history += [message(2 * turn + n, "word " * words) for n in range(2)]
    return sizes, steps


def test_a_small_model_is_kept_to_a_shorter_window():
    small, _ = windows_with_pauses(ScriptedModel(context_size=4096), words=14)
    large, _ = windows_with_pauses(ScriptedModel(context_size=4096, parameters=4_000_000_000), words=14)
    assert min(small[4:]) >= RECENT_MESSAGES
    assert max(small) < max(large) / 2


def test_long_turns_do_not_cost_a_small_model_its_cache_at_every_pause():
    sizes, steps = windows_with_pauses(ScriptedModel(context_size=4096), words=120)
    assert min(sizes[4:]) >= RECENT_MESSAGES
    assert 0 < steps < 20
