import pytest

from assistant.errors import BadInput, FiresideError, StorageError, VaultDamaged, VaultInUse, WrongPassphrase
from assistant.vault.backup import restore
from assistant.vault.header import current_format
from assistant.vault.vault import Vault
from tests.vault.helpers import (
    CHAT,
    PASSPHRASE,
    by_id,
    contents,
    flip,
    flip_row,
    message,
    recovered,
    reopened,
    rows,
    snapshot,
)

KEPT = by_id([CHAT, message(1)])


@pytest.fixture
def file(vault, tmp_path):
    vault.commit([CHAT, message(1), message(2)])
    vault.commit([], ["m2"], erase=True)
    assert vault.backup(tmp_path / "backup") == 2
    return tmp_path / "backup"


def test_a_backup_restores_elsewhere_without_what_was_erased(vault, file, tmp_path):
    assert b"Porto" not in file.read_bytes()
    assert restore(file, tmp_path / "new", PASSPHRASE).records == 2
    with Vault.open(tmp_path / "new", PASSPHRASE) as restored:
        assert contents(restored) == KEPT
        assert restored.keyed_hash(b"x") == vault.keyed_hash(b"x")
    recovered(tmp_path / "new", vault.recovery_key, "other").close()


def test_the_recovery_key_opens_a_backup_whose_passphrase_is_forgotten(vault, file, tmp_path):
    with pytest.raises(WrongPassphrase):
        restore(file, tmp_path / "new", "wrong")
    assert not (tmp_path / "new").exists()
    restore(file, tmp_path / "new", "chosen", recovery_key=vault.recovery_key)
    assert reopened(tmp_path / "new", "chosen") == KEPT


def test_restore_replaces_a_vault_only_when_asked_and_then_keeps_it(file, tmp_path):
    other = tmp_path / "other"
    with Vault.create(other, "other") as existing:
        existing.commit([message(7), message(8)])
        existing.commit([], ["m8"], erase=True)
        with pytest.raises(VaultInUse):
            restore(file, other, PASSPHRASE, replace_vault=True)
    before = snapshot(other)
    with pytest.raises(BadInput, match="already"):
        restore(file, other, PASSPHRASE)
    assert snapshot(other) == before
    (kept,) = restore(file, other, PASSPHRASE, replace_vault=True).kept
    assert reopened(other) == KEPT

    # The way back that the manual gives.
    (tmp_path / "back").mkdir()
    kept.rename(tmp_path / "back" / kept.name.replace("kept-", "gen-"))
    (next((tmp_path / "back").iterdir()) / "original.json").rename(tmp_path / "back" / "vault.json")
    assert reopened(tmp_path / "back", "other") == by_id([message(7)])


@pytest.mark.parametrize("offset", [20, 300, -200, -30, -1])
@pytest.mark.parametrize("harm", [flip, lambda file, offset: file.write_bytes(file.read_bytes()[:offset])])
def test_a_damaged_backup_restores_nothing(vault, path, file, harm, offset):
    vault.close()
    before = snapshot(path)
    harm(file, offset)
    with pytest.raises(BadInput, match="damaged or cut short"):
        restore(file, path, PASSPHRASE, replace_vault=True)
    assert snapshot(path) == before


def test_a_backup_cut_between_frames_is_noticed(file, tmp_path):
    end_frame = 8 + 12 + 1 + 16
    file.write_bytes(file.read_bytes()[:-end_frame])
    with pytest.raises(BadInput, match="cut short"):
        restore(file, tmp_path / "new", PASSPHRASE)
    assert not Vault.exists(tmp_path / "new")


def test_other_files_are_neither_restored_nor_overwritten(vault, path, file, tmp_path):
    (tmp_path / "thesis").write_text("years of work")
    for name, reason in (("thesis", "not a Fireside backup"), (".", "not a Fireside backup"), ("none", "Can't read")):
        with pytest.raises(BadInput, match=reason):
            restore(tmp_path / name, tmp_path / "new", PASSPHRASE)
    for target in (tmp_path / "thesis", tmp_path, path / "backup"):
        with pytest.raises(BadInput):
            vault.backup(target)
    with pytest.raises(StorageError, match="No backup was made"):
        vault.backup(tmp_path / "no" / "folder")
    assert (tmp_path / "thesis").read_text() == "years of work"


def test_a_newer_backup_is_refused(file, tmp_path):
    file.write_bytes(file.read_bytes().replace(b'"format": %d' % current_format(), b'"format": 9'))
    with pytest.raises(FiresideError, match="newer Fireside"):
        restore(file, tmp_path / "new", PASSPHRASE)


def test_a_damaged_vault_does_not_replace_a_good_backup(vault, path, file):
    vault.purge()
    good = file.read_bytes()
    flip_row(path, rows(path)[0])
    with pytest.raises(VaultDamaged):
        vault.backup(file)
    assert file.read_bytes() == good
