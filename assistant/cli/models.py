"""`models`, and the fetching that `init` shares with it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, output
from assistant.errors import BadInput
from assistant.text.display import size

if TYPE_CHECKING:
    from assistant.inference.catalogue import Entry
    from assistant.inference.shelf import Shelf

app = context.group("Download, add and choose models.")


def _shelf() -> "Shelf":
    from assistant.inference.shelf import Shelf

    return Shelf()


def complete_name(incomplete: str) -> list[str]:
    return [entry.name for entry in _shelf().entries() if entry.name.startswith(incomplete)]


_Name = Annotated[str, typer.Argument(metavar="NAME", autocompletion=complete_name)]
_OptionalName = Annotated[str | None, typer.Argument(metavar="NAME", autocompletion=complete_name)]


@app.command("list")
def list_(json: context.Json = False) -> None:
    """List the catalogue, and the models that you added."""
    shelf = _shelf()
    entries, chosen, recommended = shelf.entries(), shelf.chosen(), shelf.recommended()
    states = [
        {"installed": shelf.installed(e.name), "chosen": e.name == chosen, "recommended": e == recommended}
        for e in entries
    ]
    if json:
        described = (output.fields(entry, "name kind size memory licence summary") for entry in entries)
        output.say_json([fields | state for fields, state in zip(described, states, strict=True)])
        return
    rows = (
        (
            entry.name,
            "in use" if state["chosen"] and state["installed"] else "installed" if state["installed"] else "-",
            size(entry.size),
            entry.licence or "-",
            "Recommended for this computer. " * state["recommended"] + entry.summary,
        )
        for entry, state in zip(entries, states, strict=True)
    )
    output.table(("Name", "State", "Size", "Licence", "About"), rows)


@app.command()
def pull(name: _OptionalName = None) -> None:
    """Download a model, and any encoder that is missing.

    With no name, the chosen or recommended chat model. A download that was cut short resumes.
    """
    shelf = _shelf()
    entry = shelf.entry(name or shelf.chosen() or shelf.recommended().name)
    fetch(shelf.missing(entry.name) if entry.kind == "chat" else [entry])
    output.say(f"{entry.name} is installed.")
    _suggest_use(entry)


@app.command()
def add(path: Annotated[Path, typer.Argument(metavar="PATH", help="A GGUF file, or a folder of models.")]) -> None:
    """Take in models from this computer, with no network."""
    entries = _shelf().add(path)
    for entry in entries:
        output.say(f"Added {entry.name}.")
    if len(entries) == 1:
        _suggest_use(entries[0])


@app.command()
def use(name: _Name) -> None:
    """Choose the chat model, by name or as a GGUF file."""
    output.say(f"Chats now use {choose(name)}.")


@app.command()
def path(name: _OptionalName = None) -> None:
    """Print where a model is or, with no name, the models folder."""
    shelf = _shelf()
    output.say(str((shelf.folder if name is None else shelf.path(name)).absolute()))


@app.command()
def remove(name: _Name, yes: context.Yes = False) -> None:
    """Delete a downloaded model. A file that you added stays where it is."""
    from assistant.settings import load_settings, save_settings

    shelf = _shelf()
    entry = shelf.entry(name)
    if shelf.installed(name) and shelf.path(name).is_relative_to(shelf.folder) and entry.repository:
        context.confirm(f"Delete {shelf.path(name)}? Getting it back takes a {size(entry.size)} download.", yes)
    shelf.remove(name)
    if (load_settings().model or "").casefold() == entry.name.casefold():
        save_settings(model=None)
    output.say(f"Removed {entry.name}.")


def fetch(entries: Iterable["Entry"]) -> None:
    shelf = _shelf()
    for entry in entries:
        if not shelf.installed(entry.name):
            verb = "Downloading and converting" if entry.needs_converting else "Downloading"
            with output.progress(f"{verb} {entry.name} ({size(entry.size)}, {entry.licence})") as report:
                shelf.pull(entry.name, report)


def chat_entry(name: str) -> "Entry":
    """A file is added first, which checks it and gives it a name that works from any folder."""
    shelf = _shelf()
    entry = shelf.entry(name)
    if entry not in shelf.entries():
        (entry,) = shelf.add(name)
    if entry.kind != "chat":
        raise BadInput(f"{entry.name} is an encoder, and can't chat. `fireside models list` shows the chat models.")
    return entry


def choose(name: str) -> str:
    from assistant.settings import save_settings

    entry = chat_entry(name)
    _shelf().path(entry.name)  # Says how to get one that is not here.
    save_settings(model=entry.name)
    return entry.name


def _suggest_use(entry: "Entry") -> None:
    if entry.kind == "chat" and _shelf().chosen() != entry.name:
        output.note(f"To chat with it, run `fireside models use {entry.name}`.")
