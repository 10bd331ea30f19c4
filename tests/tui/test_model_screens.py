from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import psutil
import pytest

from assistant.inference.shelf import Shelf
from assistant.settings import load_settings
from tests.conftest import PASSPHRASE
from tests.tui.driving import running


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def new_computer(smallest, loaded_encoders, tmp_path, monkeypatch):
    """It has 16 GB, the encoders and no chat model, and its hub refuses everything. Yields a GGUF lying elsewhere."""
    shelf, folder = Shelf(), tmp_path / "models"
    folder.mkdir()
    for entry in shelf.entries():
        if entry.kind == "encoder" and shelf.installed(entry.name):
            (folder / entry.name).symlink_to(shelf.path(entry.name))
    monkeypatch.setenv("FIRESIDE_MODELS", str(folder))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=16e9, available=16e9))
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as hub:
        Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield shelf.path(smallest)
        hub.shutdown()


async def test_a_first_run_falls_back_model_by_model_and_ends_in_a_real_chat(new_computer):
    async with running(PASSPHRASE) as user:
        await user.sees("recovery key")
        await user.press("y")
        await user.sees("▌ qwen3-4b (recommended", "2.5 GB · Apache-2.0", "16.0 GB of RAM")
        for failing, offered in (("qwen3-4b", "minicpm5-2b"), ("minicpm5-2b", "smollm2-360m")):
            await user.press("enter")
            await user.sees(f"Can't fetch {failing}", f"▌ {offered}")
        await user.sees("weak talker")
        await user.press("a")
        await user.sees("Add a model")
        await user.enter(str(new_computer))
        await user.sees("Nothing is downloaded")
        await user.press("enter")
        await user.in_chat()
        user.chat.background.paused = True
        user.session.change_settings(max_reply_tokens=4)
        await user.send("Say hello.")
        _, reply = user.session.messages(user.chat.key)
        await user.sees(reply.text, load_settings().model)
