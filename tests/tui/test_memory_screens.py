from datetime import datetime, timedelta

from msgspec.structs import replace

from assistant.records import Fact, NewMessage, Quote, Reflection, aware
from tests.conftest import PASSPHRASE


def tell(session, text, **fields):
    """A message and the fact in it. What the gates make of words is tested elsewhere."""
    (message,) = session.add_messages([NewMessage(None, text, at=fields.pop("at", None))])
    session._core.store.put(fact := Fact(quotes=(Quote(text, message.at, message.id),), **fields))
    return fact


def facts(user):
    return [fact.text for fact in user.session.facts()]


async def test_what_is_said_is_remembered_while_idle_and_can_be_undone(chatting):
    async with chatting(learning=True) as user:
        await user.send("I am allergic to peanuts.")
        await user.sees("✓ remembered: I am allergic to peanuts.")
        await user.click("undo")
        await user.misses("✓ remembered")
        assert facts(user) == []


async def test_a_recalled_memory_shows_its_date_leads_to_its_source_and_can_be_marked(chatting, vault):
    with vault() as session:
        (told,) = session.add_messages([NewMessage("old", "My sister lives in Porto.", at=datetime(2024, 3, 5, 12))])
    async with chatting() as user:
        await user.send("Where does my sister live?")
        await user.sees("recalled from 5 Mar 2024: My sister lives in Porto.")
        asked_in = user.chat.pane.key
        await user.click("5 Mar 2024:")
        await user.sees("▌ ┃ My sister lives in Porto.")
        await user.chat.pane.switch_to(asked_in)
        await user.press("ctrl+up", "end", "w")
        await user.sees("Marked as wrong", "marked wrong")
        assert told.id not in [memory.id for memory in user.session.recall("Where does my sister live?")]


async def test_many_memories_are_folded_and_those_in_view_are_left_out(chatting, vault):
    with vault() as session:
        old = session.add_messages(NewMessage("old", f"Memory {n}.") for n in range(6))
        asked, reply = session.add_messages([NewMessage("new", "Well?"), NewMessage("new", "So.", role="assistant")])
        session._core.store.put(replace(reply, recalled=(asked.id, *(message.id for message in old))))
    async with chatting() as user:
        await user.chat.pane.switch_to("new")
        await user.click("and 3 more")
        await user.sees("today: Memory 0.", "today: Memory 5.")
        assert not user.shows("today: Well?")
        user.session.add_messages(NewMessage("new", "Later.") for _ in range(30))
        user.chat.pane.unfolded = frozenset()
        await user.chat.pane.reread()
        assert [entry.label for entry in user.chat.pane.shown.entries if hasattr(entry, "label")] == ["6 recalled"]


async def test_the_user_is_told_of_a_masked_secret(chatting):
    async with chatting() as user:
        await user.send("My wifi password is Tr0ub4dor&3")
        await user.sees("masked in memory")


async def test_forgetting_in_plain_words_shows_what_goes_and_asks(chatting, vault):
    with vault() as session:
        tell(session, "My sister lives in Porto.")
    async with chatting() as user:
        await user.send("Forget that my sister lives in Porto")
        await user.sees("This will be erased for good", '"yes" erases it')
        await user.send("yes")
        await user.sees("Forgotten.")
        await user.press("up", "up")
        assert facts(user) == [] and not user.shows("Porto")


async def test_a_new_chat_asks_once_how_an_event_went(chatting, vault):
    day = (aware(None) - timedelta(days=2)).date()
    with vault() as session:
        tell(
            session,
            "My driving test is on Monday.",
            kind="event",
            on=day,
            over_on=day,
            at=datetime.now() - timedelta(5),
        )
    async with chatting() as user:
        await user.sees("driving test", "How did it go?")
        assert not user.shows("recalled")
        await user.press("ctrl+n")
        await user.in_chat()
        assert user.chat.pane.transcript.entries == []


async def test_facts_are_searched_pinned_muted_reworded_and_forgotten(chatting, vault):
    with vault() as session:
        tell(session, "I keep [red]bees.")
        tell(session, "I play the cello.")
    async with chatting() as user:
        await user.press("ctrl+t")
        await user.sees("I keep [red]bees.", "I play the cello.")
        await user.press("/")
        await user.enter("BEES")
        await user.misses("cello")
        await user.press("p")
        await user.sees("★", "holds in every chat")
        await user.press("m")
        await user.sees("never brought up")
        await user.press("e")
        await user.sees("Reword")
        await user.press("ctrl+u")
        await user.enter("I keep bees on the roof.")
        await user.misses("Reword")
        await user.sees("★", "I keep bees on the roof.", "you said: “I keep [red]bees.”")
        await user.press("d")
        await user.sees("1 message", "1 fact")
        await user.press("y")
        await user.sees("Nothing here has those words.")
        assert facts(user) == ["I play the cello."]
        assert user.session.chats.find("bees") == []
        await user.press("escape")
        await user.sees("I play the cello.")
        await user.press("enter")
        await user.sees("▌ ┃ I play the cello.")


async def test_doubtful_facts_and_reflections_wait_for_review(chatting, vault):
    with vault() as session:
        doubtful = tell(session, "I might move to Ghent.", status="review")
        session._core.store.put(Reflection(key="moving", text="Moving comes up often.", evidence=doubtful.quotes))
    async with chatting() as user:
        await user.click("2 to review")
        await user.sees("not used until you keep it")
        await user.press("x")
        await user.sees("shapes replies only if you keep it")
        await user.press("k")
        await user.sees("Nothing to review.")
        await user.press("left")
        await user.sees("Moving comes up often.", "It holds in every chat.")
        assert facts(user) == []


async def test_everything_is_erased_only_with_the_passphrase(chatting, vault):
    with vault() as session:
        tell(session, "I play the cello.")
    async with chatting(size=(80, 30)) as user:
        await user.enter("/settings")
        await user.click("Erase everything…")
        await user.sees("1 chat, 1 message and 1 fact")
        await user.enter("a guess")
        await user.sees("not this vault's passphrase")
        assert facts(user) != []
        await user.enter(PASSPHRASE)
        await user.in_chat()
        assert (facts(user), user.session.chats.listing()) == ([], [])


async def test_a_retirement_is_shown_and_undone_and_each_person_has_a_page(chatting, vault):
    with vault() as session:
        session.add_messages(NewMessage(text, text) for text in ("I live in Graz.", "My sister Ana works as a vet."))
        session.consolidate()
    async with chatting(learning=True) as user:
        await user.send("I have moved to Linz.")
        await user.sees("no longer true: I live in Graz.")
        await user.press("ctrl+t")
        await user.sees("home Linz", "it replaced: “I live in Graz.”", "→ Ana (sister)")
        await user.press("end", "enter")
        await user.sees("About Ana", "occupation vet")
        await user.press("escape")
        await user.sees("home Linz")
        await user.press("escape")
        await user.in_chat()
        await user.press("f8")
        await user.misses("no longer true")
        assert {"I live in Graz.", "I have moved to Linz."} <= set(facts(user))
