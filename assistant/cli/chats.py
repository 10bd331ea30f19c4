"""`chats`."""

from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, output
from assistant.cli.erasure import erase

if TYPE_CHECKING:
    from assistant.service.session import Session

app = context.group("List, read, rename and delete chats.")

_ChatId = Annotated[str, typer.Argument(metavar="ID", help="A chat's id, or the start of it.")]


def chat_key(session: "Session", typed: str) -> str:
    return context.named(session, typed, ["chat"], "chat", "chats list")


@app.command("list")
def list_(json: context.Json = False) -> None:
    """List the chats: pinned ones, then the latest."""
    with context.unlocked() as session:
        chats = session.chats.listing()
    if json:
        output.say_json([output.fields(chat, "id title at messages pinned project archived day") for chat in chats])
        return
    rows = (
        (
            output.short(c.id),
            output.when(c.at),
            c.messages,
            c.title + " (pinned)" * c.pinned + " (archived)" * c.archived,
        )
        for c in chats
    )
    output.table(("Chat", "When", "Messages", "Title"), rows, empty="No chats yet. Start one with `fireside`.")


@app.command()
def show(chat: _ChatId, json: context.Json = False) -> None:
    """Print a chat's messages, with their ids."""
    with context.unlocked() as session:
        messages = session.messages(chat_key(session, chat))
    if json:
        output.say_json(
            [output.fields(message, "id conversation role speaker at text stopped") for message in messages]
        )
        return
    for message in messages:
        author = message.speaker or ("You" if message.role == "user" else "Fireside")
        output.say(f"{author}, {output.when(message.at)} [{output.short(message.id)}]{' (stopped)' * message.stopped}")
        output.say(message.text, end="\n\n")


@app.command()
def rename(chat: _ChatId, title: Annotated[list[str], typer.Argument(metavar="TITLE")]) -> None:
    """Give a chat a title. An empty one brings back the automatic title."""
    with context.unlocked() as session:
        key = chat_key(session, chat)
        output.say(f"Renamed to: {session.chats.rename(key, ' '.join(title))}")


@app.command()
def delete(chats: Annotated[list[str], typer.Argument(metavar="ID")], yes: context.Yes = False) -> None:
    """Erase chats, with all that was learned only from them."""
    with context.unlocked() as session:
        erase(session, [chat_key(session, chat) for chat in chats], yes)
