"""The writing side's one entrance. Any thread may call it, and `now` defaults to the present."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal

from msgspec.structs import replace

from assistant.inference.protocol import ChatModel, Stopped
from assistant.memory import model_wording
from assistant.memory.about import page_of
from assistant.memory.bars import bars
from assistant.memory.controls import Controls
from assistant.memory.date_order import DateOrders
from assistant.memory.episodes import Episodes
from assistant.memory.fact_view import FactViews
from assistant.memory.feedback import UserFeedback
from assistant.memory.idle import IdleWork
from assistant.memory.learner import Learner
from assistant.memory.plain_words import Meant, PlainWords
from assistant.memory.reinstating import forerunners, reinstated
from assistant.memory.standing_facts import StandingFacts
from assistant.memory.timelines import Timelines
from assistant.memory.words import place_in_chat
from assistant.recall.danger_screen import DangerScreen
from assistant.recall.recall import Recall
from assistant.recall.walls import Sight
from assistant.records import Change, Conversation, Episode, Fact, Message, Record, Reflection, Studied, aware
from assistant.settings import Settings
from assistant.text.secrets import find_secrets
from assistant.vault.access import RecordEraser, facts_from
from assistant.views.memories import AboutPage, ChangeView, FactView, Why

Now = datetime | None


class Memory:
    TOOLS = model_wording.TOOLS

    def __init__(
        self,
        store: RecordEraser,
        recall: Recall,
        orders: DateOrders,
        settings: Settings,
        chat_model: Callable[[], ChatModel | None],
    ) -> None:
        self.settings = settings
        self._store = store
        self._recall = recall
        self._chat_model = chat_model
        self._tuning = UserFeedback(store)
        screen = DangerScreen(store)
        self._standing = StandingFacts(store, screen)
        self._episodes = Episodes(store, recall, screen)
        timelines = Timelines(store)
        self._views = FactViews(store, timelines, self._standing)
        learner = Learner(store, screen, self._tuning, self._standing, timelines, orders)
        self._extractor = learner.extractor
        self._controls = Controls(store, screen, learner)
        self.plain_words = PlainWords(store, recall, screen, self._standing, learner.extractor)
        self._idle = IdleWork(store, screen, learner, self._tuning, self._episodes)

    @staticmethod
    def is_capable(model: ChatModel) -> bool:
        return not 0 < model.parameters < model_wording.CAPABLE_FROM

    # Learning

    def step(self, now: datetime, stopped: Stopped) -> bool:
        """Do one small piece of idle work. False once there is none."""
        model = self._chat_model()
        return self._idle.step(self.settings.learn, model if model and self.is_capable(model) else None, stopped)

    def progress(self) -> tuple[int, int]:
        """How many of the user's messages have been studied, and how many there are."""
        studied = self._store.count(Studied)
        return max(0, studied - self._idle.outdated), studied + self._idle.unstudied

    def start_relearning(self) -> None:
        """Have idle work read everything anew, unless it has yet to finish doing so."""
        if not self._idle.outdated:
            self._controls.start_relearning()

    def drop_words(self) -> None:
        self._extractor.drop_words()

    def catch_up(self, key: str, now: datetime) -> None:
        """Learn from the last few answered messages, so that a correction holds in the next reply."""
        self._idle.catch_up(key, self.settings.learn, now, can_wait=self._recall.only_asks)

    def follow_chat(self, key: str) -> None:
        """Its facts go where it was moved to at once, or the very next reply could carry them over a wall."""
        with self._store.lock:
            crossing, moved = self._episodes.moved(self._store.require(key, Conversation), self._store.messages(key))
            if crossing or moved:
                self._store.discard(crossing, put=moved)

    def first_unstudied(self) -> datetime | None:
        """When the oldest message that awaits learning was said."""
        return self._idle.first_unstudied()

    def unstudied(self) -> list[Message]:
        return self._idle.unstudied_messages()

    def set_aside(self) -> dict[str, str]:
        """The ids of the records that idle work failed on since unlocking, each with the type of the error."""
        return self._idle.set_aside()

    def markers(self, erased: Sequence[Record], rewritten: Mapping[str, Record]) -> list[Record]:
        """What to store with an erasure: bars on learning its facts again, and the facts that it had retired."""
        quotes = (quote for record in erased if isinstance(record, Fact) for quote in record.quotes)
        return [*bars(self._store, quotes), *reinstated(self._store, erased, rewritten)]

    # For a turn

    def profile(self, chat: Conversation | None, now: datetime) -> list[Fact | Reflection]:
        return self._standing.profile(Sight.of(self._store, chat), now)

    def summary(self, key: str, before: int) -> str:
        return self._episodes.summary_before(key, before)

    def opening(self, chat: Conversation, now: datetime) -> tuple[str, str] | None:
        """The question that opens a new chat, and the id of its fact. Each is given once."""
        due = self._standing.follow_ups(now, Sight.of(self._store, chat)) if self.settings.follow_ups else []
        return (self._standing.ask_after(due[0]), due[0].id) if due else None

    def referred_to(self, what: str, key: str, now: datetime) -> Meant:
        """What "forget that…" or "don't bring this up" means, which may have been said just now."""
        self._idle.catch_up("", self.settings.learn, now)
        return self.plain_words.referred_to(what, key)

    def save_from_tool(self, text: str, message_id: str, now: datetime) -> bool:
        message = self._store.get(message_id, Message)
        if not message or message.role != "user" or self._store.is_unsaved(message_id) or not message.learn:
            return False
        teaches = self._store.require(message.conversation, Conversation).teaches
        return teaches and self._controls.save_from_tool(text, message)

    # Listings

    def facts(self, history: bool = False, now: Now = None) -> list[FactView]:
        """Oldest first. Facts that wait for review are not among them."""
        kept = (fact for fact in self._store.all(Fact) if fact.status == "kept")
        views = self._views.all(sorted(kept, key=lambda fact: fact.quotes[0].at), now)
        return views if history else [fact for fact in views if fact.current]

    def about(self, who: str = "", now: Now = None) -> AboutPage:
        kept = [fact for fact in self._store.all(Fact) if fact.status == "kept"]
        return page_of(who, kept, self._views, aware(now))

    def review_queue(self, now: Now = None) -> list[FactView]:
        doubtful = (fact for fact in self._store.all(Fact) if fact.status == "review")
        return self._views.all(sorted(doubtful, key=lambda fact: fact.at, reverse=True), now)

    def to_review(self) -> list[FactView | Reflection]:
        """What waits for the user's word before it shapes a reply."""
        return [*self.review_queue(), *(r for r in self.reflections() if r.status == "proposed")]

    def profile_views(self) -> list[FactView | Reflection]:
        now = aware(None)
        items = [*self.profile(None, now), *self._standing.crowded_out(now)]
        return [item if isinstance(item, Reflection) else self._views.one(item, now) for item in items]

    def crowded_out(self) -> int:
        """How many pinned facts the profile has no room for."""
        return len(self._standing.crowded_out(aware(None)))

    def upcoming(self, now: Now = None) -> list[FactView]:
        return self._views.all(self._standing.upcoming(aware(now)), now)

    def follow_ups(self, now: Now = None) -> list[FactView]:
        self._store.require_open()
        return self._views.all(self._standing.follow_ups(aware(now), Sight()), now) if self.settings.follow_ups else []

    def learned_from(self, message_id: str, now: Now = None) -> list[FactView]:
        return self._views.all(facts_from(self._store, message_id), now)

    def retired_by(self, message_id: str, now: Now = None) -> list[ChangeView]:
        with self._store.lock:
            return self._change_views(self._store.derived(message_id, Change), now)

    def secrets_in(self, message_id: str) -> int:
        """How many secrets of this message are masked in facts, summaries and recall."""
        if (message := self._store.get(message_id, Message)) is None or message.request:  # That was told on purpose.
            return 0
        shown, place = place_in_chat(self._store, message)
        return len(find_secrets(message.text, [m.text for m in shown[max(0, place - 2) : place]]))

    def changes(self, now: Now = None) -> list[ChangeView]:
        with self._store.lock:
            return self._change_views(self._store.all(Change), now)

    def why(self, fact_id: str, now: Now = None) -> Why:
        with self._store.lock:
            fact = self._store.require(fact_id, Fact)
            changes = self._change_views(self._store.derived(fact_id, Change), now)
            direct = {change.old.id for change in changes}
            earlier = [old for old in forerunners(self._store, fact) if old.id not in direct]
            return Why(self._views.one(fact, now), fact.quotes, tuple(changes), tuple(self._views.all(earlier, now)))

    def episodes(self) -> list[Episode]:
        return sorted(self._store.all(Episode), key=lambda episode: episode.at, reverse=True)

    def reflections(self) -> list[Reflection]:
        return [reflection for reflection in self._store.all(Reflection) if reflection.status != "dismissed"]

    # The user's decisions

    def remember(
        self,
        text: str,
        now: Now = None,
        message: Message | None = None,
        instead_of: Sequence[Fact] = (),
        project: str = "",
    ) -> FactView:
        return self._views.one(self._controls.remember(text, aware(now), message, instead_of, project), now)

    def mark(self, question_id: str, memory_id: str, *, wrong: bool) -> None:
        self._controls.mark(question_id, memory_id, wrong=wrong)

    def unmark(self, question_id: str, memory_id: str) -> None:
        self._controls.unmark(question_id, memory_id)

    def propose(self, text: str, at: Now = None) -> FactView | None:
        """Put another assistant's memory up for review, unless it is known or was rejected."""
        fact = self._controls.propose(text, aware(at))
        return self._views.one(fact) if fact else None

    def keep(self, fact_id: str) -> FactView:
        return self._views.one(self._controls.keep(fact_id))

    def reject(self, fact_id: str) -> None:
        """Drop the fact and undo what it changed. Its message stays."""
        self._controls.reject(fact_id)

    def restore(self, fact_id: str) -> FactView:
        """Make a replaced or faded fact current again."""
        return self._views.one(self._controls.restore(fact_id))

    def edit(self, fact_id: str, text: str) -> FactView:
        return self._views.one(self._controls.edit(fact_id, text))

    def pin(self, fact_id: str, pinned: bool = True) -> FactView:
        kept = self._controls.keep(fact_id).id if pinned else fact_id
        return self._views.one(self._controls.change(kept, pinned=pinned))

    def mute(self, fact_id: str, muted: bool = True) -> FactView:
        return self._views.one(self._controls.change(fact_id, muted=muted))

    def approve(self, reflection_id: str) -> None:
        self._judge(reflection_id, "approved")

    def dismiss(self, reflection_id: str) -> None:
        self._judge(reflection_id, "dismissed")

    def _judge(self, reflection_id: str, status: Literal["approved", "dismissed"]) -> None:
        with self._store.lock:
            self._store.put(replace(self._store.require(reflection_id, Reflection), status=status))

    def _change_views(self, changes: Iterable[Change], now: Now) -> list[ChangeView]:
        def shown(fact_id: str) -> FactView:
            return self._views.one(self._store.require(fact_id, Fact), now)

        whole = (c for c in changes if self._store.get(c.fact, Fact) and self._store.get(c.by, Fact))
        newest_first = sorted(whole, key=lambda change: change.at, reverse=True)
        return [ChangeView(shown(change.fact), shown(change.by), change.how, change.at) for change in newest_first]
