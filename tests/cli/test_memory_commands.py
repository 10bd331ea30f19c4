"""`memory` and `chats`."""

import sys

import pytest

from assistant.records import NewMessage
from assistant.settings import profile_folder
from tests.vault.helpers import AT, holders, rows

HOSTILE = "[bold]red[/bold] :smile: \x1b]0;title\x07\x1b[2J\x9b1m \u202e"


@pytest.fixture
def told(opened):
    with opened() as session:
        return session.add_messages(
            [
                NewMessage("trip-porto", "My sister lives in Porto.", at=AT),
                NewMessage("trip-porto", "Porto is lovely.", role="assistant", at=AT),
                NewMessage("trip-oslo", "I am allergic to peanuts.", at=AT),
            ]
        )


def facts(fireside, *options):
    return {fact["text"]: fact for fact in fireside("memory", "list", "--json", *options).json}


def test_empty_listings_are_empty_arrays_and_say_what_to_do_on_the_side(fireside):
    for command in (["memory", "list"], ["chats", "list"], ["search", "anything"]):
        assert fireside(*command, "--json").json == []
        result = fireside(*command)
        assert (result.code, result.out, bool(result.err)) == (0, "", True)


def test_a_fact_is_added_edited_pinned_muted_and_rejected(fireside):
    fact_id = fireside("memory", "add", "My locker is number 41.").out.split()[0]
    fireside("memory", "edit", fact_id[:4], "My locker is number 14.")
    fireside("memory", "pin", fact_id)
    assert "(pinned, muted)" in fireside("memory", "mute", fact_id).out
    fireside("memory", "pin", fact_id, "--off")
    fact = facts(fireside)["My locker is number 14."]
    assert [fact[name] for name in ("id", "message_ids", "current", "on")] == [fact_id, [], True, None]
    assert (fact["pinned"], fact["muted"]) == (False, True)
    assert "you asked to remember: My locker is number 41." in fireside("memory", "why", fact_id).out
    fireside("memory", "reject", fact_id)
    assert facts(fireside, "--history") == {}
    assert "memory list" in fireside("memory", "pin", fact_id).err


def test_a_doubtful_fact_waits_until_it_is_kept(fireside, opened):
    with opened() as session:
        fact_id = session._core.memory.propose("Plays the oboe.").id
    assert facts(fireside) == {}
    assert "--review" in fireside("memory", "list").err
    assert fact_id in fireside("memory", "list", "--review").out
    fireside("memory", "keep", fact_id)
    assert list(facts(fireside)) == ["Plays the oboe."]


def test_why_shows_the_words_and_what_they_replaced(fireside, opened):
    old, new = "I live in Leeds.", "I moved to Bristol last week, so I live in Bristol now."
    with opened() as session:
        session.add_messages([NewMessage("a", old, at=AT.replace(month=1)), NewMessage("b", new, at=AT)])
    fireside("memory", "learn")
    (current,) = facts(fireside).values()
    assert facts(fireside, "--history")[old]["current"] is False
    assert "took over from" in fireside("memory", "why", current["id"]).out
    why = fireside("memory", "why", current["id"], "--json").json
    assert [quote["message_id"] for quote in why["quotes"]] == current["message_ids"]
    assert why["changes"][0]["new"] == current["id"]


def test_forgetting_a_fact_shows_its_words_and_asks_and_then_clears_the_disk(fireside, told):
    fireside("memory", "learn")
    fact_id, old_rows = facts(fireside)[told[0].text]["id"], rows(profile_folder())
    declined = fireside("memory", "forget", fact_id, stdin="no\n")
    assert (declined.code, declined.out) == (1, "")
    assert all(message.text in declined.err for message in told[:2])
    assert holders(profile_folder(), old_rows[0])
    assert fireside("memory", "forget", fact_id, stdin="Yes\n").out == "Erased 1 fact, 2 messages.\n"
    assert not any(holders(profile_folder(), row) for row in old_rows)
    assert list(facts(fireside)) == [told[2].text]


def test_one_unknown_or_ambiguous_id_erases_nothing(fireside, told):
    assert "2 ids start" in fireside("chats", "delete", "trip", "--yes").err
    assert fireside("memory", "forget", told[2].id, "unknown", "--yes").code == 1
    assert fireside("memory", "forget", "", "--yes").code == 1
    assert fireside("stats", "--json").json["messages"] == 3
    assert fireside("memory", "forget", told[2].id, "--yes").out == "Erased 1 message.\n"


def test_chats_are_renamed_and_deleted(fireside, told):
    fireside("chats", "rename", "trip-p", "Summer", "plans")
    assert fireside("chats", "delete", "trip-o", "-y").out == "Erased 1 chat, 1 message.\n"
    (chat,) = fireside("chats", "list", "--json").json
    assert (chat["id"], chat["title"], chat["messages"], chat["at"]) == (
        "trip-porto",
        "Summer plans",
        2,
        AT.isoformat(),
    )


def test_everything_can_be_erased(fireside, told):
    assert "2 chats, 3 messages" in fireside("memory", "forget", "--everything").err
    assert rows(profile_folder())
    assert fireside("memory", "forget", "--everything", "--yes").code == 0
    assert rows(profile_folder()) == []


@pytest.mark.parametrize("terminal", [False, True])
def test_users_text_is_neither_markup_nor_control_codes(fireside, opened, monkeypatch, terminal):
    with opened() as session:
        session.add_messages([NewMessage(f"key {HOSTILE}", HOSTILE, speaker=HOSTILE)])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "dumb")
    listings = (["chats", "list"], ["chats", "show", "key ["], ["search", "red"], ["chats", "delete", "key ["])
    for command in (*listings, ["memory", "add", HOSTILE], ["memory", "list"]):
        result = fireside(*command)
        shown = result.out + result.err
        assert "[bold]red[/bold]" in shown, command
        assert ":smile:" in shown, command
        assert not set(shown) & set("\x1b\x07\x9b\u202e"), command
    exact = fireside("search", "red", "--json")
    assert exact.out.isascii()
    assert exact.json[0]["text"] == HOSTILE


def test_about_shows_a_page_and_a_retirement_can_be_undone(fireside, told):
    fireside("memory", "relearn")
    hint = fireside("ask", "My sister has moved to Braga.").err
    assert "No longer true: My sister lives in Porto." in hint
    page = fireside("memory", "about", "my", "sister", "--json").json
    ((current,), (past,)) = (page["timelines"][0][part] for part in ("current", "history"))
    assert (page["about"], current["attribute"], current["value"], past["value"]) == (
        "sister",
        "home",
        "Braga",
        "Porto",
    )
    own = fireside("memory", "about")
    assert (own.out.split("\t")[:2], own.err.strip()) == (["allergy", "peanuts"], "Other pages: sister.")
    fireside("memory", "restore", past["id"])
    assert facts(fireside)["My sister lives in Porto."]["current"]
