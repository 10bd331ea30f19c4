"""`init`, `models` and `doctor`, on a scratch models folder, filled from the real one in place of the network."""

import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from assistant.errors import ModelError
from assistant.inference.model_store.store import ModelStore
from assistant.settings import load_settings, profile_folder, settings_file
from assistant.vault.vault import Vault
from tests.conftest import PASSPHRASE, SMALLEST, STARTER
from tests.inference.mock_servers import NAME, mock_server
from tests.other_apps import put_in_ollama
from tests.vault.helpers import recovered


@pytest.fixture(autouse=True)
def reachable(starter, smallest, tmp_path, monkeypatch):
    """The names that can be downloaded."""
    real = ModelStore()
    names = {
        entry.name: real.path(entry.name) for entry in real.entries() if entry.repository and real.installed(entry.name)
    }
    names = {name: path for name, path in names.items() if name in (STARTER, SMALLEST) or path.is_dir()}
    (scratch := tmp_path / "models").mkdir()
    monkeypatch.setenv("FIRESIDE_MODELS", str(scratch))
    monkeypatch.setattr("assistant.inference.model_store.store.total_memory", lambda: 8 * 10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**11))

    def pull(self, name, progress, stopped):
        if self.installed(name):
            return
        if name not in names:
            raise ModelError(f"{name} can't be fetched: the server refused.")
        progress("Downloading", self.entry(name).size, self.entry(name).size)
        (scratch / names[name].name).symlink_to(names[name])

    monkeypatch.setattr(ModelStore, "pull", pull)
    return names


def test_init_falls_back_to_the_starter_and_says_why(bare):
    result = bare("init")
    assert result.code == 0
    assert "smollm3-3b can't be fetched: the server refused." in result.err
    assert "weak talker" in result.err
    assert load_settings().model == STARTER
    assert ModelStore().missing(STARTER) == []
    key = re.fullmatch(r"Recovery key: (\S+)\n", result.out)[1]
    assert key not in result.err
    recovered(profile_folder(), key, "new").close()


def test_init_run_again_finishes_the_download_and_keeps_the_vault(bare, reachable):
    starter = reachable.pop(STARTER)
    first = bare("init", "--model", STARTER)
    assert (first.code, "Recovery key" in first.out, "again" in first.err) == (1, True, True)
    header = (profile_folder() / "vault.json").read_bytes()
    reachable[STARTER] = starter
    second = bare("init", "--model", STARTER)
    assert (second.code, second.out) == (0, "")
    assert second.err.count("Downloading") == 1
    assert (profile_folder() / "vault.json").read_bytes() == header


@pytest.mark.parametrize("name", ["no-such-model", "ms-marco-MiniLM-L6-v2", __file__])
def test_init_makes_nothing_for_a_name_that_is_no_chat_model(bare, name):
    assert bare("init", "--model", name).code == 1
    assert not profile_folder().exists()


def test_init_asks_for_the_passphrase_twice(bare, keyboard):
    keyboard("password1", PASSPHRASE, "two", PASSPHRASE, PASSPHRASE)
    said = bare("init").err
    assert "too easy to guess" in said
    assert "differ" in said
    Vault.open(profile_folder(), PASSPHRASE).close()


def test_a_model_is_pulled_chosen_and_removed(bare):
    assert f"models pull {SMALLEST}" in bare("models", "use", SMALLEST).err
    for command in ("pull", "use"):
        assert bare("models", command, SMALLEST.upper()).code == 0
    assert [m["name"] for m in bare("models", "list", "--json").json if m["chosen"] and m["installed"]] == [SMALLEST]
    assert bare("models", "path", SMALLEST).out == f"{ModelStore().path(SMALLEST)}\n"
    assert bare("models", "remove", SMALLEST).code == 1
    assert ModelStore().installed(SMALLEST)
    assert bare("models", "remove", SMALLEST, "--yes").code == 0
    assert not ModelStore().installed(SMALLEST)
    assert load_settings().model is None


def test_a_file_chosen_by_a_relative_path_works_from_anywhere_and_is_never_deleted(
    bare, reachable, tmp_path, monkeypatch
):
    (file := tmp_path / "mine.gguf").symlink_to(reachable[SMALLEST])
    monkeypatch.chdir(tmp_path)
    assert bare("models", "use", "mine.gguf").code == 0
    monkeypatch.chdir(tmp_path.parent)
    assert ModelStore().path(name := load_settings().model).samefile(file)
    assert bare("models", "remove", name).code == 0
    assert file.exists()


def test_ask_before_any_model_says_what_to_do(bare, recovery_key):
    assert "fireside init" in bare("ask", "Hello").err


def test_doctor_reports_every_problem_and_none_after_init(bare):
    settings_file().parent.mkdir()
    settings_file().write_text("threads = -1")
    sick = bare("doctor")
    assert sick.code == 1
    assert re.search(r"PROBLEM\tSettings\t.*`threads`", sick.out)
    assert re.search(r"PROBLEM\tVault\t.*fireside init", sick.out)
    settings_file().unlink()
    bare("init")
    findings = {finding["check"]: finding["detail"] for finding in bare("doctor", "--json").json}
    assert findings.keys() >= {"Data folder", "Models folder", "CPU", "GPU", "Chat model"}
    assert "all intact" in findings["Vault rows"]


def test_a_model_in_another_app_is_offered_and_answers_but_is_never_chosen_unasked(bare, recovery_key, reachable):
    blob = put_in_ollama(
        Path.home() / ".ollama/models", "registry.ollama.ai/library/smol/latest", reachable[SMALLEST].read_bytes()
    )
    name, state, *_ = bare("models", "list").out.splitlines()[-1].split("\t")
    assert (name, state, ModelStore().chosen()) == ("ollama/smol:latest", "found", None)
    assert bare("models", "pull", name).out == f"{name} needs no download.\n"
    assert bare("ask", "--model", name, "--max-tokens", 4, "--incognito", "Say hello.").out.strip()
    assert bare("models", "use", "smol").out == f"Chats now use {name}.\n"
    assert "another app" in bare("models", "remove", name, "--yes").err
    assert (blob.exists(), load_settings().model) == (True, name)


def test_a_server_is_added_used_checked_and_forgotten(bare):
    with mock_server() as server:
        server.be_ollama().routes["/api/tags"]["models"].append({"name": "huge:cloud"})
        added = bare("models", "add", server.url.replace("http://127.0.0.1", "localhost"))
        assert re.fullmatch(f"Added {NAME}.\nLeft out huge:cloud: .*cloud.*\n", added.out)
        assert (f"models use {NAME}" in added.err, ModelStore().chosen()) == (True, None)
        assert bare("models", "path", NAME).out == f"{server.url}\n"
        assert "models add" in bare("models", "use", server.url).err
        assert bare("init", "--model", NAME).code == 0
        assert (load_settings().model, ModelStore().installed(STARTER), ModelStore().missing(NAME)) == (NAME, False, [])
        assert f"ok\tChat model\t{NAME}, {server.url}" in bare("doctor").out
        server.routes["/api/tags"] = {"models": []}
        assert re.search("PROBLEM\tModels\t.*no longer offers", bare("doctor").out)
        server.requests.clear()
        assert f"{NAME}\tin use" in bare("models", "list").out
        assert bare("models", "remove", server.url).out == f"Removed {NAME}.\n"
        assert (load_settings().model, server.requests) == (None, [])
