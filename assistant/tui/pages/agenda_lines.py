"""The lines of the agenda page: things under their headings."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from assistant.service.session import Session
from assistant.text.display import counted
from assistant.tui.common.rows import Row, Rows
from assistant.tui.common.words import day, day_and_time, near_day
from assistant.views.planner import AgendaItem, ListItem, PlanChange, day_in_words

_CHANGES_SHOWN = 200


@dataclass(frozen=True)
class Fold:
    """Stands for a list's lapsed items."""

    id: str


@dataclass(frozen=True)
class Line:
    row: Row
    thing: AgendaItem | ListItem | PlanChange | Fold | None = None  # None for a heading or a gap.
    about: str = ""
    listed: str = ""
    is_due: bool = False

    @property
    def key(self) -> tuple[str, date | None]:
        return self.thing.id if self.thing else "", self.thing.on if isinstance(self.thing, AgendaItem) else None


class GroupedRows(Rows[Line]):
    """The cursor passes over headings."""

    def __init__(self) -> None:
        super().__init__(lambda line: line.row, one_click=False)

    def move_to(self, index: int, *, scroll: bool = True) -> None:
        places = [place for place, line in enumerate(self.items) if line.thing] or [0]
        above = next((place for place in reversed(places) if place <= index), places[0])
        below = next((place for place in places if place >= index), places[-1])
        index = above if index < self.cursor else below
        if index and not self.items[index - 1].thing:
            super().move_to(index - 1, scroll=scroll)  # Its heading comes into view with it.
        super().move_to(index, scroll=scroll)


def of_days(session: Session, first: date, last: date) -> list[Line]:
    """Reminders that wait come first, whichever days are shown."""
    due, lines = session.planner.due(), list[Line]()
    if due:
        lines += _group(Row("Due now", strong=True), [_dated(item, is_due=True) for item in due])
    for on, items in groupby((item for item in session.agenda(first, last) if item not in due), lambda item: item.on):
        near = f"{near_day(on)}, " * (abs((on - date.today()).days) <= 1)
        lines += _group(Row(f"{near}{day_in_words(on)}", strong=True), list(map(_dated, items)))
    return lines[1:]


def of_lists(session: Session, unfolded: Collection[str]) -> list[Line]:
    current, lapsed, lines = session.planner.lists(), session.planner.lists(lapsed=True), list[Line]()
    for name in current | lapsed:
        members = [_listed(item, name) for item in current.get(name, ())]
        if old := lapsed.get(name):
            label = f"{counted(len(old), 'item')} from long ago"
            row = Row(label, lead="  ▾ " if name in unfolded else "  ▸ ", faint=True)
            members.append(Line(row, Fold(name), "Mentioned in passing months ago, and not since."))
            members += (_listed(item, name, faint=True) for item in old if name in unfolded)
        lines += _group(Row(name[:1].upper() + name[1:], strong=True), members)
    return lines[1:]


def of_changes(session: Session) -> list[Line]:
    return [
        Line(
            Row(change.text, day_and_time(change.at), lead="undone  " * change.undone, faint=change.undone),
            change,
            change.text,
        )
        for change in session.planner.latest_changes(_CHANGES_SHOWN)
    ]


def _group(heading: Row, members: Sequence[Line]) -> Iterator[Line]:
    yield from (Line(Row("")), Line(heading), *members)


def _dated(item: AgendaItem, *, is_due: bool = False) -> Line:
    until = f"{'by' if item.vague else 'until'} {day(item.until)}" if item.until else ""
    since = near_day(item.on).replace("Yesterday", "yesterday") * (is_due and item.on != date.today())
    notes = (since, item.kind * (item.kind != "event" and not is_due), until, item.repeats, item.project)
    clock = f"{item.at:%H:%M}" if item.at else ""
    row = Row(item.text, " · ".join(filter(None, notes)), lead=f"  {clock:7}")
    return Line(row, item, f"{item.day}: {item.line}", is_due=is_due)


def _listed(item: ListItem, name: str, *, faint: bool = False) -> Line:
    row = Row(item.text, f"due {day(item.due)}" if item.due else "", lead="  ○ ", faint=faint)
    return Line(row, item, item.line, listed=name.removesuffix(f" ({item.project})"))
