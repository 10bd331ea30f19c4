from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant import NewMessage
from assistant.inference.classifiers.question import ASKS, Reading
from assistant.recall.query import Query
from assistant.recall.scoring import Candidate
from assistant.recall.selection import select
from assistant.records import Message, aware

NOW = datetime(2026, 12, 1, 12)
CARS = {
    2: "I drive a red Fiat Panda.",
    5: "Picked up the keys to my Volvo estate, and I love driving it.",
    9: "These days I drive a Kia Niro.",
}


def live(session, *more):
    told = [NewMessage(f"chat {month}", text, at=datetime(2026, month, 10)) for month, text in CARS.items()]
    told += [NewMessage(text, text, at=datetime(2026, 10, n)) for n, text in enumerate(more, 1)]
    return session.add_messages(told)


def marks(session, question):
    return [(memory.text, memory.outdated) for memory in session.recall(question, now=NOW)]


def test_now_then_and_history(session):
    live(session, "I teach cello at the music school.")
    present = marks(session, "What car do I drive?")
    assert [text for text, outdated in present if not outdated] == [present[0][0]] == [CARS[9]]
    session.consolidate(NOW)  # The present value needed no learning.
    assert marks(session, "Which car did I have in June?")[0] == (CARS[5], True)
    assert marks(session, "What was I driving before this car?")[0] == (CARS[5], True)
    assert dict(marks(session, "Which cars have I had over the year?")) == {
        CARS[2]: True,
        CARS[5]: True,
        CARS[9]: False,
    }


def test_values_that_stand_side_by_side_are_gathered_and_not_marked(session):
    played = ["I play the cello.", "I took up the banjo last winter.", "My trumpet practice annoys the neighbours."]
    live(session, *played)
    session.consolidate(NOW)
    assert set(marks(session, "What instruments do I play?")) >= {(text, False) for text in played}


def test_the_reply_points_out_a_stale_premise(session, model):
    live(session)
    session.consolidate(NOW)
    assert "out of date" not in "".join(session.chat("Since I drive a Kia Niro, which tyres would suit?", now=NOW))
    reply = "".join(session.chat("Since I drive a Fiat Panda, which roof box would fit?", now=NOW))
    assert reply.startswith("That may be out of date.")
    assert "Kia Niro" in reply
    assert f'(since changed): "{CARS[2]}"' in model.prompts[-1]
    session.consolidate(NOW)
    assert not [fact for fact in session.facts(now=NOW) if "Fiat" in fact.text]
    assert any("Kia" in fact.text for fact in session.facts(now=NOW))


def test_an_old_value_is_no_evidence_for_the_present(session, model):
    live(session)
    model.replies = [" you drive a red Fiat Panda."]
    reply = "".join(session.chat("What car do I drive?", now=NOW))
    assert "Kia" in reply
    assert "Fiat" not in reply


def test_a_list_that_the_model_cuts_short_is_completed(session, model):
    live(session)
    session.consolidate(NOW)
    model.replies = [" you drive a Kia Niro."]
    reply = "".join(session.chat("Which cars have I had over the year?", now=NOW))
    assert [reply.count(make) for make in ("Fiat", "Volvo", "Kia")] == [1, 1, 1]


def test_a_lead_in_that_repeats_the_question_is_no_list(session, model):
    doses = {2: "I take 5 mg of bisoprolol.", 6: "My bisoprolol went up to 10 mg."}
    session.add_messages(NewMessage(text, text, at=datetime(2026, month, 1)) for month, text in doses.items())
    session.consolidate(NOW)
    model.parameters, model.replies = 3_000_000_000, ["Here are the doses of bisoprolol you have taken:\n\n1. 80 mg"]
    reply = "".join(session.chat("List every dose of bisoprolol that I have been on.", now=NOW))
    assert all(text in reply for text in doses.values())


def test_the_sentence_with_the_fact_is_shown_and_not_only_the_request_beside_it(session):
    told = (
        "Give me five quick ideas for a dinner that I can cook on a weeknight, as I am tired of pasta and of rice, "
        "and would like something that I can put on the table in half an hour with one pan. Nothing too fancy, and "
        "nothing that needs a long list of things from the shop, as I only get there on Saturdays. "
        "I am allergic to sesame."
    )
    live(session, told)
    session.consolidate(NOW)
    assert any("sesame" in text for text, _ in marks(session, "What should I cook for dinner tonight?"))


def test_when_gives_the_day_of_the_event(session, model):
    session.add_messages([NewMessage("a", "I ran my first half marathon yesterday.", at=datetime(2026, 5, 11, 9))])
    assert session.recall("When did I run the half marathon?", now=NOW)[0].on == date(2026, 5, 10)
    model.replies = [" it was in June."]
    assert "Sunday 10 May 2026" in "".join(session.chat("When did I run the half marathon?", now=NOW))


def test_about_me_is_a_line_for_each_thing_that_holds(session):
    live(session, "My name is Oona.", "I live in Turku.", "I work as a surveyor.", "My brother Tavi keeps bees.")
    session.consolidate(NOW)
    mine = " ".join(text for text, _ in marks(session, "What do you know about me?"))
    assert all(word in mine for word in ("Oona", "Turku", "surveyor", "Kia"))
    assert "Fiat" not in mine
    assert "bees" in marks(session, "What do you know about Tavi?")[0][0]


def test_the_question_after_a_long_paste_is_read(session):
    live(session)
    paste = "The terms of this policy apply to every claim that is made within the period of cover. " * 40
    assert marks(session, f"{paste}\n\nWhat car do I drive?")[0] == (CARS[9], False)


@given(st.lists(st.tuples(st.integers(1, 300), st.floats(0, 1)), min_size=1, max_size=12), st.sampled_from(ASKS))
def test_only_what_a_later_answer_follows_is_overtaken(said, ask):
    scored = [
        Candidate(
            Message(
                conversation=str(n), text="x", role="user", at=aware(datetime.fromordinal(739_000 + day)), position=0
            ),
            odds=odds,
        )
        for n, (day, odds) in enumerate(sorted(said, key=lambda one: -one[1]))
    ]
    reading = Reading({name: float(name == ask) for name in ASKS}, 0, 0, {}, None)
    chosen = select(Query("what", (), None, reading, aware(NOW)), scored)
    assert set(chosen.answers) <= set(chosen.shown) <= set(scored)
    assert set(chosen.answers).isdisjoint(chosen.misleading)
    assert all(any(other.record.at > one.record.at for other in scored) for one in chosen.overtaken)
    assert not chosen.overtaken or ask in ("now", "then", "history", "premise")


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("I'm allergic to peanuts.", "I'm allergic to penicillin.", "What is my allergy?"),
        ("I'm allergic to peanuts.", "I'm allergic to kiwi.", "Since I'm allergic to peanuts, which snacks are safe?"),
        ("I play the cello.", "I play the banjo.", "Since I play the cello, which rosin should I buy?"),
        ("My son Aki is six.", "My son Eero was born today.", "What is my son called?"),
    ],
)
def test_one_more_of_something_does_not_outdate_the_first(session, first, second, message):
    live(session, first, second)
    session.consolidate(NOW)
    found = marks(session, message)
    assert any(first[:10] in text for text, _ in found)
    assert not any(outdated for text, outdated in found if text[:10] in first + second)
