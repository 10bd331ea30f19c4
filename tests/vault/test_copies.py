"""What was set aside, or written by another computer, is destroyed only on request."""

import shutil

import pytest

from assistant.errors import BadInput, VaultDamaged
from assistant.vault import outgoing, writer
from assistant.vault.backup import restore
from assistant.vault.table import Table, data_files
from assistant.vault.vault import Vault
from tests.vault.helpers import PASSPHRASE, by_id, contents, generation, holders, message, reopened, rows, snapshot


def churn(vault):
    """All that makes a vault delete files."""
    for number in range(50, 75):
        vault.commit([message(number)])
    vault.tidy()
    vault.commit([], ["m50"], erase=True)
    vault.purge()
    vault.change_passphrase(PASSPHRASE)


@pytest.fixture
def other(vault, path, tmp_path):
    """The same vault on another computer."""
    vault.commit([message(1), message(2)])
    vault.close()
    return shutil.copytree(path, tmp_path / "elsewhere" / "vault")


def test_what_a_restore_set_aside_outlasts_everything_but_discarding(vault, path, tmp_path):
    vault.backup(tmp_path / "old")
    vault.commit([message(1)])
    vault.close()
    (kept,) = restore(tmp_path / "old", path, PASSPHRASE, replace_vault=True).kept
    before = snapshot(kept)
    with Vault.open(path, PASSPHRASE) as again:
        churn(again)
        again.empty()
        assert (again.copies(), snapshot(kept)) == ([kept], before)
        again.discard([kept, tmp_path])
    assert not kept.exists()
    assert (tmp_path / "old").exists()


@pytest.mark.parametrize("with_its_spare_header", [False, True])
def test_a_generation_that_arrives_before_its_header_is_left_alone(path, other, with_its_spare_header):
    with Vault.open(other, PASSPHRASE) as there:
        there.commit([message(3)], ["m1"], erase=True)
    skipped = shutil.ignore_patterns(*([] if with_its_spare_header else ["vault.json"]))
    arrived = shutil.copytree(generation(other), path / generation(other).name, ignore=skipped)
    before = snapshot(arrived)
    if with_its_spare_header:
        with pytest.raises(VaultDamaged, match="being synced"):
            Vault.open(path, PASSPHRASE)
    else:
        with Vault.open(path, PASSPHRASE) as here:
            assert here.copies() == [arrived]
            churn(here)
    assert snapshot(arrived) == before
    shutil.rmtree(next(folder for folder in path.glob("gen-*") if folder != arrived))
    shutil.copy(other / "vault.json", path)
    assert reopened(path) == by_id([message(2), message(3)])


def test_our_own_generation_is_left_alone_when_a_newer_header_arrives(path, other, tmp_path, monkeypatch):
    with Vault.open(path, PASSPHRASE) as here:
        here.commit([message(4)])
    ours, before = generation(path), snapshot(generation(path))
    with Vault.open(other, PASSPHRASE) as there, monkeypatch.context() as patch:
        there.commit([], ["m1"], erase=True)
        # Mid-rewrite, so that its proof of what is left over arrives too.
        patch.setattr(writer.Writer, "sweep", lambda _: None)
        there._writer.rewrite()
        shutil.copytree(other, path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(ours.name, "lock"))
    with Vault.open(path, PASSPHRASE) as here:
        assert contents(here) == by_id([message(2)])
        assert (here.copies(), snapshot(ours)) == ([ours], before)


def test_a_diverged_copys_data_file_outlasts_upkeep_and_erasure(path, other, monkeypatch):
    with Vault.open(other, PASSPHRASE) as there:
        there.commit([message(3)])
    (theirs,) = (file for file in data_files(generation(other)) if rows(other)[-1] in file.read_bytes())
    arrived = shutil.copy(theirs, data_files(generation(path))[0].with_name(theirs.name))
    monkeypatch.setattr(writer, "COMPACT_AFTER_COMMITS", 3)
    with Vault.open(path, PASSPHRASE) as here:
        assert here.copies() == [generation(path)]
        for number in range(10, 15):
            here.commit([message(number)])
        assert arrived.exists()
        churn(here)
        (kept,) = here.copies()
        assert holders(kept, rows(other)[-1])
        here.discard([kept])
    assert not holders(path, rows(other)[-1])


def test_an_unlisted_file_that_cannot_be_read_is_kept(vault, path):
    vault.commit([message(1), message(2)])
    (arriving := data_files(generation(path))[0].with_name("theirs.lance")).symlink_to("not here yet")
    vault.commit([], ["m1"], erase=True)
    vault.purge()
    (kept,) = vault.copies()
    assert arriving.name in [file.name for file in data_files(kept)]


def test_the_files_of_a_compaction_that_was_cut_short_are_no_reason_to_keep_anything(vault, path, tmp_path):
    for number in range(3):
        vault.commit([message(number)])
    vault.close()
    compacted = shutil.copytree(generation(path), tmp_path / "compacted")
    Table(compacted).compact()
    shutil.copy(*data_files(compacted), data_files(generation(path))[0].parent)
    with Vault.open(path, PASSPHRASE) as again:
        again.commit([], ["m1"], erase=True)
        again.purge()
        assert again.copies() == []


def test_a_backup_replaces_only_its_own_vaults(vault, path, tmp_path):
    vault.commit([message(1)])
    vault.backup(file := tmp_path / "f.backup")
    (link := tmp_path / "link").symlink_to(file)
    vault.commit([message(2)])
    assert vault.backup(link) == 2
    assert link.is_symlink()
    before = file.read_bytes()
    shutil.copytree(path, tmp_path / "copy")
    assert restore(file, tmp_path / "twin", PASSPHRASE).records == 2
    Vault.create(tmp_path / "work", PASSPHRASE).close()
    for name in ("work", "twin", "copy"):
        with Vault.open(tmp_path / name, PASSPHRASE) as another, pytest.raises(BadInput, match="another vault"):
            another.backup(link)
    assert file.read_bytes() == before


def test_only_abandoned_files_of_ours_are_cleared_from_the_users_folder(tmp_path):
    abandoned, theirs = tmp_path / "fireside-0123456789abcdef.unfinished", tmp_path / ".a.unfinished"
    for file in (abandoned, theirs):
        file.write_text("words")
    with outgoing.writing(tmp_path / "a") as first, outgoing.writing(tmp_path / "b") as second:
        first.write(b"a"), second.write(b"b")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "a", "b": "b", theirs.name: "words"}
