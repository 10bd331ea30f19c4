"""Values as the screens word them."""

from datetime import date, datetime

from textual.content import Content

from assistant.text.display import local, printable


def plain(text: str) -> Content:
    """Text that is neither parsed as markup nor obeyed by the terminal."""
    return Content(printable(text))


def one_line(text: str, limit: int = 400) -> str:
    return printable(" ".join(text[:limit].split()))


def day(moment: date, today: date | None = None) -> str:
    if isinstance(moment, datetime):
        moment = local(moment).date()
    same_year = moment.year == (today or date.today()).year
    return f"{moment.day} {moment:%b}" if same_year else f"{moment.day} {moment:%b %Y}"


def recent_day(moment: datetime) -> str:
    return {0: "today", 1: "yesterday"}.get((date.today() - local(moment).date()).days) or day(moment)


def near_day(on: date) -> str:
    return {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}.get((on - date.today()).days) or day(on)


def day_and_time(moment: datetime) -> str:
    here = local(moment)
    return f"{here:%H:%M}" if here.date() == date.today() else f"{day(here)}, {here:%H:%M}"
