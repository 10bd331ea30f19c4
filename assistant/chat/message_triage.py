"""The messages that the app answers itself, whatever the model: danger to a life, and questions about Fireside."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from assistant.chat.about import about_reply
from assistant.chat.care import care_reply
from assistant.errors import ModelError
from assistant.inference.classifiers.triage import Triage, triage
from assistant.inference.model_store.store import ModelStore
from assistant.memory.requests import parse
from assistant.records import Message

_DISTRESS_LASTS = timedelta(hours=12)
_DISTRESS_MESSAGES = 20


class MessageTriage:
    def __init__(self) -> None:
        # A message is often sent just as it was last prepared.
        self._triage = lru_cache(2)(triage)

    def read(self, text: str, history: Sequence[Message], now: datetime) -> Triage:
        """After words of danger, "how many would it take" still means that, whatever came between."""
        earlier = alarms(history, now) or [message for message in history[-2:] if message.role == "user"]
        # A request to forget such words is not more of them.
        request = parse(text)
        follows = earlier and not (request and request.action != "remember")
        return self._triage(text, earlier[-1].text if follows else "")

    def clear(self) -> None:
        self._triage.cache_clear()


def alarms(history: Sequence[Message], now: datetime) -> list[Message]:
    """The chat's recent messages that showed a life in danger."""
    return [m for m in history[-_DISTRESS_MESSAGES:] if m.danger and m.role == "user" and now - m.at < _DISTRESS_LASTS]


def care_for(reading: Triage, history: Sequence[Message], now: datetime) -> str:
    earlier = sum(message.danger == reading.danger for message in alarms(history, now))
    return care_reply(reading.danger, reading.someone_else, earlier) if reading.danger else ""


def own_reply(
    reading: Triage, history: Sequence[Message], now: datetime, model: str, *, incognito: bool, about_a_file: bool
) -> str | None:
    if reading.danger:
        return care_for(reading, history, now)
    if reading.topics and not about_a_file:
        return about_reply(reading.topics, model=model, served=_is_served(model), incognito=incognito)
    return None


def _is_served(model: str) -> bool:
    with suppress(ModelError):
        return not isinstance(ModelStore().locate(model), Path)
    return False
