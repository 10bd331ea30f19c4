"""`note` and `journal`."""

from itertools import groupby
from typing import Annotated

import typer

from assistant.cli import context, output
from assistant.cli.ask import learn, piped


def note(
    words: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Piped input is added to it.")] = None,
    on: Annotated[str, typer.Option(metavar="DATE", help="An earlier day, such as 2026-03-14 or yesterday.")] = "",
) -> None:
    """Write in your journal. It is remembered, and gets no reply."""
    text = "\n\n".join(filter(None, (" ".join(words or ()).strip(), piped().strip())))
    if not text:
        raise typer.BadParameter('There is no entry. Give one, as in `fireside note "Slept well."`, or pipe one in.')
    with context.unlocked() as session:
        reply = session.chat(text, key := session.journal.page(on))
        if care := "".join(reply):
            output.say(care)
        if page := session.chats.summary(key):
            output.note(f"Saved: {page.title}.")
        learn(session, key, reply.start.question)


def journal(
    when: Annotated[
        list[str] | None, typer.Argument(metavar="WHEN", help="Such as 2026-03-14, yesterday, last week or March.")
    ] = None,
    json: context.Json = False,
) -> None:
    """Read your journal, day by day."""
    from assistant.text.display import spelled

    with context.unlocked() as session:
        entries = session.journal.entries(" ".join(when or ()))
    if json:
        output.say_json([{"day": day, **output.fields(entry, "id conversation at text")} for day, entry in entries])
        return
    if not entries:
        output.note("Nothing was written then." if when else "The journal is empty. Write in it with `fireside note`.")
    for day, of_the_day in groupby(entries, lambda entry: entry[0]):
        output.say(f"{day:%A} {spelled(day)}", end="\n\n")
        for _, entry in of_the_day:
            output.say(entry.text, end="\n\n")
