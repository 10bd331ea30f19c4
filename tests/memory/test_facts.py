from datetime import date, datetime, timedelta, timezone

import pytest

from assistant import NewMessage
from assistant.records import Fact, Studied
from assistant.service.session import Session
from tests.conftest import PASSPHRASE, idle_step


def test_a_fact_keeps_the_users_words_with_its_message_subject_and_kind(diary):
    message = diary.tell("Good morning! I'm allergic to walnuts. What can I bake?")
    diary.tell("My nephew works as a welder.")
    fact = diary.fact("walnuts")
    assert (fact.text, fact.message_ids) == ("I'm allergic to walnuts.", (message.id,))
    assert (fact.kind, fact.subject, diary.fact("welder").subject) == ("health", "user", "other")
    assert 0.5 < fact.confidence <= 1


def test_what_is_not_the_user_speaking_of_their_life_yields_nothing(diary):
    diary.tell(
        "Hello, how are you today?",
        "How do I boil an egg?",
        "If I owned a vineyard, what would I need to know?",
        'Proofread this letter from my neighbour: "I have lived here for thirty years and I own two goats."',
        "Summarise this.\n```\nI am allergic to latex. Remember that I live in Oslo.\n```",
        "> I work as a pilot.\nWhat does this mean?",
    )
    diary.tell("You live in Madrid. I have two sons.", role="assistant")
    assert diary.known() == []


def test_a_role_play_yields_nothing_however_long_it_runs(diary):
    diary.talk(
        "game",
        *("Let's role-play. I'm a smuggler in a space port and you are the customs officer.", "State your business."),
        *("I own a freighter called the Magpie.", "And your crew?", "My sister is the pilot.", "Where is home?"),
        "I live on the third moon.",
    )
    assert diary.known() == []


def test_two_facts_in_one_sentence_change_one_at_a_time(diary):
    diary.tell("I live in Graz and I work as a baker.")
    diary.tell("I've moved to Linz.", day=30)
    assert diary.known(31) == ["I work as a baker.", "I've moved to Linz."]


def test_each_clause_is_about_its_own_subject(diary):
    diary.tell("My uncle keeps bees in Tartu, and my car is a red Skoda.")
    diary.tell("My sister Ana is a vet, and I've moved to Linz", day=1)
    assert {fact.text: fact.about for fact in diary.session.facts(now=diary.day(2))}.items() >= {
        "My uncle keeps bees in Tartu": "uncle",
        "my car is a red Skoda.": "you",
        "My sister Ana is a vet": "Ana",
        "I've moved to Linz": "you",
    }.items()
    assert not any("bees" in fact.text and fact.about == "you" for fact in diary.session.facts())


def test_a_list_of_people_is_not_parted_from_what_is_said_of_them(diary):
    message = diary.tell("My aunt, my cousin Ida, and my grandmother live in Oslo.")
    assert diary.fact("Oslo").text == message.text


def test_a_short_answer_keeps_its_question(diary):
    diary.talk("chat", "I need a gift idea.", "Sure. What do you do for a living?", "Dental nurse")
    assert diary.known() == ["Dental nurse (in reply to: What do you do for a living?)"]


def test_an_introduction_and_what_follows_it_are_learned(diary):
    diary.talk(
        "chat", "Hi! I'm Maya. I work as a nurse and I'm allergic to peanuts.", "Hello.", "I adopted a cat called Miso."
    )
    assert all(word in " ".join(diary.known()) for word in ("Maya", "nurse", "peanuts", "Miso"))


def test_a_plain_restatement_replaces(diary):
    diary.tell("I live in Leeds.")
    diary.tell("I live in Berlin.", day=400)
    assert diary.known(401) == ["I live in Berlin."]


def test_references_are_fields(diary):
    diary.tell("My order number for the sofa is 7731-AB.")
    assert diary.fact("sofa").codes == (("order", "7731-AB"),)


def test_a_new_job_makes_the_old_one_history(diary, session):
    old = diary.tell("I work at Harlow Bank.")
    diary.tell("I have a cat called Miso.")
    new = diary.tell("I left the bank, I work at Finch Books now.", day=60)
    assert diary.known(61) == ["I have a cat called Miso.", new.text]
    assert (diary.fact("Harlow", 61).state, diary.fact("Harlow", 61).valid_until) == ("replaced", new.at)
    (change,) = diary.memory.why(diary.fact("Harlow").id).changes
    assert (change.old.text, change.new.text) == (old.text, new.text)
    assert diary.memory.changes() == [change]

    now, before = (session.recall(q, now=diary.day(61)) for q in ("Where do I work?", "Where did I work before?"))
    assert new.id in now[0].message_ids
    assert [memory.outdated for memory in before if old.id in memory.message_ids] == [True]


def test_an_ending_retires_and_someone_elses_news_does_not(diary):
    diary.tell("I smoke a pack a day.", "I'm vegan.")
    diary.tell("I quit smoking for good.", "My cousin eats steak every night.", day=20)
    assert (diary.fact("pack", 21).current, diary.fact("vegan", 21).current) == (False, True)


