"""`memory`."""

from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, erasure, output
from assistant.text.display import counted, local, printable

if TYPE_CHECKING:
    from assistant.service.session import Session
    from assistant.views.memories import FactView

app = context.group("See and steer what Fireside knows about you.")

_FactId = Annotated[str, typer.Argument(metavar="ID", help="A fact's id, or the start of it.")]
_Text = Annotated[list[str], typer.Argument(metavar="TEXT")]
_Off = Annotated[bool, typer.Option("--off", help="Undo it.")]
_NO_FACTS = "No facts yet. Chat, or add one with `fireside memory add`."
_FIELDS = (
    "id text about attribute value confidential message_ids current on at kind subject confidence state pinned muted"
    " project"
)


@app.command("list")
def list_(
    history: Annotated[bool, typer.Option("--history", help="Also facts that were replaced, ended or faded.")] = False,
    review: Annotated[bool, typer.Option("--review", help="The doubtful facts that wait for you.")] = False,
    json: context.Json = False,
) -> None:
    """List the current facts."""
    with context.unlocked() as session:
        doubtful = session.memory.review_queue()
        facts = doubtful if review else session.facts(history)
    if json:
        output.say_json([output.fields(fact, _FIELDS) for fact in facts])
        return
    rows = ((output.short(fact.id), f"{local(fact.at):%Y-%m-%d}", fact.kind, _line(fact)) for fact in facts)
    empty = "Nothing waits for review." if review else _NO_FACTS
    output.table(("Fact", "Said", "Kind", "Text"), rows, empty)
    if doubtful:
        waiting = f"{counted(len(doubtful), 'doubtful fact')} to review: `fireside memory list --review`."
        output.note("Answer with `fireside memory keep ID` or `fireside memory reject ID`." if review else waiting)


@app.command()
def about(
    who: Annotated[list[str] | None, typer.Argument(metavar="WHO", help="A name or a relation. You, if none.")] = None,
    json: context.Json = False,
) -> None:
    """Show a person's current values by attribute, each with its history."""
    with context.unlocked() as session:
        page = session.memory.about(" ".join(who or ()))
    if json:
        timelines = [
            output.fields(line, "heading attribute")
            | {name: [output.fields(fact, _FIELDS) for fact in getattr(line, name)] for name in ("current", "history")}
            for line in page.timelines
        ]
        others = [output.fields(other, "name relation facts") for other in page.others]
        output.say_json(
            {"about": page.person.name, "relation": page.person.relation, "timelines": timelines, "others": others}
        )
        return
    rows = (
        (
            line.attribute or "other",
            _marked(fact.value or fact.text, fact),
            f"{local(fact.at):%Y-%m-%d}",
            output.short(fact.id),
        )
        for line in page.timelines
        for fact in (*line.current, *line.history)
    )
    output.table((f"About {printable(page.person.title)}", "Value", "Said", "Fact"), rows, _NO_FACTS)
    if page.others:
        output.note(f"Other pages: {', '.join(other.title for other in page.others)}.")


@app.command()
def add(words: _Text, json: context.Json = False) -> None:
    """Remember something, and print its id."""
    with context.unlocked() as session:
        fact = session.remember(" ".join(words))
    if json:
        output.say_json(output.fields(fact, _FIELDS))
    else:
        _show(fact)


@app.command()
def edit(fact: _FactId, words: _Text) -> None:
    """Put a fact in your own words."""
    with context.unlocked() as session:
        _show(session.memory.edit(_fact_id(session, fact), " ".join(words)))


@app.command()
def pin(fact: _FactId, off: _Off = False) -> None:
    """Make a fact hold in every chat, and never fade."""
    with context.unlocked() as session:
        _show(session.memory.pin(_fact_id(session, fact), not off))


@app.command()
def mute(fact: _FactId, off: _Off = False) -> None:
    """Keep a fact, but never bring it up."""
    with context.unlocked() as session:
        _show(session.memory.mute(_fact_id(session, fact), not off))


