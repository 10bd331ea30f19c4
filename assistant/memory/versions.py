"""Only the chosen version of a message is remembered."""

from msgspec.structs import replace

from assistant.memory.backlog import studied_record
from assistant.memory.redirecting import redirected
from assistant.memory.reinstating import reinstated
from assistant.records import Change, Message, Record, Studied
from assistant.vault.access import RecordEraser, facts_from


def switch(store: RecordEraser, message: Message) -> None:
    """Set aside what a message taught when another version is chosen, and bring it back with the message."""
    if studied := studied_record(store, message.id):
        (_restore if message.chosen else _withdraw)(store, message, studied)


def _withdraw(store: RecordEraser, message: Message, studied: Studied) -> None:
    taught = facts_from(store, message.id)
    is_reworded = any(m.parent == message.parent for m in store.messages(message.conversation))
    # What the user asked to have remembered outlasts an edit further up the chat.
    standing = {fact.id for fact in taught if fact.added and not is_reworded}
    taught = [fact for fact in taught if fact.id not in standing]
    rests = {fact.id: fact.without({message.id}) for fact in taught}
    roots = [fact_id for fact_id, rest in rests.items() if rest is None]
    roots += [change.id for change in store.derived(message.id, Change) if change.by not in standing]
    gone, _ = store.cascade(roots)
    # What the gate can find again need not be kept.
    decided = (f for f in taught if rests[f.id] is None and (f.added or f.edited or f.pinned or f.muted or f.asked))
    own_work = tuple(fact.unborrowed(set(fact.sources)) for fact in decided)
    put: list[Record] = [*reinstated(store, gone), *redirected(store, gone), *filter(None, rests.values())]
    store.discard(roots, put=[*put, replace(studied, withdrawn=True, set_aside=own_work)])


def _restore(store: RecordEraser, message: Message, studied: Studied) -> None:
    """Without its Studied record, the message is read again, and its words join the facts that come back."""
    facts = [replace(fact.unborrowed(set(fact.sources)), valid_until=None) for fact in studied.set_aside]
    store.discard([studied.id], put=[*facts, message])