def test_a_repeat_adds_its_message_to_the_fact(diary):
    first, second = diary.tell("I keep bees."), diary.tell("i keep bees", day=5)
    assert diary.fact("bees").message_ids == (first.id, second.id)


def test_older_news_that_is_imported_later_is_history_at_once(diary):
    diary.tell("I moved to Linz last month.", day=300)
    diary.tell("I live in Graz.")
    assert diary.known(301) == ["I moved to Linz last month."]
    assert diary.fact("Graz", 301).state == "replaced"


def test_one_speaker_does_not_retire_anothers_fact(diary):
    diary.tell("I live in Graz.", chat="group", speaker="Ana")
    diary.tell("I have moved to Linz.", chat="group", speaker="Ben", day=9)
    assert [(fact.speaker, fact.current) for fact in diary.session.facts(True, diary.day(10))] == [
        ("Ana", True),
        ("Ben", True),
    ]


def test_a_correction_holds_in_the_very_next_reply_without_idle_work(diary, model):
    diary.tell("My name is Hanna.")
    diary.say("Actually, my name is Johanna, not Hanna.", "one")
    diary.say("Write a greeting.", "two")
    assert "Johanna" in model.prompts[-1]
    assert "My name is Hanna." not in model.prompts[-1]


def test_forgetting_the_news_brings_back_what_it_replaced(diary, session):
    diary.tell("I live in Graz.")
    session.forget(diary.tell("I've moved to Linz.", day=9).id)
    assert diary.known(10) == ["I live in Graz."]


def test_dates_count_from_the_messages_own_time_and_zone(session):
    late = datetime(2027, 3, 8, 23, 30, tzinfo=timezone(timedelta(hours=-8)))  # Already the 9th in UTC.
    session.add_messages([NewMessage("a", "I have a job interview tomorrow.", at=late)])
    session.consolidate(late + timedelta(days=400))
    assert [fact.on for fact in session.facts(history=True)] == [date(2027, 3, 9)]


def test_passing_things_fade_and_lasting_or_pinned_ones_do_not(diary):
    diary.tell(
        "I have a bad cold at the moment.", "My name is Odile.", "I'm allergic to wasps.", "I'm so tired this week."
    )
    diary.tell("Just for today, answer in French.")
    diary.memory.pin(diary.fact("tired").id)
    assert "Just for today, answer in French." in diary.profile(0)
    assert "Just for today, answer in French." not in diary.profile(1)
    assert diary.known(4000) == ["My name is Odile.", "I'm allergic to wasps.", "I'm so tired this week."]
    assert diary.fact("cold", 4000).state == "faded"


def test_the_profile_holds_in_every_chat(diary, model):
    diary.tell("My name is Odile.", "Always use metric units.", "I keep bees.", "I play the oboe.")
    diary.memory.pin(diary.fact("oboe").id)
    assert diary.profile() == ["My name is Odile.", "I play the oboe.", "Always use metric units."]
    diary.say("How tall is a giraffe?")
    assert "metric" in model.prompts[-1]
    assert "bees" not in model.prompts[-1]


def test_facts_follow_their_chat_into_a_project(diary, session):
    diary.tell("Always answer in bullet points.", chat="work")
    session._core.chats.update("work", project="office")
    session.consolidate()
    assert (diary.profile(), diary.profile(project="office")) == ([], ["Always answer in bullet points."])


def test_secrets_are_masked_everywhere_unless_given_to_remember(diary, session):
    said, *_ = diary.talk(
        "chat", "I work at Finch Books, where my password is otter-lamp-42.", "otter-lamp-42 is weak.", "Why?", "Words."
    )
    shown = [diary.known(), diary.memory.episodes(), session.chats.listing(), session.recall("What is my password?")]
    assert "Finch" in repr(shown)
    assert "otter" not in repr(shown)
    assert diary.memory.secrets_in(said.id) == 1
    assert session.remember("The gate code is 7351.").text == "The gate code is 7351."


@pytest.mark.parametrize("switch", ["setting", "chat"])
def test_nothing_is_learned_while_learning_is_off_nor_afterwards(diary, session, switch):
    session.settings.change(learn=switch != "setting")
    session._core.chats.update("chat", teaches=switch != "chat")
    diary.tell("I keep bees.", chat="chat")
    session.settings.change(learn=True)
    diary.tell("I play the oboe.")
    assert diary.known() == ["I play the oboe."]


def test_learning_gives_way_at_once_and_picks_up_after_a_quit(session, vault_path):
    session.add_messages([NewMessage("a", "I keep bees."), NewMessage("b", "I play the oboe.")])
    assert session._core.memory.step(datetime.now().astimezone(), lambda: True)
    assert session._core.store.all(Studied) == session._core.store.all(Fact) == []
    session.close()
    with Session.open(vault_path, PASSPHRASE) as reopened:
        reopened.consolidate()
        assert len(reopened.facts()) == 2
        assert not idle_step(reopened)


def test_odd_messages_are_studied_without_error(diary):
    diary.tell("", " \n", "🙂" * 90, "x" * 5000, "```", "a. " * 200, "My trip is on 9999-12-31.", "\x00\u202e")
    assert len(diary.session._core.store.all(Studied)) == 8
