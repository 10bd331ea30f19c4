import shutil

import pytest

from assistant.errors import WrongPassphrase
from assistant.service import profiles
from assistant.service.session import Session
from assistant.vault.shared_folder import SharedFolder
from tests.conftest import PASSPHRASE
from tests.sync.computers import HOME, Fleet, moved_in, texts

NEW = "other words for the door"


def test_a_new_passphrase_opens_the_other_computer_and_replaces_its_own(fleet):
    laptop, desktop = fleet
    desktop.say("Written under the old keys.", "old")
    desktop.close()
    laptop.session.vault.change_passphrase(NEW)
    fleet.carrier.deliver_all()
    desktop.open(NEW)
    fleet.settle()
    assert texts(laptop.session, "old") == ["Written under the old keys."]
    desktop.close()
    with pytest.raises(WrongPassphrase):
        desktop.open(PASSPHRASE)


def test_a_computer_that_is_open_pauses_until_it_is_given_the_passphrase(fleet):
    laptop, desktop = fleet
    laptop.session.vault.change_passphrase(NEW)
    fleet.carrier.deliver_all()
    desktop.say("One", "count")
    assert desktop.sync().needs_passphrase and "paused" in " ".join(desktop.session.vault.notices())
    with pytest.raises(WrongPassphrase):
        desktop.session.vault.sync_with_passphrase(desktop.folder, PASSPHRASE)
    assert not desktop.session.vault.sync_with_passphrase(desktop.folder, NEW).problems
    fleet.settle()
    assert texts(laptop.session, "count") == ["One"]


def test_a_lost_computer_reads_nothing_later_and_its_writing_is_not_taken(tmp_path, model, encoders):
    fleet = Fleet(tmp_path, 3, model, moved_in)
    try:
        fleet.settle()
        laptop, desktop, lost = fleet
        laptop.session.vault.change_passphrase(NEW)
        laptop.say("Said after the theft.", "later")
        laptop.sync()
        lost.session.forget("home")
        lost.say("Said by the thief.", "forged")
        lost.sync()
        fleet.carrier.deliver_all()
        desktop.session.vault.sync_with_passphrase(desktop.folder, NEW)
        for computer in (laptop, desktop, lost) * 2:
            computer.sync()
            fleet.carrier.deliver_all()
        assert {chat.id for chat in desktop.session.chats.listing()} == {"home", "later"}
        assert len(laptop.sync().computers) == 2
        assert lost.session.messages("later") == []
        assert SharedFolder(lost.folder).listing(lost.session._core.vault.sealer, set()).sound == {}
        with pytest.raises(WrongPassphrase):
            profiles.join(lost.folder, tmp_path / "thief", PASSPHRASE)
    finally:
        fleet.close()


def test_two_passphrases_changed_at_once_end_as_one(fleet):
    laptop, desktop = fleet
    for computer, passphrase in ((laptop, NEW), (desktop, "a third way of getting in")):
        computer.session.vault.change_passphrase(passphrase)
        computer.say(passphrase, "both")
        computer.sync()
    fleet.carrier.deliver_all()
    assert desktop.sync().needs_passphrase
    desktop.session.vault.sync_with_passphrase(desktop.folder, NEW)
    fleet.settle()
    assert len(texts(laptop.session, "both")) == 2 and not laptop.sync().problems


def test_the_recovery_key_opens_a_computer_that_joined(tmp_path, model, encoders):
    with Session.found(tmp_path / "a", PASSPHRASE, "command", model) as first:
        first.vault.sync(tmp_path / "shared")
        key = first.recovery_key
    profiles.join(tmp_path / "shared", tmp_path / "b", PASSPHRASE)
    with Session.recover(tmp_path / "b", key, NEW, "command", model) as second:
        assert not second.vault.sync().problems
    with Session.open(tmp_path / "a", NEW, model) as first:
        assert not first.vault.sync().problems


def test_a_vault_that_was_made_apart_is_merged_only_with_its_passphrase(fleet, model, tmp_path):
    laptop, _ = fleet
    with Session.create(tmp_path / "apart", NEW, model=model) as apart:
        "".join(apart.chat("One", "count"))
        before = laptop.files()
        status = apart.vault.sync(laptop.folder)
        assert status.is_another_vault and laptop.files() == before and apart.vault.sync_status().folder is None
        apart.vault.sync_with_passphrase(laptop.folder, PASSPHRASE)
        assert texts(apart, "home") == [HOME]
    laptop.sync()
    assert texts(laptop.session, "count") == ["One"]
    Session.open(tmp_path / "apart", PASSPHRASE).close()


def test_a_strangers_file_is_named_and_stops_nothing(fleet, model, tmp_path):
    laptop, desktop = fleet
    with Session.create(tmp_path / "apart", NEW, model=model) as apart:
        "".join(apart.chat("One", "forged"))
        apart.vault.sync(tmp_path / "theirs")
    (file,) = (tmp_path / "theirs").iterdir()
    shutil.copy(file, desktop.folder)
    laptop.say("Two", "count")
    laptop.sync()
    fleet.carrier.deliver_all()
    status = desktop.sync()
    assert file.name in status.problems[0] and status.merged.messages == 2
    assert desktop.session.messages("forged") == []
