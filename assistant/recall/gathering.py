"""Gathering: one pass over the index, by words, meaning, attribute and the conversation around each message."""

import re
from dataclasses import dataclass
from math import log, log1p

import numpy as np

from assistant.attributes import vocabulary
from assistant.inference.classifiers.question import centre
from assistant.inference.encoders import Floats
from assistant.recall.index import Index, Indexed, Kind, Mask
from assistant.recall.keywords import Rows
from assistant.recall.query import Query
from assistant.recall.weights import Signals, weighed
from assistant.records import Fact
from assistant.text.periods import Period
from assistant.text.words import content_words

POOL = 120
_KEPT_FOR_A_PERIOD = 16
_LEADS, _WORDS_OF_A_LEAD, _RARE_UP_TO = 3, 4, 12
_NEIGHBOUR_SHARES = (("next", 0.8, 0.6), ("previous", 0.6, 0.5))
_MEANT_FROM = 0.08  # The odds of an attribute.
_WEEK = 7 * 86_400
_TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|last|next|ago|recently|week|weekend|months?|years?|\w{3,6}day)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Pool:
    """Best first. A message stands for the facts that were learned from it."""

    records: list[Indexed]
    signals: Signals
    scores: Floats


def gather(index: Index, query: Query, allowed: Mask, count: int = POOL) -> Pool:
    # The index may have grown or lost rows since `allowed` was worked out.
    allowed = np.pad(allowed, (0, len(index) - len(allowed))) & (index["kind"] != Kind.NONE)
    facts = np.flatnonzero(allowed & allowed[index["source"]])
    allowed[facts] = False
    if not len(rows := np.flatnonzero(allowed)):
        return Pool([], {}, np.zeros(0, np.float32))
    signals = {
        **_by_words(index, query, allowed, facts),
        **_by_meaning(index, query, allowed, facts),
        **_by_attribute(index, query, facts),
        **_by_circumstances(index, query, facts),
    }
    scores = weighed("gather", signals, query.modes)
    signals["names_the_best"] = _naming_the_best(index, query, _best(rows, scores, _LEADS), scores, facts) * allowed
    scores = weighed("gather", signals, query.modes)
    rows = np.union1d(
        _best(rows, scores, count), _best(rows[signals["in_period"][rows] > 0], scores, _KEPT_FOR_A_PERIOD)
    )
    records = [record for row in rows if (record := index.records[row])]
    signals = {name: values[rows] for name, values in signals.items()} | _by_form(query, records)
    scores = weighed("gather", signals, query.modes)
    order = np.argsort(-scores, kind="stable")
    return Pool([records[n] for n in order], {name: values[order] for name, values in signals.items()}, scores[order])


def _by_words(index: Index, query: Query, allowed: Mask, facts: Rows) -> Signals:
    own, nearby, covered = np.zeros((3, len(index)), np.float32)
    all_rarity = 1e-9
    for rows, scores in map(index.keywords.matches, query.words):
        reach = np.zeros(len(index), np.float32)
        reach[rows] = scores
        reach = _with_facts(index, reach, facts) * allowed
        rows = np.flatnonzero(reach)
        scores, rarity = reach[rows], log(1 + (len(index) + 50) / (len(rows) + 1))
        own[rows] += scores
        covered[rows] += rarity
        all_rarity += rarity
        # Each word counts once for a message, from the message itself or else from the nearest that has it.
        for direction, *shares in _NEIGHBOUR_SHARES:
            neighbours = rows
            for share in shares:
                neighbours = index[direction][neighbours].astype(np.intp)
                reach[neighbours] = np.maximum(reach[neighbours], scores * share)
        nearby += reach
    nearby[0] = 0
    return {"words": _scaled(own), "words_covered": covered / np.float32(all_rarity), "words_nearby": _scaled(nearby)}


def _by_meaning(index: Index, query: Query, allowed: Mask, facts: Rows) -> Signals:
    whole, best = index.likeness(query.directions, centre())
    meaning, need = (_with_facts(index, np.nan_to_num(values), facts) * allowed for values in best)
    both, chat = (meaning + need) / 2, index["chat"]
    best_in_chat = np.zeros(len(index.chats) + 1, np.float32)
    np.maximum.at(best_in_chat, chat, both)
    all_of_chat = np.bincount(chat, both) / (np.bincount(chat, allowed) + 1)
    return {
        "meaning": meaning,
        "need": need,
        "whole": np.nan_to_num(whole.mean(axis=0)),
        "meaning_before": both[index["previous"]],
        "meaning_after": both[index["next"]],
        "best_in_chat": np.where(chat > 0, best_in_chat[chat], both),
        "all_of_chat": np.where(chat > 0, all_of_chat[chat], both / 2).astype(np.float32),
    }


