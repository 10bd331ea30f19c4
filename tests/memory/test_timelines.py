"""Whom and what facts are about, and which of them may take another's place."""

from datetime import date

import pytest

from assistant.errors import BadInput, NotFound
from assistant.inference.classifiers.fact_labels import KEPT_KINDS
from assistant.inference.classifiers.fact_reading import ValueReading
from assistant.memory import standing_facts
from assistant.memory.statements import Statement, tidied
from assistant.records import Conversation
from tests.memory.conftest import MONDAY


def shapes(diary, day=1):
    return {(fact.about, fact.attribute, fact.value) for fact in diary.session.facts(now=diary.day(day))}


def test_a_message_with_three_facts_gives_three(diary):
    diary.tell("i live in tartu, work as a welder and im allergic to kiwi")
    assert shapes(diary) == {("you", "home", "tartu"), ("you", "occupation", "welder"), ("you", "allergy", "kiwi")}
    assert [fact.value for fact in diary.session.facts() if fact.confidential] == ["kiwi"]


def test_a_relation_a_name_and_a_pronoun_mean_one_person(diary, session):
    diary.tell("My sister lives in Porto.", "I live in Graz.")
    intro, _, _ = diary.talk("gift", "My sister is called Ana.", "How nice.", "She works as a vet.", day=1)
    diary.tell("Ana has moved to Braga.", day=9)
    assert shapes(diary, 10) >= {("you", "home", "Graz"), ("Ana", "home", "Braga"), ("Ana", "occupation", "vet")}
    assert (diary.fact("Porto").about, diary.fact("Porto", 10).current) == ("Ana", False)

    page = diary.memory.about("my sister", diary.day(10))
    (home,) = (line for line in page.timelines if line.attribute == "home")
    assert ([f.value for f in home.current], [f.value for f in home.history]) == (["Braga"], ["Porto"])
    assert page == diary.memory.about("ANA", diary.day(10))
    with pytest.raises(NotFound, match="sister Ana"):
        diary.memory.about("Bruno")

    diary.session._core.eraser.drop([intro.id])
    assert "Ana" not in repr(diary.fact("vet"))


def test_two_people_with_one_relation_keep_their_own_facts(diary):
    diary.tell("My son Ivo is 7.", "My son Tam is 9.")
    diary.tell("Ivo is 8 now.", day=30)
    assert {(who, value) for who, attribute, value in shapes(diary, 31) if attribute == "age"} == {
        ("Ivo", "8"),
        ("Tam", "9"),
    }
    with pytest.raises(BadInput, match="Ivo"):
        diary.memory.about("son")


def test_values_that_stand_side_by_side_stay_and_other_news_retires_nothing(diary):
    told = ("I'm allergic to kiwi.", "I play the oboe.", "My dentist is Dr Sallis.", "I drive a Fiat.")
    diary.tell(*told)
    diary.tell("I'm allergic to wasps.", "I play the harp.", "I finally switched to a new laptop, a Dell.", day=9)
    assert set(diary.known(10)) > set(told)


def test_a_correction_replaces_and_keeps_whom_it_is_about(diary):
    diary.talk("chat", "My daughter Mia is 6.", "What a lovely age.", "sorry she's 7 not 6")
    assert {shape for shape in shapes(diary) if shape[1] == "age"} == {("Mia", "age", "7")}


def test_there_and_back_again_in_any_order(diary):
    diary.tell("My favourite colour is blue.")
    diary.tell("My favourite colour is blue.", day=200)
    diary.tell("My favourite colour is green.", day=100)
    facts = diary.session.facts(history=True, now=diary.day(300))
    assert [(fact.value, fact.current) for fact in facts] == [("blue", False), ("green", False), ("blue", True)]


def test_nothing_crosses_a_projects_wall_unless_it_is_pinned(diary, session):
    session._core.chats.update("plans", project="Abroad")
    diary.tell("I live in Leeds.")
    diary.tell("I have moved to Lisbon.", "My interview at Globex is tomorrow.", chat="plans", day=1)
    assert [memory.text for memory in session.recall("Where do I live?", now=diary.day(2))] == ["I live in Leeds."]
    assert diary.fact("Leeds", 2).current
    assert diary.memory.opening(Conversation(at=diary.day(4), project="Work"), diary.day(4)) is None
    assert "Globex" in diary.memory.opening(session._core.chats.get("plans"), diary.day(4))[0]
    diary.memory.pin(diary.fact("Lisbon").id)
    assert diary.profile(project="Work") == ["I have moved to Lisbon."]


def test_moving_a_chat_into_a_project_undoes_what_it_retired_outside(diary, session):
    diary.tell("I live in Leeds.")
    diary.tell("I have moved to Lisbon.", chat="plans", day=1)
    assert not diary.fact("Leeds", 2).current
    session._core.chats.update("plans", project="Abroad")
    session.consolidate()
    assert diary.fact("Leeds", 2).current


