"""The tree of commands, and the options that all of them take."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from assistant.cli import (
    ask,
    chats,
    context,
    files,
    journal,
    memory,
    models,
    output,
    planner,
    projects,
    reports,
    setup,
    sharing,
    sync,
    tokens,
    vault,
)

_SHARED_OPTIONS = ("profile", "passphrase_file")

app = typer.Typer(rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})
app.command()(setup.init)
app.command()(ask.ask)
app.command()(ask.search)
app.command()(journal.note)
app.command()(journal.journal)
app.add_typer(planner.agenda, name="agenda")
app.add_typer(planner.lists, name="lists")
app.add_typer(memory.app, name="memory")
app.add_typer(chats.app, name="chats")
app.add_typer(projects.app, name="projects")
app.add_typer(files.docs, name="docs")
app.command("import")(files.import_)
app.command()(files.export)
app.add_typer(models.app, name="models")
app.add_typer(vault.app, name="vault")
app.add_typer(setup.app, name="profiles")
app.command()(sync.sync)
app.command()(sharing.serve)
app.command()(sharing.lock)
app.add_typer(tokens.app, name="tokens")
app.command()(tokens.mcp)
app.command()(reports.stats)
app.command()(reports.doctor)


def _remember(name: str, _: object, value: str | None) -> None:
    if value is not None:
        setattr(context.options, name, value)


def _show_version(wanted: bool) -> None:
    if wanted:
        output.say(f"fireside {context.version()}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _chat_screen(
    invocation: typer.Context,
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="A separate vault with its own passphrase.", expose_value=False)
    ] = None,
    passphrase_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Read the passphrase from this file's first line.", expose_value=False),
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
    # Typer imports pydantic, a third of a quick command's time, to check any value but a flag's True or False.
    for parameter in shared:
        parameter.process_value = partial(_remember, str(parameter.name))  # type: ignore[method-assign]
    flags = _share(shared, root) | {"install_completion": False, "show_completion": False}
    root.context_settings["default_map"] = flags
    return root


def _share(options: list[Any], group: TyperGroup) -> dict[str, Any]:
    """Add options to every command below this one. Returns defaults that give each `--help` a value."""
    defaults: dict[str, Any] = {"help": False}
    for name, command in group.commands.items():
        command.params += options
        defaults[name] = _share(options, command) if isinstance(command, TyperGroup) else {"help": False}
    return defaults
