"""`projects`."""

from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, output
from assistant.cli.erasure import erase

if TYPE_CHECKING:
    from assistant.service.session import Session

app = context.group("List, change and delete projects. `ask --project` starts one.")

_Name = Annotated[str, typer.Argument(metavar="PROJECT")]


@app.command("list")
def list_(json: context.Json = False) -> None:
    """List the projects, by name."""
    with context.unlocked() as session:
        projects = session.projects.listing()
    if json:
        output.say_json([output.fields(project, "name instructions walled chats documents") for project in projects])
        return
    rows = ((p.name, p.chats, p.documents, "walled" if p.walled else "open", p.instructions) for p in projects)
    headings = "Project", "Chats", "Documents", "Wall", "Instructions"
    output.table(headings, rows, empty="No projects yet. Start one with `fireside ask --project NAME`.")


@app.command("set")
def set_(
    project: _Name,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Rename it.")] = None,
    instructions: Annotated[str | None, typer.Option(metavar="TEXT", help="For each of its chats.")] = None,
    walled: Annotated[
        bool | None, typer.Option("--walled/--open", help="Whether the rest of your life is hidden from it.")
    ] = None,
) -> None:
    """Change a project's name, instructions or wall."""
    with context.unlocked() as session:
        output.say(f"Changed: {session.projects.change(project, name, instructions, walled)}")


@app.command()
def delete(project: _Name, yes: context.Yes = False) -> None:
    """Erase a project, with its chats, its documents and all that was learned only from them."""
    with context.unlocked() as session:
        erase(session, session.projects.contents(project), yes)


def announce_if_new(session: "Session", project: str | None) -> None:
    """So that a mistyped name is noticed."""
    if project and project.strip() and session.projects.get(project) is None:
        name = session.projects.enter(project)
        output.note(f"Started the project “{name}”. It sees your name and standing instructions, and nothing else.")
