"""The tokens of other apps, and what each has read."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import HorizontalGroup
from textual.widgets import Button, Static

from assistant.service.session import Session
from assistant.text.display import counted, local
from assistant.tui import keys
from assistant.tui.common.dialogs import Ask, Confirm, Dialog, Pick, cancel_button
from assistant.tui.common.form import Field
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import Throttled, off_thread, task
from assistant.tui.common.words import plain
from assistant.tui.pages.page import Page
from assistant.views.tokens import TokenUseView, TokenView

_CLOUD = "An app that runs in a cloud sends there whatever it recalls."
_NO_TOKENS = f"No other app can use your memory. A token lets one recall, search and read your agenda. {_CLOUD}"
_LEAVES = (Row("Only read"), Row("Read, and add facts"))
_SECONDS_BETWEEN_LOOKS = 2.0


class TokensPage(Page):
    HEADING = "Other apps"
    AUTO_FOCUS = "#tokens"
    BINDINGS: ClassVar[list[BindingType]] = keys.bindings(keys.TOKENS)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tokens: Rows[TokenView] = Rows(lambda t: Row(t.name, t.leave, t.use), lines=2, id="tokens")
        self._uses: Rows[TokenUseView] = Rows(_use_row, id="uses")
        self._about = Static(classes="detail")
        self._relisting = Throttled(self, self._relist)
        self._shown: TokenView | None = None

    def contents(self) -> ComposeResult:
        yield from (self._tokens, self._uses, self._about)

    def on_mount(self) -> None:
        shell(self).news.subscribe(self, lambda _: self._relisting.request())
        self.set_interval(_SECONDS_BETWEEN_LOOKS, self._look)  # An app's reading makes no event.
        self._relisting.request()

    def on_rows_moved(self) -> None:
        if self._tokens.current != self._shown:
            self._relisting.request()
        self._about.update(plain(self._uses.current.text if self._uses.current else ""))
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "revoke_token" or self._tokens.current is not None

    @task
    async def action_add_token(self) -> None:
        if (leave := await self.app.push_screen_wait(Pick("What may the app do?", _LEAVES))) is None:
            return
        made: list[str] = []

        def add(name: str, project: str) -> None:
            made.append(self._session.tokens.add(name, writes=bool(leave), project=project.strip() or None))

        projects = [project.name for project in await off_thread(self._session.projects.listing)]
        fields = Field("App's name"), Field("Project", placeholder="none: your life outside them", suggestions=projects)
        if await self.app.push_screen_wait(Ask("A new token", fields, add, _CLOUD, "Make it")):
            self._relisting.request()
            await self.app.push_screen_wait(_NewToken(made.pop()))

    @task
    async def action_revoke_token(self) -> None:
        if not (token := self._tokens.current):
            return
        title = f"Revoke “{token.name}”?"
        if token.written:
            wrote = f"the {counted(token.written, 'fact')} that it wrote"
            rows = Row(f"Revoke, and keep {wrote}"), Row(f"Revoke, and erase {wrote}")
            erase = await self.app.push_screen_wait(Pick(title, rows))
        else:
            confirm = Confirm(title, "It stops at once, and its history goes with it.", "Revoke")
            erase = False if await self.app.push_screen_wait(confirm) else None
        if erase is not None:
            await off_thread(self._session.tokens.revoke, token.name, erase_written=bool(erase))
            self._relisting.request()

    @task
    async def _look(self) -> None:
        if await off_thread(self._session.tokens.listing) != self._tokens.items:
            self._relisting.request()

    async def _relist(self) -> None:
        self._tokens.show(await off_thread(self._session.tokens.listing), empty=_NO_TOKENS)
        earlier, token = self._shown, self._tokens.current
        self._shown = token
        uses = await off_thread(self._session.tokens.history, token.name) if token else []
        is_the_same = earlier and token and earlier.name == token.name
        self._uses.show(uses, None if is_the_same else 0, empty="It has read nothing." if token else "")


class _NewToken(Dialog):
    def __init__(self, token: str) -> None:
        how = "Have the app run `fireside mcp`, with this as FIRESIDE_TOKEN. It is not shown again."
        super().__init__("The token", f"{token}\n\n{how}")
        self._token = token

    def contents(self) -> ComposeResult:
        copy = Button("Copy", "primary", id="copy", compact=True)
        yield HorizontalGroup(copy, cancel_button("Close"), classes="buttons")

    @on(Button.Pressed, "#copy")
    def _copy(self) -> None:
        self.app.copy_to_clipboard(self._token)
        self.notify("Sent to the terminal's clipboard.")


def _use_row(use: TokenUseView) -> Row:
    return Row(use.text, f"{use.how}, {local(use.at):%d %b %H:%M}", strong=use.wrote)
