"""`memory`."""

from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, erasure, output
from assistant.text.display import counted, local

if TYPE_CHECKING:
    from assistant.service.session import Session
    from assistant.views.memories import FactView

app = context.group("See and steer what Fireside knows about you.")

_FactId = Annotated[str, typer.Argument(metavar="ID", help="A fact's id, or the start of it.")]
_Text = Annotated[list[str], typer.Argument(metavar="TEXT")]
_Off = Annotated[bool, typer.Option("--off", help="Undo it.")]
_FIELDS = "id text message_ids current on at kind subject confidence state pinned muted project"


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
    empty = "Nothing waits for review." if review else "No facts yet. Chat, or add one with `fireside memory add`."
    output.table(("Fact", "Said", "Kind", "Text"), rows, empty)
    if doubtful:
        waiting = f"{counted(len(doubtful), 'doubtful fact')} to review: `fireside memory list --review`."
        output.note("Answer with `fireside memory keep ID` or `fireside memory reject ID`." if review else waiting)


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
def reject(fact: _FactId) -> None:
    """Drop a fact that was wrongly learned. Its message stays."""
    with context.unlocked() as session:
        session.memory.reject(_fact_id(session, fact))
    output.say("Dropped. It will not be learned again from the same message.")


@app.command()
def forget(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID", help="Facts, messages or chats.")] = None,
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
        with output.watched("Learning. Ctrl+C stops it, and keeps what is done.") as watcher:
            session.idle.finish(watcher=watcher)
        output.say(f"Up to date, with {counted(len(session.facts()), 'current fact')}.")


def _fact_id(session: "Session", typed: str) -> str:
    return context.named(session, typed, ["fact"], "fact", "memory list")


def _erasable_id(session: "Session", typed: str) -> str:
    return context.named(session, typed, ["fact", "message", "chat"], "fact or message", "memory list")


def _line(fact: "FactView") -> str:
    marks = {
        f"on {fact.on}": fact.on is not None,
        fact.state: fact.state != "current",
        "pinned": fact.pinned,
        "muted": fact.muted,
        f"project {fact.project}": bool(fact.project),
    }
    shown = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"{fact.text} ({shown})" if shown else fact.text


def _show(fact: "FactView") -> None:
    output.table(("", ""), [(output.short(fact.id), _line(fact))])
