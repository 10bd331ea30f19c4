"""Vaults that an earlier learner filled: its facts are whole sentences, and it retired many wrongly."""

from datetime import UTC

from msgspec.structs import replace

from assistant import NewMessage
from assistant.records import Barred, Change, Fact, Feedback, Message, Quote, Studied, studied_id
from assistant.service.session import Session
from assistant.text.words import fold
from tests.conftest import PASSPHRASE


def learned_earlier(diary, text, day=0, *, quote=None, **fields):
    """A message as that learner left it, and its fact, unless the quote is empty."""
    (message,) = diary.session.add_messages([NewMessage(None, text, at=diary.day(day))])
    fact = Fact(quotes=(Quote(quote or text, message.at, message.id),), **fields)
    diary.session._core.store.put(Studied(id=studied_id(message.id), message_id=message.id), *[fact] * (quote != ""))
    return fact


def retired(diary, old, by):
    change = Change(fact=old.id, how="replaces", by=by.id, at=by.at, message_id=by.quotes[0].message_id)
    diary.session._core.store.put(replace(old, valid_until=by.at), change)


def test_what_was_wrongly_retired_comes_back_and_ids_persist(diary, session):
    dentist = learned_earlier(diary, "My dentist is Dr Sallis.")
    home = learned_earlier(diary, "I live in Graz.", 1)
    shop = learned_earlier(diary, "I switched to Lidl for my groceries.", 5)
    moved = learned_earlier(diary, "I have moved to Linz.", 6, status="review")
    junk = learned_earlier(diary, "write me a poem about rain", 7, kind="instruction")
    retired(diary, dentist, shop)
    (reply,) = session.add_messages([NewMessage("poem", "Rain falls.", "assistant")])
    session._core.store.put(replace(reply, recalled=(junk.id,)))
    session.consolidate()
    assert {fact.id: fact.attribute for fact in session.facts(now=diary.day(9))} == {
        dentist.id: "dentist",
        shop.id: "grocery shop",
        moved.id: "home",
    }
    assert diary.fact("Graz", 9).id == home.id
    assert session._core.store.require(reply.id, Message).recalled == junk.message_ids


def test_all_that_the_user_decided_survives(diary, session):
    store = session._core.store
    pinned = learned_earlier(diary, "I keep bees and I play the oboe.", pinned=True)
    muted = learned_earlier(diary, "I am allergic to kiwi.", muted=True)
    edited = learned_earlier(diary, "I work at Harlow Bank.", edited="I work at Finch Books.")
    odd = learned_earlier(diary, "what a day", pinned=True)
    remembered = Fact(quotes=(Quote("My choir meets on Thursday.", diary.day(0)),), kind="plan", fades_at=diary.day(9))
    restored, by = learned_earlier(diary, "I live in Graz."), learned_earlier(diary, "I now live in Linz.", 5)
    store.put(remembered, Feedback(message_id=by.message_ids[0], text="", kept=True, undid_change=True))
    # The rejected words were cut off at an abbreviation, as no learner does now.
    rejected = learned_earlier(diary, "I am a welder at Acme Inc. in Denver.", 2, quote="")
    for piece in ("I am a welder at Acme Inc.", "in Denver."):
        store.put(Barred(id=store.keyed_hash(f"{rejected.at.astimezone(UTC):%F %T} {fold(piece)}".encode())))
    unlearned = learned_earlier(diary, "I take lithium.", quote="")
    store.put(Studied(id=studied_id(unlearned.message_ids[0]), message_id=unlearned.message_ids[0], ignored=True))

    for _ in range(2):
        session.consolidate()
        facts = {fact.id: fact for fact in session.facts(now=diary.day(400))}
        assert facts.keys() >= {fact.id for fact in (pinned, muted, edited, odd, remembered, restored, by)}
        assert {fact.value for fact in facts.values() if fact.pinned and fact.id != odd.id} >= {"oboe"}
        assert all(fact.pinned for fact in facts.values() if "bees" in fact.text)
        assert (facts[muted.id].muted, facts[edited.id].value) == (True, "Finch Books")
        assert not any(word in repr(session.facts(history=True)) for word in ("Harlow", "welder", "Denver", "lithium"))
        session.memory.start_relearning()


def test_relearning_changes_nothing_that_this_learner_made_and_resumes_after_a_quit(diary, session, vault_path):
    diary.tell("I live in Graz.", "My sister Ana is a vet.", "I keep bees.")
    diary.tell("I have moved to Linz.", "i keep bees", day=9)
    before = session.facts(history=True, now=diary.day(10))
    session.memory.start_relearning()
    stops = iter([False, False, False])
    diary.memory.step(diary.day(10), lambda: next(stops, True))
    done, total = diary.memory.progress()
    assert 0 < done < total
    session.close()
    with Session.open(vault_path, PASSPHRASE) as reopened:
        assert reopened._core.memory.progress() == (done, total)
        reopened.consolidate()
        assert reopened.facts(history=True, now=diary.day(10)) == before


def test_an_undo_an_unpinning_and_a_mark_outlast_relearning(diary, session):
    diary.tell("I live in Graz.", "I work at Harlow Bank.", "I drive a Fiat.")
    diary.memory.pin(diary.fact("Harlow").id)
    moved = diary.tell("I work at Finch Books now.", "I drive a Skoda now.", "I have moved to Linz.", day=9)
    diary.memory.pin(diary.fact("Finch").id, False)
    diary.memory.restore(diary.fact("Fiat").id)
    diary.memory.mark(moved.id, diary.fact("Linz").id, wrong=True)
    session.memory.start_relearning()
    session.consolidate()
    assert {fact.value for fact in session.facts(now=diary.day(10))} == {"Graz", "Fiat", "Skoda", "Finch Books"}
    assert ([fact.value for fact in session.memory.review_queue()], diary.profile(10)) == (["Linz"], [])


def test_part_of_a_sentence_that_was_rejected_stays_so(diary, session):
    diary.tell("I live in Graz and I work as a baker.")
    diary.memory.reject(diary.fact("baker").id)
    session.memory.start_relearning()
    session.consolidate()
    assert [fact.value for fact in session.facts(history=True)] == ["Graz"]
