import os
import re
import shutil
import subprocess
import sys

import pytest

from assistant.errors import StorageError
from assistant.vault import files, lance_table
from assistant.vault.lance_table import TableError
from assistant.vault.repair import repair
from assistant.vault.table import Table, data_files
from assistant.vault.vault import Vault
from tests.vault.helpers import PASSPHRASE, by_id, flip, generation, message, reopened, run_python

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX limits and modes")


def usable(*prefix, command=("true",)):
    if not shutil.which(prefix[0]) or subprocess.run([*prefix, *command], capture_output=True).returncode:
        pytest.skip(f"{prefix[0]} can't be used here")
    return prefix


def scenario(name, folder, prefix=()):
    assert run_python("-m", "tests.vault.disk_faults", name, folder, prefix=prefix).stderr == ""


def test_a_full_disk_gives_clear_errors_and_loses_nothing(tmp_path):
    mount = ("mount", "-t", "tmpfs", "tmpfs", tmp_path)
    scenario("full_disk", tmp_path, usable("unshare", "--map-root-user", "--mount", command=mount))


@posix_only
def test_writes_that_fail_halfway_give_clear_errors_and_lose_nothing(tmp_path):
    scenario("file_size_limit", tmp_path)


@posix_only
def test_a_read_only_folder_gives_clear_errors_and_loses_nothing(tmp_path):
    bound_by_modes = usable("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    scenario("read_only", tmp_path, bound_by_modes)


def test_a_disk_without_hard_links_holds_a_vault(tmp_path):
    refusing = ("-e", "trace=link,linkat", "-e", "inject=link,linkat:error=EPERM", "-o", os.devnull)
    with Vault.create(tmp_path / "brought", PASSPHRASE) as brought:
        brought.commit([message(1)])
    scenario("without_hard_links", tmp_path, usable("strace", "-f", "--seccomp-bpf", *refusing))
    for name, numbers in (("brought", [1, 2, 7]), ("vault", [1, 2, 3, 4, 5, 7])):  # Back on a disk that has them.
        with Vault.open(tmp_path / name, PASSPHRASE) as vault:
            vault.commit([message(7)])
        assert reopened(tmp_path / name) == by_id(map(message, numbers))
    damaged = data_files(generation(tmp_path / "vault"))[0]
    damaged.write_bytes(damaged.read_bytes()[:-20])
    assert repair(tmp_path / "vault", PASSPHRASE).problems
    assert reopened(tmp_path / "vault") == by_id(map(message, numbers))


def test_macos_is_asked_to_flush_the_drives_cache(tmp_path, monkeypatch):
    fcntl, asked = pytest.importorskip("fcntl"), []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: asked.append(command))
    files.write_durably(tmp_path / "file", b"content")
    assert asked == [51, 51]  # The file, and its folder.


def test_the_lance_format_that_is_written_is_the_pinned_one(vault, path, tmp_path, monkeypatch):
    vault.commit([message(1)])
    assert [file.read_bytes()[-8:] for file in data_files(generation(path))] == [b"\2\0\2\0LANC"]
    monkeypatch.setitem(lance_table._FORMAT, "new_table_data_storage_version", "2.1")
    Table(tmp_path, create=True).append([b"record"], [b"ledger"])
    assert [file.read_bytes()[-8:] for file in data_files(tmp_path)] == [b"\2\0\1\0LANC"]


def test_fsync_is_requested_before_each_step_returns(tmp_path):
    trace = tmp_path / "trace"
    calls = "trace=fsync,fdatasync,write,/^rename,/^unlink"
    scenario("marked_steps", tmp_path, usable("strace", "-f", "--seccomp-bpf", "-y", "-e", calls, "-o", trace))
    parts = re.split(r'write\(1<[^\n]*?"(\w+)"', trace.read_text())
    steps = dict(zip(parts[1::2], parts[::2], strict=False))

    def synced(step, ending):
        return re.search(rf"sync\(\d+<[^>]*{ending}>", steps[step])

    for step in ("opened", "committed", "compacted", "erased", "purged"):
        for ending in ("/data/[^>]+", "/data", "/_versions/[^>]+", "/_versions"):
            assert synced(step, ending), (step, ending)
    assert synced("erased", "erasure-due[^>]*").start() < synced("erased", "/data").start()
    for step in ("created", "purged"):
        swap = re.search(r'rename[^\n]*/vault/vault\.json"', steps[step]).start()
        for ending in (r"/\.key\.unfinished", "/_versions", r"records\.lance", r"/vault/\.vault\.json\.unfinished"):
            assert synced(step, ending).start() < swap, (step, ending)
        assert re.search(r"sync\(\d+<[^>]*/vault>", steps[step][swap:])
    assert swap < re.search(r'unlink[^\n]*/key"', steps["purged"]).start()


def test_a_write_that_failed_after_its_file_was_made_never_surfaces(vault, path, monkeypatch):
    append = Table.append

    def fail_at_the_manifest(self, records, ledgers):
        append(self, records, ledgers)
        min(generation(path).glob("*/_versions/*.manifest")).unlink()
        raise TableError("No space left on device")

    vault.commit([message(1)])
    with monkeypatch.context() as patch, pytest.raises(StorageError):
        patch.setattr(Table, "append", fail_at_the_manifest)
        vault.commit([message(number, "failed") for number in range(2, 600)], ["m1"])
    vault.commit([message(2)])
    assert vault.copies() == []
    vault.close()
    assert reopened(path) == by_id([message(1), message(2)])
    flip(path / "vault.json", 200)
    assert repair(path, PASSPHRASE).lost == []
    assert reopened(path) == by_id([message(1), message(2)])
