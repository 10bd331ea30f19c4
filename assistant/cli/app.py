"""The tree of commands, and the options that all of them take."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from assistant.cli import ask, chats, context, library, memory, models, output, reports, setup, vault

_SHARED_OPTIONS = ("profile", "passphrase_file")

app = typer.Typer(rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})
app.command()(setup.init)
app.command()(ask.ask)
app.command()(ask.search)
app.add_typer(memory.app, name="memory")
app.add_typer(chats.app, name="chats")
app.add_typer(library.docs, name="docs")
app.command("import")(library.import_)
app.command()(library.export)
app.add_typer(models.app, name="models")
app.add_typer(vault.app, name="vault")
app.add_typer(setup.profiles, name="profiles")
app.command()(reports.stats)
app.command()(reports.doctor)


def _remember(parameter: typer.CallbackParam, value: Any) -> None:
    if value is not None and parameter.name:
        setattr(context.options, parameter.name, value)


def _show_version(wanted: bool) -> None:
    if wanted:
        output.say(f"fireside {context.version()}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _chat_screen(
    invocation: typer.Context,
    profile: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A separate vault with its own passphrase.",
            callback=_remember,
            expose_value=False,
        ),
    ] = None,
    passphrase_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Read the passphrase from this file's first line.",
            callback=_remember,
            expose_value=False,
            readable=False,
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """A private assistant that runs on your computer and remembers you.

    With no command, it opens the chat screen, and a first run sets everything up.
    """
    if invocation.invoked_subcommand is None:
        from assistant import tui

        tui.run(context.profile(), context.given_passphrase())


def build() -> TyperGroup:
    context.options = context.Options()
    root = typer.main.get_command(app)
    assert isinstance(root, TyperGroup)
    shared = [parameter for parameter in root.params if parameter.name in _SHARED_OPTIONS]
    pending = list(root.commands.values())
    while pending:
        command = pending.pop()
        command.params += shared
        if isinstance(command, TyperGroup):
            pending += command.commands.values()
    return root
