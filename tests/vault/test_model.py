"""A store on a real vault, against a plain dictionary with its own, naive, rule of erasure."""

import shutil
import tempfile
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from msgspec.structs import replace

from assistant.records import Conversation, Embedding, Fact, Message, Quote, Record, Removal, Title
from assistant.vault.backup import restore
from assistant.vault.store import Store
from assistant.vault.vault import Vault
from tests.vault.helpers import AT, PASSPHRASE, by_id, contents, holders, rows

texts = st.text(max_size=20)
picks = st.integers(0, 1000)


def after_removing(records, target):
    rest = {key: record for key, record in records.items() if key != target}
    while True:
        earlier = dict(rest)
        for key, record in earlier.items():
            if isinstance(record, Fact):
                quotes = tuple(quote for quote in record.quotes if quote.message_id in earlier)
                rest[key] = replace(record, quotes=quotes)
                stays = bool(quotes)
            elif isinstance(record, Embedding):
                stays = earlier.get(record.of) == records[record.of]
            else:
                stays = all(source in earlier for source in record.sources)
            if not stays:
                del rest[key]
        if rest == earlier:
            return rest


class StoreAgainstDictionary(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.path = self.folder / "vault"
        self.passphrase = PASSPHRASE
        self.model = {}
        self.doomed_rows = []
        self.ids = (f"id{number}" for number in count())
        self.store = Store(Vault.create(self.path, PASSPHRASE))

    def teardown(self):
        self.store._vault.close()
        shutil.rmtree(self.folder)

    def put(self, *records):
        self.store.put(*records)
        self.model |= by_id(records)

    def pick(self, kind, number):
        found = [record for record in self.model.values() if isinstance(record, kind)]
        return found[number % len(found)] if found else None

    @initialize(key=texts)
    def begin(self, key):
        for chat in (key, key, "other"):
            self.exchange(chat, "hello")
        self.derive([0, 2])

    @rule(key=st.sampled_from(["other", "\0'"]), text=texts)
    def exchange(self, key, text):
        question = Message(id=next(self.ids), conversation=key, text=text, role="user", at=AT, position=0)
        reply = replace(question, id=next(self.ids), role="assistant", answers=question.id)
        vectors = Embedding(id=next(self.ids), of=question.id, encoder="e", vectors=text.encode())
        self.put(Conversation(id=key, at=AT), question, reply, vectors)

    @rule(numbers=st.lists(picks, min_size=1, max_size=3))
    def derive(self, numbers):
        if said := [found for number in numbers if (found := self.pick(Message, number))]:
            fact = Fact(id=next(self.ids), quotes=tuple(Quote(m.text, AT, m.id) for m in said))
            title = Title(id=next(self.ids), conversation=said[0].conversation, text="t", message_ids=fact.message_ids)
            self.put(fact, title, Embedding(id=next(self.ids), of=fact.id, encoder="e", vectors=b"\0\xff"))

    @rule(number=picks, text=texts)
    def edit(self, number, text):
        if found := self.pick(Message, number):
            self.put(replace(found, text=text))

    @rule(kind=st.sampled_from([Message, Conversation, Fact, Record]), number=picks, erase=st.booleans())
    def remove(self, kind, number, erase):
        if found := self.pick(kind, number):
            if erase:
                self.doomed_rows.append(rows(self.path)[-1])
            (self.store.erase if erase else self.store.discard)([found.id])
            self.model = after_removing(self.model, found.id)

    @rule()
    def purge(self):
        self.store._vault.purge()

    @rule(passphrase=st.text(min_size=1, max_size=5))
    def change_passphrase(self, passphrase):
        self.store._vault.change_passphrase(passphrase)
        self.passphrase = passphrase

    @rule(how=st.sampled_from(["close", "crash", "backup"]))
    def reopen(self, how):
        moved = self.folder / next(self.ids)
        if how == "crash":
            shutil.copytree(self.path, moved)
        elif how == "backup":
            self.store._vault.backup(file := moved.with_suffix(".backup"))
            restore(file, moved, self.passphrase)
        self.store._vault.close()
        self.path = self.path if how == "close" else moved
        self.store = Store(Vault.open(self.path, self.passphrase))
        self.store.load()

    @invariant()
    def disk_and_memory_match_the_dictionary(self):
        stored = contents(self.store._vault)
        assert {key: record for key, record in stored.items() if not isinstance(record, Removal)} == self.model
        assert self.store._vault.damage == []
        assert set(self.store._records) == set(stored)
        for key, record in self.model.items():
            assert isinstance(record, Embedding) or self.store.get(key, Record) == record

    @invariant()
    def erased_rows_are_gone_unless_a_purge_is_pending(self):
        if not self.store._vault.purge_pending:
            assert not any(holders(self.path, row) for row in self.doomed_rows)


TestStoreAgainstDictionary = StoreAgainstDictionary.TestCase
TestStoreAgainstDictionary.settings = settings(
    max_examples=12,
    stateful_step_count=15,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
