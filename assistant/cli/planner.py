"""`agenda` and `lists`."""

from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, output
from assistant.errors import BadInput, NotFound
from assistant.text.display import counted

if TYPE_CHECKING:
    from assistant.service.session import Session
    from assistant.views.planner import PlanChange

agenda = typer.Typer(invoke_without_command=True, subcommand_metavar="[COMMAND]", rich_markup_mode=None)
lists = typer.Typer(invoke_without_command=True, subcommand_metavar="[COMMAND]", rich_markup_mode=None)

_AHEAD = timedelta(days=30)
_CHANGES_SHOWN = 20

_Words = Annotated[list[str], typer.Argument(metavar="TEXT")]
_Item = Annotated[list[str], typer.Argument(metavar="ITEM", help="Its words, or its id.")]
_Id = Annotated[str, typer.Argument(metavar="ID", help="From `fireside agenda`.")]
_Day = Annotated[str, typer.Option("--on", metavar="DATE", help="Which time of a series.")]


@agenda.callback()
def show_agenda(
    invocation: typer.Context,
    start: Annotated[str, typer.Option("--from", metavar="DATE", help="Such as 2026-03-14, or next week.")] = "",
    end: Annotated[str, typer.Option("--to", metavar="DATE", help="The last day.")] = "",
    json: context.Json = False,
    ics: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a calendar file.", readable=False)] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file if it exists.")] = False,
) -> None:
    """Show events, reminders and tasks that are due.

    It covers 30 days unless told otherwise, and --ics all time.
    """
    if invocation.invoked_subcommand:
        return
    if json and ics:
        raise typer.BadParameter("Use only one of --json and --ics.")
    with context.unlocked() as session:
        first, last = _stretch(session, start, end, is_open=bool(ics))
        _tell_of_unread(session)
        if ics:
            things = session.files.export_calendar(ics, first, last, overwrite=overwrite)
            output.say(f"Wrote {counted(things, 'event')} to {ics}. The file is not encrypted.")
            return
        items = session.agenda(first, last)
        waiting = [] if start or json else [item for item in session.planner.due() if item.on < first]
    if json:
        names = "id text on at message_ids kind until vague repeats project"
        output.say_json([output.fields(item, names) for item in items])
        return
    rows = ((output.short(item.id), f"{item.on} {item.on:%a}", item.line) for item in waiting + items)
    output.table(("Id", "Day", "What"), rows, empty=f"Nothing is on from {first} to {last}.")


@agenda.command("add")
def schedule(
    words: _Words,
    when: Annotated[str, typer.Option("--on", metavar="WHEN", help='Such as "Friday at 9" or "every Monday".')],
    remind: Annotated[bool, typer.Option("--remind", help="Ring then, if the app is running.")] = False,
) -> None:
    """Add an event, or a reminder."""
    with context.unlocked() as session:
        _tell(session.planner.schedule(" ".join(words), when, rings=remind))
    if remind:
        output.note("It rings only while the app is running.")


@agenda.command("done")
def finish(thing: _Id, on: _Day = "") -> None:
    """Tick off a reminder or a task. Of a series, only the time that waits, or today's."""
    with context.unlocked() as session:
        key = _entry_id(session, thing, "agenda")
        waiting = next((item.on for item in session.planner.due() if item.id == key and not on), None)
        _tell(session.planner.finish(key, done=True, on=waiting or session.planner.days_meant(on or "today")[0]))


@agenda.command("remove")
def cancel(thing: _Id, on: _Day = "") -> None:
    """Take something off the agenda. With --on, only that time of a series."""
    with context.unlocked() as session:
        day = session.planner.days_meant(on)[0] if on else None
        _tell(session.planner.finish(_entry_id(session, thing, "agenda"), done=False, on=day))


@agenda.command()
def changes() -> None:
    """List the latest changes to the agenda, the lists and the log."""
    with context.unlocked() as session:
        latest = session.planner.latest_changes(_CHANGES_SHOWN)
    rows = ((output.short(c.id), output.when(c.at), c.text + " (undone)" * c.undone) for c in latest)
    output.table(("Change", "When", "What"), rows, empty="Nothing has been changed yet.")


