"""The commands that act on the vault as a whole."""

from assistant.tui.chat.commands.group import CommandGroup
from assistant.tui.common.tasks import task
from assistant.tui.pages.sync import sync_now
from assistant.tui.pages.vault_settings import VaultSettings
from assistant.tui.unlock.restoring import restore_from_a_vault
from assistant.tui.unlock.switching import choose_profile


class VaultCommands(CommandGroup):
    @task
    async def action_backup(self) -> None:
        await VaultSettings(self, self.session).back_up()

    @task
    async def action_restore(self) -> None:
        await restore_from_a_vault(self, self.session)

    @task
    async def action_sync(self, folder: str = "") -> None:
        await sync_now(self, self.session, folder)
        await self.after_changes()

    @task
    async def action_profiles(self) -> None:
        await choose_profile(self)

    @task
    async def action_passphrase(self) -> None:
        await VaultSettings(self, self.session).change_passphrase()

    @task
    async def action_recovery(self) -> None:
        await VaultSettings(self, self.session).replace_recovery_key()

    @task
    async def action_retention(self) -> None:
        await VaultSettings(self, self.session).set_retention()
        await self.after_changes()

    @task
    async def action_wipe(self) -> None:
        if await VaultSettings(self, self.session).erase_everything():
            await self.pane.start_afresh()
        await self.after_changes()
