from threading import Event

import pytest

from assistant.errors import Cancelled
from assistant.records import NewMessage
from assistant.service.calls.files import FileCalls
from assistant.tui.common.form import typed_path


async def test_an_attached_file_is_cited_and_can_be_removed(chatting, tmp_path, model):
    lease = tmp_path / "my lease.md"
    lease.write_text("# Deposit\n\nThe deposit is 900 euros, and is returned within a month.\n")
    async with chatting() as user:
        await user.enter(f"/attach '{lease}'")
        await user.sees("Added 1 document.")
        await user.press("escape")
        await user.send("How much is the deposit?")
        await user.sees("↳ from my lease.md")
        assert "900 euros" in model.prompts[-1]
        await user.enter("/documents")
        await user.sees("in one chat")
        await user.press("d")
        await user.sees("1 document")
        await user.press("y")
        await user.sees("Add PDF")


async def test_an_export_warns_and_can_be_imported_again(chatting, vault, tmp_path):
    with vault() as session:
        session.add_messages([NewMessage("old", "About the garden")])
    async with chatting() as user:
        await user.enter("/export")
        await user.click("Everything, as JSON")
        await user.sees("NOT encrypted")
        await user.enter(str(tmp_path / "all.json"))
        await user.sees("Exported 1 chat")
        assert "About the garden" in (tmp_path / "all.json").read_text()
        await user.press("escape")
        await user.enter(f"/import {tmp_path / 'all.json'}")
        await user.sees("1 chat had nothing new.")
        await user.press("escape")
        await user.enter(f"/import {tmp_path / 'absent.zip'}")
        await user.sees("can't be read")


async def test_long_work_shows_progress_goes_on_behind_the_chat_and_can_be_cancelled(chatting, monkeypatch):
    def endless(self, paths, watcher):
        watcher.progress(1, 4)
        while not watcher.stopped():
            Event().wait(0.01)
        raise Cancelled("The import was stopped.")

    monkeypatch.setattr(FileCalls, "import_history", endless)
    async with chatting() as user:
        await user.enter("/import big.zip")
        await user.sees("25%", "big.zip")
        await user.press("h")
        await user.sees("Importing 25% (/progress)")
        await user.enter("/progress")
        await user.sees("Cancel (Esc)")
        await user.press("escape")
        await user.sees("The import was stopped.")
        await user.in_chat()


@pytest.mark.parametrize("spelling", ["{}/it is.md", "'{}/it is.md' ", '"{}/it is.md"', "{}/it\\ is.md", "~/it is.md"])
def test_a_path_is_understood_as_terminals_drop_it(tmp_path, monkeypatch, spelling):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "it is.md").touch()
    assert typed_path(spelling.format(tmp_path)) == tmp_path / "it is.md"


async def test_a_folder_is_watched_until_the_user_stops_that(chatting, saved):
    notes = saved("The shed key is under the pot.", "shed.md").parent
    async with chatting() as user:
        await user.enter(f"/watch {notes}")
        await user.sees("Added 1 document.")
        await user.press("escape")
        await user.enter("/watch")
        await user.sees("up to date", "Watch another folder")
        await user.press("enter")
        await user.sees("1 document")
        await user.press("y")
        await user.sees("no longer watched")
