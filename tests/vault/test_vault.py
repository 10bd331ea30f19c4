import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from assistant.errors import BadInput, FiresideError, NoVault, StorageError, VaultInUse, WrongPassphrase
from assistant.records import Conversation, Draft, Embedding, Fact, Quote
from assistant.vault import codec, writer
from assistant.vault.folder import Folder
from assistant.vault.lance_table import ROWS_PER_FILE
from assistant.vault.table import data_files
from assistant.vault.vault import Vault
from tests.vault.helpers import (
    AT,
    CHAT,
    PASSPHRASE,
    by_id,
    contents,
    generation,
    holders,
    message,
    reopened,
    rows,
    run_python,
    snapshot,
)


def test_any_text_and_the_utc_offset_survive(vault, path):
    odd = "nul\0 'quote\" \\ \u2028 😀 日本語 \x1b[31m  "
    records = [Conversation(id=odd, at=AT), Conversation(id="", at=AT), message(1, odd), message(2, "x" * 3_000_000)]
    vault.commit(records)
    vault.close()
    found = reopened(path)
    assert found == by_id(records)
    assert found["m1"].at.utcoffset() == timedelta(hours=5, minutes=45)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (message(2, "secret \ud83d"), "surrogate"),
        (Fact(quotes=(Quote("secret", AT),), confidence=float("nan")), "confidence"),
        (Fact(quotes=(Quote("secret", AT),), kind="secret"), "kind"),
        (message(2, "secret" * 2000), "too large"),
    ],
)
def test_a_record_that_could_not_be_read_back_stops_the_whole_commit(vault, monkeypatch, record, reason):
    monkeypatch.setattr(codec, "MAX_RECORD_BYTES", 10_000)
    with pytest.raises(BadInput, match=reason) as refusal:
        vault.commit([message(1), record])
    assert "secret" not in str(refusal.value)
    assert contents(vault) == {}


def test_put_replaces_by_id_and_follows_delete(vault, path):
    vault.commit([message(1), message(2), message(3)])
    vault.commit([message(1, "first"), message(1, "second"), message(2, "back")], ["m2", "m3", "unknown"])
    vault.close()
    assert reopened(path) == by_id([message(1, "second"), message(2, "back")])


def test_a_large_commit_is_read_in_bounded_batches(vault):
    records = [message(number) for number in range(2 * ROWS_PER_FILE + 1)]
    vault.commit(records)
    assert max(len(batch) for batch in vault.read()) <= ROWS_PER_FILE
    assert contents(vault) == by_id(records)


def test_files_show_no_text_id_kind_or_vector(vault, path):
    vectors = os.urandom(64)
    vault.commit([Conversation(id="my-divorce", at=AT), message(1), Embedding(of="m1", encoder="e", vectors=vectors)])
    assert holders(path, rows(path)[0]), "the search can see what is stored"
    for needle in (b"Porto", b"my-divorce", b"Message", vectors, PASSPHRASE.encode(), vault.recovery_key.encode()):
        assert holders(path, needle) == []
    assert len({len(row) % 256 for row in rows(path) + rows(path, "ledger")}) == 1


def test_each_way_of_not_opening_has_its_error(vault, path, tmp_path):
    with pytest.raises(NoVault):
        Vault.open(tmp_path / "none", PASSPHRASE)
    assert not (tmp_path / "none").exists()
    with pytest.raises(VaultInUse):
        Vault.open(path, PASSPHRASE)
    vault.close()
    with pytest.raises(WrongPassphrase):
        Vault.open(path, "wrong")
    assert reopened(path) == {}


def test_create_refuses_an_existing_vault_and_an_empty_passphrase(vault, path, tmp_path):
    before = snapshot(path)
    with pytest.raises(BadInput, match="already"):
        Vault.create(path, "other")
    assert snapshot(path) == before
    with pytest.raises(BadInput, match="empty"):
        Vault.create(tmp_path / "new", "")
    assert not (tmp_path / "new").exists()


