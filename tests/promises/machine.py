"""Months of use, in any order. Nothing is lost unasked, and nothing forgotten stays."""

import json
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from assistant.records import new_id
from assistant.service import profiles
from assistant.service.session import Session
from assistant.text.words import stems
from assistant.views.erasure import Choice
from tests.conftest import PASSPHRASE, edited, regenerated
from tests.history.exports import gpt_chat
from tests.promises.world import World, marked_words

STATEMENTS = (
    "My dog is called {}.",
    "I live in {}.",
    "I now work at {}.",
    "call me {}",
    "I'm allergic to {}. My sister lives in {}.",
    "She works at {}.",
    "Remember that my locker is at {}.",
    "Keep in mind my doctor is {}. Suggest a dessert.",
)
ORDERS = ("Add {} to my shopping list.", "Remind me to call {} tomorrow at 9.", "I still need to email {}.")
LOOKS = ("What is on my shopping list?", "What is on my to do list?", "What reminders do I have?")
QUESTIONS = (
    "Suggest a name for a boat.",
    "What is my dog called?",
    "Where do I live?",
    "Write a line about my work.",
    "What did you say about my sister?",
    "Don't bring this up.",
    "That's wrong.",
)
picks = st.integers(0, 1000)
statements = st.sampled_from(STATEMENTS + ORDERS)
texts = statements | st.sampled_from(QUESTIONS + LOOKS)


@dataclass
class Expected:
    """What the user has every right to find, and not to find."""

    written: dict = field(default_factory=dict)  # By id: the chat and words of each message and draft.
    decided: set = field(default_factory=set)  # The words of facts that they added, edited or pinned.
    open: set = field(default_factory=set)  # The ids of the list items and waiting reminders that they asked for.
    forgotten: set = field(default_factory=set)
    unlearned: set = field(default_factory=set)  # Said while learning was off.
    days: int = 0


def picked(things, pick):
    things = list(things)
    return things[pick % len(things)] if things else None


def words_of(record):
    return record["conversation"], record["text"], record.get("thinking", "")


def facts_in(records):
    set_aside = [fact for record in records.values() for fact in record.get("set_aside", [])]
    return [record for record in records.values() if record["type"] == "Fact"] + set_aside


