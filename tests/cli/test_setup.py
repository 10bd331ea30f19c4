"""`init`, `models` and `doctor`, on a scratch shelf that is filled from the real one in place of the network."""

import re

import pytest

from assistant.errors import ModelError
from assistant.inference.shelf import Shelf
from assistant.settings import load_settings, profile_folder, settings_file
from assistant.vault.vault import Vault
from tests.conftest import SMALLEST, STARTER


@pytest.fixture(autouse=True)
def reachable(starter, smallest, tmp_path, monkeypatch):
    """The names that can be downloaded."""
    real = Shelf()
    names = {
        entry.name: real.path(entry.name) for entry in real.entries() if entry.repository and real.installed(entry.name)
    }
    names = {name: path for name, path in names.items() if name.startswith("smol") or path.is_dir()}
    (scratch := tmp_path / "models").mkdir()
    monkeypatch.setenv("FIRESIDE_MODELS", str(scratch))
    monkeypatch.setattr("assistant.inference.shelf.total_memory", lambda: 8 * 10**9)

    def pull(self, name, progress):
        if name not in names:
            raise ModelError(f"{name} can't be fetched: the server refused.")
        progress(1, 1)
        (scratch / names[name].name).symlink_to(names[name])

    monkeypatch.setattr(Shelf, "pull", pull)
    return names


def test_init_falls_back_to_the_starter_and_says_why(bare):
    result = bare("init")
    assert result.code == 0
    assert "qwen3-4b can't be fetched: the server refused." in result.err
    assert "weak talker" in result.err
    assert load_settings().model == STARTER
    assert Shelf().missing(STARTER) == []
    key = re.fullmatch(r"Recovery key: (\S+)\n", result.out)[1]
    assert key not in result.err
    Vault.recover(profile_folder(), key, "new").close()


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


@pytest.mark.parametrize("name", ["no-such-model", "e5-small-v2", __file__])
def test_init_makes_nothing_for_a_name_that_is_no_chat_model(bare, name):
    assert bare("init", "--model", name).code == 1
    assert not profile_folder().exists()


def test_init_asks_for_the_passphrase_twice(bare, keyboard):
    keyboard("one", "two", "one", "one")
    assert "differ" in bare("init").err
    Vault.open(profile_folder(), "one").close()


def test_a_model_is_pulled_chosen_and_removed(bare):
    assert f"models pull {SMALLEST}" in bare("models", "use", SMALLEST).err
    for command in ("pull", "use"):
        assert bare("models", command, SMALLEST.upper()).code == 0
    assert [m["name"] for m in bare("models", "list", "--json").json if m["chosen"] and m["installed"]] == [SMALLEST]
    assert bare("models", "path", SMALLEST).out == f"{Shelf().path(SMALLEST)}\n"
    assert bare("models", "remove", SMALLEST).code == 1
    assert Shelf().installed(SMALLEST)
    assert bare("models", "remove", SMALLEST, "--yes").code == 0
    assert not Shelf().installed(SMALLEST)
    assert load_settings().model is None


def test_a_file_chosen_by_a_relative_path_works_from_anywhere_and_is_never_deleted(
    bare, reachable, tmp_path, monkeypatch
):
    (file := tmp_path / "mine.gguf").symlink_to(reachable[SMALLEST])
    monkeypatch.chdir(tmp_path)
    assert bare("models", "use", "mine.gguf").code == 0
    monkeypatch.chdir(tmp_path.parent)
    assert Shelf().path(name := load_settings().model).samefile(file)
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
