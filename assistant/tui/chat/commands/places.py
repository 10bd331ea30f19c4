"""Projects and the journal."""

from collections.abc import Sequence
from functools import partial

from assistant.text.display import counted
from assistant.text.words import fold
from assistant.tui.chat.chat_list import ChatList
from assistant.tui.chat.commands.group import STILL_ANSWERING, CommandGroup
from assistant.tui.chat.pane import ChatPane
from assistant.tui.common.dialogs import Ask, Confirm
from assistant.tui.common.erasure import erase_if_confirmed
from assistant.tui.common.finder import Finder, Found
from assistant.tui.common.form import Field
from assistant.tui.common.rows import Row
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread, task
from assistant.views.chats import ProjectView

_OPENING = (
    "Its chats may then be given anything that you said outside a project, your journal included. "
    "What is said in it still stays in it."
)


class PlaceCommands(CommandGroup):
    def __init__(self, pane: ChatPane, chat_list: ChatList) -> None:
        super().__init__(pane)
        self._list = chat_list

    @task
    async def action_journal(self, day: str = "") -> None:
        await self.pane.go(partial(self.session.journal.page, day))

    @task
    async def action_projects(self, name: str | None = None) -> None:
        if (name := name or await self._pick("Go to a project")) is not None:
            await self.pane.start(name)

    @task
    async def action_project(self, name: str | None = None) -> None:
        await self._move([self.pane.key], "Put this chat in a project", name)

    @task
    async def action_move_chat(self) -> None:
        if chats := self._list.chosen:
            await self._move([chat.id for chat in chats], f"Move {counted(len(chats), 'chat')} to a project", None)

    @task
    async def action_brief(self) -> None:
        if project := await self._open_project():
            fields = [
                Field("Instructions", project.instructions, "for each of its chats", long=True),
                Field("Name", project.name),
            ]

            def save(instructions: str, name: str) -> None:
                self.session.projects.change(project.name, name, instructions)

            if await self.app.push_screen_wait(Ask("This project", fields, save)):
                await self.after_changes()

    @task
    async def action_wall(self) -> None:
        if not (project := await self._open_project()):
            return
        question = Confirm(f"Let {project.name} see the rest of your life?", _OPENING, "Open it up")
        if not project.walled or await self.app.push_screen_wait(question):
            await off_thread(self.session.projects.change, project.name, walled=not project.walled)
            self.notify("It is open." if project.walled else "It now sees only your name and standing instructions.")
            await self.after_changes()

    @task
    async def action_disband(self) -> None:
        if self.pane.turns:
            self.notify(STILL_ANSWERING)
        elif project := await self._open_project():
            contents = await off_thread(self.session.projects.contents, project.name)
            if await erase_if_confirmed(self, self.session, contents, f"Erase {project.name}?"):
                if await off_thread(self.session.chats.summary, self.pane.key) is None:
                    await self.pane.start_afresh()
                await self.after_changes()

    async def _move(self, keys: Sequence[str], title: str, name: str | None) -> None:
        if any(map(self.pane.is_answering, keys)):
            self.notify(STILL_ANSWERING)
            return
        async with self.pane.switching:  # A message that is typed ahead must not be sent from the old place.
            if (name := name or await self._pick(title)) is None:
                return
            for key in keys:
                name = await off_thread(self.session.chats.move, key, name)
            await self.pane.reread()
        self._list.ticked.clear()
        self.notify(f"Moved to {name}. What is said there is recalled only there." if name else "Now in no project.")
        self.pane.refresh_all()
        self.pane.ask_how_things_went(self.pane.key)

    async def _pick(self, title: str) -> str | None:
        """A project's name, "" for none, or None if the user thought better of it."""
        name: str | None = await self.app.push_screen_wait(Finder(title, "A project, or a new name", self._choices))
        return name

    def _choices(self, typed: str) -> list[Found]:
        name = " ".join(typed.split())
        projects = [project for project in self.session.projects.listing() if fold(name) in fold(project.name)]
        projects.sort(key=lambda project: fold(project.name) != fold(name))
        found: list[Found] = [(_row(project, self.pane.project), project.name) for project in projects]
        if not name:
            return [(Row("No project", "your own life", strong=not self.pane.project), ""), *found]
        is_new = not (projects and fold(projects[0].name) == fold(name))
        return found + [(Row(name, "walled", lead="New project: "), name)] * is_new

    async def _open_project(self) -> ProjectView | None:
        if (project := await off_thread(self.session.projects.get, self.pane.project)) is None:
            self.notify(f"This chat is in no project. {shell(self).keys_for('projects')} goes to one.")
        return project


def _row(project: ProjectView, open_one: str) -> Row:
    aside = f"{counted(project.chats, 'chat')} · {'walled' if project.walled else 'open'}"
    return Row(project.name, aside, strong=project.name == open_one)
