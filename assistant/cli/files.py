"""`import`, `export` and `docs`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, output
from assistant.cli.chats import chat_key
from assistant.cli.erasure import erase
from assistant.cli.projects import announce_if_new
from assistant.errors import BadInput

if TYPE_CHECKING:
    from assistant.service.session import Session
    from assistant.views.files import DocumentView

docs = context.group("Add, watch, list and remove the documents that answers draw on.")


class Format(StrEnum):
    markdown = "markdown"
    json = "json"


def import_(
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="A zip, a folder or a JSON file.", readable=False)
    ],
    later: Annotated[bool, typer.Option("--later", help="Leave the learning to the chat screen's idle time.")] = False,
    include_erased: Annotated[
        bool, typer.Option("--include-erased", help="Bring back what was erased since an earlier import or export.")
    ] = False,
) -> None:
    """Bring in chats from ChatGPT, Claude, Open WebUI or Fireside."""
    with context.unlocked() as session:
        with output.watched("Importing") as watcher:
            report = session.files.import_history(paths, include_erased=include_erased, watcher=watcher)
        output.say(report.totals())
        for problem in report.problems:
            output.note(str(problem))
        if not later:
            _learn(session)
    raise typer.Exit(bool(report.problems))


def export(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A folder, or a file that ends in .md or .json.", readable=False)
    ] = Path(),
    chat: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this chat. May be repeated.")] = None,
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="Markdown, unless PATH ends in .json.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write out everything, or some chats, without encryption."""
    as_json = format is Format.json if format else path.suffix.lower() == ".json"
    with context.unlocked() as session, output.watched("Exporting") as watcher:
        keys = [chat_key(session, typed) for typed in chat] if chat else None
        report = session.files.export(
            path, "json" if as_json else "markdown", keys, overwrite=overwrite, watcher=watcher
        )
    output.say(report.summary())


@docs.command()
def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Files and folders.", readable=False)],
    chat: Annotated[str | None, typer.Option(metavar="ID", help="Attach them to this chat alone.")] = None,
    project: context.Project = None,
) -> None:
    """Add PDFs, office files, books, mail, pictures, notes and code. A changed file replaces itself."""
    if project is not None and chat is not None:
        raise typer.BadParameter("Use only one of --chat and --project.")
    with context.unlocked() as session:
        key = None if chat is None else chat_key(session, chat)
        announce_if_new(session, project)
        with output.watched("Reading") as watcher:
            report = session.files.add_documents(paths, key, watcher, project or "")
    output.say(report.totals())
    for problem in (*report.warnings, *report.problems):
        output.note(str(problem))
    raise typer.Exit(bool(report.problems))


@docs.command()
def watch(
    folder: Annotated[
        Path | None, typer.Argument(metavar="FOLDER", help="Leave it out to list them.", readable=False)
    ] = None,
    project: context.Project = None,
    json: context.Json = False,
) -> None:
    """Add a folder, and follow its new, edited, renamed and deleted files whenever the vault is open."""
    if folder is None and project is None:
        _list_watched(json)
        return
    if folder is None or json:
        raise typer.BadParameter("--project goes with a folder to watch, and --json with the list of them.")
    with context.unlocked() as session:
        announce_if_new(session, project)
        with output.watched("Reading") as watcher:
            report = session.files.watch(folder, watcher, project or "")
    output.say(f"{report.totals()} The folder is watched whenever the vault is open.")
    for problem in (*report.warnings, *report.problems):
        output.note(str(problem))
    raise typer.Exit(bool(report.problems))


@docs.command()
def unwatch(folder: Annotated[Path, typer.Argument(metavar="FOLDER", readable=False)]) -> None:
    """Stop following a folder. Its documents stay as they are."""
    with context.unlocked() as session:
        session.files.unwatch(folder)
    output.say("It is no longer watched. Its documents stay, and `fireside docs remove FOLDER` erases them.")


@docs.command("list")
def list_(json: context.Json = False) -> None:
    """List the documents, by name."""
    with context.unlocked() as session:
        documents = session.files.documents()
    if json:
        output.say_json(
            [output.fields(document, "id name path at passages conversation project") for document in documents]
        )
        return
    rows = (
        (output.short(d.id), output.when(d.at), d.passages, output.short(d.conversation or "") or d.project, d.path)
        for d in documents
    )
    headings = "Document", "Added", "Passages", "Chat or project", "File"
    output.table(headings, rows, empty="No documents yet. Add some with `fireside docs add PATH`.")


@docs.command()
def remove(
    documents: Annotated[list[str], typer.Argument(metavar="DOCUMENT", help="An id, a name, a path or a folder.")],
    yes: context.Yes = False,
) -> None:
    """Erase documents, with the replies that repeated them. The files themselves stay."""
    with context.unlocked() as session:
        known = session.files.documents()
        erase(session, [found for typed in documents for found in _document_ids(typed, known)], yes)
        for folder in {document.folder for document in known} & {str(Path(typed).resolve()) for typed in documents}:
            output.note(f"New files in {folder} will still be added. `fireside docs unwatch` stops that.")


def attach(session: "Session", paths: list[Path], key: str) -> None:
    """For `ask -f`, which sends nothing unless every file was read."""
    with output.watched("Reading") as watcher:
        report = session.files.attach_all(paths, key, watcher)
    for warning in report.warnings:
        output.note(str(warning))


def _list_watched(json: bool) -> None:
    with context.unlocked() as session:
        folders = session.files.watched()
    if json:
        output.say_json([asdict(folder) for folder in folders])
        return
    rows = ((folder.path, folder.project, folder.documents, folder.state) for folder in folders)
    empty = "No folder is watched. Start with `fireside docs watch FOLDER`."
    output.table(("Folder", "Project", "Documents", "State"), rows, empty=empty)
    for problem in (problem for folder in folders for problem in folder.problems):
        output.note(str(problem))


def _learn(session: "Session") -> None:
    output.note("Keywords find these chats now. If you stop what follows, the chat screen finishes it while idle.")
    with output.watched("Indexing") as watcher:
        session.idle.index_backlog(watcher)
    with output.watched("Learning") as watcher:
        session.idle.finish(watcher=watcher)
    facts, doubtful = session.facts(), session.memory.review_queue()
    output.say(f"Current facts: {len(facts):,}. Waiting for your review: {len(doubtful):,}.")


def _document_ids(typed: str, known: list["DocumentView"]) -> list[str]:
    named = [document.id for document in known if document.name.casefold() == typed.casefold()]
    place = Path(typed).resolve()
    # What a watched folder links to lies elsewhere.
    inside = [d.id for d in known if any(Path(path).is_relative_to(place) for path in (d.path, d.folder))]
    if typed.strip() and inside:
        return inside
    if len(named) > 1:
        raise BadInput(f"{len(named):,} documents have that name. Give a path, or an id from `fireside docs list`.")
    return named or [context.resolve(typed, (document.id for document in known), "document", "docs list")]
