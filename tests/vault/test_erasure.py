import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from assistant.errors import StorageError, VaultDamaged
from assistant.vault import files
from assistant.vault.generation import Generation
from assistant.vault.repair import repair
from assistant.vault.vault import Vault
from tests.vault.helpers import (
    CHAT,
    PASSPHRASE,
    by_id,
    contents,
    flip_row,
    generation,
    holders,
    message,
    reopened,
    rows,
    snapshot,
)


def traces(path):
    """A piece of every sealed row, and the wrapped key. Each is shown to be findable now."""
    found = [row[40:72] for row in rows(path) + rows(path, "ledger")] + [(generation(path) / "key").read_bytes()]
    assert all(holders(path, trace) for trace in found)
    return found


def remaining(path, old_traces):
    held = list(snapshot(path).values())
    return [trace for trace in old_traces if any(trace in content for content in held)]


def test_no_file_holds_old_ciphertext_or_its_key_after_a_purge(vault, path):
    for number in range(25):
        vault.commit([message(number)])
    vault.tidy()
    old, old_key = traces(path), vault._writer.generation.data_key
    vault.commit([], ["m3"], erase=True)
    assert "m3" not in contents(vault)
    assert vault.purge_pending
    assert remaining(path, old) == old
    vault.purge()
    assert not vault.purge_pending
    assert remaining(path, [*old, old_key]) == []
    assert vault._writer.generation.data_key != old_key
    assert len(rows(path)) == 24
    assert contents(vault) == by_id(message(number) for number in range(25) if number != 3)


def test_the_old_key_is_overwritten_not_just_unlinked(vault, path):
    vault.commit([message(1)])
    with (generation(path) / "key").open("rb", buffering=0) as key:
        vault.commit([], ["m1"], erase=True)
        vault.purge()
        assert set(key.read()) == {0}


def test_erasures_share_one_rewrite_and_a_plain_delete_needs_none(vault, path):
    vault.commit([message(number) for number in range(4)])
    first = generation(path)
    vault.commit([], ["m0"])
    vault.purge()
    vault.commit([], ["m1"], erase=True)
    vault.commit([], ["m2"], erase=True)
    assert generation(path) == first
    vault.close()
    second = generation(path)
    assert second != first
    assert reopened(path) == by_id([message(3)])
    assert generation(path) == second


def test_unlocking_finishes_an_erasure_that_a_crash_interrupted(vault, path, tmp_path):
    vault.commit([message(1), message(2)])
    old = traces(path)
    vault.commit([], ["m1"], erase=True)
    crashed = shutil.copytree(path, tmp_path / "crashed")
    with Vault.open(crashed, PASSPHRASE) as again:
        assert remaining(crashed, old) == []
        assert contents(again) == by_id([message(2)])


def test_an_old_generation_that_could_not_be_deleted_keeps_the_purge_pending(vault, path, monkeypatch):
    def refuse(folder):
        raise PermissionError(13, "Permission denied")

    vault.commit([message(1), message(2)])
    old = traces(path)
    vault.commit([], ["m1"], erase=True)
    with monkeypatch.context() as patch, pytest.raises(StorageError, match="still on the disk"):
        patch.setattr(files, "destroy", refuse)
        vault.purge()
    assert vault.purge_pending
    vault.commit([message(3)])
    vault.close()
    assert remaining(path, old) == []
    assert reopened(path) == by_id([message(2), message(3)])


def test_commits_go_on_during_a_purge_and_an_erasure_among_them_is_purged_too(vault, path, monkeypatch):
    vault.commit([message(number) for number in range(4)])
    vault.commit([], ["m0"], erase=True)
    fill, copied = Generation.fill, []

    def commit_meanwhile():
        vault.commit([message(1, "changed"), message(5), message(6)])
        vault.commit([], ["m2", "m6"], erase=True)

    def fill_then_commit(self, batches):
        fill(self, batches)
        copied.append((self.folder / "key").read_bytes())
        if len(copied) == 1:
            pool.submit(commit_meanwhile).result(timeout=60)

    monkeypatch.setattr(Generation, "fill", fill_then_commit)
    with ThreadPoolExecutor(1) as pool:
        vault.purge()
    assert holders(path, copied[0]) == []
    assert len(rows(path)) == 3
    assert contents(vault) == by_id([message(1, "changed"), message(3), message(5)])


def test_a_damaged_vault_is_not_rewritten_until_repaired_and_the_report_owns_up(vault, path):
    vault.commit([CHAT, message(1), message(2), message(3)])
    flip_row(path, rows(path)[1])
    old = traces(path)
    vault.commit([], ["m2"], erase=True)
    with pytest.raises(VaultDamaged, match="repair"):
        vault.close()
    with Vault.open(path, PASSPHRASE) as again:
        assert again.purge_pending
        assert again.damage

    report = repair(path, PASSPHRASE)
    assert report.kept_holds_erased
    assert reopened(path) == by_id([CHAT, message(3)])
    assert remaining(report.kept[0], old) == old

    with Vault.open(path, PASSPHRASE) as again:
        again.commit([], ["m3"], erase=True)
        again.purge()
        assert again.copies() == report.kept
        assert remaining(path, old) == old
        again.discard(report.kept)
    assert remaining(path, old) == []
