"""The journal: a chat for each day, whose messages get no reply."""

from datetime import date, datetime, time, timedelta

from assistant.errors import BadInput
from assistant.memory.date_order import DateOrders
from assistant.records import Conversation, Message, derived_id
from assistant.text.display import spelled
from assistant.text.periods import find_period
from assistant.text.words import content_words
from assistant.vault.access import RecordWriter

_EVENING = time(21)
_FIRST_YEAR = 1900
_LONGEST_DAY_TYPED = 100


class Journal:
    def __init__(self, store: RecordWriter, orders: DateOrders) -> None:
        self._store = store
        self._orders = orders

    def days_meant(self, typed: str, now: datetime) -> tuple[date, date]:
        """The first and the last of "yesterday", "3 March" or "last week". Nothing typed is today."""
        if not typed.strip():
            return now.date(), now.date()
        # As a question about the past, so that "Friday" is the last one and not the next.
        questions = (f"what did i do {word} {typed[:_LONGEST_DAY_TYPED].strip()}" for word in ("on", "in"))
        period = next(filter(None, (find_period(asked, now, order=self._orders.usual()) for asked in questions)), None)
        if period is None or content_words(period.rest) or period.start.year < _FIRST_YEAR:
            raise BadInput(
                f"“{typed[:_LONGEST_DAY_TYPED]}” is no day that I can read. Write it like 2026-03-14 or yesterday."
            )
        return period.start.date(), max(period.start.date(), (period.end - timedelta(hours=6)).date())

    def page(self, typed: str, now: datetime) -> str:
        """The key of that day's chat, which is made if need be."""
        day, last = self.days_meant(typed, now)
        if last != day:
            raise BadInput("An entry belongs to one day. Name it, like 2026-03-14 or last Friday.")
        if day > now.date():
            raise BadInput(f"{spelled(day)} has yet to come. Choose today or an earlier day.")
        with self._store.lock:
            if (chat := next(iter(self._pages(day, day)), None)) is None:
                self._store.put(chat := Conversation(id=derived_id("journal", day), at=now, day=day))
            return chat.id

    def entries(self, first: date, last: date) -> list[tuple[date, Message]]:
        told = ((chat.day, m) for chat in self._pages(first, last) for m in self._store.messages(chat.id) if chat.day)
        return sorted(((day, m) for day, m in told if m.role == "user"), key=lambda entry: (entry[0], entry[1].at))

    def _pages(self, first: date, last: date) -> list[Conversation]:
        return [chat for chat in self._store.all(Conversation) if chat.day and first <= chat.day <= last]


def time_of_entry(day: date, earlier: list[Message], now: datetime) -> datetime:
    """One for an earlier day is dated to its evening, so that "today" in it means that day."""
    if day >= now.date():
        return now
    evening = datetime.combine(day, _EVENING).astimezone()
    return max([evening, *(message.at + timedelta(milliseconds=1) for message in earlier)])
