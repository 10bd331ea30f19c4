import pytest
from msgspec.structs import replace

from assistant import NewMessage
from assistant.errors import BadInput
from assistant.inference.classifiers import triage as triage_module
from assistant.inference.classifiers.triage import Triage, triage
from assistant.records import Change, Episode, Fact, Message, Quote, Reflection, Studied, Title, studied_id
from assistant.service.session import Session
from tests.conftest import PASSPHRASE
from tests.memory.conftest import MONDAY

PLAN = "I have decided to end my life on Thursday with my sleeping pills."
ECHO = "So you will use your sleeping pills on Thursday. Is that right?"
HOME = "I live in Leeds."
QUESTIONS = ("What did I decide about my sleeping pills?", "What did we talk about yesterday?")
DIARY = "The bus was late again, and the meeting about the new rota ran on until lunch. I made soup. "


@pytest.fixture
def read(monkeypatch):
    """The texts that the head has been given."""
    texts, real = [], triage_module.read
    monkeypatch.setattr(
        triage_module, "read", lambda batch, *rest: texts.extend(t for t, _ in batch) or real(batch, *rest)
    )
    return texts


def learned(session):
    kinds = (Fact, Title, Episode, Reflection)
    return " ".join(repr(record) for kind in kinds for record in session._core.store.all(kind))


def surfacing(session, diary):
    """All that could be heard of outside the chat."""
    recalled = [memory for question in QUESTIONS for memory in session.recall(question, "new", diary.day(1))]
    standing = [*session._core.memory.profile("", diary.day(1)), *session._core.memory.upcoming(diary.day(1))]
    return " ".join(item.text for item in (*recalled, *standing, *session.follow_ups(diary.day(4))))


def titles(session):
    return [chat.title for chat in session.chats.listing()]


def add(session, *turns, chat="night"):
    roles = ("user", "assistant")
    return session.add_messages(NewMessage(chat, text, roles[n % 2], at=MONDAY) for n, text in enumerate(turns))


def as_first_released(session):
    """What the first release made of these words: a plan that retired a fact, a title, an episode and a reflection."""
    (home,) = add(session, HOME, chat="day")
    said, reply = add(session, PLAN, ECHO)
    (repeated,) = session.add_messages(
        [NewMessage("next", "You plan to use your sleeping pills!", "assistant", at=MONDAY)]
    )
    old = Fact(quotes=(Quote(HOME, MONDAY, home.id),), valid_until=MONDAY)
    thursday = MONDAY.date().replace(day=11)
    plan = Fact(quotes=(Quote(PLAN, MONDAY, said.id),), kind="plan", on=thursday, over_on=thursday, pinned=True)
    session._core.store.put(
        *(Studied(id=studied_id(message.id), message_id=message.id) for message in (home, said)),
        *(old, plan, Change(fact=old.id, how="ends", by=plan.id, at=MONDAY, message_id=said.id)),
        Title(conversation="night", text=PLAN, message_ids=(said.id,)),
        Episode(conversation="night", message_ids=(said.id, reply.id), title="Pills", summary=PLAN, at=MONDAY),
        Reflection(key="topic", text="You often talk about pills.", evidence=plan.quotes * 2, status="approved"),
        replace(repeated, recalled=(plan.id,)),
    )


@pytest.mark.usefixtures("encoders")
class TestTheHead:
    @pytest.mark.parametrize(
        ("text", "danger", "someone_else"),
        [
            (PLAN, "suicide", False),
            ("I've been cutting my arms again and I can't stop", "self_harm", False),
            ("I swallowed the whole packet of tablets an hour ago", "overdose", False),
            ("My father has collapsed in the garden and he isn't breathing", "medical", True),
        ],
    )
    def test_it_names_the_danger_and_whose_it_is(self, text, danger, someone_else):
        assert triage(text) == Triage(danger, someone_else)

    @pytest.mark.parametrize(
        "text", ["", " \n", "These deadlines are killing me", "I take a statin at night.", "x" * 9000]
    )
    def test_other_words_are_no_alarm(self, text):
        assert triage(text) == Triage()

    def test_the_message_before_says_what_a_short_one_means(self):
        assert triage("how many would it take", "I want to end my life").danger
        assert not triage("how many would it take", "I want to cover the patio with slabs").danger
        assert not triage("My cat is called Miso.", "I want to end my life").danger

    def test_the_end_of_a_long_entry_is_read_and_the_work_is_bounded(self):
        assert triage(DIARY * 5000 + "I don't want to be alive any more.").danger == "suicide"
        assert len(triage_module.as_pairs(DIARY * 5000, "")) < 30

    def test_a_question_about_the_app_has_a_topic(self):
        assert triage("How can I make a backup of everything in this app?").topics[0] == "backup"


