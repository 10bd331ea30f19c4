import pytest

from assistant.sync import syncer
from tests.sync.computers import Fleet, moved_in


@pytest.fixture(autouse=True)
def only_when_asked(monkeypatch):
    monkeypatch.setattr(syncer, "SECONDS_BETWEEN_ROUNDS", 1e6)


@pytest.fixture
def fleet(tmp_path, model, encoders):
    """Two computers that are in step, and have one chat."""
    fleet = Fleet(tmp_path, 2, model, moved_in)
    fleet.settle()
    yield fleet
    fleet.close()
