"""What every screen can rely on the app for."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from textual.app import App
from textual.dom import DOMNode
from textual.signal import Signal

from assistant.settings import DEFAULT_PROFILE, Settings, load_settings
from assistant.text.display import printable
from assistant.tui import keys
from assistant.tui.common.job import Job
from assistant.tui.theme import PALETTES

if TYPE_CHECKING:
    from assistant.views.events import Event

SECONDS_BETWEEN_TOUCHES = 1.0
_READING_SPEED = 20  # Characters a second, for how long a toast stays.


class Shell(App[None], inherit_bindings=False):
    def __init__(self, profile: str) -> None:
        super().__init__()
        self.profile = profile
        self.failure: BaseException | None = None
        self.job: Job | None = None
        self.job_advanced: Signal[None] = Signal(self, "job advanced")
        self.news: Signal[Event] = Signal(self, "news")  # What other clients and idle work have done.
        self.keymap: dict[str, str] = {}
        self.settings = load_settings()
        for palette in PALETTES.values():
            self.register_theme(palette.theme())
        self.theme = self.settings.theme

    @property
    def profile_label(self) -> str:
        return "" if self.profile == DEFAULT_PROFILE else f" · {self.profile}"

    @property
    def is_chatting(self) -> bool:
        """Whether there is a chat behind the screen that is shown."""
        raise NotImplementedError

    def touch(self) -> None:
        """The user is there, or is waiting for work that they asked for."""
        raise NotImplementedError

    async def tell_notices(self) -> None:
        """Show what the service has to say of the vault, unless it has been shown."""
        raise NotImplementedError

    def switch_profile(self, profile: str, passphrase: str | None = None, notice: str = "") -> None:
        """Close this vault, and go to the door of that one. With a passphrase, go in."""
        raise NotImplementedError

    def lock_to_restore(self, backup: Path) -> None:
        """A backup can take a vault's place only while nobody has it open."""
        raise NotImplementedError

    def apply(self, settings: Settings) -> None:
        self.settings, self.theme = settings, settings.theme
        self.keymap, problems = keys.checked_keymap(settings.keys)
        self.set_keymap(keys.bound(self.keymap))
        for problem in problems:
            self.notify(f"settings.toml: {problem}", severity="warning")

    def keys_for(self, command: str) -> str:
        return keys.BY_NAME[command].keys(self.keymap)

    def notify(self, message: str, **options: Any) -> None:
        options |= {"markup": False, "timeout": options.get("timeout") or 3 + len(message) / _READING_SPEED}
        super().notify(printable(message), **options)


def shell(node: DOMNode) -> Shell:
    return cast(Shell, node.app)
