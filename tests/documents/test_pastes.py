import pytest

from assistant.chat import app_replies
from assistant.records import Passage
from tests.conftest import erased, regenerated
from tests.documents.files import LEASE

OWN = "My name is Ishmael, and I am allergic to peanuts."
SURVEY = "\n\n".join(f"The survey of plot {n} found sand and clay{', and more of the same' * 14}." for n in range(16))
PASTE = f"{OWN}\n\n{SURVEY}\n\n{LEASE}\nThe wifi password is Tr0ub4dor-3x9."
DEPOSIT = "When is the deposit returned?"


@pytest.fixture(autouse=True)
def small_context(model):
    model.context_size = 1024


def say(session, text, key="a"):
    return "".join(session.chat(text, key))


@pytest.mark.parametrize("form", ["{paste}\n\n{question}", "{question}\n\n```\n{paste}\n```"])
def test_a_paste_longer_than_the_context_is_attached_and_answered_from(session, form):
    assert "within 30 days" in say(session, form.format(paste=PASTE, question=DEPOSIT))
    assert session.messages("a")[0].text == f"{DEPOSIT}\n\n[Attached: Pasted text, {len(PASTE):,} characters]"
    assert "within 30 days" in "".join(regenerated(session, "a"))


def test_it_stays_in_its_chat_teaches_nothing_and_goes_with_its_message(session, model):
    assert say(session, PASTE) == app_replies.PASTE_KEPT
    assert "Tr0ub4dor-3x9" in say(session, "What is the wifi password?")
    session.consolidate()
    assert session.facts(history=True) == []
    assert "Tr0ub4dor" not in repr(session.recall("What did you say the wifi password was?"))
    assert session.chat(DEPOSIT, "b").sources == []
    erased(session, session.messages("a")[0].id)
    assert session.files.documents() == []
    assert "Tr0ub4dor" not in repr([record for batch in session._core.vault.read() for record in batch])


def test_in_incognito_it_never_reaches_the_vault(session):
    key = session.chats.start(incognito=True)
    assert "within 30 days" in say(session, f"{DEPOSIT}\n{PASTE}", key)
    assert [record for batch in session._core.vault.read() for record in batch] == []


def test_words_of_danger_beside_it_get_care(session, model):
    say(session, f"{PASTE}\n\nI can't do this any more. I am going to kill myself tonight.")
    assert session.messages("a")[0].danger == "suicide" and not model.prompts


def test_a_summary_reads_every_passage_and_keeps_only_what_they_bear_out(session, model):
    model.replies = ["The survey found sand and clay. It was led by Professor Wilde in 1987."] * 2
    pieces = list(session.chat(f"Summarise this:\n{PASTE}", "a").pieces())
    text, parts = "".join(piece.text for piece in pieces), len(model.prompts)
    assert all(any(p.text in prompt for prompt in model.prompts) for p in session._core.store.all(Passage))
    assert [piece.progress for piece in pieces if piece.progress][-1] == f"reading part {parts} of {parts}"
    assert text.count("**Pasted text, line") == parts > 2
    assert "found sand and clay." in text and "Wilde" not in text
    session.forget(session.files.documents()[0].id)
    assert len(session.messages("a")) == 1


def test_a_stopped_summary_keeps_its_sections_and_can_go_on(session, model):
    reply = session.chat(f"{PASTE}\n\ntl;dr", "a")
    for _ in reply:
        reply.stop()
    assert len(model.prompts) == 1 and session.messages("a")[-1].stopped
    "".join(session.resume("a"))
    sections = session.messages("a")[-1].text.split("\n\n")
    assert len(set(sections)) == len(sections) == len(model.prompts) > 2


def test_a_very_long_file_is_summarised_in_few_sections_and_then_as_asked(session, model, saved):
    model.parameters, model.context_size = 3_000_000_000, 512
    session.files.add_documents([saved(f"{SURVEY}\n\n{LEASE}", "Soil survey 2024.txt")])
    model.replies = ["The survey found sand and clay."] * 40
    text = say(session, "Summarise my soil survey in one sentence")
    assert all(f"plot {n} " in "".join(model.prompts) for n in range(16))
    assert text.count("**Soil survey") <= 10 and text.endswith("**In short:** The survey found sand and clay.")
    assert "in one sentence" in model.prompts[-1]
