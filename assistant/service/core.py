"""An unlocked vault with its models: the parts, wired together."""

from collections.abc import Iterable
from datetime import datetime

from assistant.chat.asker import Asker
from assistant.chat.chats import Chats
from assistant.chat.commands import Commands
from assistant.chat.journal import Journal
from assistant.chat.models import ChatModels
from assistant.chat.pastes import Pastes
from assistant.chat.projects import Projects
from assistant.chat.provenance import Provenance
from assistant.chat.turns import Turns
from assistant.documents.watching.folders import WatchedFolders
from assistant.erasure.eraser import Eraser
from assistant.erasure.preview import Preview
from assistant.erasure.retention import Retention
from assistant.inference.classifiers import facts, plans, shared_encoder
from assistant.inference.model_queue import ModelQueue, Priority
from assistant.inference.protocol import Stopped
from assistant.memory.date_order import DateOrders
from assistant.memory.memory import Memory
from assistant.pacing import giving_way
from assistant.planner.planner import Planner
from assistant.planner.tracker import Tracker
from assistant.recall.recall import Recall
from assistant.records import Message, Passage, aware
from assistant.service.news import NewsFeed, caller
from assistant.settings import Settings
from assistant.sync.merger import Merger
from assistant.sync.syncer import Syncer
from assistant.vault.store import Store
from assistant.vault.vault import Vault
from assistant.views.events import NoticesChanged, SettingsChanged, WordsErased

_SETTINGS_OF_A_LOADED_MODEL = ("model", "context_tokens", "threads", "gpu_layers", "thinking")


class Core:
    def __init__(self, vault: Vault, settings: Settings, news: NewsFeed) -> None:
        self.vault = vault
        self.store = Store(vault)
        self.queue = ModelQueue()
        self.models = ChatModels(settings)
        self.chats = Chats(self.store, lambda: self.settings.learn)
        self.date_orders = DateOrders(self.store)
        self.recall = Recall(self.store, self.date_orders.usual)
        self.projects, self.journal = Projects(self.store), Journal(self.store, self.date_orders)
        self.store.load()
        self.memory = Memory(self.store, self.recall, self.date_orders, settings, self.models.for_idle_work)
        preview = Preview(self.store, lambda key: self.chats.summary(key).title, vault.copies)
        self.eraser = Eraser(self.store, self.queue, self.memory, preview, self._erased)
        self.retention = Retention(self.store, preview, self.memory.first_unstudied)
        self.planner = Planner(self.store, self.date_orders)
        self.tracker = Tracker(self.store, self.recall, self.memory, self.date_orders)
        self.provenance = Provenance(self.store, self.chats, self.recall, self.memory, self.planner)
        commands = Commands(self.memory, self.eraser)
        pastes = Pastes(self.store, self._passages_of_a_paste)
        self.turns = Turns(
            self.store, self.queue, self.models, self.chats, self.recall, self.memory, commands, self.tracker, pastes
        )
        self.folders = WatchedFolders(
            self.store,
            self.recall.documents,
            vault.path,
            dropped=self._documents_changed,
            is_replying=lambda: self.queue.is_replying,
            has_news=lambda: news.publish(NoticesChanged()),
        )
        self._news = news
        self.store.subscribe(news.of_records)
        self.merger = Merger(self.store, self.queue, lambda: self._erased(True))
        self.merger.join_branches(vault)
        self.sync = Syncer(self.store, vault, self.merger, lambda: news.publish(NoticesChanged()))
        self.sync.begin()

    @property
    def settings(self) -> Settings:
        return self.models.settings

    def apply(self, settings: Settings) -> None:
        if (before := self.settings) == settings:
            return
        self.models.settings = self.memory.settings = settings
        if any(getattr(before, name) != getattr(settings, name) for name in _SETTINGS_OF_A_LOADED_MODEL):
            with self.queue.held_back():
                self.queue.once_free(self.models.unload)
                self.turns.clear()
        self._news.publish(SettingsChanged())

    def load_models(self, key: str | None, asker: Asker) -> None:
        """Load everything that a turn in this chat needs. A message sent meanwhile waits."""
        with self.queue.claim(Priority.TURN, asker.client, asker.withdrawn):
            self.models.get(self.chats.get_or_new(key, aware(None)).model or asker.model)
            self.recall.load_models()
            shared_encoder.load()
            facts.load()
            plans.load()

    def learn_from(self, key: str) -> None:
        """Inside a claim: learn from one chat's new messages, and apply retention."""
        self.memory.catch_up(key, aware(None))
        self.tracker.catch_up()
        self.recall.step()
        self.retention.note_use(key, aware(None))
        self.expire(aware(None))

    def expire(self, now: datetime) -> bool:
        """Inside a claim. False if no chat was due."""
        if erased := self.retention.step(now):
            self._erased(True)
        return erased

    def idle_step(self, now: datetime, stopped: Stopped) -> bool:
        """Inside a claim: do a little idle work. False once there is none left."""
        return self.expire(now) or self.recall.step() or self.tracker.step(stopped) or self.memory.step(now, stopped)

    def look_after_the_disk(self) -> None:
        """Outside any claim, as it may rewrite the vault. It stands still for each reply."""
        with giving_way(self.queue.is_awaited):
            if self.vault.purge_pending:
                self.vault.purge()
            self.vault.tidy()

    def erase_incognito(self, keys: Iterable[str]) -> None:
        if left := list(filter(self.chats.exists, keys)):
            self.eraser.drop(left)

    def clear_caches(self) -> None:
        with self.queue.held_back():
            self._clear_caches()

    def close(self) -> None:
        """Keep a reply as far as it got, sync, finish any erasure, and lock the vault."""
        self.sync.stop_following()
        with self.vault, self.queue.held_back(stops=lambda _: True):
            try:
                self.merger.is_held_back = True
                self.sync.finish()
                self._clear_caches()
                self.recall.close()
                self.chats.digests.clear()
                self.eraser.clear()
            finally:
                self.store.close()

    def _passages_of_a_paste(self, document_id: str, text: str) -> list[Passage]:
        from assistant.documents.intake import passages_of_text  # The readers are slow to import.

        return passages_of_text(self.store, document_id, text)

    def _documents_changed(self, dropped: set[str]) -> None:
        """Reading a chat afresh is slow, so the model keeps what it has read unless that may hold the old words."""
        cited = (key for message in self.store.all(Message) for key in message.cited)
        if self.queue.is_replying or any(key in dropped or key.partition(":")[0] in dropped for key in cited):
            self.clear_caches()

    def _erased(self, was_saved: bool) -> None:
        self._clear_caches()
        if was_saved:
            self._news.publish(WordsErased())
            if client := caller.get():
                client.has_erased = True

    def _clear_caches(self) -> None:
        self.turns.clear()
        self.recall.clear_cache()
        self.memory.drop_words()
        self.queue.once_free(self.models.clear)
