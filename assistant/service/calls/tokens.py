"""The user's calls on tokens, and the only ones that an app with a token can make."""

from datetime import date

from assistant.errors import BadInput
from assistant.records import aware
from assistant.service.calls.base import Calls, call
from assistant.views.tokens import SharedMemory, SharedPlan, TokenUseView, TokenView


class TokenCalls(Calls):
    @call
    def add(self, name: str, *, writes: bool = False, project: str | None = None) -> str:
        """The token itself, which is never available again. A project that is new is made."""
        self._host.tokens.free_name(name)
        projects = self._core.projects
        if project is not None and not project.strip():  # As from an unset variable. It must not widen the token.
            raise BadInput("The project's name is empty. Give one, or leave the project out.")
        with self._core.store.lock:
            within = projects.require(projects.enter(project)) if project else None
            return self._host.tokens.add(name, within, aware(None), writes=writes)

    @call
    def listing(self) -> list[TokenView]:
        return self._host.tokens.listing()

    @call
    def history(self, name: str) -> list[TokenUseView]:
        return self._host.tokens.history(self._host.tokens.called(name))

    @call
    def revoke(self, name: str, *, erase_written: bool = False) -> int:
        """Its history goes with it. Returns how many facts it wrote, which stay unless they are to be erased."""
        core, tokens = self._core, self._host.tokens
        with core.store.lock:
            written = tokens.written(token := tokens.called(name))
            core.store.erase([token.id])
        for fact in written if erase_written else ():
            core.memory.reject(fact.id)
        return len(written)


class VisitorCalls(Calls):
    """Every call here is open to other apps."""

    @call
    def recall(self, query: str) -> list[SharedMemory]:
        return self._host.visits.recall(self._client.token, query, aware(None))

    @call
    def search(self, query: str, limit: int = 10) -> list[SharedMemory]:
        return self._host.visits.search(self._client.token, query, limit, aware(None))

    @call
    def agenda(self, start: date, end: date) -> list[SharedPlan]:
        """Both days are included."""
        return self._host.visits.agenda(self._client.token, start, end, aware(None))

    @call
    def remember(self, text: str) -> SharedMemory:
        return self._host.visits.remember(self._client.token, text, aware(None))
