import os
import shutil
import sys
import time

import pytest

from assistant.documents.watching import check, follower
from assistant.errors import BadInput, Cancelled, NotFound
from assistant.files import survey
from assistant.records import Document, Passage, SeenFile, WatchedFolder
from assistant.service.session import Session
from assistant.views.files import Watcher
from tests.conftest import PASSPHRASE, erased

BOILER = "The boiler is serviced every May by Hendricks."
ALL = {"boiler.md": BOILER, "shed.txt": "The shed key is under the pot.", "tyres.md": "Winter tyres go on in November."}
START = follower.Follower.start


@pytest.fixture(autouse=True)
def by_hand(monkeypatch):
    """No thread and no waiting: a test says when the folders are checked."""
    monkeypatch.setattr(follower.Follower, "start", lambda _: None)
    monkeypatch.setattr(check, "SECONDS_TO_REAPPEAR", 0)
    monkeypatch.setattr(check, "SECONDS_TO_SETTLE", 0)


@pytest.fixture
def notes(saved, tmp_path):
    for name, text in ALL.items():
        saved(text, f"car/{name}" if name == "tyres.md" else name)
    return tmp_path / "in"


def held(session):
    store = session._core.store
    with store.lock:
        return {d.name: " ".join(p.text for p in store.derived(d.id, Passage)) for d in store.all(Document)}


def checked(session):
    session._core.folders._check_unasked()
    assert not session._core.folders._failure
    return held(session)


def id_of(session, name):
    (found,) = [document.id for document in session.files.documents() if document.name == name]
    return found


def test_new_edited_renamed_and_deleted_files_are_followed(session, notes):
    assert len(session.watch(notes).added) == 3
    shed = id_of(session, "shed.txt")
    (notes / "boiler.md").write_text("It is serviced in June now.")
    (notes / "shed.txt").rename(notes / "car" / "keys.txt")
    (notes / "car" / "tyres.md").unlink()
    (notes / "new.md").write_text("Bins go out on Monday.")
    assert checked(session) == {
        "boiler.md": "It is serviced in June now.",
        "keys.txt": ALL["shed.txt"],
        "new.md": "Bins go out on Monday.",
    }
    assert (id_of(session, "keys.txt"), session._core.store.count(SeenFile)) == (shed, 3)
    (notes / "new.md").write_text("\n")
    assert "new.md" not in checked(session)
    assert [(folder.path, folder.documents, folder.state) for folder in session.watched()] == [
        (str(notes), 2, "up to date")
    ]


def test_an_unchanged_folder_is_neither_read_nor_written(session, notes, monkeypatch):
    session.files.add_documents([notes])
    assert len(session.watch(notes).unchanged) == 3
    monkeypatch.setattr(check, "read_file", None)
    os.utime(notes / "boiler.md", (1, 1))
    checked(session)
    monkeypatch.setattr(check, "file_digest", None)
    monkeypatch.setattr(session._core.vault, "commit", None)
    assert checked(session) == ALL


def test_changes_are_caught_up_at_unlock_and_old_words_leave_the_disk(vault_path, notes, model, encoders):
    with Session.create(vault_path, PASSPHRASE) as session:
        session.watch(notes)
    (notes / "boiler.md").write_text("The boiler is serviced every June by Okafor.")
    with Session.open(vault_path, PASSPHRASE, model) as session:
        generation = session._core.vault._writer.generation.folder
        assert "Okafor" in session.chat("Who services the boiler?").sources[0].text
        assert not session._core.vault.purge_pending
    assert not generation.exists()


def test_a_changed_or_deleted_file_erases_no_reply(session, notes, model):
    session.watch(notes)
    for change in (lambda path: path.write_text("The boiler is serviced by Okafor."), os.unlink):
        reply = session.chat("Who services the boiler?", "a")
        assert "".join(reply) and reply.sources
        before = session.messages("a")
        change(notes / "boiler.md")
        checked(session)
        assert session.messages("a") == before
    "".join(session.chat("Thanks.", "a"))
    assert reply.sources[0].text not in model.prompts[-1].replace(before[-1].text, "")


