"""Showing what an erasure takes, and carrying it out."""

from assistant.records import aware
from assistant.service.calls.base import Calls, call
from assistant.views.erasure import Choice, ErasurePlan
from assistant.views.vaults import RetentionState


class ErasureCalls(Calls):
    @call
    def plan(self, choice: Choice) -> ErasurePlan:
        return self._core.eraser.plan(choice, self._client.incognito)

    @call
    def carry_out(self, plan: ErasurePlan) -> None:
        """Idle work, `purge` or closing then rewrites the vault."""
        self._core.eraser.carry_out(plan)

    @call
    def erase_everything(self) -> None:
        self._core.eraser.erase_everything()

    @call
    def purge(self) -> None:
        """Take all that was erased off the disk now."""
        self._core.vault.purge()

    @call
    def retention(self) -> RetentionState:
        return self._core.retention.state(aware(None))

    @call
    def plan_retention(self, days: int) -> ErasurePlan:
        return self._core.retention.plan(days, aware(None))

    @call
    def set_retention(self, days: int) -> None:
        """Erases at once the chats that need not wait for learning."""
        with self._claim():
            self._core.retention.set_days(days, aware(None))
            while self._core.expire(aware(None)):
                pass
