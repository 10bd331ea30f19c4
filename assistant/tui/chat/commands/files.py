"""Bringing history and documents in, and taking chats out."""

from collections.abc import Callable
from pathlib import Path

from assistant.text.display import counted
from assistant.tui.chat.commands.group import CommandGroup
from assistant.tui.common.dialogs import Ask, Confirm, Dialog, Pick
from assistant.tui.common.form import Field, typed_path
from assistant.tui.common.job import Job
from assistant.tui.common.progress import Progress, run_job
from assistant.tui.common.rows import Row
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread, task
from assistant.views.files import ExportFormat, FolderView, Watcher

_FORMATS: dict[str, ExportFormat] = {"Markdown": "markdown", "JSON": "json"}
_KINDS = "PDFs, office files, mail, pictures, notes or code, or a folder."


class FileCommands(CommandGroup):
    @task
    async def action_import(self, typed: str = "") -> None:
        text = "An export from ChatGPT, Claude, Open WebUI or Fireside: the zip as downloaded, a folder or a JSON file."
        if path := await self._path(typed, "Import your history", text, "Import"):
            bring_in = self.session.files.import_history
            await self._work(Job("Importing", path.name), lambda watcher: bring_in([path], watcher=watcher).summary())

    @task
    async def action_add_documents(self) -> None:
        if path := await self._path("", "Add documents", f"{_KINDS} {self._readers} on them.", "Add"):
            await self._add(path, None)

    @task
    async def action_attach(self, typed: str = "") -> None:
        key = self.pane.key
        if path := await self._path(typed, "Attach to this chat", f"{_KINDS} Only this chat draws on them.", "Attach"):
            await self._add(path, key)

    @task
    async def action_watch(self, typed: str = "") -> None:
        if not typed and (folders := await off_thread(self.session.files.watched)):
            rows = [
                Row(f"{f.project}: {Path(f.path).name}" if f.project else Path(f.path).name, f.state) for f in folders
            ]
            index = await self.app.push_screen_wait(Pick("Watched folders", [*rows, Row("Watch another folder…")]))
            if index is None:
                return
            if index < len(folders):
                await self._offer_to_stop(folders[index])
                return
        watch, project = self.session.files.watch, self.pane.project
        text = f"Its new, edited, renamed and deleted files are followed. {self._readers} on them."
        if path := await self._path(typed, "Watch a folder", text, "Watch"):
            await self._work(Job("Reading", path.name), lambda watcher: watch(path, watcher, project).summary())

    async def _offer_to_stop(self, folder: FolderView) -> None:
        lines = [folder.path, f"If you stop watching it, its {counted(folder.documents, 'document')} will stay."]
        lines += map(str, (*folder.out_of_reach, *folder.problems))
        if await self.app.push_screen_wait(Confirm("Watched folder", "\n\n".join(lines), "Stop watching")):
            await off_thread(self.session.files.unwatch, Path(folder.path))
            self.notify("It is no longer watched.")

    @task
    async def action_export(self) -> None:
        stored = self.pane.shown and self.pane.shown.starts and not self.pane.incognito
        scopes = {"This chat": [self.pane.key], "Everything": None} if stored else {"Everything": None}
        choices = [(scope, format) for scope in scopes for format in _FORMATS]
        uses = {"Markdown": "to read", "JSON": "to import again"}
        rows = [Row(f"{scope}, as {format}", uses[format]) for scope, format in choices]
        rows.append(Row("The agenda, as iCalendar", "for another calendar"))
        if (index := await self.app.push_screen_wait(Pick("Export", rows))) is None:
            return
        if index == len(choices):
            self.action_export_agenda()
            return
        scope, format = choices[index]
        text = "The file is NOT encrypted: anyone who gets it can read it."
        if path := await self._path("", f"Export {scope.lower()}", text, "Export", "~"):
            export = self.session.files.export
            await self._work(
                Job("Exporting"),
                lambda watcher: export(path, _FORMATS[format], scopes[scope], watcher=watcher).summary(),
            )

    @task
    async def action_export_agenda(self) -> None:
        text = "An .ics file, which other calendars can import. It is NOT encrypted: anyone who gets it can read it."
        if not (path := await self._path("", "Export the agenda", text, "Export", "~/agenda.ics")):
            return
        if not (exists := path.is_file()) or await self.app.push_screen_wait(
            Confirm("Replace it?", str(path), "Replace")
        ):
            count = await off_thread(self.session.files.export_calendar, path, overwrite=exists)
            self.notify(f"Exported {counted(count, 'event')} to {path}.")

    def action_progress(self) -> None:
        if job := shell(self).job:
            self.app.push_screen(Progress(job))
        else:
            self.notify("No download or import is going on.")

    @property
    def _readers(self) -> str:
        project = self.pane.project
        return f"Only the chats of {project} draw" if project else "Every chat outside a walled project can draw"

    async def _add(self, path: Path, key: str | None) -> None:
        add, project = self.session.files.add_documents, "" if key else self.pane.project
        await self._work(
            Job("Adding documents" if key is None else "Attaching", path.name),
            lambda watcher: add([path], key, watcher, project).summary(),
        )

    async def _path(self, typed: str, title: str, text: str, verb: str, default: str = "") -> Path | None:
        if typed:
            return typed_path(typed)
        paths: list[Path] = []
        fields = [Field("File or folder", default, "type a path, or drop it here", path=True)]
        await self.app.push_screen_wait(Ask(title, fields, lambda path: paths.append(typed_path(path)), text, verb))
        return paths[0] if paths else None

    async def _work(self, job: Job, work: Callable[[Watcher], str]) -> None:
        try:
            summary = await run_job(self, job, lambda job: work(Watcher(job.report, job.stopped)))
        finally:  # Stopped work keeps what it had stored.
            if shell(self).is_chatting:
                self.pane.refresh_all()
        if job.watched:
            self.app.push_screen(Dialog("Finished", summary))
        else:
            self.notify(summary)
