from assistant.memory import episodes
from assistant.memory.episodes import SUMMARY_CHARACTERS

KITCHEN = (
    "Can you help me choose a worktop for the kitchen?",
    "Oak is warm but needs oiling. Quartz is tougher and costs more.",
    "We've decided on the oak worktop for the kitchen. My order number for it is 7731-AB.",
    "Good choice. Oil the oak twice a year.",
)
VOLCANOES = (
    "Why do volcanoes erupt?",
    "Gas dissolved in magma expands as it rises.",
    "Which volcanoes erupt most often?",
    "Kilauea and Etna erupt almost constantly.",
)


def test_each_topic_gets_a_titled_and_dated_summary(diary, session):
    said = diary.talk("chat", *KITCHEN, *VOLCANOES)
    volcanoes, kitchen = diary.memory.episodes()
    assert kitchen.message_ids + volcanoes.message_ids == tuple(message.id for message in said)
    assert (kitchen.title, volcanoes.title) == ("Choose a worktop for the kitchen?", "Why do volcanoes erupt?")
    assert all(part in kitchen.summary for part in ("8 March 2027", "decided on the oak", "7731-AB"))
    assert session.chats.summary("chat").title == "Choose a worktop for the kitchen"
    assert any("oak" in m.text for m in session.recall("What did we decide about the kitchen?", now=diary.day(30)))


def test_a_growing_chat_keeps_its_finished_episodes_and_an_erasure_leaves_no_word(diary, session):
    said = diary.talk("chat", *KITCHEN, *VOLCANOES[:2])
    kitchen = diary.memory.episodes()[-1]
    diary.talk("chat", *VOLCANOES[2:])
    assert [(e.id == kitchen.id, len(e.message_ids)) for e in diary.memory.episodes()] == [(False, 4), (True, 4)]
    session.forget(said[2].id)
    session.consolidate()
    assert "worktop" in repr(diary.memory.episodes())
    assert "7731" not in repr(diary.memory.episodes())


def test_a_long_chat_is_covered_once_and_its_summary_stays_short(diary, session, monkeypatch):
    monkeypatch.setattr(episodes, "_AT_ONCE", 20)
    session.settings.change(learn=False)
    said = diary.talk("chat", *(KITCHEN + VOLCANOES) * 4)
    assert sorted(i for e in diary.memory.episodes() for i in e.message_ids) == sorted(message.id for message in said)
    assert "volcanoes" in diary.memory.summary("chat", 30)
    assert len(diary.memory.summary("chat", 30)) < 3 * SUMMARY_CHARACTERS


def test_the_summary_holds_only_turns_that_have_left_the_window(diary):
    diary.talk("chat", *KITCHEN, *VOLCANOES)
    summary = diary.memory.summary("chat", 6)
    assert "7731-AB" in summary
    assert "Etna" not in summary


def test_reflections_have_evidence_and_shape_replies_only_once_approved(diary, session):
    told = [
        diary.tell("I'm worried about my thesis."),
        diary.tell("I feel so anxious about the thesis.", day=3),
        diary.tell("How long should my thesis be?", day=6),
    ]
    topic, feeling = sorted(diary.memory.reflections(), key=lambda r: r.text, reverse=True)
    assert (topic.text, feeling.text) == ("You often talk about “thesis”.", "You have felt worried about “thesis”.")
    assert [quote.message_id for quote in topic.evidence] == [message.id for message in told]
    assert diary.profile() == []

    diary.memory.approve(feeling.id)
    diary.memory.dismiss(topic.id)
    diary.tell("Is my thesis title too long?", day=9)
    assert diary.profile() == [reflection.text for reflection in diary.memory.reflections()] == [feeling.text]
    session.forget(told[0].id)
    assert diary.profile() == []


def test_a_value_is_noticed_across_chats(diary):
    for day, text in enumerate(
        ("I only buy second-hand clothes.", "I always pick the cheapest flight.", "I live on a strict budget.")
    ):
        diary.tell(text, day=day)
    assert "You seem to care about spending little." in [reflection.text for reflection in diary.memory.reflections()]
