"""The commands that are about the whole app, most of which open a page."""

from functools import partial

from assistant.tui.chat import search_results
from assistant.tui.chat.commands.group import CommandGroup
from assistant.tui.chat.composer import Composer
from assistant.tui.common.finder import Finder
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread, task
from assistant.tui.pages.agenda import AgendaPage
from assistant.tui.pages.help import HelpPage
from assistant.tui.pages.inspector import InspectorPage
from assistant.tui.pages.memory import MemoryPage, remember_dialog
from assistant.tui.pages.models import choose_model
from assistant.tui.pages.settings import SettingsPage
from assistant.tui.pages.statistics import StatisticsPage
from assistant.tui.pages.tokens import TokensPage


class PageCommands(CommandGroup):
    @task
    async def action_palette(self) -> None:
        find = partial(search_results.commands, shell(self).keymap)
        if name := await self.app.push_screen_wait(Finder("Commands", "What would you like to do?", find)):
            self._pass_on(name)

    @task
    async def action_memory(self, tab: str = "") -> None:
        page = MemoryPage(self.session, tab, add_documents=partial(self._pass_on, "add_documents"))
        source = await self.app.push_screen_wait(page)
        await self.after_changes()
        if source:
            await self.pane.go_to_message(source)

    @task
    async def action_agenda(self, section: str = "days") -> None:
        page = AgendaPage(self.session, section, export=partial(self._pass_on, "export_agenda"))
        if source := await self.app.push_screen_wait(page):
            await self.pane.go_to_message(source)

    def action_lists(self) -> None:
        self.action_agenda("lists")

    def action_documents(self) -> None:
        self.action_memory("documents")

    @task
    async def action_remember(self, fact: str = "") -> None:
        remember = partial(self.session.memory.remember_in, self.pane.project)
        if self.pane.incognito:
            self.notify("Nothing is stored in incognito. Leave it first.", severity="warning")
        elif fact:
            self.notify(f"Remembered: {(await off_thread(remember, fact)).text}")
        elif await self.app.push_screen_wait(remember_dialog(remember)):
            self.notify("Remembered.")

    def action_help(self) -> None:
        self.app.push_screen(HelpPage())

    @task
    async def action_inspect(self) -> None:
        self.app.push_screen(InspectorPage(await off_thread(self.session.turns.inspect, self.pane.key)))

    @task
    async def action_stats(self) -> None:
        self.app.push_screen(StatisticsPage(await off_thread(self.session.chats.statistics)))

    @task
    async def action_models(self) -> None:
        await choose_model(self, self.session)
        if own := (await off_thread(self.session.chats.options, self.pane.key)).model:
            self.notify(f"This chat keeps its own model, {own}. /options changes that.")
        await self.after_changes()

    @task
    async def action_settings(self) -> None:
        if await self.app.push_screen_wait(SettingsPage(self.session)):
            await self.pane.start_afresh()
        await self.after_changes()

    @task
    async def action_tokens(self) -> None:
        await self.app.push_screen_wait(TokensPage(self.session))
        await self.after_changes()

    @task
    async def action_theme(self) -> None:
        theme = "light" if self.app.theme == "dark" else "dark"
        shell(self).apply(await off_thread(self.session.settings.change, theme=theme))

    @task
    async def action_pause(self) -> None:
        await off_thread(self.session.idle.pause_or_resume)

    def _pass_on(self, command: str) -> None:
        self.post_message(Composer.Commanded(command, ""))
