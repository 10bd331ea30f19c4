"""Messages with their entries, as a turn stores them, whatever the reader would make of the words."""

from datetime import date, timedelta

from assistant.records import Conversation, Entry, Message, aware


def on(days):
    return date.today() + timedelta(days)


def told(session, chat, act, words="", *, ago=0, project="", **fields):
    """Returns the entry."""
    store, at = session._core.store, aware(None) - timedelta(ago)
    before = store.messages(chat)
    message = Message(
        conversation=chat,
        text=f"Okay then: {words}",
        role="user",
        at=at,
        position=len(before),
        parent=before[-1].id if before else None,
        planner="item",
    )
    entry = Entry(act=act, at=at, message_id=message.id, words=words, **{"asked_for": True, **fields})
    store.put(store.get(chat, Conversation) or Conversation(id=chat, at=at, project=project), message, entry)
    return entry


def listed(session, now=None):
    return {name: [item.text for item in items] for name, items in session.lists(now).items()}


def coming(session, days=60):
    return [(item.text, item.on) for item in session.agenda(on(0), on(days))]
