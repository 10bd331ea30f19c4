import random
import shutil

import lancedb
import pytest

from assistant.errors import VaultDamaged, WrongPassphrase
from assistant.records import Embedding
from assistant.vault.repair import repair, verify
from assistant.vault.table import Table, data_files
from assistant.vault.vault import Vault
from tests.vault.helpers import (
    CHAT,
    PASSPHRASE,
    by_id,
    contents,
    flip,
    flip_row,
    generation,
    holders,
    message,
    reopened,
    rows,
    snapshot,
)

ALL = by_id([CHAT, message(1, "edited"), *map(message, range(2, 6))])


@pytest.fixture(autouse=True)
def recovery_key(vault):
    """Rows in order: chat, m0 (deleted), m1 (replaced), m2; then m1; then m3, m4, m5."""
    vault.commit([CHAT, *map(message, range(3))])
    vault.commit([message(1, "edited")], ["m0"])
    vault.commit([message(3), message(4), message(5)])
    key = vault.recovery_key
    vault.close()
    return key


def without(*ids):
    return {key: record for key, record in ALL.items() if key not in ids}


def newest_manifest(path):
    return min(generation(path).glob("*/_versions/*.manifest"))


def delete_row(path, row, column="record"):
    lancedb.connect(generation(path)).open_table("records").delete(f"{column} = X'{row.hex()}'")


def assert_readable(path, expected, problem):
    with Vault.open(path, PASSPHRASE) as vault:
        assert contents(vault) == expected
        assert problem in " ".join(vault.damage)


def assert_repaired(path, problem, expected=ALL, lost=()):
    before = snapshot(path)
    found = verify(path, PASSPHRASE)
    assert snapshot(path) == before
    assert problem in " ".join(found.problems)
    report = repair(path, PASSPHRASE)
    assert report.lost == found.lost
    assert len(report.lost) == len(lost)
    assert all(part in line for part, line in zip(lost, report.lost, strict=True))
    assert set(before.values()) <= set(snapshot(report.kept[0]).values())
    assert reopened(path) == expected
    assert report.records == len(expected)
    assert verify(path, PASSPHRASE).problems == []


def test_a_sound_vault_is_left_alone(path):
    before = snapshot(path)
    assert repair(path, PASSPHRASE) == verify(path, PASSPHRASE)
    assert (verify(path, PASSPHRASE).problems, verify(path, PASSPHRASE).records) == ([], len(ALL))
    assert snapshot(path) == before
    with pytest.raises(WrongPassphrase):
        repair(path, "wrong")


def test_a_flipped_bit_costs_one_record_and_does_not_bring_back_its_old_version(path):
    flip_row(path, rows(path)[4])
    assert_readable(path, without("m1"), "Lost: Message 'm1' of 2026-03-02 08:20 UTC")
    assert_repaired(path, "flipped bit: 1", without("m1"), ["Message 'm1'"])


def test_a_lost_chat_comes_back_blank(path):
    flip_row(path, rows(path)[0])
    assert_readable(path, ALL, "Lost: Chat")
    assert_repaired(path, "flipped bit", ALL, ["Chat 'chat'"])


def test_repair_drops_the_vectors_of_a_lost_message(path):
    kept, orphan = (Embedding(of=of, encoder="e", vectors=b"v") for of in ("m3", "m2"))
    row = rows(path)[3]
    with Vault.open(path, PASSPHRASE) as vault:
        vault.commit([kept, orphan])
    flip_row(path, row)
    assert_repaired(path, "flipped bit", without("m2") | {kept.id: kept}, ["'m2'"])


def test_a_damaged_ledger_row_hides_no_record(path):
    flip_row(path, rows(path, "ledger")[0])
    assert_readable(path, ALL, "missing from the ledger: 1")
    assert_repaired(path, "flipped bit", ALL, ["missing from the ledger: 1"])


def test_a_damaged_deletion_stays_deleted(path):
    flip_row(path, rows(path, "ledger")[1])
    assert_readable(path, ALL, "flipped bit")
    assert_repaired(path, "flipped bit")


def test_a_missing_row_is_named_and_repair_finds_it_in_the_file(path):
    delete_row(path, rows(path)[3])
    assert_readable(path, without("m2"), "Rows that are missing: 1. Lost: Message 'm2'")
    assert_repaired(path, "missing: 1")


