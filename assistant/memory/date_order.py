"""Whether this user writes the day or the month first."""

from collections import Counter
from collections.abc import Iterable, Sequence

from assistant.records import DateOrder, Record, Studied
from assistant.text.country import usual_date_order
from assistant.vault.access import RecordReader


class DateOrders:
    def __init__(self, store: RecordReader) -> None:
        self._store = store
        self._shown: dict[str, DateOrder] = {}
        with store.lock:
            self._follow(store.all(Studied), ())
            store.subscribe(self._follow)

    def usual(self, unstored: Iterable[Studied] = ()) -> DateOrder | None:
        """As most of their dates that can be read one way only, or else as this computer's country does."""
        with self._store.lock:
            counts = Counter((self._shown | {s.id: s.date_order for s in unstored if s.date_order}).values())
        if counts["day first"] == counts["month first"]:
            return usual_date_order()
        return counts.most_common(1)[0][0]

    def _follow(self, put: Sequence[Record], removed: Sequence[Record]) -> None:
        for record in removed:
            self._shown.pop(record.id, None)
        self._shown.update((r.id, r.date_order) for r in put if isinstance(r, Studied) and r.date_order)