@pytest.mark.parametrize("place", ["", "car"])
@pytest.mark.parametrize("leaves", ["a mount point", "a dangling link"])
def test_an_unplugged_drive_deletes_nothing(session, notes, tmp_path, place, leaves):
    drive = notes / place
    if leaves == "a dangling link":
        (link := drive).rename(drive := tmp_path / "drive")
        link.symlink_to(drive)
    session.watch(notes)
    ids = {document.id for document in session.files.documents()}
    drive.rename(tmp_path / "unplugged")
    if leaves == "a mount point":
        drive.mkdir()
    assert checked(session) == checked(session) == ALL
    assert "unplugged" in session.vault.notices()[0] and "out of reach" in session.watched()[0].state
    (tmp_path / "unplugged").replace(drive)
    assert (checked(session), session.vault.notices()) == (ALL, [])
    assert {document.id for document in session.files.documents()} == ids


def test_a_folder_that_is_emptied_at_once_is_kept_but_its_last_file_can_be_deleted(session, notes):
    session.watch(notes)
    shutil.rmtree(notes / "car")
    assert len(checked(session)) == 2
    for name in ("boiler.md", "shed.txt"):
        (notes / name).unlink()
    assert len(checked(session)) == 2
    (notes / "last.md").write_text("Only this.")
    assert list(checked(session)) == ["last.md"]
    (notes / "last.md").unlink()
    assert checked(session) == {}


def test_a_removed_document_stays_out_until_it_is_added_by_hand(session, notes, tmp_path):
    session.watch(notes)
    session.forget(id_of(session, "boiler.md"))
    assert "boiler" not in repr(session._core.store.all(SeenFile) + session._core.store.all(WatchedFolder))
    (notes / "boiler.md").write_text("Edited since.")
    assert "boiler.md" not in checked(session)
    (notes / "boiler.md").rename(tmp_path / "aside.md")
    checked(session)
    (tmp_path / "aside.md").rename(renamed := notes / "heating.md")
    assert len(checked(session)) == 2
    session.unwatch(notes)
    assert "Left out 1 that you had removed" in session.watch(notes).totals()
    session.files.add_documents([renamed])
    renamed.write_text("Followed again.")
    assert checked(session)["heating.md"] == "Followed again."


def test_a_document_that_is_removed_while_its_file_is_read_stays_out(session, notes, monkeypatch):
    session.watch(notes)
    read, doomed = check.read_file, id_of(session, "boiler.md")
    monkeypatch.setattr(check, "read_file", lambda *arguments: session.forget(doomed) or read(*arguments))
    (notes / "boiler.md").write_text("Edited.")
    assert len(checked(session)) == len(checked(session)) == 2


def test_a_refused_file_is_told_of_once(vault_path, notes, encoders):
    (notes / "first.pdf").write_bytes(b"%PDF-1.4 cut")
    with Session.create(vault_path, PASSPHRASE) as session:
        assert [problem.file for problem in session.watch(notes).problems] == [str(notes / "first.pdf")]
        (notes / "shed.txt").write_bytes(b"\0\1\2" * 99)
        for number in range(4):
            (notes / f"x{number}.docx").write_bytes(b"Not a zip")
        assert checked(session) == ALL
    with Session.open(vault_path, PASSPHRASE) as session:
        checked(session)
        first, *_, last = session.vault.notices()
        assert "shed.txt" in first and "earlier text is kept" in first and last.startswith("2 more files")
        (notes / "x0.docx").write_bytes(b"Still not a zip")
    with Session.open(vault_path, PASSPHRASE) as session:
        assert (len(session.watched()[0].problems), session.vault.notices()) == (6, [])


def test_an_editors_way_of_saving_is_one_edit(session, notes, monkeypatch):
    session.watch(notes)
    before = id_of(session, "boiler.md")
    for name in (".boiler.md.swp", "~$boiler.docx", ".~lock.boiler.odt#", "#boiler.md#", "boiler.md.tmp", "song.mp3"):
        (notes / name).write_text("An editor's own.")
    (notes / "boiler.md").rename(notes / "boiler.md~")
    monkeypatch.setattr(check, "sleep", lambda _: (notes / "boiler.md").write_text("Saved anew."))
    assert checked(session) == ALL | {"boiler.md": "Saved anew."}
    assert (id_of(session, "boiler.md"), session.vault.notices()) == (before, [])


