from datetime import date, timedelta

import pytest

from assistant import NewMessage
from assistant.records import Conversation, Entry, Message, Timing, aware
from assistant.service.session import Session
from assistant.settings import profile_folder
from tests.conftest import PASSPHRASE

pytestmark = pytest.mark.usefixtures("notified")


def mention(session, chat, words, act="event", **entry):
    """As if the planner had read it in a message."""
    (message,) = session.add_messages([NewMessage(chat, f"By the way, {words}")])
    session._core.store.put(Entry(act=act, message_id=message.id, words=words, **{"at": message.at} | entry))
    return message


def tomorrow():
    return Timing(date.today() + timedelta(1))


async def test_a_reminder_rings_beside_typing_on_a_page_and_while_locked(chatting, clock, notified):
    async with chatting() as user:
        planner = user.session.planner
        planner.schedule("call [b]the[/b] vet", "in 5 minutes", rings=True)
        await user.press("d", "s")
        clock.put_on(minutes=6)
        await user.sees("call [b]the[/b] vet Alt+X Done Alt+S Snooze")
        await user.press("x", " ", "s", "alt+s")
        await user.sees("Snoozed")
        await user.misses("Alt+X")
        assert user.chat.pane.composer.text == "dsx s"
        await user.press("f1")
        clock.put_on(minutes=11)
        await user.sees("Reminder: call [b]the[/b] vet")
        user.app.clear_notifications()  # One that went would move the bar from under the mouse.
        await user.press("escape")
        await user.until(lambda: "Alt+X" in user.text.split("\n")[1])
        await user.click("Alt+X Done")
        await user.misses("Alt+X")
        assert planner.due() == []

        planner.schedule("take the pills", "in 5 minutes", rings=True)
        await user.press("ctrl+l")
        await user.sees("Locked.")
        assert not user.shows("reminder")
        await user.type(PASSPHRASE)
        clock.put_on(minutes=6)
        await user.sees("A reminder is due. Unlock to see it.")
        assert not user.shows("pills")
        await user.until(lambda: len(notified) == 3)
        await user.press("enter")
        await user.sees("take the pills Alt+X Done")
    assert notified == ["A reminder is due"] * 3


async def test_the_agenda_by_keyboard(chatting, tmp_path):
    async with chatting() as user:
        session = user.session

        def on(days):
            return [item.text for item in session.agenda(*[date.today() + timedelta(days)] * 2)]

        await user.press("f9")
        await user.sees("Nothing is on")
        await user.press("a")
        await user.enter("[red]Choir")
        await user.enter("whenever")
        await user.sees("not a time that I can read")
        await user.press("ctrl+u")
        await user.enter("tomorrow at 7pm")
        await user.sees("Tomorrow,", "19:00 [red]Choir")
        await user.press("m")
        await user.enter("in 20 days")
        await user.sees("Moved", "Nothing is on")
        await user.press("l")
        await user.sees("19:00 [red]Choir")
        await user.press("u")
        await user.sees("Undone", "Nothing is on")
        assert on(1) == ["[red]Choir"]
        await user.press("y", "t")
        await user.until(lambda: on(20) == ["[red]Choir"])

        session.planner.schedule("Walk", "every day", rings=False)
        await user.sees("Walk", "Tomorrow,")
        await user.press("end", "d")
        await user.sees("Every time")
        await user.press("enter")
        await user.until(lambda: (on(12), on(13), on(14)) == (["Walk"], [], ["Walk"]))
        await user.press("x")
        await user.sees("NOT encrypted")
        await user.press("ctrl+u")
        await user.enter(str(tmp_path / "agenda.ics"))
        await user.sees("Exported 2 events")
        assert "Choir" in (tmp_path / "agenda.ics").read_text()
        await user.press("d")
        await user.sees("Every time")
        await user.press("down", "enter")
        await user.sees("Nothing is on")
        await user.press("left")
        await user.sees("Moved: [red]Choir")
        await user.press("u")
        await user.sees("undone")
        assert on(1) == ["Walk"]


async def test_lists_their_sources_and_undoing_in_the_chat(chatting, vault):
    with vault() as session:
        mention(session, "old", "clear the loft", "task", at=aware(None) - timedelta(200))
        mention(session, "new", "book the MOT", "task")
    async with chatting() as user:
        await user.enter("/lists")
        await user.sees("To do", "○ book the MOT", "▸ 1 item from long ago")
        await user.press("down", "enter")
        await user.sees("○ clear the loft")
        await user.press("down", "space")
        await user.misses("long ago")
        assert user.session.planner.latest_changes(1)[0].text == "Ticked off the to do list: clear the loft"
        await user.press("a")
        await user.enter("post the card")
        await user.sees("○ post the card")
        await user.press("home", "enter")
        await user.sees("By the way, book the MOT", "✓ Added to the to do list: book the MOT undo")
        await user.press("f8")
        await user.sees("Undone.", "redo")
        assert [item.text for item in user.session.lists()["to do"]] == ["post the card"]
        await user.click("redo")
        await user.misses("Undone.")
        assert len(user.session.lists()["to do"]) == 2


async def test_a_new_chat_opens_with_what_is_on(chatting, vault):
    with vault() as session:
        mention(session, session.chats.start("Work", incognito=False), "the audit", when=tomorrow())
        first, *_ = (mention(session, "home", f"event {number}", when=tomorrow()) for number in range(7))
        opening = Message(conversation="asked", text="How was it?", role="assistant", at=first.at, position=0)
        session._core.store.put(Conversation(id="asked", at=first.at), opening)
    async with chatting() as user:
        await user.sees("Tomorrow event 0", "event 4 and 2 more")
        assert user.session.messages(user.chat.pane.key) == []
        with Session.connect(profile_folder(), PASSPHRASE) as other:
            other.forget(first.id)
            await user.sees("Tomorrow event 1", "and 1 more")
            other.settings.change(today=False)
            await user.misses("event 1")
            other.settings.change(today=True)
        await user.chat.pane.switch_to("asked")
        await user.sees("Tomorrow event 1", "How was it?")
        await user.press("ctrl+g")
        await user.sees("INCOGNITO")
        assert not user.shows("event 1")
        await user.chat.pane.start("Work")
        await user.sees("Tomorrow the audit")
        assert not user.shows("event 1")
        await user.send("Hello")
        await user.misses("the audit")
