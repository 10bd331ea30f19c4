"""Show what will go, ask, and erase it."""

from typing import TYPE_CHECKING

from assistant.cli import context, output
from assistant.errors import BadInput
from assistant.text.display import counted

if TYPE_CHECKING:
    from assistant.service.calls.turns import Reply
    from assistant.service.session import Session

_QUESTION = "Erase what is ticked? [y/N, or numbers to tick or untick]"


def erase(session: "Session", ids: list[str], yes: bool) -> None:
    from assistant.views.erasure import Choice

    plan = session.erasure.plan(Choice(tuple(ids)))
    while not yes:
        output.note("\n".join([f"This will be erased for good: {plan.amounts}.", "", *plan.lines(), ""]))
        answer = context.answer_to(_QUESTION)
        try:
            choice = plan.changed_by(answer)
        except BadInput as error:
            output.note(str(error))
            continue
        if choice is None:
            context.require_yes(answer)
            break
        plan = session.erasure.plan(choice)
    session.erasure.carry_out(plan)
    output.say(f"Erased {plan.amounts}.")
    if yes:  # There was no preview to name what stays. Words are left out, as this may go to a log.
        if left := sum(not item.goes for item in plan.items):
            output.note(f"Some of its words stay in {counted(left, 'other item')}. `fireside search` finds them.")
        for copy in session.vault.copies():
            output.note(f"{copy} stays, with its own sealed copy. `fireside vault discard` destroys it.")
    session.erasure.purge()


def settle(session: "Session", reply: "Reply", yes: bool) -> "Reply":
    """Answers a "forget that…" from the keyboard. Returns the reply to the last answer."""
    from assistant.views.erasure import names_items

    while reply.start.awaiting_yes:
        output.note("".join(reply).rsplit("\n\n", 1)[0] + "\n")  # Its last line asks for a reply, as we do here.
        answer = "yes" if yes else context.answer_to(_QUESTION)
        if not names_items(answer):
            context.require_yes(answer)
        reply = session.chat(answer, reply.conversation)
    return reply


def erase_everything(session: "Session", yes: bool) -> None:
    figures, copies = session.chats.statistics(), session.vault.copies()
    held = f"{counted(figures.chats, 'chat')}, {counted(figures.messages, 'message')}, {counted(figures.facts, 'fact')}"
    for copy in copies:
        output.note(f"This destroys {copy} too, which a restore, a repair or another computer left.")
    if warning := session.vault.sync_status().before_a_wipe:
        output.note(warning)
    context.confirm(f"Erase for good all that the profile {context.profile()} holds ({held}, any documents)?", yes)
    session.erasure.erase_everything()
    session.vault.discard(copies)
    output.say("Erased everything. The passphrase and the recovery key still open the empty vault.")
