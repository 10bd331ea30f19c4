"""What keeps a vault of many years from holding up the chat. `tests.benchmarks.ten_years` times it."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from assistant.errors import StorageError, VaultLocked
from assistant.recall import keywords
from assistant.records import Embedding, Message, NewMessage, Studied, TurnLog
from assistant.service import entry
from assistant.service.credentials import Credential
from assistant.service.session import Session
from assistant.vault.generation import Generation
from assistant.vault.store import Store
from tests.conftest import PASSPHRASE, erased

PATIENCE = 60


def test_a_turn_and_the_lists_after_it_walk_no_kind_of_record_that_each_turn_adds(session, monkeypatch):
    session.add_messages([NewMessage("old", "My sister lives in Porto.")])
    session.consolidate()
    walked, walk = set(), Store.all
    monkeypatch.setattr(Store, "all", lambda store, kind: walked.add(kind) or walk(store, kind))
    for text in ("Where does my sister live?", "My sister has moved to Faro.", "Add milk to the shopping list."):
        "".join(session.chat(text, "new"))
        session.idle.learn_from("new")
        session.chats.shown("new")
        assert session.chats.sent_before()[0] == text and session.chats.last() == "new"
        assert session.chats.listing()[0].messages == len(session.messages("new"))
    assert walked and walked.isdisjoint({Message, Studied, Embedding, TurnLog})


def test_a_word_counts_however_many_messages_have_it(monkeypatch):
    monkeypatch.setattr(keywords, "_MOST_ROWS_SCORED", 20)
    index = keywords.Keywords()
    index.put(
        (row, "we saw Priya" if row <= 21 else "we saw Omar" if row <= 41 else "it was wet") for row in range(1, 301)
    )
    (common, estimated), (_, exact) = index.matches("priya"), index.matches("omar")
    assert list(common) == list(range(1, 22))
    assert estimated == pytest.approx(exact[0], rel=0.05)


def test_the_chat_goes_on_during_a_rewrite_which_loses_none_of_it(session, vault_path, model, monkeypatch):
    "".join(session.chat("My locker is called Quillfeather.", "old"))
    erased(session, "old")
    copying, go_on, fill = Event(), Event(), Generation.fill
    monkeypatch.setattr(Generation, "fill", lambda *given: copying.set() or (go_on.wait(PATIENCE) and fill(*given)))
    with ThreadPoolExecutor(1) as behind:
        rewriting = behind.submit(session.consolidate)
        assert copying.wait(PATIENCE)
        assert "".join(session.chat("Hello", "new")) and not rewriting.done()
        go_on.set()
        rewriting.result()
    assert not session._core.vault.purge_pending
    session.close()
    with Session.open(vault_path, PASSPHRASE, model) as again:
        assert [(chat.id, chat.messages) for chat in again.chats.listing()] == [("new", 2)]


def test_a_window_hears_why_its_vault_could_not_be_read(session, vault_path, monkeypatch):
    session.close()
    shown = Event()

    def fail(_):
        shown.wait(PATIENCE)
        raise StorageError("The disk failed.")

    with monkeypatch.context() as patch:
        patch.setattr(entry, "SECONDS_BEFORE_A_WINDOW_SHOWS", 0)
        patch.setattr(Store, "load", fail)
        window = Session.enter(vault_path, Credential("passphrase", PASSPHRASE), "window")
        shown.set()
        with pytest.raises(VaultLocked):
            window.chats.listing()
        with pytest.raises(StorageError, match="disk failed"):
            window.close()
    Session.open(vault_path, PASSPHRASE).close()
