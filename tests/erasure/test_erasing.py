import pytest

from assistant import NewMessage
from assistant.errors import NotFound
from assistant.records import Embedding, Fact, Quote
from assistant.service.session import Session
from assistant.vault.vault import Vault
from assistant.views.erasure import Choice
from tests.conftest import PASSPHRASE, edited, going

SECRET = "My brother Tavi keeps bees in Sibiu."


def say(session, text, chat):
    return "".join(session.chat(text, chat))


def stored(path):
    with Vault.open(path, PASSPHRASE) as vault:
        return [record for batch in vault.read() for record in batch]


@pytest.fixture
def told(session, model):
    """The secret is told in one chat, and repeated by a reply in another."""
    model.replies = ["Noted.", "Paris.", " your brother Tavi keeps bees in Sibiu.", "Four."]
    say(session, SECRET, "first")
    say(session, "What is the capital of France?", "first")
    say(session, "Where does my brother keep his bees?", "second")
    say(session, "What is two and two?", "second")
    session.consolidate()
    return session.messages("first")[0]


@pytest.mark.parametrize("what", ["message", "chat", "fact"])
def test_what_is_forgotten_goes_from_everywhere(session, model, told, vault_path, what):
    (fact,) = [fact for fact in session.facts() if "Sibiu" in fact.text]
    assert "Sibiu" in "".join(model.cache)
    session.forget({"message": told.id, "chat": "first", "fact": fact.id}[what])

    assert model.cache == []
    assert session.turns.inspect("second") is None
    say(session, "Thank you.", "second")
    session.consolidate()
    everything = [*session.search("Sibiu"), *session.chats.find("Sibiu"), *session.facts(history=True)]
    assert "Sibiu" not in repr([everything, model.prompts[-1], session.chats.listing(), session.chats.sent_before()])
    assert "Four." in model.prompts[-1]
    assert len(session.messages("first")) == (0 if what == "chat" else 2)
    assert not session._core.vault.purge_pending

    session.close()
    records = stored(vault_path)
    assert "Sibiu" not in repr(records)
    assert {record.of for record in records if isinstance(record, Embedding)} <= {record.id for record in records}


def test_the_plan_shows_what_will_go_and_erases_nothing(session, told):
    plan = session.erasure.plan(Choice((told.id,)))
    assert going(plan, "message") == [
        SECRET,
        "Noted.",
        "Your brother Tavi keeps bees in Sibiu.",
    ]
    assert sorted(going(plan, "fact")) == sorted(fact.text for fact in session.facts() if "Tavi" in fact.text)
    assert SECRET in going(plan, "fact")
    assert len(session.messages("first")) == 4


def test_a_fact_that_was_also_said_elsewhere_stays_in_those_words(session):
    first, second = session.add_messages([NewMessage("a", "I keep bees, 12 hives."), NewMessage("b", "I keep bees.")])
    fact = Fact(quotes=tuple(Quote(message.text, message.at, message.id) for message in (first, second)))
    session._core.store.put(fact)
    session.forget(first.id)
    assert [(f.text, f.message_ids) for f in session.facts() if f.id == fact.id] == [("I keep bees.", (second.id,))]


def test_work_that_ends_after_an_erasure_cannot_bring_the_words_back(session):
    (message,) = session.add_messages([NewMessage("a", SECRET)])
    late = Fact(quotes=(Quote(message.text, message.at, message.id),))
    session.forget(message.id)
    session._core.store.put(late)
    assert session.facts(history=True) == []


def test_other_versions_go_with_a_message(session, vault_path):
    say(session, "Hello.", "chat")
    say(session, "I live in Sibiu", "chat")
    "".join(edited(session, session.messages("chat")[2].id, "I live in Sibiu, by the river."))
    say(session, "Goodbye.", "chat")
    session.forget(session.messages("chat")[2].id)
    hello, reply, goodbye, _ = session.messages("chat")
    assert (hello.text, goodbye.text, goodbye.parent) == ("Hello.", "Goodbye.", reply.id)
    session.close()
    assert "Sibiu" not in repr(stored(vault_path))


def test_forgetting_everything_leaves_an_empty_vault_that_works(session, told, vault_path):
    session.remember("I take my tea black.")
    session.erasure.erase_everything()
    assert (session.chats.listing(), session.facts(history=True), session.search("bees")) == ([], [], [])
    session.close()
    assert stored(vault_path) == []
    with Session.open(vault_path, PASSPHRASE) as reopened:
        reopened.add_messages([NewMessage("first", "A new start.")])
        assert [hit.text for hit in reopened.search("start")] == ["A new start."]


def test_forgetting_in_plain_words_shows_what_will_go_and_waits_for_a_yes(session, told):
    assert SECRET in say(session, "Forget that my brother keeps bees", "third")
    assert say(session, "no", "third") == "Nothing was erased."
    assert session.chats.find("Sibiu")
    say(session, "Forget that my brother keeps bees", "third")
    assert say(session, "Yes.", "third") == "Forgotten."
    assert session.chats.find("Sibiu") == []
    assert "bees" not in repr(session.messages("third"))


def test_an_unknown_id_is_an_error(session):
    with pytest.raises(NotFound):
        session.forget("no such id")
