"""Carries out an erasure, and disturbs no reply that has nothing to do with it."""

from collections.abc import Callable, Collection, Sequence

from msgspec.structs import replace

from assistant.erasure.preview import Preview
from assistant.erasure.reach import Reach, plain_reach, reach_of
from assistant.errors import BadInput, StorageError
from assistant.inference.model_queue import ModelQueue, Streaming
from assistant.memory.memory import Memory
from assistant.records import Document, Draft, Message, Record, RetentionRule
from assistant.vault.access import RecordEraser
from assistant.views.erasure import Choice, ErasurePlan


class Eraser:
    """What it erases is out of search and of every later prompt at once. The vault's `purge` then clears the disk."""

    def __init__(
        self, store: RecordEraser, queue: ModelQueue, memory: Memory, preview: Preview, erased: Callable[[bool], None]
    ) -> None:
        """`erased` drops what is cached. It is told whether anything went but an incognito chat."""
        self._store = store
        self._queue = queue
        self._memory = memory
        self._preview = preview
        self._erased = erased
        self._reaches: dict[Choice, Reach] = {}  # Until anything changes. Each takes seconds in a large vault.
        store.subscribe(lambda *_: self.clear())

    def clear(self) -> None:
        self._reaches = {}

    def plan(self, choice: Choice, own_chats: Collection[str]) -> ErasurePlan:
        with self._store.lock:
            return self._preview.plan(choice, self._reach(choice), own_chats)

    def carry_out(self, plan: ErasurePlan) -> None:
        """What was derived since the plan was made goes too, but nothing that the user has written since."""
        confirmed = {item.key[0] for item in plan.items if item.goes}

        def reach() -> Reach:
            found = self._reach(plan.choice)
            touched = (
                *found.gone,
                *(self._store.require(key[0], Record) for key in found.cuts.keys() - plan.choice.unticked),
            )
            if any(_is_the_users(r) and r.id not in confirmed and not self._store.is_unsaved(r.id) for r in touched):
                raise BadInput(
                    "More has been written there since that list was made, so nothing was erased. Ask again."
                )
            return found

        self._erase(reach, forgotten=True)

    def forget(self, record_id: str) -> None:
        self._erase(lambda: self._reach(Choice((record_id,))), forgotten=True)

    def drop(self, ids: Sequence[str]) -> None:
        """Only these and what was derived from them. No other chat changes, and no fact comes back."""
        self._erase(lambda: plain_reach(self._store, ids), forgotten=False)

    def erase_everything(self) -> None:
        with self._queue.held_back(stops=lambda _: True):
            rules = self._store.all(RetentionRule)
            try:
                self._store.erase_everything()
            finally:
                self._erased(True)
            try:
                self._store.put(*(replace(rule, lapsed=None) for rule in rules))
            except StorageError:
                raise StorageError(
                    "Everything was erased, but the disk would not take the retention rule back. "
                    "Make room, then set it again with `fireside vault retention DAYS`."
                ) from None

    def _reach(self, choice: Choice) -> Reach:
        if choice not in self._reaches:
            self._reaches = {choice: reach_of(self._store, choice)}
        return self._reaches[choice]

    def _erase(self, reach: Callable[[], Reach], *, forgotten: bool) -> None:
        def draws_on_it(reply: Streaming) -> bool:
            with self._store.lock:
                found = reach()
                gone, trimmed = self._store.cascade(found.roots, found.spared)
            return reply.draws_on({*found.rewritten, *(record.id for record in (*gone, *trimmed))})

        with self._queue.held_back(stops=draws_on_it):
            with self._store.lock:
                found = reach()
                saved = [record for record in found.gone if not self._store.is_unsaved(record.id)]
                was_saved = bool(saved) or not all(map(self._store.is_unsaved, found.rewritten))
                markers = self._memory.markers(saved, found.rewritten) if forgotten else []
                put = [*found.rewritten.values(), *markers]
                self._store.erase(found.roots, put, found.spared, "forgotten" if forgotten else "erased")
            self._erased(was_saved)


def _is_the_users(record: Record) -> bool:
    return isinstance(record, Document | Draft) or (isinstance(record, Message) and record.role == "user")
