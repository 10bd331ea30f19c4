"""The shared folder, and what a carrier may do to it."""

import shutil
import time

import pytest

from assistant.errors import BadInput
from assistant.service import profiles
from assistant.service.session import Session
from assistant.sync import exchange, syncer
from tests.conftest import PASSPHRASE
from tests.sync.computers import HOME, texts


def written(computer, text, chat):
    """The file that tells of it."""
    before = computer.files()
    computer.say(text, chat)
    computer.sync()
    (file,) = computer.files() - before
    return file


def test_a_file_is_taken_whole_and_after_those_before_it(fleet):
    laptop, desktop = fleet
    first, second = written(laptop, "One", "count"), written(laptop, "Two", "count")
    shutil.copy(second, desktop.folder)
    for length in (0, 5, 200, first.stat().st_size - 1):
        (desktop.folder / first.name).write_bytes(first.read_bytes()[:length])
        status = desktop.sync()
        assert (set(status.arriving), status.problems) == ({first.name, second.name}, [])
        assert desktop.session.messages("count") == []
    shutil.copy(first, desktop.folder / f"{first.stem} (conflicted copy){first.suffix}")
    assert desktop.sync().merged.messages == 4
    assert texts(desktop.session, "count") == ["One", "Two"]


def test_a_changed_byte_anywhere_is_refused_and_the_file_named(fleet):
    laptop, desktop = fleet
    file = written(laptop, "One", "count")
    content, arrived = file.read_bytes(), desktop.folder / file.name
    altered = [content[:n] + bytes([content[n] ^ 1]) + content[n + 1 :] for n in range(0, len(content), 97)]
    for bad in (*altered, content + b"more"):
        arrived.write_bytes(bad)
        status = desktop.sync()
        assert file.name in " ".join([*status.problems, *status.arriving])
        assert desktop.session.messages("count") == []
    assert "altered" in status.problems[0] and status.problems[0] in desktop.session.vault.notices()
    arrived.write_bytes(content)
    assert not desktop.sync().problems and texts(desktop.session, "count") == ["One"]


def test_a_file_that_is_lost_for_good_is_made_up_for(fleet):
    laptop, desktop = fleet
    written(laptop, "One", "count").unlink()
    written(laptop, "Two", "count")
    fleet.settle()
    assert texts(desktop.session, "count") == ["One", "Two"]


def test_the_folder_shows_no_words_and_no_names(fleet):
    laptop, _ = fleet
    short, longer = written(laptop, "Yes", "quillfeather"), written(laptop, "No, " * 20, "other")
    assert short.stat().st_size == longer.stat().st_size
    (name,) = {computer.name for computer in laptop.sync().computers}
    seen = b"".join(file.name.encode() + file.read_bytes() for file in laptop.files())
    assert not any(word.encode() in seen for word in ("Leeds", "quillfeather", "Message", f'"{name}"'))


def test_many_files_are_replaced_by_one_and_the_users_own_are_left(fleet, monkeypatch):
    laptop, desktop = fleet
    monkeypatch.setattr(exchange, "MOST_FILES", 4)
    (letter := laptop.folder / "letter.txt").write_text("Dear Sam")
    for number in range(8):
        laptop.session.remember(f"My locker number {number} is blue.")
        laptop.sync()
    assert len(laptop.files()) <= 6 and letter.exists()
    fleet.settle()
    assert len(desktop.session.facts()) == len(laptop.session.facts()) > 0


def test_it_syncs_at_lock_at_unlock_and_meanwhile(fleet, monkeypatch):
    laptop, desktop = fleet
    desktop.close()
    laptop.say("One", "count")
    laptop.close()
    fleet.carrier.deliver_all()
    monkeypatch.setattr(syncer, "SECONDS_BETWEEN_ROUNDS", 0.02)
    desktop.open()
    assert texts(desktop.session, "count") == ["One"]
    before = set(laptop.files())
    laptop.open()
    laptop.say("Two", "count")
    laptop.close()
    for file in laptop.files() - before:
        shutil.copy(file, desktop.folder)
    deadline = time.monotonic() + 60
    while len(desktop.session.messages("count")) < 4:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert [computer.is_this_one for computer in desktop.session.vault.sync_status().computers] == [True, False]


def test_a_stick_that_is_away_stops_nothing_and_is_not_made_anew(fleet, tmp_path):
    laptop, desktop = fleet
    laptop.folder.rename(tmp_path / "pocket")
    laptop.say("One", "count")
    laptop.session.forget("home")
    laptop.close()
    laptop.open()
    assert laptop.sync().is_away and not laptop.folder.exists()
    assert any("What you erased stays" in notice for notice in laptop.session.vault.notices())
    (tmp_path / "pocket").rename(laptop.folder)
    fleet.settle()
    assert [chat.id for chat in desktop.session.chats.listing()] == ["count"]


def test_two_vaults_from_one_backup_sync(session, model, tmp_path):
    "".join(session.chat(HOME, "home"))
    session.tokens.add("editor")
    session.vault.backup(tmp_path / "backup")
    for name in "ab":
        profiles.restore(tmp_path / "backup", tmp_path / name, PASSPHRASE, None, replace=False)
    with Session.open(tmp_path / "a", PASSPHRASE, model) as a, Session.open(tmp_path / "b", PASSPHRASE, model) as b:
        "".join(a.chat("One", "home")), "".join(b.chat("Uno", "home"))
        assert not any(one.vault.sync(tmp_path / "shared").problems for one in (a, b, a))
        assert texts(a, "home") == texts(b, "home") == [HOME, "One", "Uno"]
        assert a.tokens.listing() == []


def test_a_place_that_cannot_serve_is_refused(session, vault_path, tmp_path):
    (tmp_path / "file").touch()
    for place, why in ((vault_path / "in", "own folder"), (tmp_path / "file", "is a file"), (tmp_path / "a/b", "no f")):
        with pytest.raises(BadInput, match=why):
            session.vault.sync(place)
    with pytest.raises(BadInput, match="does not sync"):
        session.vault.sync()
    with pytest.raises(BadInput, match="no files of Fireside's"):
        profiles.join(tmp_path, tmp_path / "new", PASSPHRASE)
