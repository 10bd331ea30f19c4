"""What is remembered, and the user's decisions about it."""

from assistant.records import Episode, Reflection
from assistant.service.calls.base import Calls, call
from assistant.text.limits import check_text
from assistant.views.memories import AboutPage, ChangeView, FactView, Why


class MemoryCalls(Calls):
    @call
    def about(self, who: str = "") -> AboutPage:
        """The page of the user, or of someone by name or relation."""
        check_text(who)
        return self._core.memory.about(who)

    @call
    def remember_in(self, project: str, text: str) -> FactView:
        check_text(text)
        return self._core.memory.remember(text, project=self._core.projects.enter(project))

    @call
    def start_relearning(self) -> None:
        with self._claim():
            self._core.memory.start_relearning()

    @call
    def review_queue(self) -> list[FactView]:
        return self._core.memory.review_queue()

    @call
    def to_review(self) -> list[FactView | Reflection]:
        """The doubtful facts, and the reflections that wait for approval."""
        return self._core.memory.to_review()

    @call
    def profile(self) -> list[FactView | Reflection]:
        """What holds in every chat."""
        return self._core.memory.profile_views()

    @call
    def upcoming(self) -> list[FactView]:
        return self._core.memory.upcoming()

    @call
    def episodes(self) -> list[Episode]:
        return self._core.memory.episodes()

    @call
    def why(self, fact_id: str) -> Why:
        return self._core.memory.why(fact_id)

    @call
    def learned_from(self, message_id: str) -> list[FactView]:
        return self._core.memory.learned_from(message_id)

    @call
    def retired_by(self, message_id: str) -> list[ChangeView]:
        return self._core.memory.retired_by(message_id)

    @call
    def has_secret(self, message_id: str) -> bool:
        return self._core.memory.secrets_in(message_id) > 0

    @call
    def keep(self, fact_id: str) -> FactView:
        return self._core.memory.keep(fact_id)

    @call
    def reject(self, fact_id: str) -> None:
        """Drop the fact and undo what it changed. Its message stays."""
        self._core.memory.reject(fact_id)

    @call
    def restore(self, fact_id: str) -> FactView:
        """Make a replaced or faded fact current again."""
        return self._core.memory.restore(fact_id)

    @call
    def edit(self, fact_id: str, text: str) -> FactView:
        return self._core.memory.edit(fact_id, text)

    @call
    def pin(self, fact_id: str, pinned: bool = True) -> FactView:
        return self._core.memory.pin(fact_id, pinned)

    @call
    def mute(self, fact_id: str, muted: bool = True) -> FactView:
        return self._core.memory.mute(fact_id, muted)

    @call
    def approve(self, reflection_id: str) -> None:
        self._core.memory.approve(reflection_id)

    @call
    def dismiss(self, reflection_id: str) -> None:
        self._core.memory.dismiss(reflection_id)

    @call
    def mark(self, reply_id: str, memory_id: str, *, wrong: bool) -> None:
        """A wrong memory is not recalled until kept or corrected; an irrelevant one not for messages like this."""
        reply = self._core.chats.message(reply_id)
        self._core.memory.mark(reply.answers or reply.id, memory_id, wrong=wrong)

    @call
    def unmark(self, reply_id: str, memory_id: str) -> None:
        reply = self._core.chats.message(reply_id)
        self._core.memory.unmark(reply.answers or reply.id, memory_id)
