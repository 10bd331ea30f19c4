"""Fixtures for reminders: a clock that can be put on, and the notifications that would have been shown."""

from datetime import timedelta

import pytest

from assistant.records import aware
from assistant.service import alarm, desktop
from assistant.service.calls import planner


class Clock:
    ahead = timedelta()

    def put_on(self, **time):
        self.ahead += timedelta(**time)

    def now(self):
        return (aware(None) + self.ahead).astimezone()


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(planner, "aware", lambda _: clock.now())
    monkeypatch.setattr(alarm, "time", lambda: clock.now().timestamp())
    monkeypatch.setattr(alarm, "_LONGEST_WAIT", 0.01)
    monkeypatch.setattr(alarm, "_SHORTEST_REST", 0.01)
    return clock


@pytest.fixture
def notified(monkeypatch):
    titles = []
    monkeypatch.setattr(desktop, "show", lambda title, body: titles.append(title))
    return titles