def test_a_file_that_is_still_being_written_is_not_yet_refused(session, notes, monkeypatch):
    session.watch(notes)
    monkeypatch.setattr(check, "SECONDS_TO_SETTLE", 1000)
    (notes / "download.pdf").write_bytes(b"%PDF-1.4 half")
    assert (checked(session), session.vault.notices()) == (ALL, [])
    os.utime(notes / "download.pdf", (1, 1))
    checked(session)
    assert "download.pdf" in session.vault.notices()[0]


def test_links_are_followed_once_and_without_loops(session, notes, tmp_path):
    (recipes := tmp_path / "recipes").mkdir()
    (recipes / "rye.md").write_text("Two spoons of caraway.")
    (tmp_path / "outside.md").write_text("Not in the folder.")
    links = {notes / "a": recipes, notes / "b": recipes, recipes / "back": notes, recipes / "self": recipes}
    for link, target in (links | {notes / "up": tmp_path, notes / "again.md": notes / "boiler.md"}).items():
        link.symlink_to(target)
    assert len(session.files.add_documents([notes]).added) == len(session.watch(notes).unchanged) == 4
    (notes / "a").unlink()
    assert "rye.md" in checked(session)
    (notes / "b").unlink()
    assert checked(session) == ALL


def test_folders_that_overlap_or_move_give_each_document_once(session, notes, tmp_path):
    session.watch(notes / "car")
    session.watch(notes)
    session.unwatch(notes / "car")
    ids = {document.id for document in session.files.documents()}
    notes.rename(tmp_path / "moved")
    session.unwatch(notes)
    session.watch(tmp_path / "moved")
    assert {document.id for document in session.files.documents()} == ids and len(ids) == 3


def test_a_watch_belongs_to_its_project(session, notes):
    session.files.watch(notes, project="House")
    session._core.projects.change("House", "Home", None, None)
    (notes / "new.md").write_text("Bins go out on Monday.")
    checked(session)
    assert [document.project for document in session.files.documents()] == ["Home"] * 4
    assert not session.chat("Who services the boiler?").sources
    erased(session, *session._core.projects.contents("Home"))
    assert (checked(session), session.watched(), session._core.store.all(SeenFile)) == ({}, [], [])


def test_a_stopped_watch_goes_on_later_and_an_ended_one_keeps_its_documents(session, notes):
    with pytest.raises(Cancelled):
        session.files.watch(notes, Watcher(stopped=lambda: True))
    assert checked(session) == ALL
    session.unwatch(notes)
    (notes / "boiler.md").unlink()
    assert (checked(session), session.watched()) == (ALL, [])
    assert session.watch(notes).deleted == 1


def test_what_cannot_be_watched_is_refused(session, notes, monkeypatch):
    for path in (notes / "boiler.md", notes / "absent"):
        with pytest.raises(BadInput, match="not a folder"):
            session.files.watch(path, project="New")
    with pytest.raises(NotFound, match="not watched"):
        session.unwatch(notes)
    session.watch(notes / "car")
    monkeypatch.setattr(survey, "MAX_FILES", 0)
    with pytest.raises(BadInput, match="the limit"):
        session.watch(notes)
    assert (len(checked(session)), len(session.watched()), session.projects.listing()) == (1, 1, [])
    assert "the limit" in session.vault.notices()[0]


def test_the_vaults_own_files_are_passed_over(session, notes, tmp_path):
    assert (session.watch(tmp_path).problems, held(session)) == ([], ALL)


def test_an_open_vault_follows_by_itself(session, notes, monkeypatch):
    def until(name):
        deadline = time.monotonic() + 50  # Short of the check that comes without any event.
        while name not in held(session):
            assert time.monotonic() < deadline
            time.sleep(0.02)

    monkeypatch.setattr(follower.Follower, "start", START)
    monkeypatch.setattr(follower, "_SECONDS_BETWEEN_LOOKS", 0.05)
    if sys.platform == "linux":
        (notes / os.fsdecode(b"caf\xe9")).mkdir()
    session.watch(notes)
    for name in ("one.md", "two.md"):
        time.sleep(0.3)
        (notes / name[:3]).mkdir()
        (notes / name[:3] / name).write_text("Something new.")
        until(name)
