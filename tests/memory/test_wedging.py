"""No message holds up the others."""

from datetime import datetime, timedelta, timezone

import pytest

from assistant import NewMessage
from assistant.errors import BadInput
from assistant.inference.encoders import Encoder
from assistant.memory import setting
from assistant.recall.passages import LONG
from assistant.records import Conversation, Message
from assistant.service.session import Session
from tests.conftest import PASSPHRASE, idle_step

ENDS = [
    datetime(1, 1, 1, 0, 30, tzinfo=timezone(timedelta(hours=9))),
    datetime(9999, 12, 31, 22, tzinfo=timezone(timedelta(hours=-8))),
]


@pytest.mark.parametrize("at", [*ENDS, datetime.min, datetime.max])
def test_a_time_at_an_end_of_the_calendar_is_refused_before_anything_is_stored(session, at):
    for attempt in (
        lambda: session.add_messages([NewMessage("a", "I own a kayak.", at=at)]),
        lambda: session.chat("Hello.", "a", now=at),
        lambda: session.consolidate(at),
    ):
        with pytest.raises(BadInput, match="calendar"):
            attempt()
    assert session.chats.listing() == []


@pytest.mark.parametrize("at", ENDS)
def test_one_that_is_stored_already_does_no_harm(session, at, tmp_path):
    message = Message(conversation="a", text="I own a kayak since yesterday.", role="user", at=at, position=0)
    session._core.store.put(Conversation(id="a", at=at, pinned=at.year == 1), message)
    session.erasure.set_retention(90)
    session.add_messages([NewMessage("b", "I keep bees.")])
    session.consolidate()
    for text in ("List my notes from before 0001-01-05.", "What boat did I have last week?", "Do I own a kayak?"):
        assert "".join(session.chat(text, "a"))
    assert "I keep bees." in [fact.text for fact in session.facts()]
    assert session.files.export(tmp_path).chats == 2
    session.forget(message.id)


def test_a_message_that_cannot_be_studied_is_set_aside_reported_and_tried_again(session, vault_path, monkeypatch):
    masked = setting.masked
    _, odd, _ = session.add_messages(NewMessage(t, t) for t in ("I keep bees.", "I own a kayak.", "I play the oboe."))
    with monkeypatch.context() as patch:
        patch.setattr(
            setting, "masked", lambda said, n, **how: masked(said, n, **how) if "kayak" not in said[n].text else 1 / 0
        )
        session.consolidate()
        assert "".join(session.chat("Name a fruit.", odd.conversation))
    assert [fact.text for fact in session.facts()] == ["I keep bees.", "I play the oboe."]
    (notice,) = session.vault.notices()
    assert f"{odd.id} could not be studied (ZeroDivisionError)" in notice
    session.close()
    with Session.open(vault_path, PASSPHRASE) as again:
        again.consolidate()
        assert (len(again.facts()), again.vault.notices()) == (3, [])


def test_a_very_long_message_is_found_at_once_and_embedded_in_small_steps(session, monkeypatch):
    encode, sizes = Encoder.encode, []
    monkeypatch.setattr(Encoder, "encode", lambda *given: sizes.append(sum(map(len, given[1]))) or encode(*given))
    log = "The pump was greased and the filter was changed. " * (LONG // 90)
    (message,) = session.add_messages([NewMessage("log", f"{log}The valve's serial is Quokka. {log}")])
    assert [hit.message_id for hit in session.search("Quokka")] == [message.id]
    (memory,) = session._core.recall.resolve([message.id], message.at)
    assert len(memory.text) <= 400
    assert "Quokka" in session.recall("What did I say about the quokka?")[0].text
    assert max(sizes) < 500
    while idle_step(session):
        pass
    assert sum(sizes) > len(message.text)
    assert max(sizes) < 3000
    assert session._core.recall.progress()[0] == session._core.recall.progress()[1]
