from pathlib import Path

import pytest

from assistant.settings import profile_folder
from assistant.vault.vault import Vault
from tests.conftest import PASSPHRASE
from tests.vault.helpers import CHAT, by_id, flip_row, message, reopened, rows, snapshot

RECORDS = [CHAT, message(1), message(2)]


@pytest.fixture(autouse=True)
def path(recovery_key):
    with Vault.open(profile_folder(), PASSPHRASE) as vault:
        vault.commit(RECORDS)
    return profile_folder()


@pytest.fixture
def new_passphrase(tmp_path):
    (tmp_path / "new").write_text("a new one for the door\n")
    return "--new-passphrase-file", tmp_path / "new"


def test_verify_names_the_damage_and_repair_what_was_lost(bare, path):
    assert bare("vault", "verify", "--json").json == {"records": 3, "problems": [], "lost": []}
    assert "Nothing was changed" in bare("vault", "repair").err
    flip_row(path, rows(path)[1])
    assert "damaged" in bare("chats", "list").err
    verified = bare("vault", "verify")
    assert (verified.code, "flipped bit" in verified.out, "vault repair" in verified.err) == (1, True, True)
    repaired = bare("vault", "repair")
    assert repaired.code == 0
    assert "Lost: Message 'm1'" in repaired.out
    assert str(next(path.glob("kept-*"))) in repaired.out
    assert bare("vault", "verify", "--json").json["records"] == 2


def test_a_backup_restores_beside_a_vault_and_over_it_only_when_asked(bare, path, tmp_path):
    backup = tmp_path / "backup"
    assert bare("vault", "backup", backup).code == 0
    with Vault.open(path, PASSPHRASE) as vault:
        vault.commit([message(3)])
    before = snapshot(path)
    refused = bare("vault", "restore", backup)
    assert (refused.code, "--replace" in refused.err, snapshot(path)) == (1, True, before)
    assert bare("vault", "restore", backup, "--profile", "copy").code == 0
    assert bare("vault", "restore", backup, "--replace").code == 0
    assert reopened(path, PASSPHRASE) == reopened(profile_folder("copy"), PASSPHRASE) == by_id(RECORDS)

    # The way back that the manual gives.
    (kept,) = path.glob("kept-*")
    profile_folder("old").mkdir()
    (kept / "original.json").rename(profile_folder("old") / "vault.json")
    kept.rename(profile_folder("old") / kept.name.replace("kept-", "gen-"))
    assert reopened(profile_folder("old"), PASSPHRASE) == by_id([*RECORDS, message(3)])


def test_the_recovery_key_restores_a_backup(bare, recovery_key, keyboard, tmp_path):
    bare("vault", "backup", tmp_path / "backup")
    keyboard(recovery_key, "fresh words for the door", "fresh words for the door")
    assert bare("vault", "restore", tmp_path / "backup", "--profile", "copy", "--recover").code == 0
    assert reopened(profile_folder("copy"), "fresh words for the door") == by_id(RECORDS)


def test_restore_refuses_another_file_before_asking_anything(bare, keyboard):
    keyboard()
    assert "not a Fireside backup" in bare("vault", "restore", Path(__file__), "--profile", "copy").err


def test_a_passphrase_is_changed_by_file_or_by_typing_it_twice(bare, path, new_passphrase, keyboard):
    assert bare("vault", "passphrase", *new_passphrase).code == 0
    assert bare("vault", "verify").code == 12
    keyboard(
        "a new one for the door",
        "",
        "third one for the door",
        "thrid",
        "third one for the door",
        "third one for the door",
    )
    assert bare("vault", "passphrase").code == 0
    assert reopened(path, "third one for the door") == by_id(RECORDS)


def test_the_recovery_key_sets_a_new_passphrase(bare, path, recovery_key, new_passphrase, tmp_path):
    key_file = tmp_path / "key"
    key_file.write_text("AAAA-" * 8)
    assert bare("vault", "recover", "--recovery-key-file", key_file, *new_passphrase).code == 12
    key_file.write_text(f"Recovery key: {recovery_key}\n")
    assert bare("vault", "recover", "--recovery-key-file", key_file, *new_passphrase).code == 0
    assert reopened(path, "a new one for the door") == by_id(RECORDS)


def test_the_keyring_unlocks_only_while_it_is_on(bare, keyboard, backend, tmp_path):
    assert bare("vault", "keyring", "on").code == 0
    keyboard()
    assert bare("vault", "backup", tmp_path / "backup").code == 0
    keyboard("no", "no", "no")
    assert bare("vault", "passphrase").code == 12
    assert bare("vault", "keyring", "off").code == 0
    keyboard("no", "no", "no")
    assert bare("vault", "backup", tmp_path / "backup").code == 12


def test_removing_a_profile_asks_first_and_leaves_nothing(bare, path, backend):
    bare("profiles", "add", "work")
    bare("vault", "keyring", "on")
    assert bare("profiles", "add", "Work").code == 1
    assert [profile["name"] for profile in bare("profiles", "list", "--json").json] == ["default", "work"]
    assert "--yes" in bare("profiles", "remove", "default").err
    assert bare("profiles", "remove", "default", stdin="n\n").code == 1
    with Vault.open(path, PASSPHRASE):
        assert bare("profiles", "remove", "default", "--yes").code == 11
    assert backend.secrets
    assert bare("profiles", "remove", "default", stdin="y\n").code == 0
    assert not path.exists()
    assert not backend.secrets
    assert bare("vault", "verify", "--profile", "work").code == 0
