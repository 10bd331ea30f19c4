import pytest

from assistant.errors import BadInput, NotFound
from assistant.inference.encoders import Encoder
from assistant.memory.extraction import Extractor
from assistant.memory.requests import MemoryRequest, parse
from assistant.records import Barred
from assistant.service.session import Session
from tests.conftest import PASSPHRASE, edited


@pytest.mark.parametrize(
    ("text", "request_"),
    [
        ("Remember that I park on level 3.", MemoryRequest("remember", "I park on level 3.")),
        ("can you please remember my locker is 12?", MemoryRequest("remember", "My locker is 12")),
        ("Don’t forget: bins go out on Monday", MemoryRequest("remember", "Bins go out on Monday")),
        ("FORGET THAT I keep bees!", MemoryRequest("forget", "I keep bees")),
        ("please forget what I said about Tavi", MemoryRequest("forget", "Tavi")),
        ("Forget my address.", MemoryRequest("forget", "my address", certain=False)),
        ("Don't bring this up again.", MemoryRequest("mute", "")),
        ("stop bringing up my divorce", MemoryRequest("mute", "my divorce")),
        ("Do you remember that I keep bees?", None),
        ("Remember that film with the robot? What was it called?", None),
        ("Remember that time we talked about Rome", None),
        ("I can never remember that word.", None),
        ("Forget it.", None),
        ("forget that, tell me a joke", None),
        ("Don't mention it!", None),
        ("```\nRemember that I live in Oslo.\n```", None),
        ("Remember that\n\n```\nI live in Oslo.\n```", None),
    ],
)
def test_requests_in_plain_words(text, request_):
    assert parse(text) == request_


def test_the_app_confirms_remembering_and_the_model_is_not_asked(diary, session, model):
    diary.tell("I live in Graz.")
    assert diary.say("Remember that I live in Linz now.") == "Remembered: I live in Linz now."
    assert diary.known(2) == ["I live in Linz now."]
    assert "nothing was saved" in diary.say("Remember that I keep bees.", session.chats.start(incognito=True))
    assert "found nothing" in diary.say("Forget that I keep bees.")
    assert model.prompts == []


def test_what_is_not_to_be_brought_up_is_kept_but_not_recalled(diary, session):
    diary.say("My brother Tavi keeps bees in Sibiu.", "one")
    assert "Tavi" in diary.say("Don't bring this up.", "one")
    assert session.recall("Where does my brother keep his bees?") == []
    diary.memory.mute(diary.fact("Sibiu").id, False)
    assert session.recall("Where does my brother keep his bees?")


@pytest.mark.parametrize("how", ["rejected", "forgotten"])
def test_it_is_not_learned_again_from_the_same_message_but_can_be_told_anew(diary, session, how):
    message = diary.tell("I keep bees.", chat="chat")
    (diary.memory.reject if how == "rejected" else session.forget)(diary.fact("bees").id)
    assert len(session.messages("chat")) == (how == "rejected")
    session.forget("chat")
    diary.tell(message.text, chat="imported again")
    assert diary.known() == diary.memory.review_queue() == []
    assert "bees" not in repr(session._core.store.all(Barred))
    diary.tell(message.text, day=1)
    assert diary.known(2) == [message.text]


def test_rejecting_undoes_a_change_and_restoring_makes_the_gate_more_careful(diary):
    diary.tell("I live in Graz.")
    diary.tell("I've moved to Linz.", day=9)
    diary.memory.reject(diary.fact("Linz").id)
    assert diary.known(10) == ["I live in Graz."]
    diary.tell("I now live in Steyr.", day=20)
    assert diary.memory._tuning.caution() == 0
    diary.memory.restore(diary.fact("Graz").id)
    assert diary.known(21) == ["I live in Graz.", "I now live in Steyr."]
    assert diary.memory._tuning.caution() > 0


def test_rejections_tune_the_gate_for_sentences_like_them(diary, session):
    def keep(text):
        return max((statement.sure for statement in Extractor(diary.memory._tuning).read(text).statements), default=0)

    diary.tell("I like jazz.", "I like reggae.")
    assert keep("I like techno.") > 0.5
    for fact in session.facts():
        diary.memory.reject(fact.id)
    session.consolidate()
    assert keep("I like techno.") < 0.5 < keep("I'm allergic to walnuts.")


def test_a_proposal_is_not_asserted_until_it_is_kept(diary, session):
    proposed = diary.memory.propose("I keep bees in Sibiu.", diary.day(0))
    assert diary.memory.propose("I keep bees in Sibiu.", diary.day(0)) is None
    assert diary.memory.review_queue() == [proposed]
    assert diary.known() == session.recall("Where do I keep my bees?") == []
    diary.memory.keep(proposed.id)
    assert (diary.known(), diary.memory.review_queue()) == ([proposed.text], [])

    diary.memory.reject(diary.memory.propose("Owns a yacht.", diary.day(0)).id)
    assert diary.memory.propose("Owns a yacht.", diary.day(0)) is None


def test_a_doubtful_fact_waits_and_changes_nothing_until_it_is_kept(diary, monkeypatch):
    diary.tell("I live in Graz.")
    with monkeypatch.context() as patch:
        patch.setattr(diary.memory._tuning, "keep_probability", lambda *_: 0.4)
        patch.setattr(diary.memory._tuning, "caution", lambda: 0.5)
        diary.tell("I've moved to Linz.", day=9)
    (doubtful,) = diary.memory.review_queue()
    assert diary.known(10) == ["I live in Graz."]
    diary.memory.keep(doubtful.id)
    assert diary.known(10) == ["I've moved to Linz."]


def test_an_edit_changes_the_text_and_date_and_keeps_the_source(diary):
    message = diary.tell("My exam is on 12 April.")
    edited = diary.memory.edit(diary.fact("exam").id, "My exam is on 14 April.")
    assert (edited.text, edited.on.day) == ("My exam is on 14 April.", 14)
    assert [quote.text for quote in diary.memory.why(edited.id).quotes] == [message.text]


def test_an_edited_fact_is_found_by_its_new_meaning_only(session, vault_path):
    for text in ("I keep bees.", "My sister lives in Porto.", "I'm allergic to wasps."):
        session.remember(text)
    fact = session.remember("I drive a Skoda.")
    session.consolidate()
    session.memory.edit(fact.id, "I speak fluent Japanese.")
    session.close()
    with Session.open(vault_path, PASSPHRASE) as again:
        assert again.recall("What car do I have?") == []
        assert again._core.recall.vectors([fact.id])[0] @ Encoder().encode(["I speak fluent Japanese."])[0] > 0.99
        assert again.recall("Which languages do I know?")[0].id == fact.id


def test_a_pin_survives_choosing_another_version_and_coming_back(diary, session):
    diary.say("I keep bees.", "chat")
    session.consolidate()
    original = session.messages("chat")[0]
    diary.memory.pin(diary.fact("bees").id)
    "".join(edited(session, original.id, "Hello."))
    assert session.facts() == []
    session.chats.choose_version(original.id)
    session.consolidate()
    assert [(fact.text, fact.pinned, fact.message_ids) for fact in session.facts()] == [
        ("I keep bees.", True, (original.id,))
    ]


def test_bad_input(session):
    for text in (" ", "word " * 1000):
        with pytest.raises(BadInput):
            session.remember(text)
    with pytest.raises(NotFound):
        session.memory.pin("no such id")
