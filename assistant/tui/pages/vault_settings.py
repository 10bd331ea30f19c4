"""What acts on this vault alone: rows of the settings screen, some of which are commands too."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from textual.widget import Widget

from assistant.errors import BadInput
from assistant.service.entrance import typed_twice
from assistant.service.session import Session
from assistant.text.display import counted
from assistant.tui.common.dialogs import Ask, Confirm
from assistant.tui.common.form import NEW_PASSPHRASE, Field, typed_path
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread
from assistant.tui.pages.sync import ABOUT_SYNC, sync_now
from assistant.tui.unlock.restoring import restore_from_a_vault
from assistant.tui.unlock.screens import RecoveryKey
from assistant.views.erasure import ErasurePlan
from assistant.views.sync import SyncStatus
from assistant.views.vaults import RetentionState

Change = Callable[[], Awaitable[bool | None]]  # True if it erased everything.

_PASSPHRASE = [Field("Passphrase", secret=True)]
_ABOUT_KEYRING = "Anyone who can use your login on this computer can then open the vault."
_ABOUT_RETENTION = "Older chats of this profile are erased for good, unless pinned. 0 keeps them all."
_ABOUT_COPIES = "A restore, a repair or another computer left it. It is sealed, and no erasure reaches it."


@dataclass(frozen=True)
class SettingRow:
    section: str
    label: str
    value: str
    about: str
    change: Change


class VaultSettings:
    def __init__(self, owner: Widget, session: Session) -> None:
        self._owner = owner
        self._session = session
        self._uses_keyring = False
        self._retention = RetentionState(0, "", 0)
        self._copies: list[Path] = []
        self._sync = SyncStatus()

    async def read(self) -> None:
        self._uses_keyring = await off_thread(self._session.vault.uses_keyring)
        self._retention = await off_thread(self._session.erasure.retention)
        self._copies = await off_thread(self._session.vault.copies)
        self._sync = await off_thread(self._session.vault.sync_status)

    def rows(self) -> list[SettingRow]:
        days, keyring = str(self._retention.days or "for ever"), "on" if self._uses_keyring else "off"
        discard = ("Destroy what was set aside…", counted(len(self._copies), "folder"), _ABOUT_COPIES, self._discard)
        restore, sync = (partial(ask, self._owner, self._session) for ask in (restore_from_a_vault, sync_now))
        computers = counted(len(self._sync.computers), "computer") if self._sync.folder else "off"
        rows: list[tuple[str, str, str, Change]] = [
            ("Days to keep chats", days, f"{_ABOUT_RETENTION} {self._retention.last_erasure}", self.set_retention),
            (
                "Unlock with the system keyring",
                keyring,
                f"No passphrase is needed. {_ABOUT_KEYRING}",
                self._switch_keyring,
            ),
            ("Change the passphrase…", "", "The recovery key stays the same.", self.change_passphrase),
            (
                "Replace the recovery key…",
                "",
                "For one that is lost, or that someone has seen.",
                self.replace_recovery_key,
            ),
            ("Sync with other computers…", computers, "\n".join(map(str, self._sync.computers)) or ABOUT_SYNC, sync),
            ("Back up to a file…", "", "One encrypted file, which any Fireside can restore.", self.back_up),
            ("Restore a backup…", "", "As a new profile, in place of this vault, or into it.", restore),
            *([discard] if self._copies else []),
            ("Erase everything…", "", "Every chat and memory in this profile.", self.erase_everything),
        ]
        return [SettingRow("", *row) for row in rows]

    async def _ask(
        self, title: str, fields: Sequence[Field], submit: Callable[..., object], text: str, verb: str, busy: str
    ) -> bool:
        return bool(await self._owner.app.push_screen_wait(Ask(title, fields, submit, text, verb, busy)))

    async def set_retention(self) -> None:
        planned: list[tuple[int, ErasurePlan]] = []

        def plan(typed: str) -> None:
            if not (number := typed.strip() or "0").isdecimal() or len(number) > 9:
                raise BadInput("Type a whole number of days, such as 365.")
            planned.append((int(number), self._session.erasure.plan_retention(int(number))))

        fields = [Field("Days", str((await off_thread(self._session.erasure.retention)).days))]
        if not await self._ask("Days to keep chats", fields, plan, _ABOUT_RETENTION, "Next", "Looking…"):
            return
        days, found = planned[-1]
        lines = [f"This erases {found.amounts} now, and other chats as they reach {counted(days, 'day')}.", ""]
        lines += [*(f"{item.label}: {item.text}" for item in found.items), *found.notes]
        question = Confirm("Erase old chats?", "\n".join(lines), "Erase them")
        if not days or await self._owner.app.push_screen_wait(question):
            await off_thread(self._session.erasure.set_retention, days)
            await shell(self._owner).tell_notices()

    async def _switch_keyring(self) -> None:
        vault, outcome = self._session.vault, []

        def enable(passphrase: str) -> None:
            vault.check_passphrase(passphrase)
            vault.enable_keyring()

        def disable(passphrase: str) -> None:
            outcome.append(vault.disable_keyring(passphrase))

        text = "The vault is sealed anew, under keys that the keyring never had."
        if not self._uses_keyring:
            await self._ask("Use the system keyring", _PASSPHRASE, enable, _ABOUT_KEYRING, "Turn on", "Checking…")
        elif await self._ask("Stop using the keyring", _PASSPHRASE, disable, text, "Turn off", "Sealing anew…"):
            self._owner.notify(outcome[-1])

    async def change_passphrase(self) -> None:
        def change(present: str, new: str, again: str) -> None:
            typed_twice(new, again)
            self._session.vault.check_passphrase(present)
            self._session.vault.change_passphrase(new)

        fields = [Field("Present one", secret=True), *NEW_PASSPHRASE]
        text = f"The recovery key stays the same. {await self._older_copies()} keep the old passphrase."
        text += await self._other_computers()
        if await self._ask("Change the passphrase", fields, change, text, "Change", "Sealing anew…"):
            self._owner.notify("The passphrase is changed.")

    async def replace_recovery_key(self) -> None:
        keys: list[str] = []

        def replace(passphrase: str) -> None:
            keys.append(self._session.vault.replace_recovery_key(passphrase))

        text = f"The old key no longer opens this vault. {await self._older_copies()} keep it."
        text += await self._other_computers()
        if await self._ask("Replace the recovery key", _PASSPHRASE, replace, text, "Replace", "Sealing anew…"):
            await self._owner.app.push_screen_wait(RecoveryKey(keys.pop()))

    async def _other_computers(self) -> str:
        return f" {(await off_thread(self._session.vault.sync_status)).after_new_keys}".rstrip()

    async def _older_copies(self) -> str:
        copies = await off_thread(self._session.vault.copies)
        return "Backups made before now" + ", and what was set aside," * bool(copies)

    async def back_up(self) -> None:
        def back_up(typed: str) -> None:
            self._session.vault.backup(typed_path(typed))

        fields = [Field("File", f"~/fireside-{shell(self._owner).profile}-{date.today()}.backup", path=True)]
        text = "Today's passphrase or the recovery key opens it, on any computer."
        if await self._ask("Back up", fields, back_up, text, "Back up", "Writing…"):
            self._owner.notify("Backed up.")

    async def _discard(self) -> None:
        copies = self._copies
        text = "\n".join(["What these hold, and your vault does not, is lost for good:", *map(str, copies)])
        if await self._owner.app.push_screen_wait(Confirm("Destroy what was set aside?", text, "Destroy")):
            await off_thread(self._session.vault.discard, copies)

    async def erase_everything(self) -> bool:
        copies = await off_thread(self._session.vault.copies)

        def erase(passphrase: str) -> None:
            self._session.vault.check_passphrase(passphrase)
            self._session.erasure.erase_everything()
            self._session.vault.discard(copies)

        held = await off_thread(self._session.chats.statistics)
        amounts = (
            f"{counted(held.chats, 'chat')}, {counted(held.messages, 'message')} and {counted(held.facts, 'fact')}"
        )
        text = f"{amounts} are erased for good, with all that was made from them. Backups are not touched."
        text += f" {(await off_thread(self._session.vault.sync_status)).before_a_wipe}".rstrip()
        text += "".join(f"\nIt destroys {copy} too." for copy in copies)
        if erased := await self._ask("Erase everything?", _PASSPHRASE, erase, text, "Erase everything", "Erasing…"):
            self._owner.app.clear_notifications()
            self._owner.notify("Everything is erased.")
        return erased