@agenda.command()
def undo(
    change: Annotated[str, typer.Argument(metavar="ID", help="From `fireside agenda changes`.")] = "",
    redo: Annotated[bool, typer.Option("--redo", help="Make a change hold again.")] = False,
) -> None:
    """Undo a change to the agenda, a list or the log. With no id, the last."""
    if redo and not change:
        raise typer.BadParameter("--redo needs the id of a change, which `fireside agenda changes` shows.")
    with context.unlocked() as session:
        if change:
            key = _entry_id(session, change, "agenda changes")
        elif latest := [one for one in session.planner.latest_changes(_CHANGES_SHOWN) if not one.undone]:
            key = latest[0].id
        else:
            raise NotFound("There is no recent change to undo.")
        told = session.planner.undo(key, undone=not redo).text
    output.say(told if redo else f"Undone. This no longer holds: {told}")


@lists.callback()
def show_lists(
    invocation: typer.Context,
    json: context.Json = False,
    older: Annotated[bool, typer.Option("--older", help="What was only mentioned, over 90 days ago.")] = False,
) -> None:
    """Show what is left on each list."""
    if invocation.invoked_subcommand:
        return
    with context.unlocked() as session:
        _tell_of_unread(session)
        lapsed = session.planner.lists(lapsed=True)
        found = lapsed if older else session.lists()
    if json:
        names = "id text message_ids due project"
        output.say_json({name: [output.fields(item, names) for item in items] for name, items in found.items()})
    else:
        rows = ((output.short(item.id), name, item.line) for name, items in found.items() for item in items)
        output.table(("Id", "List", "Item"), rows, empty="Nothing is left. `fireside lists add` adds an item.")
    if lapsed and not older:
        output.note(f"--older shows {counted(sum(map(len, lapsed.values())), 'item')} last mentioned long ago.")


@lists.command()
def add(
    words: _Words,
    listed: Annotated[str, typer.Option("--to", metavar="LIST", help="It is started if it is new.")] = "to do",
) -> None:
    """Add an item to the to-do list, or to another."""
    with context.unlocked() as session:
        _tell(session.planner.add(" ".join(words), listed))


@lists.command()
def done(item: _Item) -> None:
    """Tick an item off."""
    with context.unlocked() as session:
        _tell(session.planner.finish(_item_id(session, " ".join(item)), done=True))


@lists.command()
def remove(item: _Item) -> None:
    """Take an item off its list. `memory forget ID` erases one for good."""
    with context.unlocked() as session:
        _tell(session.planner.finish(_item_id(session, " ".join(item)), done=False))


def how_to_undo(change: "PlanChange") -> str:
    return f"`fireside agenda undo {output.short(change.id)}` undoes that."


def _tell(change: "PlanChange") -> None:
    output.say(change.text)
    output.note(how_to_undo(change))


def _tell_of_unread(session: "Session") -> None:
    if unread := session.planner.unread():
        output.note(f"This leaves out {counted(unread, 'message')} not read yet. `fireside memory learn` reads on.")


def _stretch(session: "Session", start: str, end: str, *, is_open: bool) -> tuple[date, date]:
    """With `is_open`, an end that is not given is that of the calendar."""
    first, last = (date.min, date.min) if is_open and not start else session.planner.days_meant(start or "today")
    if end:
        last = session.planner.days_meant(end)[1]
    elif first == last:
        last = date.max if is_open else min(first, date.max - _AHEAD) + _AHEAD
    if last < first:
        raise BadInput(f"That is from {first} back to {last}. Give --from a day that is not after --to.")
    return first, last


def _entry_id(session: "Session", typed: str, lister: str) -> str:
    return context.named(session, typed, ["entry"], "entry", lister)


def _item_id(session: "Session", typed: str) -> str:
    try:
        return session.planner.item_called(typed).id
    except NotFound:
        if not session.vault.ids_like(typed, ["entry"]):
            raise
    return session.planner.item_called(_entry_id(session, typed, "lists")).id