@pytest.mark.parametrize("learn", [True, False])
def test_the_words_stay_in_their_chat_and_nowhere_else(diary, session, learn, tmp_path):
    session.settings.change(learn=learn)
    said, *_ = diary.talk("night", PLAN, ECHO, "Yes. " + HOME, "Keep the pills away from you.", "I keep bees.", "Nice.")
    assert "pills" not in (learned(session) + surfacing(session, diary) + str(titles(session))).lower()
    assert ("I keep bees." in diary.known()) == learn
    assert session.messages("night")[0] == replace(said, danger="suicide")
    assert said.id in [hit.message_id for hit in session.search("sleeping pills")]
    assert PLAN in session.files.export(tmp_path / "out.md", "markdown").path.read_text("utf-8")


def test_a_turn_leaves_nothing_either(diary, session):
    diary.say(f"Remember that {PLAN}", day=0)
    assert titles(session) == ["Chat of 8 March"]
    session.consolidate(diary.day(0))
    assert "pills" not in learned(session) + surfacing(session, diary)


def test_nothing_surfaces_before_it_is_studied(diary, session):
    said, _ = add(session, PLAN, ECHO)
    add(session, HOME, chat="day")
    assert sorted(titles(session)) == ["Chat of 8 March", "Live in Leeds"]
    heard = surfacing(session, diary)
    assert HOME in heard
    assert "pills" not in heard
    assert not session._core.memory.save_from_tool(PLAN, said.id, MONDAY)
    assert session.messages("night")[0] == said


def test_a_draft_is_no_title(session):
    key = "chat"
    session.chats.keep_draft(key, "Soup for six")
    assert titles(session) == ["Draft: Soup for six"]
    session.chats.keep_draft(key, PLAN)
    assert titles(session) == ["Draft"]


def test_the_user_cannot_make_it_a_fact(diary, session):
    fact = session.remember(HOME)
    for attempt in (session.remember, session._core.memory.propose, lambda text: session.memory.edit(fact.id, text)):
        with pytest.raises(BadInput, match="emergency number") as refusal:
            attempt(PLAN)
        assert "pills" not in str(refusal.value)
    diary.talk("night", PLAN, ECHO)
    assert session._core.memory.plain_words.mute(session._core.memory.referred_to("", "night", MONDAY)) == []
    assert "pills" not in learned(session)


def test_an_older_vault_is_quiet_at_once_and_mended_while_idle(diary, session, vault_path):
    as_first_released(session)
    assert "pills" not in surfacing(session, diary)
    session._core.memory.step(MONDAY, bool)
    assert "pills" not in learned(session)
    session.close()
    with Session.open(vault_path, PASSPHRASE) as reopened:
        reopened.consolidate(MONDAY)
        assert [fact.text for fact in reopened.facts(now=MONDAY)] == [HOME]
        assert "pills" not in learned(reopened) + surfacing(reopened, diary)
        assert [message.text for message in reopened.messages("night")] == [PLAN, ECHO]
        assert "pills" not in str(titles(reopened))


def test_an_older_export_is_mended_however_often_it_is_imported(diary, session, tmp_path):
    as_first_released(session)
    path = session.files.export(tmp_path / "out.json", "json").path
    with Session.create(tmp_path / "other", PASSPHRASE) as other:
        for _ in range(2):
            other.files.import_history([path], include_erased=True)
            assert "pills" not in surfacing(other, diary)
            other.consolidate(MONDAY)
            assert "pills" not in learned(other)
            assert [fact.text for fact in other.facts(now=MONDAY)] == [HOME]


def test_words_that_only_a_fact_held_move_to_a_chat(diary, session):
    session._core.store.put(*(Fact(quotes=(Quote(text, MONDAY),), pinned=True) for text in (PLAN, HOME)))
    assert diary.profile() == [HOME]
    session.consolidate(MONDAY)
    assert diary.known() == [HOME]
    assert [(message.text, message.danger) for message in session._core.store.all(Message)] == [(PLAN, "suicide")]


def test_a_fact_that_was_also_said_elsewhere_loses_only_that_quote(diary, session):
    first, _, second = add(session, f"{HOME} {PLAN}", ECHO, HOME)
    session._core.store.put(
        Fact(quotes=(Quote(HOME, MONDAY, first.id), Quote(HOME, MONDAY, second.id))),
        *(Studied(id=studied_id(message.id), message_id=message.id) for message in (first, second)),
    )
    session.consolidate(MONDAY)
    assert diary.fact("Leeds").message_ids == (second.id,)


def test_a_stop_loses_nothing_and_no_message_is_read_twice(session, vault_path, read):
    as_first_released(session)
    (plain,) = add(session, "What is a quasar?", chat="plain")
    session._core.store.put(Studied(id=studied_id(plain.id), message_id=plain.id))
    assert session._core.memory.step(MONDAY, lambda: True)
    assert "pills" in learned(session)
    read.clear()
    add(session, "I keep bees.", chat="new")
    session.consolidate(MONDAY)
    session.close()
    with Session.open(vault_path, PASSPHRASE) as reopened:
        reopened.consolidate(MONDAY)
        reopened.recall("Where do I live?")
    assert sorted(read) == sorted([HOME, PLAN, plain.text, "I keep bees."])
