from datetime import datetime

import pytest

from assistant import NewMessage
from assistant.recall.memories import MAX_CHARACTERS, MAX_MEMORIES

NOW = datetime(2026, 4, 16, 12)  # A Thursday.
LIFE = [
    "My brother Tavi keeps bees in Sibiu.",
    "I'm badly allergic to prawns and crab.",
    "I drive a green Skoda Octavia.",
    "I teach cello at the music school.",
]


def recalled(session, text, chat=None):
    return " | ".join(memory.text for memory in session.recall(text, chat, now=NOW))


def test_a_question_recalls_its_answer_with_the_date(session, tell):
    stored = tell(*LIFE)
    best = session.recall("What car do I have?", now=NOW)[0]
    assert (best.message_ids, best.at) == ((stored[2].id,), stored[2].at)


def test_unrelated_requests_recall_nothing(session, tell):
    tell(*LIFE)
    session.consolidate(NOW)
    requests = ["What is the capital of Peru?", "Reverse a list in Python", "thanks!", "How do bees make wax?"]
    assert [recalled(session, request) for request in requests] == [""] * len(requests)


def test_an_implied_need_is_recalled_without_a_shared_word(session, tell):
    tell(*LIFE)
    session.consolidate(NOW)
    assert "prawns" in recalled(session, "Which dishes should I order at a Thai restaurant?")


def test_repeats_collapse_and_earlier_questions_do_not_crowd_out_the_answer(session, tell):
    tell(*[LIFE[0]] * 3, *["Where does my brother keep his bees?"] * 12)
    assert recalled(session, "Where does my brother keep his bees?") == LIFE[0]


@pytest.mark.parametrize("rows", [1, 15], ids=["count", "characters"])
def test_recall_keeps_within_its_limits(session, tell, rows):
    tell(*(f"My allotment's bed {n} has {'leeks, beans and kale, ' * rows}and needs weeding." for n in range(12)))
    memories = session.recall("What is growing on my allotment?", now=NOW)
    assert 1 < len(memories) <= MAX_MEMORIES
    assert sum(len(memory.text) for memory in memories) <= MAX_CHARACTERS


def test_a_day_and_then_the_day_after(session, tell):
    tell("I repotted the fig.", "I painted the shed.", "I cleared the gutters.", at=datetime(2026, 4, 6, 18))
    question = "What did I do on 7 April?"
    assert recalled(session, question) == "I painted the shed."
    tell(question, "You painted the shed.", chat="now", at=datetime(2026, 4, 16, 11))
    assert recalled(session, "and the day after?", "now") == "I cleared the gutters."


def test_a_follow_up_takes_its_subject_from_the_chat(session, tell):
    tell("My aunt Rosalind works as a vet.", "My neighbour Priya works as a pilot.")
    tell("I'm visiting my aunt Rosalind soon.", "That sounds nice.", chat="now", at=datetime(2026, 4, 16, 11))
    assert recalled(session, "what does she do for work?", "now").startswith("My aunt Rosalind works")


def test_a_switch_of_topic_drops_the_old_one_and_a_return_brings_it_back(session, tell):
    at = datetime(2026, 4, 16, 11)
    tell("I'm tiling my bathroom with blue zellige tiles.", "Lovely. Start from the centre.", chat="now", at=at)
    assert recalled(session, "How far away is the moon?", "now") == ""
    tell(*["How far away is the moon?", "About 384,000 km."] * 6, chat="now", at=at)
    assert "zellige" in recalled(session, "Anyway, back to my bathroom. Which tiles am I using?", "now")


def test_a_project_keeps_its_memories_to_itself(session):
    inside, beside = "inside", "beside"
    for key in (inside, beside):
        session._core.chats.update(key, project="novel")
    session.add_messages([NewMessage(inside, LIFE[0])])
    session.consolidate(NOW)
    question = "Where does my brother keep his bees?"
    assert (recalled(session, question, beside), recalled(session, question)) == (LIFE[0], "")


def test_a_memory_marked_wrong_is_not_recalled_again(session, tell):
    tell(*LIFE)
    "".join(reply := session.chat("What car do I have?", "now"))
    session.memory.mark(session.messages("now")[1].id, reply.memories[0].id, wrong=True)
    assert "Skoda" not in recalled(session, "What do I drive?")


def test_an_old_fact_comes_after_what_replaced_it(session, tell):
    tell("I work at the post office.", "I left the post office and now work at a brewery.")
    session.consolidate(NOW)
    assert "brewery" in session.recall("Where do I work?", now=NOW)[0].text
    earlier = session.recall("Where did I work before?", now=NOW)[0]
    assert (earlier.text, earlier.outdated) == ("I work at the post office.", True)


def test_another_language_is_recalled_by_its_words(session, tell):
    tell("Mi abuela vive en Cádiz.", "El lunes compré una estantería.", "我的自行车停在地下室。", "我姐姐是护士。")
    assert recalled(session, "donde vive mi abuela") == "Mi abuela vive en Cádiz."
    assert recalled(session, "我的自行车在哪里？") == "我的自行车停在地下室。"
