"""The read gate: which memories, if any, a message needs."""

from datetime import datetime

from assistant.inference.encoders import Encoder, Reranker
from assistant.recall import ranking
from assistant.recall.index import Index, Kind
from assistant.recall.memories import Recollection
from assistant.recall.presenting import Presenter
from assistant.recall.query import understand
from assistant.vault.store import Store

_CANDIDATES = 6
_LOWEST_LOGIT = -6


class ReadGate:
    def __init__(self, store: Store, index: Index, presenter: Presenter, encoder: Encoder) -> None:
        self._store = store
        self._index = index
        self._presenter = presenter
        self._encoder = encoder
        self._reranker = Reranker()

    def load_models(self) -> None:
        self._reranker.load()

    def clear_cache(self) -> None:
        pass

    def choose(self, text: str, key: str | None, now: datetime, before: int | None) -> Recollection:
        query = understand(text, now, self._encoder, list(self._index.speakers))
        with self._store.lock:
            allowed = self._index.visible(Kind.MESSAGE, None)
            if before is not None:
                allowed &= (self._index["chat"] != self._index.chats.get(key or "")) | (
                    self._index["position"] < before
                )
            rows = ranking.shortlist(self._index, query, ranking.gather(self._index, query), allowed).rows
            records = [r for row in rows[:_CANDIDATES] if (r := self._index.records[row])]
            memories = [self._presenter.present(r, now, query.vector, query.words) for r in records]
        scores = self._reranker.scores(query.text, [memory.text for memory in memories])
        return Recollection(tuple(m for m, score in zip(memories, scores, strict=True) if score > _LOWEST_LOGIT))
