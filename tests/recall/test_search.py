from datetime import datetime

import pytest

from assistant import NewMessage
from assistant.errors import BadInput

SAID = [
    "The parcel's reference is A-1042.",
    "The other parcel's reference is A-1043.",
    "Zoë Ångström runs the choir.",
    "我哥哥在西安开了一家面馆。",
    "週末は京都で陶芸を習っています。",
    "The boiler was serviced and needs a new valve.",
]


def test_codes_names_accents_and_unspaced_scripts_are_found(session, tell):
    stored = tell(*SAID)
    queries = {"A-1042": 0, "a1043": 1, "zoe angstrom": 2, "面馆在哪里": 3, "陶芸": 4, "heating repair": 5}
    found = {query: session.search(query, k=1)[0].message_id for query in queries}
    assert found == {query: stored[n].id for query, n in queries.items()}


def test_a_long_message_is_searchable_and_quoted_to_its_end(session, tell):
    filler = " ".join(f"Item {n} on the agenda was put off until the next meeting." for n in range(80))
    *_, long = tell(*SAID, f"{filler} Lastly, I store my kayak in the barn behind the mill.")
    assert session.search("where is the canoe kept", k=1)[0].message_id == long.id
    assert "barn behind the mill" in session.recall("Where do I store my kayak?")[0].text


def test_an_answer_is_found_by_the_question_before_it(session, tell):
    tell(*SAID)
    answer = "Gladstone, after the bag."  # Said twice in one chat, so only the question before tells them apart.
    van = ("I got a van!", "What is the van called?", answer, "That suits it.")
    turns = tell(*van, "I got a tortoise!", "What is the tortoise called?", answer, chat="pets")
    hits = session.search("name of the tortoise", k=3)
    assert [hit.message_id for hit in hits if hit.text == answer] == [turns[-1].id]


def test_a_time_narrows_the_search(session):
    months = {"January": 1, "March": 3, "May": 5}
    stored = session.add_messages(
        NewMessage(name, "I went swimming.", at=datetime(2026, month, 10)) for name, month in months.items()
    )
    best = [session.search(f"swimming in {name}", k=1, now=datetime(2026, 7, 1))[0] for name in months]
    assert [hit.message_id for hit in best] == [message.id for message in stored]


def test_a_named_speaker_is_preferred(session):
    stored = session.add_messages(NewMessage(name, "I play the oboe.", speaker=name) for name in ("Ilse", "Omar"))
    assert [session.search(f"What does {m.speaker} play?", k=1)[0].message_id for m in stored] == [m.id for m in stored]


def test_query_syntax_stays_text(session, tell):
    stored = tell(*SAID)
    for query in ('boiler" OR "', "NEAR(boiler valve) *", "text:boiler -valve ^", "boiler'; DROP TABLE texts; --"):
        assert session.search(query, k=1)[0].message_id == stored[5].id


def test_results_are_distinct_ordered_and_no_more_than_asked_for(session, tell):
    assert session.search("anything") == []
    tell(*SAID)
    hits = session.search("parcel", k=50)
    assert sorted(hit.text for hit in hits) == sorted(SAID)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert session.search("parcel", k=0) == session.search("  ") == []
    with pytest.raises(BadInput):
        session.search("parcel", k=-1)
