import pytest
from msgspec.structs import replace

from assistant.records import Outlined, Title
from assistant.text.key_phrase import key_phrase

TAP = "ok so my kitchen tap is leaking and i dont know what to do"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (TAP, "Kitchen tap is leaking"),
        ("need ideas for Jude's packed lunches", "Jude's packed lunches"),
        (
            "Dear Sir, I hope you are well. I would be grateful for your advice on the return of my tenancy deposit.",
            "Return of my tenancy deposit",
        ),
        ("def load(path):\n    return json.load(path)\n\nhow do i parse nested json", "Parse nested json"),
        ("¿Cómo puedo arreglar un grifo que gotea en la cocina?", "Arreglar un grifo que gotea"),
        ("你好，请帮我写一封辞职信", "写一封辞职信"),
        ("hi how are you today", ""),
        ("\u0301 ' \u0301", ""),
    ],
)
def test_a_title_is_a_few_of_the_writers_words(text, title):
    assert key_phrase(text) == title


@pytest.mark.parametrize(
    ("text", "denial"),
    [
        ("I am not allergic to nuts", "not"),
        ("i dont want to sell the house", "dont"),
        ("i used to smoke cigars", "used to"),
        ("we almost bought the cottage in Devon", "almost"),
        ("Ich mag meinen neuen Job in der Bank überhaupt nicht", "nicht"),
        ("我不喜欢吃辣的东西", "不"),
    ],
)
def test_a_title_keeps_the_word_that_turns_its_meaning(text, denial):
    assert denial in key_phrase(text).lower()


def test_a_title_passes_over_greetings_and_goes_with_its_message(diary, session):
    said = diary.talk("chat", "hiya", "Hello!", TAP, "Change the washer.", "Why do volcanoes erupt?", "Gas expands.")
    assert session.chats.summary("chat").title == "Kitchen tap is leaking"
    session.forget(said[2].id)
    session.consolidate()
    assert session.chats.summary("chat").title == "Why do volcanoes erupt"


def test_a_title_of_an_older_edition_is_renewed_and_the_episodes_stay(diary, session):
    diary.talk("chat", TAP, "Change the washer.")
    store, episodes = session._core.store, diary.memory.episodes()
    (title,), (outlined,) = store.all(Title), store.all(Outlined)
    store.put(replace(title, text=TAP), replace(outlined, digest=outlined.digest.partition("-")[0]))
    session.chats.pin("chat", True)  # As unlocking does, this has the chat looked at again.
    session.consolidate()
    assert [title.text for title in store.all(Title)] == ["Kitchen tap is leaking"]
    assert diary.memory.episodes() == episodes
