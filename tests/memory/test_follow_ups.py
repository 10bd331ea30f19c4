import pytest

PLAN = "I have a job interview on Thursday."


def due(diary, day):
    return [fact.text for fact in diary.session.follow_ups(diary.day(day))]


def test_a_passed_event_is_asked_after_once(diary):
    diary.tell(PLAN)
    assert [fact.text for fact in diary.memory.upcoming(diary.day(1))] == [PLAN]
    assert (due(diary, 3), due(diary, 4), due(diary, 60)) == ([], [PLAN], [])
    assert PLAN in diary.memory.opening("", diary.day(4))[0]
    assert diary.memory.opening("", diary.day(4)) is None


@pytest.mark.parametrize(
    ("news", "day"),
    [
        ("They cancelled the interview.", 1),
        ("The interview went really well!", 3),
        ("The interview was moved to 2 April.", 1),
    ],
)
def test_not_if_it_was_cancelled_told_or_moved(diary, news, day):
    diary.tell(PLAN)
    diary.tell(news, day=day)
    assert due(diary, 5) == []
    assert due(diary, 26) == ([news] if "moved" in news else [])


def test_a_sad_matter_is_not_named(diary):
    diary.tell("My grandfather's funeral is on Thursday.")
    question, _ = diary.memory.opening("", diary.day(4))
    assert "Thursday" in question
    assert "funeral" not in question
    assert "How did it go" not in question


def test_the_setting_and_muting_turn_it_off(diary, session):
    diary.tell(PLAN)
    session.settings.change(follow_ups=False)
    assert (due(diary, 4), diary.memory.opening("", diary.day(4))) == ([], None)
    session.settings.change(follow_ups=True)
    assert due(diary, 4) == [PLAN]
    diary.memory.mute(diary.fact("interview").id)
    assert due(diary, 4) == []
