"""The first release saw neither `output` nor `attachments`, so an export less those stands for what it stored."""

import json

import pytest

from assistant.records import Document, Message, Passage
from assistant.views.erasure import Choice
from tests.conftest import edited, erased, going, regenerated
from tests.history.exports import START, claude_chat, claude_message

MINUTES = "I am allergic to walnuts, said the chair.\n\nThe boiler is serviced in May."


def said(*texts, kind="message"):
    return {"type": kind, "content": [{"type": "output_text", "text": text} for text in texts]}


def webui(current, **parents):
    """Each message's text is its name. Those that start with A are replies, which are only in `output`."""
    messages = {
        name: {"parentId": parent, "timestamp": START + number}
        | (
            {"role": "assistant", "content": "", "output": [said("Hmm", kind="reasoning"), said(name)]}
            if name.startswith("A")
            else {"role": "user", "content": name}
        )
        for number, (name, parent) in enumerate(parents.items())
    }
    return {"id": "c", "title": "Chat", "chat": {"history": {"currentId": current, "messages": messages}}}


def pasted(name, text="", content=MINUTES, minute=0, **fields):
    files = [{"file_name": "", "extracted_content": content}, {"file_name": "cat.png"}]
    return claude_message(name, "human", text, minute, attachments=files, **fields)


def as_first_read(export):
    return json.loads(json.dumps(export).replace('"output"', '"unread"').replace('"attachments"', '"unread"'))


def tree(session):
    messages = {message.id: message for message in session._core.store.all(Message)}
    return {m.text: (m.parent and messages[m.parent].text, m.position, m.chosen) for m in messages.values()}


def id_of(session, text):
    return next(message.id for message in session._core.store.all(Message) if message.text == text)


STRAIGHT = webui("A3", Q1=None, A1="Q1", Q2="A1", A2="Q2", Q3="A2", A3="Q3")
BRANCHED = webui("A2b", Q1=None, A1a="Q1", A1b="Q1", A1c="Q1", Q2a="A1a", Q2b="A1b", A2a="Q2a", A2b="Q2b")
PASTES = claude_chat(
    "c",
    pasted("p1"),
    claude_message("a1", "assistant", "Minutes, I see.", 1),
    pasted("p2", "And these?", "The roof leaks.", 2),
    claude_message("a2", "assistant", "A complaint.", 3),
)


@pytest.mark.parametrize(
    ("content", "output", "kept"),
    [
        ("", [said("One ", "reply."), {"type": "function_call"}, said(" "), said("More.")], "One reply.\nMore."),
        ('<details type="reasoning">Hmm</details>', [None, {"type": "message", "content": "Plain."}], "Plain."),
        ("Once.", [said("Once.")], "Once."),
        ("Cut", [said("Cut short.")], "Cut short."),
        ("As edited.", [said("As written.")], "As edited."),
        ("Older.", None, "Older."),
    ],
)
def test_a_reply_is_taken_once_from_wherever_it_is(bring, shown, content, output, kept):
    export = webui("A", Q=None, A="Q")
    export["chat"]["history"]["messages"]["A"] |= {"content": content, "output": output}
    bring(export)
    assert shown() == {"Chat": ["Q", kept]}


@pytest.mark.parametrize("export", [STRAIGHT, BRANCHED, PASTES, PASTES | {"uuid": None}])
def test_importing_again_gives_what_a_first_import_would(session, other, bring, saved, export):
    bring(as_first_read(export))
    assert bring(export).chats == 1
    other.files.import_history([saved(export)])
    assert tree(session) == tree(other)
    assert session.files.documents() == other.files.documents()
    assert len(session.chats.listing()) == 1
    assert bring(export).summary() == "Imported 0 messages in 0 chats.\n1 chat had nothing new."


def test_replies_go_before_what_was_said_here_and_newer_messages_after(session, bring, shown):
    bring(as_first_read(webui("A2", Q1=None, A1="Q1", Q2="A1", A2="Q2")))
    "".join(session.chat("Here", session.chats.last()))
    bring(STRAIGHT)
    assert shown() == {"Chat": ["Q1", "A1", "Q2", "A2", "Here", "I see.", "Q3", "A3"]}


def test_the_version_that_was_chosen_here_stays_shown(session, bring, shown):
    bring(as_first_read(BRANCHED))
    session._core.chats.choose(id_of(session, "Q2a"))
    bring(BRANCHED)
    assert shown() == {"Chat": ["Q1", "A1a", "Q2a", "A2a"]}


def test_what_was_edited_or_answered_here_becomes_a_version(session, bring, shown):
    bring(as_first_read(STRAIGHT))
    "".join(regenerated(session, session.chats.last()))
    "".join(edited(session, id_of(session, "Q2"), "Mine"))
    bring(STRAIGHT)
    assert shown() == {"Chat": ["Q1", "A1", "Mine", "I see."]}
    assert tree(session)["Mine"][:2] == tree(session)["Q2"][:2]
    session._core.chats.choose(id_of(session, "Q2"))
    assert shown() == {"Chat": ["Q1", "A1", "Q2", "A2", "Q3", "I see."]}
    session._core.chats.choose(id_of(session, "A3"))
    assert shown()["Chat"][-2:] == ["Q3", "A3"]


def test_the_reply_to_an_erased_question_stays_out(session, bring, shown):
    bring(as_first_read(STRAIGHT))
    erased(session, id_of(session, "Q2"))
    assert bring(STRAIGHT).erased == 2
    assert shown() == {"Chat": ["Q1", "A1", "Q3", "A3"]}
    bring(STRAIGHT, include_erased=True)
    assert [(text, parent) for text, (parent, _, _) in sorted(tree(session).items(), key=lambda m: m[1][1])] == list(
        zip(["Q1", "A1", "Q2", "A2", "Q3", "A3"], [None, "Q1", "A1", "Q2", "A2", "Q3"], strict=True)
    )


def test_a_paste_is_a_document_of_its_chat_and_teaches_nothing(session, other, bring, shown, tmp_path):
    versions = [pasted(name, minute=n, parent_message_uuid="root") for n, name in enumerate(("first", "edited"))]
    assert "Kept 1 pasted or attached text" in bring(claude_chat("c", *versions)).summary()
    session.consolidate()
    assert (shown(), session.facts()) == ({"Chat c": ["[Attached: paste.txt]"]}, [])
    (document,) = session._core.store.all(Document)
    assert document.message == session.messages(document.conversation)[0].id
    other.files.import_history([session.files.export(tmp_path / "all.json", "json").path])
    assert [passage.text for passage in other._core.store.all(Passage)] == [MINUTES]


def test_a_paste_goes_with_its_message_and_does_not_come_back(session, bring):
    bring(as_first_read(PASTES))
    erased(session, id_of(session, "And these?"))
    assert bring(PASTES).attachments == 1
    assert going(erased(session, id_of(session, "[Attached: paste.txt]")), "document") == ["paste.txt"]
    assert (bring(PASTES).chats, session._core.store.all(Passage)) == (0, [])


def test_a_paste_may_be_erased_or_spared_by_itself(session, bring):
    bring(PASTES)
    first, second = sorted(session._core.store.all(Document), key=lambda document: document.at)
    session.forget(first.id)
    session.erasure.carry_out(session.erasure.plan(Choice((second.message,), unticked=frozenset({(second.id, "")}))))
    bring(PASTES)
    assert [(d.id, d.message) for d in session._core.store.all(Document)] == [(second.id, None)]
