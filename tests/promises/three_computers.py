"""One life on three computers, with wrong clocks and a careless carrier. They end the same, and both promises hold."""

from datetime import timedelta

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from assistant.records import Conversation, Document, Draft, Entry, Fact, Message, Passage, Record, Studied, new_id
from assistant.sync import syncer
from assistant.vault.codec import encode_json
from assistant.views.erasure import Choice
from tests.conftest import PASSPHRASE, edited, regenerated
from tests.promises.machine import ORDERS, QUESTIONS, STATEMENTS, picked, picks
from tests.promises.world import World, marked_words
from tests.sync.computers import Fleet

places = st.integers(0, 2)
texts = st.sampled_from(STATEMENTS + ORDERS + QUESTIONS[:5])
KINDS = {"Fact": Fact, "Message": Message, "Conversation": Conversation, "Entry": Entry, "Document": Document}


def words_in(*records):
    return marked_words(encode_json(records).decode())


class ThreeComputers(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World()
        self.world.patches.setattr(syncer, "SECONDS_BETWEEN_ROUNDS", 1e6)
        self.fleet = Fleet(self.world.folder, 3, self.world.model, at=self.use)
        self.order = {}  # Of ids, as they were first seen, so that a run can be repeated.
        self.written = {}  # What the user wrote, by id.
        self.decided = {}  # Words of facts that they added or edited, each with the ids that it rests on.
        self.words = set()
        self.erased = set()
        self.forgotten = set()
        self.held = {computer: set() for computer in self.fleet}
        self.lost = {computer: set() for computer in self.fleet}

    def teardown(self):
        try:
            self.come_to_rest()
        finally:
            self.fleet.close()
            self.world.close()

    def use(self, computer):
        self.world.ahead = computer.ahead
        return computer

    def at(self, place):
        return self.use(self.fleet.computers[place]).session

    def stored(self, place, kind):
        records = self.fleet.computers[place].store.all(kind)
        return sorted(records, key=lambda record: self.order.setdefault(record.id, len(self.order)))

    def chat(self, place, pick):
        return picked([*(chat.id for chat in self.stored(place, Conversation)), new_id()], pick)

    def filled(self, template):
        self.words.update(words := [self.world.new_word() for _ in range(template.count("{}"))])
        return template.format(*map(str.title, words))

    # Using

    @initialize(opening=st.lists(st.tuples(st.sampled_from(STATEMENTS), picks), min_size=2, max_size=3))
    def begin(self, opening):
        for template, pick in opening:
            self.say(0, template, pick, learns=True)
        self.fleet.settle()

    @rule(place=places, template=texts, pick=picks, learns=st.booleans())
    def say(self, place, template, pick, learns):
        "".join(self.at(place).chat(self.filled(template), self.chat(place, pick)))
        if learns:
            self.at(place).consolidate()

    @rule(place=places, template=st.sampled_from(STATEMENTS[:5]), pick=picks)
    def edit(self, place, template, pick):
        if message := picked((m for m in self.stored(place, Message) if m.chosen and m.role == "user"), pick):
            "".join(edited(self.at(place), message.id, self.filled(template)))

    @rule(place=places, pick=picks)
    def regenerate(self, place, pick):
        asked = [message for message in self.at(place).messages(self.chat(place, pick)) if message.role == "user"]
        if asked and asked[-1].rest:
            "".join(regenerated(self.at(place), asked[-1].conversation))

    @rule(place=places, pick=picks)
    def branch(self, place, pick):
        shown = {None, *(message.id for message in self.stored(place, Message) if message.chosen)}
        if message := picked((m for m in self.stored(place, Message) if not m.chosen and m.parent in shown), pick):
            self.at(place).chats.choose_version(message.id)

    @rule(place=places, pick=picks)
    def draft(self, place, pick):
        if not self.fleet.computers[place].store.derived(key := self.chat(place, pick), Draft):
            self.at(place).chats.keep_draft(key, self.filled("And about {}"))

    @rule(place=places, name=st.sampled_from(["a.txt", "b.txt"]))
    def add_a_document(self, place, name):
        (file := self.world.folder / name).write_text(self.filled("The boiler is a {}."))
        self.at(place).files.add_documents([file])

    @rule(place=places, template=st.sampled_from(STATEMENTS[:3]))
    def remember(self, place, template):
        fact = self.at(place).remember(text := self.filled(template))
        self.decided[min(marked_words(text))] = {fact.id}

    @rule(place=places, pick=picks, how=st.sampled_from(["pin", "mute", "edit", "edit"]))
    def steer_a_fact(self, place, pick, how):
        if (fact := picked(self.stored(place, Fact), pick)) is None:
            return
        if how != "edit":
            getattr(self.at(place).memory, how)(fact.id)
            return
        for word in marked_words(fact.edited):
            self.decided.pop(word, None)
        self.at(place).memory.edit(fact.id, text := self.filled("My cat is called {}."))
        self.decided[min(marked_words(text))] = {fact.id, *fact.sources}

    @rule(place=places, pick=picks, project=st.sampled_from(["", "Work", "Home"]))
    def move_to_a_project(self, place, pick, project):
        self.at(place).chats.move(self.chat(place, pick), project)

    @rule(place=places, kind=st.sampled_from(["Fact", *KINDS]), pick=picks)
    def forget(self, place, kind, pick):
        if (
            record := picked((r for r in self.stored(place, KINDS[kind]) if not getattr(r, "target", 0)), pick)
        ) is None:
            return
        store, session = self.fleet.computers[place].store, self.at(place)
        plan = session.erasure.plan(Choice((record.id,)))
        before = {copy.record.id: copy.record for copy in store.copies()}
        session.erasure.carry_out(plan)
        gone = [record for key, record in before.items() if not store.get(key, Record)]
        self.erased |= {record.id for record in gone if isinstance(record, Message | Fact | Draft)}
        own = [record for record in gone if isinstance(record, Message) and record.role == "user"]
        self.forgotten |= words_in(*own) - words_in(store.copies())

    @rule(place=places)
    def learn(self, place):
        self.at(place).consolidate()

    @rule(place=places, days=st.sampled_from([-4000, -1, 0, 2, 4000]))
    def misread_the_clock(self, place, days):
        self.fleet.computers[place].ahead = timedelta(days)

    @rule(place=places)
    def reopen(self, place):
        self.use(computer := self.fleet.computers[place]).close()
        computer.open()

    @rule(place=places, other=places)
    def merge_a_backup(self, place, other):
        self.at(other).vault.backup(file := self.world.new_file(".backup"))
        self.at(place).vault.merge_backup(file, PASSPHRASE)

    # Carrying

    @rule(place=places)
    def sync(self, place):
        assert not self.at(place).vault.sync().problems

    @rule(place=places, deliveries=st.lists(st.tuples(picks, st.sampled_from([1, 1, 1, 0, 0.1, 0.9])), max_size=8))
    def carry(self, place, deliveries):
        self.sync((place + 1) % 3)
        for pick, share in deliveries:
            self.fleet.carrier.deliver(pick, share=share)
        self.sync(place)

    @rule(place=places, other=places)
    def carry_everything(self, place, other):
        self.sync(other)
        self.fleet.carrier.deliver_all()
        self.sync(place)

    @rule(pick=picks, as_a_copy=st.booleans())
    def carry_again(self, pick, as_a_copy):
        self.fleet.carrier.repeat(pick, as_a_copy=as_a_copy)

    # Checking

    @invariant()
    def each_computer_is_sound(self):
        for computer in self.fleet:
            records = {copy.record.id: copy.record for copy in computer.store.copies()}
            own = {key: r for key, r in records.items() if isinstance(r, Draft) or getattr(r, "role", "") == "user"}
            self.written |= {key: r.text for key, r in own.items() if key not in self.erased | self.written.keys()}
            assert self.held[computer] - self.erased <= own.keys(), "Lost unasked"
            assert self.lost[computer].isdisjoint(own), "It came back"
            self.lost[computer] |= self.held[computer] - own.keys()
            self.held[computer] = set(own)
            for record in records.values():
                assert records.keys() >= set(record.sources), f"Applied in part: {record}"
            for chat in computer.store.all(Conversation):
                shown = computer.store.messages(chat.id)
                assert [message.parent for message in shown] == [None, *(m.id for m in shown)][:-1]
                assert len({message.position for message in shown}) == len(shown)

    def come_to_rest(self):
        self.fleet.settle(learn=True)
        self.each_computer_is_sound()
        for computer in self.fleet:
            store = computer.store
            for key, text in self.written.items():
                assert key in self.erased or ((found := store.get(key, Record)) and found.text == text), text
            in_facts = words_in(store.all(Fact), store.all(Studied))
            assert {word for word, ids in self.decided.items() if self.erased.isdisjoint(ids)} <= in_facts
            for copy in store.copies():
                assert self.forgotten.isdisjoint(words_in(copy)) and not getattr(copy.record, "unvetted", False), copy
            assert self.forgotten.isdisjoint(marked_words(computer.in_the_folder()))
            assert not any(computer.session.chats.find(word) for word in self.forgotten)
            assert all(len(store.derived(document.id, Passage)) == 1 for document in store.all(Document))
            for file in computer.folder.iterdir():
                assert marked_words(file.read_bytes().decode("latin-1")).isdisjoint(self.words)
        exported = self.at(0).files.export(self.world.new_file(".json"), "json").path
        report = self.world.session.files.import_history([exported])
        assert not (report.skipped or report.problems)