def _by_attribute(index: Index, query: Query, facts: Rows) -> Signals:
    """A question names the attribute. A message may only name a value of it."""
    odds, values = query.reading.attributes, np.zeros(len(index), np.float32)
    for name in (name for name in odds if odds[name] > _MEANT_FROM and "values" in vocabulary()[name]):
        values[index.keywords.with_any(vocabulary()[name]["values"].split(", "))] += odds[name]
    filed = np.sqrt(np.array([0, *odds.values()], np.float32))[index["attribute"]]
    return {"attribute": _with_facts(index, filed, facts), "values": values}


def _by_circumstances(index: Index, query: Query, facts: Rows) -> Signals:
    speaker, in_period, after_period = np.zeros((3, len(index)), np.float32)
    is_fact = index["kind"] == Kind.FACT
    if query.speaker:
        speaker[index["speaker"] == index.speakers[query.speaker]] = 1
    elif query.role:
        speaker[((index["by_user"] | is_fact) == (query.role == "user")) & (index["speaker"] == 0)] = 1
    if query.period:
        in_period[_within(index, query.period)] = 1
        # People tell of things in the days after they happen.
        later = index["at"] >= (end := query.period.end.timestamp())
        after_period[later] = np.exp((end - index["at"][later]) / _WEEK)
    return {
        "speaker": speaker,
        "in_period": _with_facts(index, in_period, facts),
        "after_period": after_period,
        "opens_chat": (3 / (3 + index["position"])).astype(np.float32),
        "has_fact": _with_facts(index, is_fact.astype(np.float32), facts),
    }


def _by_form(query: Query, records: list[Indexed]) -> Signals:
    texts = [record.text[:600] for record in records]
    tells_time = np.array([bool(_TELLS_TIME.search(text)) for text in texts], np.float32)
    return {
        "length": np.array([log1p(len(text)) - 4 for text in texts], np.float32),
        "only_asks": np.array([text.rstrip().endswith(("?", "？")) for text in texts], np.float32),
        "tells_time": tells_time,
        "tells_time_asked": tells_time * np.float32(query.reading.asks["when"]),
    }


def _naming_the_best(index: Index, query: Query, leads: Rows, scores: Floats, facts: Rows) -> Floats:
    """Later news of "my hamster, Sir Nibbles" is of "Nibbles" alone."""
    found = np.zeros(len(index), np.float32)
    for lead in leads:
        told = (index.records[row] for row in (lead, *facts[index["source"][facts] == lead]))
        said = " ".join(f"{fact.value} {fact.names or ''}" for fact in told if isinstance(fact, Fact))
        for word in [word for word in dict.fromkeys(content_words(said)) if word not in query.words][:_WORDS_OF_A_LEAD]:
            rows = index.keywords.with_any([word])
            rows = rows[(index["kind"][rows] == Kind.MESSAGE) & (index["chat"][rows] != index["chat"][lead])]
            if 0 < len(rows) <= _RARE_UP_TO:
                trust = np.exp((scores[lead] - scores[leads].max()) / 2)
                found[rows] = np.maximum(found[rows], trust / len(rows) ** 0.3)
    return found


def _within(index: Index, period: Period) -> Mask:
    """What was said in it, or happened in it."""
    said = (index["at"] >= period.start.timestamp()) & (index["at"] < period.end.timestamp())
    first = period.start.toordinal()
    return said | ((index["on"] >= first) & (index["on"] <= max(period.end.toordinal() - 1, first)))


def _with_facts(index: Index, values: Floats, facts: Rows) -> Floats:
    np.maximum.at(values, index["source"][facts], values[facts])
    return values


def _best(rows: Rows, scores: Floats, count: int) -> Rows:
    return rows if len(rows) <= count else rows[np.argpartition(-scores[rows], count)[:count]]


def _scaled(values: Floats) -> Floats:
    return values / np.float32(max(values.max(), 1e-9))
