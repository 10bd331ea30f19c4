from datetime import UTC, datetime, timedelta

import pytest

from assistant import NewMessage
from assistant.records import Conversation

MONDAY = datetime(2027, 3, 8, 10, tzinfo=UTC)


class Diary:
    """Tells a session things on numbered days, counted from a Monday."""

    def __init__(self, session):
        self.session = session
        self.memory = session._core.memory

    def day(self, number):
        return MONDAY + timedelta(days=number)

    def tell(self, *texts, day=0, chat=None, **fields):
        """Each text in a chat of its own, unless one is named. Returns the last message."""
        at = self.day(day)
        new = [
            NewMessage(chat or f"{day} {text}", text, at=at + timedelta(seconds=n), **fields)
            for n, text in enumerate(texts)
        ]
        stored = self.session.add_messages(new)
        self.session.consolidate(at)
        return stored[-1]

    def talk(self, chat, *turns, day=0):
        """The user and the assistant in turn."""
        roles = ("user", "assistant")
        at = self.day(day)
        new = [NewMessage(chat, text, roles[n % 2], at=at + timedelta(seconds=n)) for n, text in enumerate(turns)]
        stored = self.session.add_messages(new)
        self.session.consolidate(at)
        return stored

    def known(self, day=1):
        return [fact.text for fact in self.session.facts(now=self.day(day))]

    def fact(self, word, day=1):
        (fact,) = [fact for fact in self.session.facts(history=True, now=self.day(day)) if word in fact.text]
        return fact

    def profile(self, day=1, project=""):
        return [
            item.text for item in self.memory.profile(Conversation(at=self.day(day), project=project), self.day(day))
        ]

    def say(self, text, chat="now", day=1):
        return "".join(self.session.chat(text, chat, now=self.day(day)))


@pytest.fixture
def diary(session):
    return Diary(session)
