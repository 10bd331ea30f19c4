import json
import os
import stat
import tempfile
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assistant import NewMessage
from assistant.errors import BadInput
from assistant.history.formats import transcript
from assistant.records import Change, Conversation, Document, Fact, Held, Message, Passage, Quote, Studied
from assistant.service.session import Session
from assistant.text.display import printable
from tests.conftest import PASSPHRASE, erased
from tests.vault.helpers import run_python

AT = datetime(2024, 5, 1, 12, tzinfo=UTC)
texts = st.text(max_size=20)
times = st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1), timezones=st.just(timezone(timedelta(hours=5.5))))


@st.composite
def vault_contents(draw):
    records, messages = [], []
    for number in range(draw(st.integers(1, 3))):
        chat = Conversation(
            id=f"{number}{draw(texts)}",
            at=draw(times),
            name=draw(texts),
            project=draw(texts),
            teaches=draw(st.booleans()),
        )
        own = []
        for _ in range(draw(st.integers(0, 5))):
            parent = draw(st.sampled_from([None, *own]))
            message = Message(
                conversation=chat.id,
                text=draw(texts),
                role=draw(st.sampled_from(["user", "assistant"])),
                at=draw(times),
                position=parent.position + 1 if parent else 0,
                parent=parent and parent.id,
                chosen=draw(st.booleans()),
                thinking=draw(texts),
            )
            own.append(message)
        records += [chat, *own, *(Studied(id=f"studied-{m.id}", message_id=m.id) for m in own)]
        messages += own
    quotes = st.builds(Quote, texts, times, st.sampled_from([None, *(message.id for message in messages)]))
    choices = {"edited": texts, "pinned": st.booleans(), "muted": st.booleans(), "valid_until": st.none() | times}
    facts = [
        Fact(quotes=tuple(draw(st.lists(quotes, min_size=1, max_size=2))), **draw(st.fixed_dictionaries(choices)))
        for _ in range(draw(st.integers(0, 3)))
    ]
    changes = [Change(fact=facts[0].id, by=newer.id, how="replaces", at=AT) for newer in facts[1:]]
    document = Document(name=draw(texts), path=draw(texts), at=AT)
    return [*records, *facts, *changes, document, Passage(document=document.id, position=0, text=draw(texts))]


def contents(session):
    records = session._core.store._records.values()
    return {record.id: record for record in records if not isinstance(record, Held)}


def said(session, key, *texts, **chat):
    session._core.store.put(Conversation(id=key, at=AT, **chat))
    return session.add_messages(NewMessage(key, text, at=AT) for text in texts)


@settings(max_examples=15)
@given(vault_contents())
def test_json_round_trips_everything(records):
    with (
        tempfile.TemporaryDirectory() as folder,
        Session.create(Path(folder, "a"), PASSPHRASE) as first,
        Session.create(Path(folder, "b"), PASSPHRASE) as second,
    ):
        first._core.store.put(*records)
        path = first.files.export(Path(folder), "json").path
        for session in (second, second, first):
            report = session.files.import_history([path])
            assert not report.skipped
            assert contents(session) == {record.id: record for record in records}


def test_the_users_edits_outlast_learning_in_the_new_vault(session, other, tmp_path):
    said(session, "a", "My sister lives in Porto.")
    said(session, "b", "I am allergic to peanuts.")
    session.consolidate()
    sister, allergy = sorted(session.facts(), key=lambda fact: "peanuts" in fact.text)
    session.memory.edit(sister.id, "Ana lives in Porto.")
    session.memory.reject(allergy.id)
    other.files.import_history([session.files.export(tmp_path / "all.json", "json").path])
    other.consolidate()
    assert [fact.text for fact in other.facts()] == ["Ana lives in Porto."]
    assert other.search("Where does my sister live?")[0].text == "My sister lives in Porto."


def test_an_old_export_does_not_bring_back_what_was_erased_since(session, tmp_path):
    said(session, "gone", "One")
    _, secret = said(session, "kept", "Two", "Three")
    session._core.store.put(
        fact := Fact(quotes=(Quote("Told directly", AT),)), Fact(quotes=(Quote("Three", AT, secret.id),))
    )
    path = session.files.export(tmp_path, "json").path
    erased(session, "gone", secret.id, fact.id)
    before = contents(session)
    assert session.files.import_history([path]).erased == 4
    assert contents(session) == before


@pytest.mark.parametrize("format", ["json", "markdown"])
def test_one_chat_carries_no_word_of_another(session, tmp_path, format):
    (first,), (second,) = said(session, "a", "I keep bees"), said(session, "b", "Bees, and a walrus")
    quotes = Quote(second.text, AT, second.id), Quote(first.text, AT, first.id)
    session._core.store.put(Fact(quotes=quotes), Fact(quotes=(Quote("A walrus", AT),)))
    written = session.files.export(tmp_path, format, ["a"]).path.read_text()
    assert "I keep bees" in written
    assert "walrus" not in written


