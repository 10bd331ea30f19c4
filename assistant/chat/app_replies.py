"""What the app says in place of a model's words that can't be shown."""

from collections.abc import Sequence

from assistant.text.display import spelled
from assistant.views.memories import Recalled

NOT_KNOWN = "You haven't told me that, as far as I can find."
NOT_SURE = "I'm not sure that you've told me."
LEFT_OUT = "I was about to say something that you haven't told me, so I've left it out. Could you tell me more?"
NO_DEED = "I can't set reminders or do anything outside our chats, so nothing has been scheduled, added or sent."
NOT_FORGOTTEN = 'I haven\'t erased anything. To have something erased, say "forget that…" and name it.'
NOT_KEPT = "This chat is incognito, so I won't remember it."
KEPT = "I do keep our chats, encrypted, on this computer."
LISTENING = "I'm here, and I'm listening. Tell me what's on your mind."


def not_known(closest: Recalled | None, *, may_answer: bool) -> str:
    if closest is None:
        return f"{NOT_KNOWN} Tell me, and I'll remember."
    return f'{NOT_SURE if may_answer else NOT_KNOWN} The closest is from {spelled(closest.at)}: "{closest.text}"'


def quoted(memories: Sequence[Recalled]) -> str:
    """With the day, since a word such as "tomorrow" is true only of that day."""
    return " ".join(f'On {spelled(memory.at)} {_teller(memory)}: "{memory.text}"' for memory in memories)


def masked(secret: Recalled) -> str:
    return f'{quoted([secret])} I keep that masked. Say "reveal" to see it.'


def _teller(memory: Recalled) -> str:
    who = {"user": "you told me", "assistant": "I said", None: "we talked about this"}[memory.role]
    return (f"{memory.speaker} said" if memory.speaker else who) + " (it may have changed since)" * memory.outdated
