"""A chat's title: a few words out of one of the user's messages, so that erasing that message takes them too."""

from collections.abc import Sequence

from assistant.memory.words import masked
from assistant.records import Message, Title, derived_id
from assistant.text.key_phrase import key_phrase

EDITION = 2  # Raise it to have every chat titled afresh in idle time.


def title_for(opening: Sequence[Message]) -> Title | None:
    """From the first message that has a subject. The caller leaves out those that show danger."""
    lone_word = None
    for n, message in enumerate(opening):
        if message.role == "user" and (text := key_phrase(masked(opening, n))):
            title = Title(
                id=derived_id("title", message.id),
                conversation=message.conversation,
                text=text,
                message_ids=(message.id,),
            )
            if " " in text or not text.isascii():
                return title
            lone_word = lone_word or title  # It may be only a greeting, or a name.
    return lone_word
