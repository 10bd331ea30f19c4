"""What the app says in place of a model's words that can't be shown."""

import re
from collections.abc import Sequence

from assistant.recall.documents import Quotation
from assistant.text.display import spelled
from assistant.views.memories import Recalled

NOT_KNOWN = "You haven't told me that, as far as I can find."
NOT_SURE = "I'm not sure that you've told me."
NOT_SEEN_FROM_A_PROJECT = "I don't know that here: this project sees nothing of your other chats."
NOT_RECALLED = "I don't know that here: recall is off in this chat."
LEFT_OUT = "I was about to say something that you haven't told me, so I've left it out. Could you tell me more?"
NO_DEED = "I can't send or book anything, and nothing is scheduled or on a list unless `/agenda` shows it."
NOT_FORGOTTEN = 'I haven\'t erased anything. To have something erased, say "forget that…" and name it.'
NOT_KEPT = "This chat is incognito, so I won't remember it."
KEPT = "I do keep our chats, encrypted, on this computer."
NOT_IN_THE_DOCUMENTS = "I can't find that in your documents."
NOT_SURE_OF_THE_DOCUMENTS = "I'm not sure that your documents say."
NOR_IN_THE_DOCUMENTS = "Nor can I find it in your documents."
APART_FROM_THE_DOCUMENTS = "Leaving them aside:"
PASTE_KEPT = (
    'That is more than I can read at once, so it is attached to this chat. Ask about it, or say "Summarise this".'
)
LISTENING = "I'm here, and I'm listening. Tell me what's on your mind."


def not_known(closest: Sequence[Recalled], *, may_answer: bool) -> str:
    if not closest:
        return f"{NOT_KNOWN} Tell me, and I'll remember."
    opening = NOT_SURE if may_answer else NOT_KNOWN
    if len(closest) > 1:
        return "\n".join([f"{opening} The closest are:", *map(_line, closest)])
    return f'{opening} The closest is from {spelled(closest[0].at)}: "{closest[0].text}"'


def quoted(memories: Sequence[Recalled]) -> str:
    """With the day, since a word such as "tomorrow" is true only of that day."""
    return " ".join(
        f'On {spelled(memory.at)} {_teller(memory)}: "{memory.text}"{day_meant(memory)}' for memory in memories
    )


def cited(quotations: Sequence[Quotation]) -> str:
    return "\n\n".join(f"From {quotation.source.label}:\n> {quotation.text}" for quotation in quotations)


def without_citations(reply: str) -> str:
    return re.split(r"\n\nFrom .*:\n> ", reply, maxsplit=1)[0]


def not_in_the_documents(closest: Sequence[Quotation], *, is_sure: bool) -> str:
    if not closest:
        return NOT_IN_THE_DOCUMENTS
    return f"{NOT_IN_THE_DOCUMENTS if is_sure else NOT_SURE_OF_THE_DOCUMENTS} This comes closest.\n\n{cited(closest)}"


def listed(memories: Sequence[Recalled], *, also: bool) -> str:
    """A line each, in the order in which they were said."""
    lines = map(_line, sorted(memories, key=lambda memory: memory.at))
    return "\n".join(["You also told me:" if also else "You told me:", *lines])


def since_changed(later: Recalled) -> str:
    return f"That may be out of date. {quoted([later])}"


def day_meant(memory: Recalled) -> str:
    """Which day a word such as "yesterday" means."""
    is_told = not memory.on or memory.on == memory.at.date() or str(memory.on.day) in re.findall(r"\d+", memory.text)
    return "" if is_told or not memory.on else f" (meaning {memory.on:%A} {spelled(memory.on)})"


def masked(secret: Recalled) -> str:
    return f'{quoted([secret])} I keep that masked. Say "reveal" to see it.'


def _line(memory: Recalled) -> str:
    return f'- {spelled(memory.at)}{" (may have changed since)" * memory.outdated}: "{memory.text}"{day_meant(memory)}'


def _teller(memory: Recalled) -> str:
    who = {"user": "you told me", "assistant": "I said", None: "we talked about this"}[memory.role]
    return (f"{memory.speaker} said" if memory.speaker else who) + " (it may have changed since)" * memory.outdated
