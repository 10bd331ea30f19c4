import os
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from assistant.errors import WrongPassphrase
from assistant.vault import files
from assistant.vault.backup import restore
from assistant.vault.folder import read_header
from assistant.vault.repair import repair, verify
from assistant.vault.table import Table
from assistant.vault.vault import Vault
from tests.vault.helpers import PASSPHRASE, by_id, contents, flip, holders, message, reopened, rows
from tests.vault.kills import survive_kills

BEFORE = by_id([message(1), message(2)])


def test_random_kills_lose_nothing_that_was_acknowledged(path):
    assert survive_kills(path, kills=4, seed=1).total() == 4


@pytest.fixture
def crash_images(path, tmp_path, monkeypatch):
    """Runs an action, and returns a copy of the folder as a kill before each of its file operations would leave it."""

    monkeypatch.setattr(files, "place_of", lambda _: b"one place")  # Each copy stands for the folder itself.

    def record(action):
        images, copying = [], False

        def photographed(operation):
            def wrapper(*arguments, **options):
                nonlocal copying
                if not copying and path.exists():
                    copying = True
                    images.append(shutil.copytree(path, tmp_path / f"image-{len(images)}"))
                    copying = False
                return operation(*arguments, **options)

            return wrapper

        with monkeypatch.context() as patch:
            for owner, name in ((os, "fsync"), (os, "unlink"), (Path, "rename"), (Table, "append")):
                patch.setattr(owner, name, photographed(getattr(owner, name)))
            action()
        assert len(images) > 5
        return images

    return record


def test_an_erasure_is_all_or_nothing_at_every_step(crash_images, vault, path):
    vault.commit(list(BEFORE.values()))
    secret, outcomes = rows(path)[0], set()
    for image in crash_images(lambda: (vault.commit([], ["m1"], erase=True), vault.purge())):
        found = reopened(image)
        assert found in (BEFORE, by_id([message(2)]))
        assert "m1" in found or not holders(image, secret)
        assert len([*image.glob("gen-*"), *image.glob("kept-*")]) == 1
        outcomes.add(len(found))
    assert outcomes == {1, 2}


def test_erasing_everything_is_all_or_nothing_at_every_step(crash_images, vault, path):
    vault.commit(list(BEFORE.values()))
    secret, outcomes = rows(path)[0], set()
    for image in crash_images(vault.empty):
        with Vault.open(image, PASSPHRASE) as again:
            found = contents(again)
            again.commit([message(3)])
        assert found in (BEFORE, {})
        assert reopened(image) == found | by_id([message(3)])
        assert found or not holders(image, secret)
        outcomes.add(len(found))
    assert outcomes == {0, 2}


def test_one_passphrase_and_the_recovery_key_work_at_every_step_of_a_change(vault, crash_images):
    vault.commit(list(BEFORE.values()))
    for image in crash_images(lambda: vault.change_passphrase("new")):
        assert verify(image, recovery_key=vault.recovery_key).problems == []
        try:
            assert reopened(image, "new") == BEFORE
        except WrongPassphrase:
            assert reopened(image) == BEFORE


def test_create_leaves_a_whole_vault_or_none_at_every_step(path, crash_images):
    for image in crash_images(lambda: Vault.create(path, PASSPHRASE).close()):
        if not Vault.exists(image):
            Vault.create(image, PASSPHRASE).close()
        assert reopened(image) == {}


def test_an_old_vault_is_whole_at_every_step_of_its_migration(path, tmp_path, crash_images):
    with ZipFile(Path(__file__).with_name("fixtures") / "format-1.zip") as archive:
        archive.extractall(tmp_path / "old")
    shutil.copytree(tmp_path / "old" / "vault", path)
    images = crash_images(lambda: Vault.open(path, PASSPHRASE).close())
    assert {read_header(image).format for image in images} == {1, 2}
    for image in images:
        assert reopened(image) == reopened(path)
        assert (read_header(image).format, len(list(image.glob("gen-*")))) == (2, 1)


def test_a_repair_can_be_run_again_from_every_step(vault, path, crash_images):
    vault.commit(list(BEFORE.values()))
    vault.close()
    original = rows(path)[0]
    flip(path / "vault.json", 200)
    for image in crash_images(lambda: repair(path, PASSPHRASE)):
        repair(image, PASSPHRASE)
        assert reopened(image) == BEFORE
        assert holders(image, original)


def test_a_restore_never_destroys_the_vault_that_it_replaces(vault, path, tmp_path, crash_images):
    vault.backup(tmp_path / "empty")
    vault.commit(list(BEFORE.values()))
    for _ in range(2):
        vault.commit([], erase=True)
        vault.purge()
    vault.close()
    original = rows(path)[0]
    for image in crash_images(lambda: restore(tmp_path / "empty", path, PASSPHRASE, replace_vault=True)):
        assert verify(image, PASSPHRASE).problems == []
        assert reopened(image) in (BEFORE, {})
        assert holders(image, original)