def test_what_recurs_or_was_asked_for_does_not_fade(diary):
    diary.tell("I have choir on Thursday evenings.", "My mum's birthday is on 3 March.")
    for text in ("my rent is due on the 1st.", "my passport interview is on Friday."):
        diary.say(f"Remember that {text}")
    assert len(diary.known(900)) == 4


def test_a_date_in_figures_is_read_in_the_users_own_order(diary):
    diary.tell("My son was born on 01/25/2019.")
    diary.tell("My surgery is on 04/03/2028.", day=1)
    assert diary.fact("surgery").on == date(2028, 4, 3)


def test_lines_to_translate_are_no_facts_until_that_ends(diary):
    diary.tell("I live in Leeds.")
    diary.talk(
        "french",
        *("Translate everything I type next into French", "Bien sûr.", "I live in Marseille.", "J'habite à Marseille."),
        *("My name is Claude.", "Je m'appelle Claude.", "ok thats enough french. im allergic to kiwi, any snack ideas"),
        day=1,
    )
    assert shapes(diary, 2) == {("you", "home", "Leeds"), ("you", "allergy", "kiwi")}


def test_all_of_a_long_message_is_read(diary):
    log = "The pump was greased and the filter was changed. "
    diary.tell(f"{log * 130}My locker is number 212 at the Eastside gym. {log * 40}")
    assert any("212" in text for text in diary.known())


def test_facts_are_read_in_other_languages(diary):
    diary.tell("Ich wohne in Kassel.")
    diary.tell("Ich bin letzte Woche nach Ulm gezogen.", day=40)
    assert shapes(diary, 41) == {("you", "home", "Ulm")}


def test_a_pinned_fact_never_leaves_the_profile_unseen(diary, session, monkeypatch):
    diary.memory.pin(session.remember("I am allergic to peanuts.").id)
    for word in ("ash", "birch", "cedar", "elm", "fir", "hazel", "oak"):
        diary.memory.pin(session.remember(f"The {word} in the garden {'must be watered well ' * 5}in June.").id)
    assert (len(diary.profile()), session.vault.notices()) == (8, [])
    monkeypatch.setattr(standing_facts, "PINNED_CHARACTERS", 800)
    left_out = [fact.text for fact in session.facts() if fact.crowded_out]
    assert left_out and {*left_out, *diary.profile()} == {fact.text for fact in session.facts()}
    assert "I am allergic to peanuts." in diary.profile()
    assert "no room" in session.vault.notices()[0]


def test_a_memory_marked_wrong_waits_for_review_until_the_mark_is_undone(diary, session):
    diary.tell("I live in Leeds.")
    fact = diary.fact("Leeds")
    diary.say("Where do I live?")
    reply = session.messages("now")[-1]
    session.memory.mark(reply.id, fact.id, wrong=True)
    assert (diary.known(), [f.id for f in session.memory.review_queue()]) == ([], [fact.id])
    session.memory.unmark(reply.id, fact.id)
    assert [memory.id for memory in session.recall("Where do I live?")] == [fact.id]


@pytest.mark.parametrize("answer", ["York", "I live in York."])
def test_thats_wrong_offers_to_correct_the_fact(diary, model, answer):
    diary.tell("I live in Leeds.")
    model.replies = ["You live in Leeds."]
    diary.say("Where do I live?")
    assert "“I live in Leeds.”" in diary.say("That's wrong.")
    assert diary.say(answer).startswith("Corrected")
    assert shapes(diary, 2) == {("you", "home", "York")}
    diary.session.memory.start_relearning()
    diary.session.consolidate()
    assert shapes(diary, 2) == {("you", "home", "York")}


def test_a_change_of_subject_after_thats_wrong_corrects_nothing(diary, model):
    diary.tell("I live in Leeds.")
    model.replies = ["You live in Leeds."]
    for text in ("Where do I live?", "That's wrong.", "never mind, my dog has fleas"):
        diary.say(text)
    assert diary.fact("Leeds").current


def test_thats_wrong_about_anything_else_goes_to_the_model(diary, model):
    diary.tell("My name is Odile.")
    model.replies = ["Sydney is the capital.", "Sorry, it is Canberra."]
    diary.say("What is the capital of Australia?")
    assert diary.say("That's wrong.") == "Sorry, it is Canberra."


def test_a_confidence_that_is_joined_to_a_plain_fact_stays_one():
    text = "I swim for my arthritis."

    def statement(value, attribute, sure):
        start, kinds = text.index(value), {**dict.fromkeys(KEPT_KINDS, 0.0), "fact": 1.0}
        place, quote = (start, start + len(value)), (0, len(text))
        return Statement(
            text, quote, ValueReading(1, place, quote, attribute, 1, b"", kinds, False, False, None, None), sure
        )

    (joined,) = tidied([statement("swim", "exercise", 0.9), statement("arthritis", "condition", 0.6)])
    assert (joined.value, joined.fact(MONDAY).delicate) == ("swim", True)
