"""All that one view of the page shows, read in one go."""

from bisect import bisect_right
from datetime import date, timedelta
from typing import Annotated, Any

from msgspec import Meta

from assistant.service.models import Models
from assistant.service.transcript import read_chat
from assistant.text.sentences import shorten
from assistant.views.erasure import Choice, ErasurePlan
from assistant.web import entries
from assistant.web.tab import Tab

Reading = dict[str, Any]
Place = Annotated[int, Meta(ge=0)]

_MESSAGES_AT_ONCE, _BEFORE_THE_ONE_SOUGHT = 60, 4
_DAYS_SHOWN = 14
_MOST_OF_A_HIT = 2000  # Characters.


def chat(
    tab: Tab,
    key: str,
    unfolded: frozenset[str] = frozenset(),
    first: Place | None = None,
    stop: Place | None = None,
    around: str = "",
) -> Reading:
    """The messages from `first` to `stop`, or about the one with the id `around`. With neither, the last ones."""
    shown, turn = read_chat(tab.session, key, unfolded), tab.turn
    starts = shown.starts[: turn.after if turn and turn.key == key else None]
    if (sought := next((n for n, entry in enumerate(shown.entries) if entry.id == around), None)) is not None:
        first = max(0, bisect_right(starts, sought) - _BEFORE_THE_ONE_SOUGHT)
        stop = first + _MESSAGES_AT_ONCE
    if first is None or first >= len(starts):
        first = max(0, len(starts) - _MESSAGES_AT_ONCE)
    stop = min(stop or len(starts), len(starts))
    return {
        **{name: getattr(shown, name) for name in ("summary", "walled", "incognito", "awaiting_yes", "today")},
        "entries": list(map(entries.for_the_page, shown.above(stop)[starts[first] if starts else 0 :])),
        "first": first,
        "stop": stop if stop < len(starts) else None,
        "step": _MESSAGES_AT_ONCE,
    }


def surroundings(tab: Tab) -> Reading:
    session = tab.session
    damage = ["Part of this vault is damaged. `fireside vault verify` tells what, and `vault repair` mends it."]
    return {
        "chats": session.chats.listing(),
        "projects": session.projects.listing(),
        "due": session.planner.due(),
        "to_review": len(session.memory.to_review()),
        "notices": damage * bool(session.vault.damage()) + session.vault.notices(),
    }


def status(tab: Tab) -> Reading:
    now = tab.session.turns.status(tab.key)
    return {"model": now.model, "activity": entries.without_commands(now.activity)}


def search(tab: Tab, words: str, project: str = "", quick: bool = True) -> list[Reading]:
    hits = tab.session.chats.find(words, project, quick=quick)
    return [
        {"id": hit.message_id, "chat": hit.conversation, "role": hit.role, "at": hit.at}
        | {"text": shorten(hit.text, _MOST_OF_A_HIT)}
        for hit in hits
    ]


def about(tab: Tab, who: str = "") -> Reading:
    return {"page": tab.session.memory.about(who), "review": [] if who else tab.session.memory.to_review()}


def agenda(tab: Tab, steps: Annotated[int, Meta(ge=-1000, le=1000)] = 0) -> Reading:
    first = date.today() + timedelta(steps * _DAYS_SHOWN)
    last = first + timedelta(_DAYS_SHOWN - 1)
    lists = list(tab.session.lists().items())  # As an object's keys, names that are numbers would be reordered.
    return {"first": first, "last": last, "items": tab.session.agenda(first, last), "lists": lists}


def models(tab: Tab) -> Reading:
    store = Models()
    offers = [
        {name: getattr(offer.entry, name) for name in ("name", "summary", "size", "memory", "licence")}
        | {name: getattr(offer, name) for name in ("installed", "chosen", "recommended")}
        for offer in store.offers()
    ]
    return {"offers": offers, "encoders": sum(entry.size for entry in store.missing(None)), "ready": store.is_ready()}


def preview(tab: Tab, ids: tuple[str, ...] = (), shown: ErasurePlan | None = None, toggled: Place = 0) -> Reading:
    """What erasing these takes. Or the plan that is `shown`, with one of its items ticked or unticked."""
    plan = tab.session.erasure.plan(shown.toggled(shown.items[toggled:][:1]) if shown else Choice(ids))
    return {"plan": plan, "amounts": plan.amounts}
