import getpass
import os
import tempfile
from pathlib import Path

import psutil
import pytest
from filelock import FileLock
from hypothesis import settings

from assistant.inference.model_store.store import ModelStore
from assistant.records import aware
from assistant.settings import models_folder
from assistant.vault import keys
from assistant.views.erasure import Choice
from assistant.views.replies import TurnRequest
from tests.history.exports import as_bytes
from tests.other_apps import user_home  # noqa: F401
from tests.ringing import clock, notified  # noqa: F401
from tests.scripted import ScriptedModel

PASSPHRASE = "a passphrase for tests"
STARTER = "smollm2-360m"
SMALLEST = "smollm2-135m"
MOST_WORKERS = 4  # Each takes about 2 GB.

# Tests share the user's own models, so that each is fetched once. Everything else goes to a scratch folder.
os.environ["FIRESIDE_MODELS"] = str(models_folder())

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """Only the whole suite is worth loading the encoders several times for."""
    is_whole = config.args_source is not config.ArgsSource.ARGS
    return min(psutil.cpu_count(logical=False) or 1, MOST_WORKERS) if is_whole else 0


def pytest_configure(config):
    """Each worker keeps to its own cores, since a model's threads wait for any that shares one."""
    process = psutil.Process()
    if (worker := getattr(config, "workerinput", None)) and hasattr(process, "cpu_affinity"):
        cores, number = process.cpu_affinity(), int(worker["workerid"].removeprefix("gw"))
        process.cpu_affinity(cores[number % len(cores) :: worker["workercount"]])


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A scratch FIRESIDE_HOME, and a key derivation that is real but cheap."""
    monkeypatch.setenv("FIRESIDE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("FIRESIDE_PASSPHRASE_FILE", raising=False)
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path / 'no-desktop'}")
    monkeypatch.setattr(keys, "ARGON2_COST", keys.Cost(memory_kib=128, passes=1, lanes=1))
    return tmp_path / "home"


def edited(session, message_id, text):
    key = session.chats.message(message_id).conversation
    return session.turns.begin(TurnRequest("edit", key, text, message_id))


def regenerated(session, key):
    return session.turns.begin(TurnRequest("regenerate", key))


def erased(session, *ids):
    """Confirms the preview as it comes."""
    session.erasure.carry_out(plan := session.erasure.plan(Choice(ids)))
    return plan


def going(plan, noun):
    return [item.text for item in plan.items if item.goes and item.noun == noun]


def idle_step(session):
    with session._claim() as stopped:
        return session._core.idle_step(aware(None), stopped)


def fetched(name):
    store = ModelStore()
    with FileLock(Path(tempfile.gettempdir(), f"fireside-tests-{getpass.getuser()}.lock")):  # Workers take turns.
        for missing in store.missing(name):
            store.pull(missing.name)
    return name


@pytest.fixture(scope="session")
def starter():
    """The name of the real starter model, fetched with the encoders."""
    return fetched(STARTER)


@pytest.fixture(scope="session")
def smallest():
    """The name of the smallest real chat model, fetched with the encoders."""
    return fetched(SMALLEST)


@pytest.fixture(scope="session")
def encoders(smallest):
    pass


@pytest.fixture
def model():
    return ScriptedModel()


@pytest.fixture
def vault_path(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def saved(tmp_path):
    """Writes bytes, text or JSON to a file, and returns its path."""

    def save(content, name="conversations.json"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else as_bytes(content))
        return path

    return save


@pytest.fixture
def session(vault_path, model, encoders):
    """A real vault and real encoders, with a scripted chat model."""
    from assistant.service.session import Session

    with Session.create(vault_path, PASSPHRASE, model=model) as session:
        yield session
