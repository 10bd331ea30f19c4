"""The few memories that are worth the read gate's closer look."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from assistant.inference.encoders import Floats
from assistant.recall import ranking
from assistant.recall.heads import Heads, Wish
from assistant.recall.index import Index, Indexed, Kind, Mask
from assistant.recall.keywords import Rows
from assistant.recall.query import Query
from assistant.text.periods import Period

_LOOKED_AT = 40


@dataclass(frozen=True)
class Scope:
    """What one message may recall."""

    now: datetime
    key: str | None
    project: str
    before: int | None  # Its own position, if it is already stored.
    skipped: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Candidates:
    """Each list is best first."""

    facts: list[Indexed]
    messages: list[Indexed]  # By what the query says.
    implied: list[Indexed]  # The user's messages, by what the query needs.
    episodes: list[Indexed]


def find_candidates(
    index: Index, heads: Heads, query: Query, wish: Wish, scope: Scope, period: Period | None
) -> Candidates:
    """With a period, only what was said in it or happened in it."""
    evidence = ranking.gather(index, query, also=heads.probe(wish.need))
    allowed = _allowed(index, scope, period)
    keywords = np.zeros(len(index), np.float32)
    for rows, scores in evidence.matches:
        keywords[rows] += np.minimum(scores + 1, 8) / (8 * len(query.words) ** 0.5)

    def closest(mask: Mask) -> list[Indexed]:
        rows = np.flatnonzero(mask)
        rows = np.union1d(_best(rows, evidence.also), _best(rows, keywords))
        bearings = heads.bearing(wish.need, index.whole_vectors(rows))
        return _records(index, rows[np.argsort(-(bearings + 0.2 * keywords[rows]), kind="stable")])

    messages = allowed & index.visible(Kind.MESSAGE, scope.project)
    return Candidates(
        facts=closest(allowed & index.visible(Kind.FACT, scope.project)),
        messages=_records(index, ranking.shortlist(index, query, evidence, messages, _LOOKED_AT).rows),
        implied=closest(messages & index["by_user"].astype(bool)),
        episodes=closest(allowed & index.visible(Kind.EPISODE, scope.project)),
    )


def _allowed(index: Index, scope: Scope, period: Period | None) -> Mask:
    allowed = np.ones(len(index), np.bool_)
    allowed[[index.rows[record_id] for record_id in scope.skipped if record_id in index.rows]] = False
    if scope.before is not None and scope.key in index.chats:
        allowed &= (index["chat"] != index.chats[scope.key]) | (index["position"] < scope.before)
    if period:
        said = (index["at"] >= period.start.timestamp()) & (index["at"] < period.end.timestamp())
        last_day = max(period.end.toordinal() - 1, period.start.toordinal())
        allowed &= said | ((index["on"] >= period.start.toordinal()) & (index["on"] <= last_day))
    return allowed


def _best(rows: Rows, scores: Floats) -> Rows:
    if len(rows) <= _LOOKED_AT:
        return rows
    return rows[np.argpartition(-np.nan_to_num(scores[rows], nan=-1), _LOOKED_AT)[:_LOOKED_AT]]


def _records(index: Index, rows: Rows) -> list[Indexed]:
    return [record for row in rows if (record := index.records[row])]
