import json
import time

import pytest

from assistant.errors import BadInput, Cancelled
from assistant.history import importer
from assistant.history.formats import json_stream
from assistant.records import Held
from assistant.service.session import Session
from assistant.views.files import Watcher
from tests.conftest import PASSPHRASE, erased
from tests.history.exports import START, claude_chat, claude_message, gpt_chat, gpt_message, gpt_tree, zipped

ONE, TWO = gpt_chat("1", "Tell me about otters", "They swim."), gpt_chat("2", "And puffins?", "They fly.")
BOTH = {"Chat 1": ["Tell me about otters", "They swim."], "Chat 2": ["And puffins?", "They fly."]}
DAY = 86_400


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([ONE, TWO], indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps([ONE, TWO]).encode("utf-16"),
        f"{json.dumps(ONE)}\n{json.dumps(TWO)}\n",
        zipped({"conversations-000.json": [ONE], "a/Conversations-001.JSON": TWO, "//user.json": {"id": "u"}}),
        zipped({"inner.zip": zipped({"conversations.json": [ONE, TWO], "upload.json": b"{oops", "x.zip": b"no"})}),
    ],
    ids=["bom and crlf", "utf-16", "json lines", "parts", "zip in a zip"],
)
def test_every_packaging_gives_the_same_chats(session, bring, shown, tmp_path, content):
    steps = []
    report = bring(content, "my expört.bin", watcher=Watcher(lambda done, total: steps.append(done / total)))
    assert (shown(), report.summary()) == (BOTH, "Imported 4 messages in 2 chats.")
    assert [hit.text for hit in session.chats.find("otters")] == ["Tell me about otters"]
    assert steps == sorted(steps) and steps[-1] == 1
    assert [path.name for path in (tmp_path / "in").iterdir()] == ["my expört.bin"]


def test_entries_are_found_wherever_a_read_ends(bring, shown, monkeypatch):
    monkeypatch.setattr(json_stream, "_READ_AT_ONCE", 3)
    bring([ONE, TWO, gpt_chat("3", "Half an emoji \ud83d, and a whole one 🦦")])
    assert shown() == BOTH | {"Chat 3": ["Half an emoji \ufffd, and a whole one 🦦"]}


def test_a_manifest_says_what_to_download_unless_that_is_beside_it(session, saved):
    manifest = saved({"data_files": [{"filename": "conversations-000.zip"}]}, "manifest.json")
    with pytest.raises(BadInput, match=r"download conversations-000\.zip"):
        session.files.import_history([manifest])
    chat = claude_chat("c", claude_message("q", "human", "Hello"))
    saved(zipped({"conversations.json": [chat]}), "conversations-000.zip")
    saved(zipped({"memories.json": {"conversations_memory": "Works as a vet."}}), "memories-000.zip")
    report = session.files.import_history([manifest.parent])
    assert (report.messages, report.proposed, report.problems) == (1, 1, [])


def test_bad_conversations_are_counted_by_reason(bring, shown):
    bad = [{"id": "a", "current_node": None}, {"mapping": [1]}, gpt_chat("b", "x" * 1_000_001), None, {"mapping": "x"}]
    report = bring([ONE, *bad, TWO])
    assert shown() == BOTH
    assert report.skipped == {
        "it has no messages with text": 1,
        "a field is missing, or holds the wrong kind of value": 2,
        "a message is over 1,000,000 characters": 1,
        "it is not a conversation": 1,
    }


