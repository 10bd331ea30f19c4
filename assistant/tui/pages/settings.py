"""Settings, the vault's own, and key bindings, as one list."""

from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from assistant.errors import BadInput
from assistant.service.session import Session
from assistant.tui import keys
from assistant.tui.common.dialogs import Ask
from assistant.tui.common.form import Field
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread, task
from assistant.tui.common.words import plain
from assistant.tui.pages.page import Page
from assistant.tui.pages.vault_settings import SettingRow, VaultSettings
from assistant.views.events import SettingsChanged

# By section: each setting's name in the file, its label and what it does.
SETTINGS = {
    "Look": [
        ("theme", "Theme", "Dark or light. With NO_COLOR set, neither uses colour."),
        ("list_chats", "Show the list of chats", "Beside the open one, in a wide window. Off hides it from onlookers."),
    ],
    "Memory": [
        ("learn", "Learn from chats", 'When off, only "remember that…" adds facts. Chats are still recalled.'),
        ("follow_ups", "Ask how things went", "After an event that you mentioned, a new chat asks about it once."),
    ],
    "Agenda": [
        ("today", "Open with what is on", "A new chat lists what is due today and in the next two days."),
        ("notification_words", "Words in notifications", "While unlocked. The desktop may keep what it has shown."),
    ],
    "Replies": [
        ("temperature", "Temperature", "0 to 2. Higher is more varied, and less exact."),
        ("top_p", "Top-p", "Above 0, at most 1. Lower keeps to likelier words."),
        ("thinking", "Let the model think", "If it can, it reasons before it answers. That is much slower."),
        ("tools", "Offer memory tools", "A capable model may then search and save by itself. Prompts are longer."),
        ("max_reply_tokens", "Longest reply", "In tokens, each about three quarters of a word."),
        ("context_tokens", "Context size", "Tokens that the model sees at once. More takes more memory and time."),
        ("threads", "Threads", "0 chooses by itself."),
        ("gpu_layers", "GPU layers", "-1 is all of them, if this build supports a GPU."),
    ],
    "Vault": [("lock_after_minutes", "Minutes until it locks", "Without a key press or the mouse. 0 never locks.")],
}
_OTHER = {"dark": "light", "light": "dark"}
_IN_WORDS = {
    ("temperature", ""): "as the model's maker advises",
    ("top_p", ""): "as the model's maker advises",
    ("threads", "0"): "automatic",
    ("gpu_layers", "-1"): "all",
    ("lock_after_minutes", "0"): "never",
}


class SettingsPage(Page):
    """Dismissed with True if everything was erased."""

    HEADING = "Settings"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "change", "Change", priority=True)]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._vault = VaultSettings(self, session)
        self._rows: Rows[SettingRow] = Rows(lambda item: Row(item.label, item.value, lead=f"{item.section:9}"))

    def contents(self) -> ComposeResult:
        yield self._rows
        yield Static(classes="detail", id="about")

    @task
    async def on_mount(self) -> None:
        shell(self).news.subscribe(self, lambda event: self._list() if isinstance(event, SettingsChanged) else None)
        self._list()
        await self._vault.read()
        self._list()

    def on_rows_moved(self, event: Rows.Moved) -> None:
        self.query_one("#about", Static).update(plain(event.item.about))

    def action_change(self) -> None:
        self._rows.action_choose()

    @task
    async def on_rows_chosen(self, event: Rows.Chosen) -> None:
        if await event.item.change():
            self.dismiss(True)
            return
        shell(self).apply(await off_thread(self._session.settings.current))
        await self._vault.read()
        self._list()

    def _list(self) -> None:
        app, items = shell(self), []
        for section, settings in SETTINGS.items():
            for number, (name, label, about) in enumerate(settings):
                value, change = getattr(app.settings, name), partial(self._change, name, label, about)
                shown = _IN_WORDS.get((name, _written(value)), _written(value))
                items.append(SettingRow("" if number else section, label, shown, about, change))
        items += self._vault.rows()
        for number, (group, command) in enumerate((g, c) for g, commands in keys.GROUPS.items() for c in commands):
            about, rebind = f"{group}. In settings.toml: `{command.name}` under [keys].", partial(self._rebind, command)
            items.append(SettingRow("" if number else "Keys", command.title, command.keys(app.keymap), about, rebind))
        self._rows.show(items)

    def _save(self, name: str, value: Any) -> None:
        self._session.settings.change(**{name: value})

    async def _change(self, name: str, label: str, about: str) -> None:
        value = getattr(shell(self).settings, name)
        if isinstance(value, bool | str):
            await off_thread(self._save, name, not value if isinstance(value, bool) else _OTHER[value])
            return
        fields = [Field("Value", _written(value), "empty for the default")]
        await self.app.push_screen_wait(
            Ask(label, fields, lambda typed: self._save(name, _number(typed)), about, busy="Saving…")
        )

    async def _rebind(self, command: keys.Command) -> None:
        keymap = shell(self).keymap

        def save(typed: str) -> None:
            others, wanted = {name: key for name, key in keymap.items() if name != command.name}, keys.normalized(typed)
            if (key := wanted or command.key) and (problem := keys.problem_with(command.name, key, others)):
                raise BadInput(problem)
            self._save("keys", (others | {command.name: wanted} if wanted else others) or None)

        fields = [Field("Key", keymap.get(command.name, command.key), "empty for the default")]
        await self.app.push_screen_wait(Ask(command.title, fields, save, "Write it like ctrl+b, alt+n or f5."))


def _written(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "" if value is None else str(value).removesuffix(".0")


def _number(typed: str) -> float | None:
    try:
        number = float(typed) if typed.strip() else None
    except ValueError:
        raise BadInput("Type a number such as 30 or 0.7, or nothing for the default.") from None
    return int(number) if number is not None and number.is_integer() else number
