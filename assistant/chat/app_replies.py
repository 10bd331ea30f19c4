"""What the app says in place of a model's words that can't be shown."""

import re
from collections.abc import Sequence

from assistant.text.display import spelled
from assistant.views.memories import Recalled

NOT_KNOWN = "You haven't told me that, as far as I can find."
NOT_SURE = "I'm not sure that you've told me."
NOT_SEEN_FROM_A_PROJECT = "I don't know that here: this project sees nothing of your other chats."
NOT_RECALLED = "I don't know that here: recall is off in this chat."
LEFT_OUT = "I was about to say something that you haven't told me, so I've left it out. Could you tell me more?"
NO_DEED = "I can't set reminders or do anything outside our chats, so nothing has been scheduled, added or sent."
NOT_FORGOTTEN = 'I haven\'t erased anything. To have something erased, say "forget that…" and name it.'
NOT_KEPT = "This chat is incognito, so I won't remember it."
KEPT = "I do keep our chats, encrypted, on this computer."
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