@app.command()
def keep(fact: _FactId) -> None:
    """Confirm a doubtful fact."""
    with context.unlocked() as session:
        _show(session.memory.keep(_fact_id(session, fact)))


@app.command()
def restore(fact: _FactId) -> None:
    """Make a fact that was replaced, ended or faded current again."""
    with context.unlocked() as session:
        _show(session.memory.restore(_fact_id(session, fact)))


@app.command()
def reject(fact: _FactId) -> None:
    """Drop a fact that was wrongly learned. Its message stays."""
    with context.unlocked() as session:
        session.memory.reject(_fact_id(session, fact))
    output.say("Dropped. It will not be learned again from the same message.")


@app.command()
def forget(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID", help="Facts, messages, chats or items.")] = None,
    everything: Annotated[bool, typer.Option("--everything", help="Erase all that this profile holds.")] = False,
    yes: context.Yes = False,
) -> None:
    """Erase facts or messages for good.

    The words that a fact came from go with it, and so do the replies that repeated them.
    """
    if bool(ids) == everything:
        raise typer.BadParameter("Give either ids or --everything.")
    with context.unlocked() as session:
        if ids:
            erasure.erase(session, [_erasable_id(session, one) for one in ids], yes)
        else:
            erasure.erase_everything(session, yes)


@app.command()
def why(fact: _FactId, json: context.Json = False) -> None:
    """Show the words that a fact came from, and how it changed."""
    with context.unlocked() as session:
        found = session.memory.why(_fact_id(session, fact))
    if json:
        quotes = [output.fields(quote, "text at message_id") for quote in found.quotes]
        changes = [{"old": c.old.id, "new": c.new.id, "how": c.how, "at": c.at} for c in found.changes]
        output.say_json(output.fields(found.fact, _FIELDS) | {"quotes": quotes, "changes": changes})
        return
    output.say(_line(found.fact))
    for quote in found.quotes:
        source = f"you said [{output.short(quote.message_id)}]" if quote.message_id else "you asked to remember"
        output.say(f"  {output.when(quote.at)} {source}: {quote.text}")
    for change in found.changes:
        is_older = change.old.id == found.fact.id
        link, other = ("gave way to", change.new) if is_older else ("took over from", change.old)
        output.say(f"  {output.when(change.at)} it {link} [{output.short(other.id)}]: {other.text}")


@app.command()
def learn() -> None:
    """Finish the learning that the chat screen does while idle."""
    with context.unlocked() as session:
        _finish_learning(session)


@app.command()
def relearn() -> None:
    """Read every message anew, keeping all that you decided.

    It goes on from where an earlier run, or the chat screen, left off.
    """
    with context.unlocked() as session:
        session.memory.start_relearning()
        _finish_learning(session)


def _finish_learning(session: "Session") -> None:
    with output.watched("Learning. Ctrl+C stops it, and keeps what is done.") as watcher:
        session.idle.finish(watcher=watcher)
    output.say(f"Up to date, with {counted(len(session.facts()), 'current fact')}.")


def _fact_id(session: "Session", typed: str) -> str:
    return context.named(session, typed, ["fact"], "fact", "memory list")


def _erasable_id(session: "Session", typed: str) -> str:
    return context.named(session, typed, ["fact", "message", "chat", "entry"], "fact or message", "memory list")


def _line(fact: "FactView") -> str:
    return _marked(fact.text, fact)


def _marked(text: str, fact: "FactView") -> str:
    marks = {
        f"on {fact.on}": fact.on is not None,
        fact.state: fact.state != "current",
        "pinned": fact.pinned,
        "left out of the profile": fact.crowded_out,
        "muted": fact.muted,
        f"project {fact.project}": bool(fact.project),
    }
    shown = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"{text} ({shown})" if shown else text


def _show(fact: "FactView") -> None:
    output.table(("", ""), [(output.short(fact.id), _line(fact))])
