from contextlib import asynccontextmanager
from threading import Event

import pytest

from assistant.inference.encoders import Encoder, Reranker
from assistant.service import scheduler
from assistant.service.session import Session
from assistant.settings import profile_folder
from assistant.tui.chat import outbox
from tests.conftest import PASSPHRASE
from tests.tui.driving import running


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(scheduler, "BEFORE_IDLE_WORK", 0)
    monkeypatch.setattr(outbox, "SECONDS_BETWEEN_FRAMES", 0.01)


@pytest.fixture(scope="session")
def loaded_encoders(encoders):
    """Loaded up front, so that no test's wait has to cover it."""
    Encoder().load()
    Reranker().load()


@pytest.fixture
def vault(model, loaded_encoders):
    """Opens the app's own vault, to fill it before the app starts or to look into it afterwards."""
    Session.create(profile_folder(), PASSPHRASE).close()
    return lambda: Session.open(profile_folder(), PASSPHRASE, model)


@pytest.fixture
def chatting(vault, model):
    """The app at its chat screen. Idle work, which is slow, runs only if asked for."""

    @asynccontextmanager
    async def start(size=(80, 24), learning=False):
        async with running(PASSPHRASE, model, size) as user:
            await user.until(lambda: user.chat)
            user.session._host.scheduler.paused = not learning
            await user.in_chat()
            yield user

    return start


@pytest.fixture
def held(model):
    """Holds each reply after its fourth piece, when three words have been shown, until set."""
    release, count = Event(), iter(range(10**9))
    model.before_each_piece = lambda: next(count) < 4 or release.wait(120)
    yield release
    release.set()