class Promises(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World()
        self.expected = Expected()
        self.records = {}
        self.backup = self.export = None
        self.kept = []
        self.learning = True

    def teardown(self):
        self.world.close()

    @property
    def session(self):
        return self.world.session

    def stored(self, *kinds, **fields):
        """In the order of the export, so that a run can be repeated."""
        found = (record for record in self.records.values() if record["type"] in kinds)
        return [record for record in found if fields.items() <= record.items()]

    def chat(self, pick):
        return picked([*(chat["id"] for chat in self.stored("Conversation")), new_id()], pick)

    def filled(self, template):
        words = [self.world.new_word() for _ in range(template.count("{}"))]
        if template.startswith(("Remember", "Keep in mind")):
            self.expected.decided.update(words)
        elif not self.learning:
            self.expected.unlearned.update(words)
        return template.format(*(word if template.islower() else word.title() for word in words))

    # Saying

    @initialize(
        opening=st.lists(st.tuples(statements, picks), min_size=2, max_size=3), days=st.sampled_from([30, 90, 0])
    )
    def begin(self, opening, days):
        self.set_retention(days)
        for template, pick in opening:
            self.say(template, pick)
            self.records = self.world.exported()

    @rule(template=texts, pick=picks)
    def say(self, template, pick):
        key, text = self.chat(pick), self.filled(template)
        "".join(self.session.chat(text, key))
        assert text in [message.text for message in self.session.messages(key)[-2:]]
        if template.startswith("Don't"):  # Muting makes a fact to mark.
            self.expected.unlearned.clear()

    @rule(order=st.sampled_from(range(len(ORDERS))), pick=picks, where=picks)
    def order_and_look(self, order, pick, where):
        """The app's reply may show a project's own things, and beyond its wall none."""
        self.say(ORDERS[order], pick)
        self.records, key = self.world.exported(), self.chat(where)
        project = self.records.get(key, {}).get("project", "")
        shown = marked_words("".join(self.session.chat(LOOKS[-order], key)))
        if self.session.messages(key)[-1].planner:
            within = [entry for entry in self.stored("Entry") if self.project_of(entry) == project]
            assert shown <= marked_words(json.dumps(within))

    def project_of(self, entry):
        chat = self.records.get(entry.get("message_id"), {}).get("conversation")
        return self.records.get(chat, {}).get("project", "")

    @rule(template=statements, pick=picks)
    def edit(self, template, pick):
        if message := picked([m for m in self.stored("Message", role="user") if m.get("chosen", True)], pick):
            "".join(edited(self.session, message["id"], self.filled(template)))

    @rule(pick=picks)
    def regenerate(self, pick):
        asked = [message for message in self.session.messages(self.chat(pick)) if message.role == "user"]
        if asked and asked[-1].rest:
            "".join(regenerated(self.session, asked[-1].conversation))

    @rule(pick=picks)
    def branch(self, pick):
        hidden = self.stored("Message", chosen=False)
        reachable = [m for m in hidden if self.records.get(m.get("parent"), {}).get("chosen", True)]
        if message := picked(reachable, pick):
            self.session.chats.choose_version(message["id"])

    @rule(pick=picks, quoted=picks)
    def draft(self, pick, quoted):
        key, said = self.chat(pick), picked(self.stored("Message", role="user"), quoted)
        if said and not self.stored("Draft", conversation=key):
            self.session.chats.keep_draft(key, f"{said['text']}\nAnd another thing.")

    @rule(template=st.sampled_from(STATEMENTS[:5]), age=st.sampled_from([0, 20, 200]))
    def import_a_chat(self, template, age):
        text = self.filled(template)
        word = min(marked_words(text)).title()
        turns = [text, f"{word}, I see.", "Can I rent a flat?", f"Yes. With {word} in mind, ask early."]
        at = (self.world.now - timedelta(days=age, minutes=5)).timestamp()
        file = self.world.new_file(".json")
        file.write_text(json.dumps([gpt_chat(word, *turns, at=at, title=f"About {word}")]))
        assert self.session.files.import_history([file]).messages == len(turns)

    @rule()
    def import_an_earlier_export(self):
        if self.export:
            self.session.files.import_history([self.export])
        self.export = self.session.files.export(self.world.new_file(".json"), "json").path

    @rule()
    def move_to_a_new_vault(self):
        file = self.session.files.export(self.world.new_file(".json"), "json").path
        with Session.create(self.world.new_file(""), PASSPHRASE) as other:
            assert not other.files.import_history([file]).skipped
            assert self.plans(other) == self.plans(self.session)
            assert other.planner.due() == other.planner.due_times() == []

    def plans(self, session):
        today, life = self.world.now.date(), timedelta(9000)
        return session.agenda(today - life, today + life), session.lists(), session.planner.lists(lapsed=True)

    # Deciding

    @rule(when=st.sampled_from(["", "tomorrow at 9"]))
    def plan_by_hand(self, when):
        word, planner = self.world.new_word(), self.session.planner
        planner.schedule(word, when, rings=True) if when else planner.add(word, "shopping")

    @rule(pick=picks)
    def tick_off(self, pick):
        if thing := picked((entry["id"] for entry in self.stored("Entry") if entry["id"] in self.expected.open), pick):
            self.session.planner.finish(thing, done=True)
            self.expected.open.remove(thing)

    @rule(template=st.sampled_from(STATEMENTS[:3]))
    def remember(self, template):
        self.session.remember(text := self.filled(template))
        self.decide(text)

    @rule(pick=picks, how=st.sampled_from(["pin", "mute", "edit"]))
    def steer_a_fact(self, pick, how):
        if (fact := picked(self.stored("Fact"), pick)) is None:
            return
        if how == "mute":
            self.session.memory.mute(fact["id"])
        elif how == "pin":
            self.decide(self.session.memory.pin(fact["id"]).text)
        else:
            self.expected.decided -= marked_words(fact.get("edited", ""))
            self.decide(self.session.memory.edit(fact["id"], self.filled("My cat is called {}.")).text)

    def decide(self, text):
        self.expected.decided |= marked_words(text.partition(" (")[0])  # What follows is another message's.
        self.expected.unlearned -= marked_words(text)

    @rule(pick=picks)
    def pin_a_chat(self, pick):
        self.session.chats.pin(self.chat(pick))

    @rule(pick=picks, project=st.sampled_from(["", "Work", "Home"]))
    def move_to_a_project(self, pick, project):
        self.session.chats.move(self.chat(pick), project)

    @rule()
    def switch_learning(self):
        self.learning = not self.learning
        self.session.settings.change(learn=self.learning)

    @rule(said=st.lists(texts, min_size=1, max_size=2), pick=picks)
    def go_incognito(self, said, pick):
        self.learn()
        before, key = self.world.exported(), self.session.chats.start(incognito=True)
        word = picked(sorted(marked_words(json.dumps(before))), pick)
        for text in (*said, f"Stop bringing up {word}.", f"Forget what I said about {word}.", "yes"):
            "".join(self.session.chat(text.replace("{}", secret := self.world.new_word()), key))
            self.expected.forgotten.add(secret)
        self.session.chats.leave(key)
        self.session.consolidate()
        assert self.world.exported() == before

    # Forgetting

    @rule(
        kind=st.sampled_from(["Fact", "Fact", "Message", "Conversation", "Entry"]),
        pick=picks,
        ticks=st.lists(picks, max_size=2),
    )
    def forget(self, kind, pick, ticks):
        if (record := picked((r for r in self.stored(kind) if "target" not in r), pick)) is None:
            return
        plan = self.session.erasure.plan(Choice((record["id"],)))
        self.check_the_default(record, plan)
        for tick in ticks:
            plan = self.session.erasure.plan(plan.toggled([picked(plan.items, tick)]))
        self.session.erasure.carry_out(plan)
        self.confirmed(plan)

    @rule(pick=picks, where=picks, answer=st.sampled_from(["yes", "yes", "no"]))
    def forget_in_words(self, pick, where, answer):
        if (word := picked(sorted(marked_words(json.dumps(self.stored("Fact")))), pick)) is None:
            return
        key = self.chat(where)
        "".join(self.session.chat(f"Forget what I said about {word}.", key))
        awaiting = self.session._client.awaiting_yes.get(key)
        self.records = self.world.exported()
        "".join(self.session.chat(answer, key))
        if awaiting and answer == "yes":
            self.confirmed(awaiting.plan)

    def check_the_default(self, asked, plan):
        """Of the user's messages, only those go that were asked for, or were versions. Replies must share a word."""
        going = [self.records[item.key[0]] for item in plan.items if item.goes and not item.key[1]]
        sources = {asked["id"], *(source.get("message_id") for source in asked.get("quotes", [asked]))} - {None}
        said = set(stems(" ".join(i.text for i in plan.items if i.goes and i.noun in ("fact", "plan"))))
        said.update(word for record in going if record.get("role") == "user" for word in stems(record["text"]))
        for message in (record for record in going if record["type"] == "Message"):
            is_bound = not sources.isdisjoint((message["id"], message["conversation"], message.get("parent")))
            is_echo = message["role"] == "assistant" and said.intersection(stems(message["text"]))
            assert is_bound or is_echo or not message.get("chosen", True), message

    def confirmed(self, plan):
        ticked = [item for item in plan.items if item.goes]
        for item in ticked:
            self.expected.written.pop(item.key[0], None)
        gone = [self.records.get(item.key[0], {}) for item in ticked if not item.key[1]]
        own = [record["text"] for record in gone if record.get("role") == "user"]
        words = marked_words(json.dumps([own, [(r.get("quotes"), r.get("edited"), r.get("words")) for r in gone]]))
        ids = {record.get("id") for record in gone}
        for entry in (e for e in self.stored("Entry") if e["id"] in self.expected.open):
            if entry.get("message_id", entry["id"]) in ids:
                assert entry["words"] in "".join(line for line in plan.lines() if "You, " not in line)
                self.expected.open.remove(entry["id"])
        self.expected.decided -= words | marked_words(" ".join(note for note in plan.notes if "fact goes" in note))
        staying = [self.records.get(item.key[0]) for item in plan.items if not item.goes]
        notes = [note for note in plan.notes if not note.startswith("This goes from")]
        named = marked_words(json.dumps(staying) + " ".join([*notes, *(i.text for i in plan.items if not i.goes)]))
        self.expected.forgotten |= words - named
        self.expected.unlearned -= named

    # Time

    @rule(days=st.sampled_from([0, 30, 90]))
    def set_retention(self, days):
        plan = self.session.erasure.plan_retention(days)
        due = self.expired(days) if days else set()
        assert due - self.walling() <= set(plan.choice.ids) <= due
        self.session.erasure.set_retention(days)
        self.expected.days = days

    @rule(days=st.sampled_from([1, 10, 45, 100]))
    def wait(self, days):
        """Then it is used on two days, which is all that retention needs."""
        for step in (days, 1.1):
            self.world.ahead += timedelta(step)
            self.session.consolidate()
        if self.expected.days:
            due = self.expired(self.expected.days) - self.walling()
            assert due.isdisjoint(chat.id for chat in self.session.chats.listing())

    @rule(days=st.sampled_from([-9000, -40, 40, 366, 5000]))
    def misread_the_clock(self, days):
        self.world.ahead += timedelta(days)
        self.session.consolidate()
        self.world.ahead -= timedelta(days)
        self.session.consolidate()

    def walling(self):
        """The chats that may wait for a thing which they keep inside a project."""
        return {self.records[e["message_id"]]["conversation"] for e in self.stored("Entry") if self.project_of(e)}

    def expired(self, days):
        def last_used(chat):
            times = [r["at"] for r in self.stored("Message", "Draft", conversation=chat["id"])] or [chat["at"]]
            return max(map(datetime.fromisoformat, times))

        chats = (chat for chat in self.stored("Conversation") if not chat.get("pinned"))
        return {chat["id"] for chat in chats if self.world.now - last_used(chat) > timedelta(days)}

    # Upkeep

    @rule()
    def learn(self):
        self.session.consolidate()

    @rule()
    def start_relearning(self):
        self.session.memory.start_relearning()

    @rule()
    def reopen(self):
        self.session.close()
        for file in (*self.world.path.rglob("*"), *(self.world.folder / "home").rglob("*")):
            assert not (file.is_file() and marked_words(file.read_bytes().decode("latin-1"))), file
        self.world.open()

    @rule()
    def back_up(self):
        self.session.vault.backup(self.world.folder / "backup")
        self.backup = deepcopy((self.expected, self.records))

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        self.session.close()
        self.kept += profiles.restore(
            self.world.folder / "backup", self.world.path, PASSPHRASE, None, replace=True
        ).kept
        self.world.open()
        self.expected, self.records = deepcopy(self.backup)
        self.export = None
        if self.expected.days:  # The user vouches for the clock, however old the backup.
            self.session.erasure.set_retention(self.expected.days)

    @invariant()
    def both_promises_hold(self):
        records, expected = self.world.exported(), self.expected
        lapsed = self.expired(expected.days) if expected.days else set()
        for record_id, words in expected.written.items():
            if record_id in records or words[0] not in lapsed:
                assert record_id in records, f"Lost unasked: {words}"
                assert words_of(records[record_id]) == words
        in_facts = marked_words(json.dumps(facts_in(records)))
        set_aside_with_chat = marked_words(json.dumps(self.stored("Studied"))) if lapsed else set()
        expected.decided -= set_aside_with_chat - in_facts
        assert expected.decided <= in_facts
        assert expected.open <= records.keys()
        assert self.session.vault.copies() == sorted(self.kept)
        assert expected.unlearned.isdisjoint(in_facts)

        for record in records.values():
            assert expected.forgotten.isdisjoint(marked_words(json.dumps(record))), record
        session = self.session
        shown = [
            session.chats.listing(),
            session.chats.sent_before(),
            session.memory.episodes(),
            session.memory.profile(),
            session.memory.about(),
            plans := self.plans(session),
            session.planner.latest_changes(100),
        ]
        shown += [session.chats.shown(chat.id) for chat in session.chats.listing()]
        assert expected.forgotten.isdisjoint(marked_words(repr(shown) + "".join(self.world.model.cache)))
        assert not any(session.chats.find(word) for word in expected.forgotten)

        self.records = records
        waiting = [*session.planner.due(), *(item for items in plans[1].values() for item in items)]
        expected.open = {item.id for item in waiting if records[item.id].get("asked_for")}
        expected.written = {record["id"]: words_of(record) for record in self.stored("Message", "Draft")}
