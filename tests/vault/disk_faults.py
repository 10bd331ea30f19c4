"""Scenarios that change their whole process, and so run in one of their own: `python -m ... NAME FOLDER`."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from assistant.errors import StorageError, VaultInUse
from assistant.service.session import Session
from assistant.vault import keys, writer
from assistant.vault.repair import verify
from assistant.vault.table import data_files
from assistant.vault.vault import Vault
from tests.vault.helpers import CHEAP, PASSPHRASE, by_id, contents, generation, holders, message, reopened, rows


@contextmanager
def full_disk(path):
    filler = path.parent / "filler"
    with filler.open("wb", buffering=0) as file, suppress(OSError):
        for _ in range(2**13):
            file.write(bytes(4096))
    yield "No space left|of disk space"
    filler.unlink()


@contextmanager
def file_size_limit(path):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    yield "File too large"
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def read_only(path):
    everything = [path.parent, path, *path.rglob("*")]
    for entry in everything:
        entry.chmod(0o500)
    yield "Permission denied"
    for entry in filter(Path.exists, everything):
        entry.chmod(0o700)


def endure(fault, folder):
    path, saved = folder / "vault", by_id(map(message, range(1, 4)))
    vault = Vault.create(path, PASSPHRASE)
    for record in (message(0), *saved.values()):
        vault.commit([record])
    vault.commit([], ["m0"], erase=True)
    with fault(path) as reason:
        for action, outcome in (
            (lambda: vault.commit([message(9)], ["m1"]), "Nothing was saved"),
            (lambda: vault.commit([], ["m1"], erase=True), "Nothing was erased"),
            (lambda: vault.change_passphrase("new"), "not changed"),
            (lambda: vault.backup(folder / "backup"), "No backup"),
            (lambda: Vault.create(folder / "other", PASSPHRASE), "not created|can't be opened"),
            (vault.purge, "still on the disk"),
        ):
            with pytest.raises(StorageError, match=f"({outcome}).*({reason})"):
                action()
            assert contents(vault) == saved
        vault.tidy()
        assert not (folder / "backup").exists()
        assert not Vault.exists(folder / "other")
        with pytest.raises(StorageError, match="still on the disk"):
            vault.close()
        vault = Vault.open(path, PASSPHRASE)
        assert contents(vault) == saved
        assert vault.purge_pending
        assert "still on the disk" in vault.purge_failure
        vault.close()  # It owed that from before.
        vault = Vault.open(path, PASSPHRASE)
    vault.commit([message(4)])
    vault.close()
    assert reopened(path) == saved | by_id([message(4)])

    secret = rows(path)[0]
    with fault(path), Vault.open(path, PASSPHRASE) as vault:
        with pytest.raises(StorageError, match="Nothing was erased"):
            vault.commit([], ["m1"], erase=True)
        assert not vault.purge_pending
        if fault is read_only:
            with pytest.raises(StorageError, match="Nothing was erased"):
                vault.empty()
            with pytest.raises(VaultInUse):
                Vault.open(path, PASSPHRASE)
            with TemporaryDirectory() as elsewhere:
                assert vault.backup(Path(elsewhere, "backup")) == len(contents(vault)) == 4
            return
        vault.close()
        with Session.open(path, PASSPHRASE) as session:  # It can't be shared, and says nothing of that.
            session.erasure.erase_everything()
        assert not holders(path, secret)
    assert verify(path, PASSPHRASE).problems == []
    with Vault.open(path, PASSPHRASE) as vault:
        vault.commit([message(5)])
    assert reopened(path) == by_id([message(5)])


def without_hard_links(folder):
    with pytest.raises(PermissionError):
        os.link(__file__, folder / "link")
    with Vault.open(folder / "brought", PASSPHRASE) as brought:
        brought.commit([message(2)])
    path, saved = folder / "vault", by_id(map(message, range(1, 6)))
    with Vault.create(path, PASSPHRASE) as vault:
        for number in range(4):
            vault.commit([message(number)])
        before = generation(path)
        vault.tidy()
        assert (generation(path), len(data_files(before))) == (before, 1)
        vault.commit([message(4)], ["m0"], erase=True)
        vault.purge()
        vault.commit([message(5)])
        assert vault.copies() == []
    assert reopened(path) == saved
    assert verify(path, PASSPHRASE).problems == []


def marked_steps(folder):
    """Each step is followed by a line on standard output, so that a trace of system calls can be cut into steps."""
    with Vault.create(folder / "vault", PASSPHRASE) as vault:
        os.write(1, b"created")
        vault.commit([message(1), message(2)])
    with Vault.open(folder / "vault", PASSPHRASE) as vault:
        os.write(1, b"opened")
        vault.commit([message(3)])
        os.write(1, b"committed")
        vault.tidy()
        os.write(1, b"compacted")
        vault.commit([], ["m1"], erase=True)
        os.write(1, b"erased")
        vault.purge()
        os.write(1, b"purged")


if __name__ == "__main__":
    keys.ARGON2_COST = CHEAP
    writer._COMPACT_WHEN_IDLE_AFTER = 1
    name, place = sys.argv[1], Path(sys.argv[2])
    if name == "marked_steps":
        marked_steps(place)
    elif name == "without_hard_links":
        without_hard_links(place)
    else:
        if name == "full_disk":  # Inside a private mount namespace.
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", place], check=True)
        endure({"full_disk": full_disk, "file_size_limit": file_size_limit, "read_only": read_only}[name], place)
