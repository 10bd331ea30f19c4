"""`tokens` and `mcp`."""

import os
import sys
from typing import Annotated

import typer

from assistant.cli import context, output
from assistant.text.display import counted

app = context.group("Let other apps use your memory, and see what they have read.")

_Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command()
def add(
    name: _Name,
    write: Annotated[bool, typer.Option("--write", help="Let it add facts too.")] = False,
    project: context.Project = None,
) -> None:
    """Make a token for an app, and print it once.

    An app that runs in a cloud sends there whatever it recalls. With --project, it sees that project and nothing else.
    """
    with context.unlocked() as session:
        is_new = project and session.projects.get(project) is None
        output.say(session.tokens.add(name, writes=write, project=project))
    if is_new:
        output.note(f"Started the project “{project}”, which holds nothing yet.")
    if sys.stderr.isatty():
        output.note("It is not shown again. An app that runs in a cloud sends there whatever it recalls.")


@app.command("list")
def list_(json: context.Json = False) -> None:
    """List the tokens, by name."""
    with context.unlocked() as session:
        tokens = session.tokens.listing()
    if json:
        output.say_json([output.fields(token, "name writes project at used_at calls read written") for token in tokens])
        return
    rows = ((token.name, token.leave, output.when(token.at), token.use) for token in tokens)
    output.table(("Token", "Leave", "Made", "Use"), rows, empty="No tokens. `fireside tokens add NAME` makes one.")


@app.command()
def show(name: _Name, json: context.Json = False) -> None:
    """List what a token has read and written, the latest first."""
    with context.unlocked() as session:
        uses = session.tokens.history(name)
    if json:
        output.say_json([output.fields(use, "id text tool at times") for use in uses])
        return
    rows = ((output.short(use.id), output.when(use.at), use.how, use.text) for use in uses)
    output.table(("Id", "When", "How", "What"), rows, empty="It has read nothing.")


@app.command()
def revoke(
    name: _Name,
    erase: Annotated[bool, typer.Option("--erase", help="Also erase the facts that it wrote.")] = False,
) -> None:
    """Stop a token at once. Its history goes with it."""
    with context.unlocked() as session:
        written = session.tokens.revoke(name, erase_written=erase)
        output.say("Revoked.")
        if written:
            output.note(f"{'Erased' if erase else 'Kept'} {counted(written, 'fact')} that it wrote.")


def mcp() -> None:
    """Offer the open vault to another app, by MCP over standard input and output.

    The app starts this, with a token in FIRESIDE_TOKEN. It never unlocks the vault.
    """
    from assistant.apps import mcp_server

    if sys.stdin.isatty():
        output.note("This is for another app to start, and waits for its messages. Ctrl+D ends it.")
    mcp_server.serve(context.folder(), os.environ.get("FIRESIDE_TOKEN", ""), context.version())