@pytest.mark.parametrize(("column", "index"), [("record", 1), ("record", 2), ("record", 3), ("ledger", 0)])
def test_a_replayed_row_changes_nothing(path, column, index):
    row = rows(path, column)[index]
    Table(generation(path)).append(*(([row], []) if column == "record" else ([], [row])))
    assert_readable(path, ALL, "replayed")
    assert_repaired(path, "replayed")


def test_a_row_from_before_an_erasure_cannot_be_put_back(path):
    row = rows(path)[3]
    with Vault.open(path, PASSPHRASE) as vault:
        vault.commit([], ["m2"], erase=True)
    Table(generation(path)).append([row], [])
    assert_readable(path, without("m2"), "fail their check")


def test_a_truncated_file_costs_only_the_rows_that_were_cut_off(path):
    last = rows(path)[-1]
    (file,) = holders(path, last)
    file.write_bytes(file.read_bytes()[: file.read_bytes().index(last) + 50])
    assert_readable(path, without("m5"), "truncated")
    assert_repaired(path, "truncated", without("m5"), ["Message 'm5'"])


def test_a_missing_file_is_reported_with_its_time(path):
    holders(path, rows(path)[-1])[0].unlink()
    assert_repaired(path, "data file", without("m3", "m4", "m5"), ["missing from the ledger: 1, after 20"])


def test_a_damaged_manifest_loses_nothing_and_takes_no_writes(path):
    newest_manifest(path).write_bytes(b"nonsense")
    assert_readable(path, ALL, "manifest")
    with Vault.open(path, PASSPHRASE) as vault, pytest.raises(VaultDamaged, match="Nothing was saved"):
        vault.commit([message(9)])
    assert_repaired(path, "manifest")


def test_a_table_that_was_rolled_back_is_noticed(path):
    newest_manifest(path).unlink()
    assert_readable(path, without("m3", "m4", "m5"), "missing from the ledger")
    with Vault.open(path, PASSPHRASE) as vault:
        vault.commit([message(9)])
    assert_repaired(path, "missing from the ledger", ALL | {"m9": message(9)})


def test_a_missing_table_is_never_silently_recreated(path):
    shutil.rmtree(generation(path) / "records.lance")
    assert_readable(path, {}, "manifest")
    assert not (generation(path) / "records.lance").exists()


@pytest.mark.parametrize(
    "harm", [lambda file: flip(file, 200), lambda file: file.write_bytes(b""), lambda file: file.unlink()]
)
def test_a_damaged_header_is_not_taken_for_a_wrong_passphrase_or_no_vault(path, harm):
    harm(path / "vault.json")
    assert Vault.exists(path)
    with pytest.raises(VaultDamaged, match="header"):
        Vault.open(path, PASSPHRASE)
    assert_repaired(path, "header")


def test_a_stale_header_does_not_get_the_newer_data_swept_away(path):
    stale = (path / "vault.json").read_bytes()
    with Vault.open(path, PASSPHRASE) as vault:
        vault.commit([], ["m2"], erase=True)
    (path / "vault.json").write_bytes(stale)
    with pytest.raises(VaultDamaged):
        Vault.open(path, PASSPHRASE)
    assert_repaired(path, "older than its data", without("m2"))


def test_a_damaged_key_file_has_a_spare(path):
    flip(generation(path) / "key", 20)
    assert_readable(path, ALL, "data key")
    assert_repaired(path, "data key")


@pytest.mark.parametrize("pattern", ["vault.json", "key*"])
def test_with_the_spare_gone_too_repair_says_so_and_touches_nothing(path, pattern):
    for file in path.rglob(pattern):
        flip(file, 30)
    before = snapshot(path)
    with pytest.raises(VaultDamaged, match="Restore a backup"):
        repair(path, PASSPHRASE)
    assert snapshot(path) == before


def test_the_recovery_key_repairs_and_sets_a_passphrase(path, recovery_key):
    (path / "vault.json").unlink()
    assert repair(path, "new", recovery_key=recovery_key).lost == []
    assert reopened(path, "new") == ALL


def test_no_flipped_bit_anywhere_changes_the_records_unnoticed(path):
    chance = random.Random(3)
    for file in [*data_files(generation(path)), newest_manifest(path), path / "vault.json"] * 20:
        sound = file.read_bytes()
        flip(file, chance.randrange(20, len(sound)), chance.randrange(8))
        try:
            with Vault.open(path, PASSPHRASE) as vault:
                found = contents(vault)
                assert found.items() <= ALL.items()
                assert found == ALL or vault.damage
        except VaultDamaged:
            assert file.name == "vault.json"
        file.write_bytes(sound)
