"""`ask` and `search`."""

import re
import sys
from pathlib import Path
from threading import Timer
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import context, output
from assistant.cli.chats import chat_key
from assistant.cli.erasure import settle
from assistant.cli.files import attach
from assistant.cli.models import catalogue
from assistant.cli.planner import how_to_undo
from assistant.cli.projects import announce_if_new
from assistant.errors import BadInput, FiresideError, ModelError

if TYPE_CHECKING:
    from assistant.service.calls.turns import Reply
    from assistant.service.session import Session

_MOST_PIPED_BYTES = 4_000_000
_SECONDS_BEFORE_HINT = 3
_SHOWN_CHARACTERS = 300


def ask(
    words: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Piped input is added to it.")] = None,
    last: Annotated[bool, typer.Option("--continue", "-c", help="Continue the last chat.")] = False,
    chat: Annotated[str | None, typer.Option(metavar="ID", help="Continue this chat.")] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", "-f", metavar="FILE", help="Attach a document to this chat.", readable=False),
    ] = None,
    project: context.Project = None,
    incognito: Annotated[bool, typer.Option("--incognito", help="Store nothing.")] = False,
    no_recall: Annotated[bool, typer.Option("--no-recall", help="Turn recall off in this chat.")] = False,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="A model's name, or a GGUF file.")] = None,
    temperature: Annotated[float | None, typer.Option(metavar="T", min=0, max=2, help="0 is the steadiest.")] = None,
    max_tokens: Annotated[int | None, typer.Option(metavar="N", min=1, help="The longest reply.")] = None,
    json: context.Json = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help='Carry out a "forget that…" without asking.')] = False,
) -> None:
    """Send one message, and print the reply.

    With --continue or --chat and no message, write more of a reply that was cut short.
    """
    if project is not None and chat is not None:
        raise typer.BadParameter("A chat stays in its own project. Use only one of --chat and --project.")
    if last + incognito + (chat is not None) > 1:
        raise typer.BadParameter("Use only one of --continue, --chat and --incognito.")
    text = _message(" ".join(words or ()), piped())
    if not (text or last or chat) or (files and not text):
        raise typer.BadParameter('There is no message. Give one, as in `fireside ask "Hello"`, or pipe one in.')
    with context.unlocked(model) as session:
        key = session.chats.last(project) if last else None if chat is None else chat_key(session, chat)
        if not text:
            _print(session.resume(key or "", None, temperature, max_tokens), json=json, stored=True)
            return
        if key is None:
            if not incognito:
                announce_if_new(session, project)
            key = session.chats.start(project or "", incognito=incognito)
        if no_recall:
            session.chats.set_recall(key, False)
        if files:
            attach(session, files, key)
        try:
            reply = settle(session, session.chat(text, key, None, temperature, max_tokens), yes)
        except ModelError:
            if model or session.settings.current().model or catalogue().chosen():
                raise
            raise ModelError(
                "No chat model is installed. Run `fireside init`, or `fireside models add FILE`."
            ) from None
        _print(reply, json=json, stored=not incognito)
        if not incognito:
            learn(session, reply.conversation, reply.start.question)


def search(
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="Words, or a question.")],
    limit: Annotated[int, typer.Option("--limit", "-k", metavar="N", min=1, help="How many messages.")] = 10,
    json: context.Json = False,
) -> None:
    """Find messages by meaning and by keyword, best first."""
    from assistant.text.sentences import shorten

    with context.unlocked() as session:
        hits = session.search(" ".join(words), limit)
    if json:
        output.say_json([output.fields(hit, "message_id text score conversation role at") for hit in hits])
        return
    rows = ((output.short(h.message_id), output.when(h.at), h.role, shorten(h.text, _SHOWN_CHARACTERS)) for h in hits)
    output.table(("Message", "When", "From", "Text"), rows, empty="No message was found.")


def piped() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    hint = Timer(_SECONDS_BEFORE_HINT, output.note, ["Waiting for the piped input to end…"])
    hint.start()
    try:
        content = sys.stdin.buffer.read(_MOST_PIPED_BYTES + 1)
    finally:
        hint.cancel()
    if len(content) > _MOST_PIPED_BYTES:
        raise BadInput(f"The piped input is over {_MOST_PIPED_BYTES // 10**6} MB. Use `fireside docs add` for it.")
    if not content:
        return ""
    from assistant.text.decoding import decode

    try:
        return decode(content).strip("\n")
    except BadInput as error:
        raise BadInput(f"The piped input was not sent. {error}") from None


def _message(typed: str, given: str) -> str:
    """Beside a typed request, piped text is fenced: it is material, and not the user speaking of themselves."""
    if not (typed.strip() and given.strip()):
        return typed.strip() or given.strip()
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", given))])
    return f"{typed.strip()}\n\n{fence}\n{given}\n{fence}"


def _print(reply: "Reply", *, json: bool, stored: bool) -> None:
    if json:
        text = "".join(reply)
        memories = [output.fields(memory, "text message_ids") for memory in reply.memories]
        sources = [output.fields(source, "document name place text") for source in reply.sources]
        key = reply.conversation if stored else None
        output.say_json(
            {"conversation": key, "text": text, "memories": memories, "sources": sources, "cut_short": reply.cut_short}
        )
        return
    piece = "\n"
    try:
        for one in reply.pieces():
            if one.progress:
                output.note("\n" * (sys.stdout.isatty() and not piece.endswith("\n")) + f"({one.progress})")
            elif one.text and not one.thinking:
                output.say(piece := one.text, end="")
    finally:
        reply.stop()
        if not piece.endswith("\n"):
            output.say()
    if reply.cut_short:
        output.note("The reply was cut at the length limit." + " `fireside ask --continue` writes more." * stored)
    for label in dict.fromkeys(source.label for source in reply.sources):
        output.note(f"Source: {label}")


def learn(session: "Session", key: str, message_id: str) -> None:
    try:
        session.idle.learn_from(key)
    except FiresideError as error:
        output.note(f"The exchange is saved, and learning from it is left for later. {error}")
    message = session.chats.message(message_id)
    for fact in session.memory.learned_from(message_id) if message.rest else ():  # Or the reply has said so.
        if fact.current:
            output.note(f"Remembered: {fact.text}")
    for change in session.memory.retired_by(message_id):
        undo = f"`fireside memory restore {output.short(change.old.id)}` undoes that."
        output.note(f"{'Done' if change.how == 'reports' else 'No longer true'}: {change.old.text} {undo}")
    for made in session.planner.unconfirmed(message_id):
        output.note(f"{made.text}. {how_to_undo(made)}")
    if session.memory.has_secret(message_id):
        output.note('That looked like a secret. It stays in this chat, and is masked elsewhere until you say "reveal".')
