"""Projects and the journal."""

from datetime import date

from assistant.records import Message, aware
from assistant.service.calls.base import Calls, call
from assistant.views.chats import ProjectView


class ProjectCalls(Calls):
    @call
    def listing(self) -> list[ProjectView]:
        return self._core.projects.listing()

    @call
    def get(self, name: str) -> ProjectView | None:
        called = self._core.projects.called(name)
        return next((project for project in self.listing() if project.name == called), None)

    @call
    def enter(self, name: str) -> str:
        """Its name as it is spelt. One that is new is made."""
        return self._core.projects.enter(name)

    @call
    def change(
        self, name: str, new_name: str | None = None, instructions: str | None = None, walled: bool | None = None
    ) -> str:
        with self._claim():  # Learning must not store a fact under the old name meanwhile.
            name = self._core.projects.change(name, new_name, instructions, walled)
        self._core.clear_caches()
        return name

    @call
    def contents(self, name: str) -> list[str]:
        """The ids to erase with it."""
        return self._core.projects.contents(name)


class JournalCalls(Calls):
    @call
    def page(self, day: str = "") -> str:
        """The key of the chat for a day in words, or for today. What is sent to it is an entry."""
        return self._core.journal.page(day, aware(None))

    @call
    def entries(self, when: str = "") -> list[tuple[date, Message]]:
        """Those of a day or a stretch of days in words, or all."""
        journal = self._core.journal
        return journal.entries(*journal.days_meant(when, aware(None)) if when.strip() else (date.min, date.max))
