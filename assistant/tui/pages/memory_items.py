"""What each tab of the memory screen lists, and how an item is worded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from textual.content import Content

from assistant.records import Episode, Quote, Reflection
from assistant.service.session import Session
from assistant.text.display import counted
from assistant.tui.common.rows import Row
from assistant.tui.common.words import day, one_line, plain
from assistant.views.files import DocumentView
from assistant.views.memories import YOU, AboutPage, ChangeView, FactView, PersonView

_LABEL = 22

Item = FactView | Reflection | Episode | DocumentView | PersonView


@dataclass(frozen=True)
class Section:
    label: str
    read: Callable[[Session], Sequence[Item]]
    empty: str


def on_page(page: AboutPage) -> list[Item]:
    """A person's current values, or the last of a timeline that has none. Then the ways to the other pages."""
    values = (fact for line in page.timelines for fact in line.current or line.history[: line.attribute is not None])
    return [*values, *(other for other in page.others if other.facts)]


def _facts(session: Session) -> list[Item]:
    return [*sorted(session.facts(), key=lambda fact: (fact.pinned, fact.at), reverse=True)]


def _history(session: Session) -> list[Item]:
    past = (fact for fact in session.facts(history=True) if not fact.current)
    return [*sorted(past, key=lambda fact: fact.valid_until or fact.at, reverse=True)]


ABOUT = "about"
SECTIONS = {
    ABOUT: Section(
        "About me",
        lambda session: on_page(session.memory.about()),
        "Nothing yet. What you tell Fireside about yourself and your people is laid out here.",
    ),
    "facts": Section("Facts", _facts, "Nothing yet. Tell Fireside about yourself in a chat, or add a fact here."),
    "profile": Section(
        "Profile",
        lambda session: session.memory.profile(),
        'What holds in every chat goes here: your name, wishes such as "keep answers short", and facts that you pin.',
    ),
    "review": Section(
        "Review",
        lambda session: session.memory.to_review(),
        "Nothing to review. Doubtful facts, and patterns noticed across chats, wait here until you keep them.",
    ),
    "upcoming": Section(
        "Upcoming",
        lambda session: session.memory.upcoming(),
        "No plans yet. Mention one with its day, and Fireside asks afterwards how it went.",
    ),
    "history": Section("History", _history, "Nothing has changed yet. What stops being true, or fades, moves here."),
    "timeline": Section(
        "Timeline",
        lambda session: session.memory.episodes(),
        "Have a chat, and each stretch on one topic is summed up here.",
    ),
    "documents": Section(
        "Documents",
        lambda session: session.files.documents(),
        "Add PDF, Word, Markdown, HTML, text or code files, and answers draw on them and name the page.",
    ),
}


def listing(session: Session, section: str, person: PersonView | None) -> Sequence[Item]:
    return on_page(session.memory.about(person.id)) if person else SECTIONS[section].read(session)


def words_of(item: Item) -> str:
    match item:
        case FactView():
            return f"{item.text} {item.attribute or ''} {item.about if item.about != YOU else ''}"
        case PersonView():
            return item.title
        case _:
            return item.name if isinstance(item, DocumentView) else item.text


def commands_for(item: Item | None) -> set[str]:
    match item:
        case FactView(state="review"):
            return {"keep_fact", "reject_fact", "edit_fact", "forget_fact"}
        case FactView(current=True):
            return {"edit_fact", "pin_fact", "mute_fact", "reject_fact", "forget_fact"}
        case FactView():
            return {"restore_fact", "forget_fact"}
        case Reflection():
            return {"keep_fact", "reject_fact"} if item.status == "proposed" else {"reject_fact"}
        case PersonView():
            return set()
        case _:
            return {"forget_fact"} if item else set()


def source_of(item: Item | None) -> str | None:
    """The id of the message that it came from."""
    ids = item.sources if isinstance(item, Reflection) else getattr(item, "message_ids", ())
    return next(iter(ids), None)


def row(item: Item) -> Row:
    match item:
        case FactView():
            state = {"replaced": "replaced", "faded": "faded"}.get(item.state, "muted" if item.muted else "")
            when = f"on {day(item.on)}" if item.on and item.on >= date.today() else day(item.valid_until or item.at)
            aside = " · ".join(filter(None, (item.project, "left out" * item.crowded_out, state, when)))
            return Row(item.text, aside, lead="★ " if item.pinned else "", faint=item.muted)
        case Reflection():
            return Row(item.text, "noticed")
        case PersonView():
            return Row(item.title, counted(item.facts, "fact"), lead="→ ")
        case Episode():
            return Row(item.title, counted(len(item.message_ids), "message"), lead=f"{day(item.at):>6}  ")
        case DocumentView():
            place = "in one chat" if item.conversation else item.project
            return Row(item.name, " · ".join(filter(None, (place, day(item.at)))))


def row_on_page(item: Item) -> Row:
    if not isinstance(item, FactView):
        return row(item)
    plain_row, label = row(item), one_line(item.attribute or "other", _LABEL - 2)
    lead = f"{label:{_LABEL}}{plain_row.lead}"
    return replace(plain_row, text=item.value or item.text, lead=lead, faint=item.muted or not item.current)


def details(session: Session, item: Item) -> Content:
    match item:
        case FactView():
            why = session.memory.why(item.id)
            lines = [_about(item), *(_change(item, c) for c in why.changes), *map(_quote, why.quotes)]
            lines += (f"{day(old.at)}, before that: “{one_line(old.text)}”" for old in why.earlier)
            text = item.text
        case Reflection():
            use = "It shapes replies only if you keep it." if item.status == "proposed" else "It holds in every chat."
            text, lines = item.text, [f"Noticed across your chats. {use}", *map(_quote, item.evidence)]
        case PersonView():
            text, lines = item.title, ["Enter opens this page, and Esc comes back."]
        case Episode():
            text, lines = item.summary, []
        case DocumentView():
            text, lines = item.name, [f"{counted(item.passages, 'passage')}, from {one_line(str(item.path))}"]
    return Content.assemble(plain(text), *((f"\n{line}", "$text-muted") for line in lines))


def _about(fact: FactView) -> str:
    parts = [
        one_line(f"{(fact.attribute or fact.kind).capitalize()}, about {fact.about}"),
        "a confidence" * fact.confidential,
        f"on {fact.on:%a} {day(fact.on)}" if fact.on else "",
        *(one_line(f"{label} {code}") for label, code in fact.codes),
        f"{fact.confidence:.0%} sure",
        "not used until you keep it" if fact.state == "review" else "",
        "pinned: holds in every chat" if fact.pinned and not fact.crowded_out else "",
        "pinned, but the profile has no room for it: unpin or shorten some" * fact.crowded_out,
        "muted: never brought up" if fact.muted else "",
    ]
    return " · ".join(filter(None, parts))


def _quote(quote: Quote) -> str:
    return f"{day(quote.at)}, {'you said' if quote.message_id else 'added'}: “{one_line(quote.text)}”"


def _change(fact: FactView, change: ChangeView) -> str:
    verb = "replaced" if change.how == "replaces" else "ended"
    if change.old.id == fact.id:
        return f"{day(change.at)}, {verb} by: “{one_line(change.new.text)}”"
    return f"{day(change.at)}, it {verb}: “{one_line(change.old.text)}”"
