"""Vaults of other formats. tests/vault/fixtures/ holds one for each format that was released, and never changes."""

import errno
import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from assistant.errors import FiresideError, StorageError
from assistant.records import Message
from assistant.vault import files, header
from assistant.vault.backup import restore
from assistant.vault.codec import encode_json
from assistant.vault.folder import read_header
from assistant.vault.repair import repair, verify
from assistant.vault.vault import Vault
from tests.vault.helpers import PASSPHRASE, contents, message, reopened, snapshot

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture(params=range(1, header.current_format() + 1))
def old(request, tmp_path):
    """A folder with `vault`, `backup`, and `expected.json`, as make_fixture.py wrote them."""
    with ZipFile(FIXTURES / f"format-{request.param}.zip") as archive:
        archive.extractall(tmp_path / "old")
    return tmp_path / "old"


def expected(old):
    return json.loads((old / "expected.json").read_bytes())


def assert_holds_all_that_was_written(path, old):
    found = {key: json.loads(encode_json(record)) for key, record in reopened(path).items()}
    written = {record["id"]: record for record in expected(old)["records"]}
    assert found.keys() == written.keys()
    for key, record in written.items():
        assert {name: found[key].get(name) for name in record} == record  # Later versions may add fields.


def test_an_old_vault_and_its_backup_open_with_every_record(old, path):
    assert verify(old / "vault", recovery_key=expected(old)["recovery_key"]).problems == []
    assert_holds_all_that_was_written(old / "vault", old)
    restore(old / "backup", path, PASSPHRASE)
    assert_holds_all_that_was_written(path, old)


def test_an_old_vault_still_remembers(old, encoders):
    from assistant import Assistant

    with Assistant.open(old / "vault", PASSPHRASE) as assistant:
        assert "peanuts" in assistant.search("Which food makes me ill?", k=1)[0].text
        assert {fact.id for fact in assistant.facts()} >= set(expected(old)["lasting_facts"])
        assistant.consolidate()
        known = {fact.value: fact for fact in assistant.facts(history=True)}
        assert {fact.id for fact in known.values() if fact.current} >= set(expected(old)["lasting_facts"])
        assert [(known[town].attribute, known[town].current) for town in ("Leeds", "Bristol")] == [
            ("home", False),
            ("home", True),
        ]
        assert not any("oboe" in fact.text for fact in assistant.facts(history=True))  # It was rejected.


def test_an_old_vault_that_cannot_be_rewritten_is_read_and_takes_no_change(path, monkeypatch):
    with ZipFile(FIXTURES / "format-1.zip") as archive:
        archive.extractall(path)

    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(files, "require_space", no_room)
        vault = Vault.open(path / "vault", PASSPHRASE)
        assert len(contents(vault)) == len(expected(path)["records"])
        with pytest.raises(StorageError, match="Nothing was saved"):
            vault.commit([message(1)])
        assert read_header(path / "vault").format == 1
    with vault:
        vault.commit([message(1)])
    assert read_header(path / "vault").format == header.current_format()


def test_a_migration_rewrites_a_vault_once_and_applies_to_backups_too(old, path):
    def rename(record):
        return record.replace(b"porto", b"PORTO").replace(b"Porto", b"Oporto")

    def texts(vault):
        return sorted(record.text for record in reopened(vault).values() if isinstance(record, Message))

    before = texts(shutil.copytree(old / "vault", old / "untouched"))
    assert any("Porto" in text for text in before)
    header.MIGRATIONS.append(rename)
    try:
        restore(old / "backup", path, PASSPHRASE)
        for vault in (old / "vault", old / "vault", path):  # A second pass would show as "OPORTO".
            assert texts(vault) == sorted(text.replace("Porto", "Oporto") for text in before)
            assert read_header(vault).format == header.current_format()
    finally:
        header.MIGRATIONS.pop()


def test_a_vault_from_a_newer_version_is_refused_untouched(vault, path):
    vault.close()
    newer = json.loads((path / "vault.json").read_bytes()) | {"format": header.current_format() + 1, "new": "field"}
    (path / "vault.json").write_text(json.dumps(newer))
    (path / "lock").unlink(missing_ok=True)
    before = snapshot(path)
    for action in (Vault.open, verify, repair):
        with pytest.raises(FiresideError, match="newer Fireside"):
            action(path, PASSPHRASE)
    assert snapshot(path) == before
    assert not (path / "lock").exists()
