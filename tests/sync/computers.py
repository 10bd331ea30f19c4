"""Several computers in one process, each with a vault, a copy of the shared folder and a clock of its own."""

from datetime import timedelta

from assistant.records import RetentionRule
from assistant.service import profiles
from assistant.service.session import Session
from assistant.vault.codec import encode_json
from assistant.vault.shared_folder import SharedFolder
from tests.conftest import PASSPHRASE
from tests.sync.carrier import Carrier

MOST_ROUNDS = 12
HOME = "I live in Leeds."


def moved_in(session):
    "".join(session.chat(HOME, "home"))


def texts(session, chat):
    return [message.text for message in session.messages(chat) if message.role == "user"]


def facts(session, **options):
    return sorted(fact.text for fact in session.facts(**options))


class Computer:
    def __init__(self, root, model):
        self.path, self.folder = root / "vault", root / "shared"
        self.folder.mkdir(parents=True)
        self.model = model
        self.ahead = timedelta()
        self.session = None

    def open(self, passphrase=PASSPHRASE):
        self.session = Session.open(self.path, passphrase, model=self.model)

    def close(self):
        if session := self.session:
            self.session = None
            session.close()

    @property
    def store(self):
        return self.session._core.store

    def say(self, text, chat):
        return "".join(self.session.chat(text, chat))

    def files(self):
        return set(self.folder.iterdir())

    def sync(self):
        return self.session.vault.sync()

    def state(self):
        """All that travels, with its versions. Each computer keeps its own readings of the clock."""
        copies = self.store.copies()
        return {c.record.id: c.record.days if isinstance(c.record, RetentionRule) else c for c in copies}

    def in_the_folder(self):
        """All that its files hold, opened."""
        sealer = self.session._core.vault.sealer
        listing = SharedFolder(self.folder).listing(sealer, set())
        assert len(listing.sound) == len(list(self.folder.glob("[!.]*")))
        return b"".join(encode_json(sealer.read(path)) for path in listing.sound).decode()


class Fleet:
    def __init__(self, root, count, model, before=lambda session: None, at=lambda computer: computer, carrier=Carrier):
        """The first has done `before` when the others join. `at` is called before a computer acts."""
        self.computers = first, *rest = [Computer(root / f"computer-{n}", model) for n in range(count)]
        self.carrier = carrier(computer.folder for computer in self.computers)
        self._at = at
        first.session = Session.create(first.path, PASSPHRASE, model=model)
        before(first.session)
        first.session.vault.sync(first.folder)
        self.carrier.deliver_all()
        for computer in rest:
            profiles.join(computer.folder, computer.path, PASSPHRASE)
            computer.open()

    def __iter__(self):
        return iter(self.computers)

    def settle(self, *, learn=False):
        """Until nothing moves. They must then be the same."""
        for _ in range(MOST_ROUNDS):
            for computer in map(self._at, self):
                computer.sync()
                if learn:
                    computer.session.consolidate()
                    computer.sync()
            if not self.carrier.deliver_all():
                break
        else:
            raise AssertionError("They never came to rest")
        first, *rest = (computer.state() for computer in self)
        for other in rest:
            assert {
                key: (first.get(key), other.get(key)) for key in first | other if first.get(key) != other.get(key)
            } == {}

    def close(self):
        for computer in self:
            computer.close()