def test_a_file_cut_short_gives_what_it_has(bring, shown):
    report = bring(json.dumps([ONE, TWO])[:-40])
    assert list(shown()) == ["Chat 1"]
    assert "cut short" in report.problems[0].cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ([], "holds no chats"),
        ({"name": "a package"}, "holds no chats"),
        ("<html><body>Your exported chats</body></html>", "not valid JSON at line 1"),
        ('[{"title": "Café"}]'.encode("cp1252"), "not JSON in UTF-8"),
        ("[" * 200_000, "nested far deeper"),
        ('["' + "x" * 3_000_000, "over 2,000,000 characters"),
        (zipped({"conversations.json": [ONE]})[:-30], "incomplete zip"),
        (zipped({"conversations.json": b" " * 20_000_000}), "over 200 times its size"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"conversations.json": b" " * 20_000_000})})}), "over 200 times"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({})})})})}), "more than 4 deep"),
        ({"fireside": 2, "type": "Export"}, "newer Fireside"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_is_no_export_is_refused_with_its_cause(bring, shown, monkeypatch, content, cause):
    monkeypatch.setattr(json_stream, "MAX_ENTRY_CHARACTERS", 2_000_000)
    with pytest.raises(BadInput, match=cause):
        bring(content)
    assert shown() == {}


def test_a_missing_file_is_named_while_the_rest_go_on(session, saved, tmp_path):
    report = session.files.import_history([tmp_path / "gone.zip", saved([ONE])])
    assert report.chats == 1
    assert "gone.zip: It can't be read: No such file" in report.summary()


def test_importing_again_adds_only_what_is_new(session, bring, shown):
    bring([ONE, ONE])
    session._core.chats.update(session.chats.listing()[0].id, name="Mine")
    assert bring([ONE]).summary() == "Imported 0 messages in 0 chats.\n1 chat had nothing new."
    report = bring([gpt_chat("1", *BOTH["Chat 1"], "Do they purr?"), TWO])
    assert (report.chats, report.messages) == (2, 3)
    assert shown() == {"Mine": [*BOTH["Chat 1"], "Do they purr?"], "Chat 2": BOTH["Chat 2"]}


def test_a_later_export_may_show_another_branch(session, bring, shown):
    nodes = {"q": ("root", gpt_message("user", "Hi", START)), "a": ("q", gpt_message("assistant", "One", START + 1))}
    bring(gpt_tree("1", nodes, "a"))
    bring(gpt_tree("1", nodes | {"b": ("q", gpt_message("assistant", "Two", START + 2))}, "b"))
    bring(gpt_tree("1", nodes, "a"))
    assert shown() == {"Chat 1": ["Hi", "Two"]}
    last = session.messages(session.chats.last())[-1]
    assert [version.text for version in session._core.chats.versions_by_id(last.conversation)[last.id]] == [
        "One",
        "Two",
    ]


def test_a_chat_that_went_on_in_both_places_loses_neither(session, bring, shown):
    bring(ONE)
    "".join(session.chat("Here", session.chats.last()))
    bring(gpt_chat("1", *BOTH["Chat 1"], "There", "Yes"))
    assert shown() == {"Chat 1": [*BOTH["Chat 1"], "Here", "I see.", "There", "Yes"]}


def test_what_was_erased_stays_out_unless_asked_for(vault_path, saved):
    export = saved([gpt_chat("1", "First", "A secret", "Third"), TWO])
    with Session.create(vault_path, PASSPHRASE) as session:
        session.files.import_history([export])
        erased(session, *[session.chats.find("secret")[0].message_id, session.chats.find("puffins")[0].conversation])
        assert not any(word in repr(session._core.store.all(Held)) for word in ("secret", "puffins", "Chat"))
    export = saved([gpt_chat("1", "First", "A secret", "Third", "Fourth"), TWO])
    with Session.open(vault_path, PASSPHRASE) as session:
        assert session.files.import_history([export]).erased == 2
        (chat,) = session.chats.listing()
        messages = session.messages(chat.id)
        assert [message.text for message in messages] == ["First", "Third", "Fourth"]
        assert [message.parent for message in messages[1:]] == [message.id for message in messages[:-1]]
        assert session.files.import_history([export], include_erased=True).messages == 3
        assert [m.text for m in session.messages(chat.id)] == ["First", "A secret", "Third", "Fourth"]


def test_a_stopped_import_resumes(session, bring, shown, monkeypatch):
    monkeypatch.setattr(importer, "_CHARACTERS_A_BATCH", 1)
    chats = [gpt_chat(str(number), "Hello", "Hi") for number in range(6)]
    with pytest.raises(Cancelled):
        bring(chats, watcher=Watcher(stopped=lambda: len(shown()) >= 2))
    report = bring(chats)
    assert (report.known, report.chats) == (2, 4)
    assert list(shown().values()) == [["Hello", "Hi"]] * 6


def test_saved_memories_wait_for_review_and_are_offered_once(session, bring):
    chats = [gpt_chat(key, "Hello", gpt_message("assistant", "Keeps bees.", recipient="bio")) for key in "12"]
    assert bring(chats).proposed == 1
    (fact,) = session.memory.review_queue()
    assert (fact.text, session.facts()) == ("Keeps bees.", [])
    session.memory.reject(fact.id)
    assert (bring(chats).proposed, session.memory.review_queue()) == (0, [])


def test_history_is_learned_in_time_order(session, bring):
    long_ago = time.time() - 700 * DAY
    bring(
        [
            gpt_chat("new", "I moved to Porto last month, so I live in Porto now.", "Nice.", at=long_ago + 300 * DAY),
            gpt_chat("private", "I am allergic to penicillin.", "Noted.", at=long_ago, is_do_not_remember=True),
            gpt_chat("old", "I live in Leeds.", "Nice.", "I have a job interview tomorrow.", "Good luck.", at=long_ago),
        ]
    )
    session.consolidate()
    current = {fact.text: fact.current for fact in session.facts(history=True)}
    assert current["I live in Leeds."] is False
    assert [text for text in current if current[text] and "Porto" in text]
    assert not [text for text in current if "penicillin" in text]
    assert session.follow_ups() == []
    done, total = session._core.recall.progress()
    assert done == total