def test_markdown_of_everything_is_a_private_folder_without_incognito_chats(session, tmp_path):
    said(session, "a", "Look:\n```python\ncut off", "Next", name="[Plans](x)")
    session._core.store.put(Fact(quotes=(Quote("I keep bees", AT),)))
    session.add_messages([NewMessage(session.chats.start(incognito=True), "Hidden")])
    report = session.files.export(tmp_path / "out")
    chat, memory = sorted(report.path.iterdir())
    assert "not encrypted" in report.summary()
    assert chat.read_text().startswith("# \\[Plans\\](x)\n\n## You, 2024-05-0")
    assert "> cut off\n\n## You" in chat.read_text()
    assert "- I keep bees" in memory.read_text()
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (report.path, chat, memory))


def test_no_title_steers_a_path_or_overwrites_a_file(session, tmp_path):
    titles = [
        "../../up",
        "/etc/x",
        "..\\..\\up",
        "C:\\x",
        "CON",
        "..",
        "a\0b\x1b[2J\n",
        "語" * 300,
        "same",
        "same",
        "~",
    ]
    session._core.store.put(*(Conversation(id=str(n), at=AT, name=title) for n, title in enumerate(titles)))
    out = tmp_path / "deep" / "er" / "out"
    folder = session.files.export(out).path
    singles = {session.files.export(out, "json", [str(n)]).path for n in range(len(titles))}
    files = {path for path in (tmp_path / "deep").rglob("*") if path.is_file()}
    assert len(files) == 2 * len(titles)
    assert {path.parent for path in singles} == {out}
    assert {path.parent for path in files - singles} == {folder}
    assert all(path.name.isprintable() and not set(path.name) & set("\\:") for path in files)


def test_a_named_file_is_replaced_only_on_request(session, saved):
    path = saved("precious", "notes.md")
    said(session, "a", "Hello")
    with pytest.raises(BadInput, match="already exists"):
        session.files.export(path)
    assert path.read_text() == "precious"
    session.files.export(path, overwrite=True)
    assert "Hello" in path.read_text()


@pytest.mark.parametrize(
    "edit",
    [{"at": "2024-05-01T12:00:00"}, {"position": 2**40}, {"conversation": "b"}, {"role": "system"}, {"text": "\ud83d"}],
)
def test_a_badly_edited_chat_is_skipped(session, other, saved, tmp_path, edit):
    said(session, "a", "One")
    said(session, "b", "Two")
    entries = json.loads(session.files.export(tmp_path, "json").path.read_text())
    entries[1]["messages"][0] |= edit
    assert other.files.import_history([saved(entries)]).skipped.total() == 1
    assert [chat.id for chat in other.chats.listing()] == ["b"]


_LINES = ["## You, 2024-05-01 09:00", " ## You", "You, 2024-05-01 09:00", "---", "```", "~~~~", "<!--", "<h2>You</h2>"]
_LINES += ["- ## You", "# Title", "", "plain", "\x1b[8m\a", "\r## You", "\u2028## You", "    code", "> ```"]


@given(st.lists(st.lists(st.sampled_from(_LINES), min_size=1, max_size=5).map("\n".join), min_size=1, max_size=3))
def test_no_text_passes_for_a_heading_or_is_obeyed_by_a_terminal(texts):
    messages = [(Message(conversation="a", text=text, role="user", at=AT, position=0), []) for text in texts]
    page = "".join(transcript.chat("A \x1b[8m title", messages))
    assert printable(page) == page
    assert sum(line.lstrip().startswith("## ") for line in page.splitlines()) == len(texts)
    headings = [token.tag for token in MarkdownIt().parse(page) if token.type == "heading_open" and token.level == 0]
    assert headings == ["h1"] + ["h2"] * len(texts)


def test_chats_of_one_title_each_try_one_name(session, tmp_path, monkeypatch):
    session._core.store.put(*(Conversation(at=AT, name="Untitled") for _ in range(60)))
    exists, tried = os.path.lexists, []
    monkeypatch.setattr(os.path, "lexists", lambda path: tried.append(path) or exists(path))
    assert len(list(session.files.export(tmp_path / "out").path.iterdir())) == 60
    assert len(tried) == 61


def test_a_killed_export_leaves_nothing_hidden_and_the_next_clears_up(session, tmp_path):
    said(session, "a", "A secret.")
    (folder := tmp_path / "out").mkdir()
    killed = "import os, sys, pathlib; from assistant.vault.outgoing import writing\n"
    killed += "with writing(pathlib.Path(sys.argv[1])) as file: file.write(b'A secret.'); file.flush(); os._exit(0)"
    run_python("-c", killed, folder / "all.json")
    assert [file.name[:9] for file in folder.iterdir()] == ["fireside-"]
    for name, format in (("all.json", "json"), ("all.md", "markdown")):  # As the first release left them.
        session.files.export(tmp_path / name, format).path.rename(folder / f".{name}.unfinished")
    (folder / ".notes.md.unfinished").write_text("# The user's own\n")
    session.files.export(folder / "other.json", "json")
    assert sorted(file.name for file in folder.iterdir()) == [".notes.md.unfinished", "other.json"]