def test_create_under_a_file_is_a_plain_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError):
        Vault.create(tmp_path / "file", PASSPHRASE)


def test_an_interrupted_create_leaves_no_vault(path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Folder, "install", interrupt)
        Vault.create(path, PASSPHRASE)
    assert not Vault.exists(path)
    assert snapshot(path) == {}
    Vault.create(path, PASSPHRASE).close()


def test_a_closed_vault_refuses_work(vault):
    vault.close()
    vault.close()
    for call in (lambda: vault.commit([CHAT]), lambda: list(vault.read()), lambda: vault.keyed_hash(b"")):
        with pytest.raises(FiresideError, match="locked"):
            call()


@pytest.mark.parametrize("name", ["with space", "100%25 #1", "José 日本", "a[1]", "~"])
def test_any_folder_name_works_and_a_closed_vault_can_move(tmp_path, name):
    with Vault.create(tmp_path / name, PASSPHRASE) as vault:
        vault.commit([CHAT])
    (tmp_path / name).rename(tmp_path / "moved")
    assert reopened(tmp_path / "moved") == {"chat": CHAT}
    assert [child.name for child in tmp_path.iterdir()] == ["moved"]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes and limits")
def test_unlocking_starts_light_is_private_and_forbids_core_dumps(vault, path):
    vault.close()
    script = f"""
import json, resource, sys
from assistant.vault.vault import Vault
before_the_passphrase = sorted({{"lancedb", "pyarrow", "keyring"}} & set(sys.modules))
with Vault.open({str(path)!r}, {PASSPHRASE!r}):
    limit = resource.getrlimit(resource.RLIMIT_CORE)
    print(json.dumps([before_the_passphrase, "keyring" in sys.modules, limit]))
"""
    assert json.loads(run_python("-c", script).stdout) == [[], False, [0, 0]]
    assert path.stat().st_mode & 0o777 == 0o700


def test_threads_commit_and_purge_together(vault, path):
    def work(worker):
        for number in range(worker * 10, worker * 10 + 10):
            vault.commit([message(number)])
            if number % 5 == 0:
                vault.commit([], [f"m{number}"], erase=True)
                vault.purge()
            vault.tidy()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    vault.close()
    assert reopened(path) == by_id(message(number) for number in range(40) if number % 5)


def test_commits_compact_by_themselves_even_across_unlocks(vault, path, monkeypatch):
    monkeypatch.setattr(writer, "COMPACT_AFTER_COMMITS", 5)
    vault.close()
    for number in range(12):
        with Vault.open(path, PASSPHRASE) as again:
            again.commit([message(number)])
    assert len(data_files(generation(path))) <= 5
    assert reopened(path) == by_id(map(message, range(12)))


def test_tidy_compacts_early_but_not_under_a_reader(vault, path):
    for number in range(25):
        vault.commit([message(number)])
    reader = vault.read()
    next(reader)
    vault.tidy()
    assert len(data_files(generation(path))) == 25
    reader.close()
    vault.tidy()
    assert len(data_files(generation(path))) == 1


def test_replaced_records_do_not_pile_up(vault):
    size = 500_000
    for letter in "abcdefghijklmnop":
        vault.commit([Draft(id="draft", conversation="chat", text=letter * size)])
        assert vault.disk_bytes < 2 * size + 2**20 + 50_000
    assert contents(vault)["draft"].text == "p" * size


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such names.")
def test_a_folder_whose_name_is_not_utf8_is_refused_for_that(tmp_path):
    (folder := tmp_path / "caf\udce9").mkdir()
    (link := tmp_path / "link").symlink_to(folder)
    for place in (folder, link):
        with pytest.raises(BadInput, match=r"caf\\xe9/vault, as that name is not UTF-8"):
            Vault.create(place / "vault", PASSPHRASE)
    assert not any(folder.iterdir())
