"""One server, one vault and one browser for each module, as each takes a while to start."""

import json
from contextlib import closing, contextmanager
from functools import partial

import httpx2
import pytest

from assistant.vault import keys
from assistant.web.routes import SECRET_HEADER
from assistant.web.server import Server
from assistant.web.window import Window
from tests.conftest import PASSPHRASE
from tests.scripted import ScriptedModel
from tests.web.browsing import CHROMIUM


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIRESIDE_HOME", str(folder))
        patch.delenv("FIRESIDE_PASSPHRASE_FILE", raising=False)
        patch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={folder / 'no-desktop'}")
        patch.setattr(keys, "ARGON2_COST", keys.Cost(memory_kib=128, passes=1, lanes=1))
        yield folder


@pytest.fixture(scope="module")
def model():
    return ScriptedModel()


@contextmanager
def serving(profile, model):
    with closing(Server(Window(profile, model), 0)) as server, server.running():
        yield server


def client_of(url):
    return httpx2.Client(base_url=url, trust_env=False, timeout=60)


@contextmanager
def entered(client, passphrase=PASSPHRASE, **more):
    """As a page does. Yields the way to call, and the lines of news."""
    with client.stream("POST", "/enter", json={"passphrase": passphrase, **more}) as response:
        assert response.status_code == 200
        news = map(json.loads, response.iter_lines())
        yield partial(client.post, headers={SECRET_HEADER: next(news)["opened"]["secret"]}), news


needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Install Chromium, and put it on the PATH.")
