"""The agenda, reminders and lists, and changing them by hand. Days and times are given in words."""

from datetime import date, datetime

from assistant.records import aware
from assistant.service.calls.base import Calls, call
from assistant.views.planner import AgendaItem, ListItem, PlanChange


class PlannerCalls(Calls):
    @call
    def days_meant(self, words: str) -> tuple[date, date]:
        return self._core.planner.days_meant(words, aware(None))

    @call
    def lists(self, *, lapsed: bool = False) -> dict[str, list[ListItem]]:
        return self._core.planner.lists(aware(None), lapsed=lapsed)

    @call
    def item_called(self, words: str) -> ListItem:
        """The one open item with these words, or this id."""
        return self._core.planner.item_called(words, aware(None))

    @call
    def today(self, key: str) -> list[AgendaItem]:
        """What this chat opens with. An incognito one, and a page of the journal, open with nothing."""
        core, now = self._core, aware(None)
        chat = core.chats.get_or_new(key, now)
        is_wanted = core.settings.today and not (chat.day or core.store.is_unsaved(key))
        return core.planner.today(chat, now) if is_wanted else []

    @call
    def latest_changes(self, count: int) -> list[PlanChange]:
        return self._core.planner.latest_changes(count, aware(None))

    @call
    def unconfirmed(self, message_id: str) -> list[PlanChange]:
        """What a message changed in passing."""
        return self._core.planner.unconfirmed(self._core.chats.message(message_id), aware(None))

    @call
    def unread(self) -> int:
        return self._core.tracker.unread()

    @call
    def due(self) -> list[AgendaItem]:
        """The reminders that wait to be done or snoozed."""
        return self._core.planner.due(aware(None))

    @call
    def due_times(self) -> list[datetime]:
        """Those still to come. One with no zone is by the clock on the wall."""
        return self._core.planner.due_times(aware(None))

    @call
    def ring(self) -> list[AgendaItem]:
        """Those that have just come due. Only one client is given each."""
        return self._core.planner.ring(aware(None))

    @call
    def add(self, words: str, listed: str) -> PlanChange:
        return self._core.planner.add(words, listed, aware(None))

    @call
    def schedule(self, words: str, when: str, *, rings: bool) -> PlanChange:
        return self._core.planner.schedule(words, when, aware(None), rings=rings)

    @call
    def move(self, id: str, when: str) -> PlanChange:
        return self._core.planner.move(id, when, aware(None))

    @call
    def finish(self, id: str, *, done: bool, on: date | None = None) -> PlanChange:
        """Tick it off, or remove it. With `on`, only that time of a series."""
        return self._core.planner.finish(id, aware(None), done=done, on=on)

    @call
    def snooze(self, id: str) -> PlanChange:
        return self._core.planner.snooze(id, aware(None))

    @call
    def undo(self, change_id: str, *, undone: bool = True) -> PlanChange:
        """With `undone` false, redo it."""
        return self._core.planner.undo(change_id, aware(None), undone=undone)
