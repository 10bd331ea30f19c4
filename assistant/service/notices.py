"""What the user should hear of their vault, whatever they came to do."""

from collections.abc import Iterator
from contextlib import suppress

from assistant.errors import FiresideError
from assistant.records import Conversation, Record
from assistant.service.core import Core
from assistant.settings import settings_notices
from assistant.text.display import counted

_MOST_NAMED = 5


def notices(core: Core) -> Iterator[str]:
    with suppress(FiresideError):  # Whoever loads the settings says what is wrong with them.
        yield from settings_notices()
    yield from core.retention.notices()
    yield from core.folders.notices()
    yield from core.merger.notices()
    yield from core.sync.notices()
    if count := core.memory.crowded_out():
        yield (
            f"The profile has no room for {counted(count, 'pinned fact')}, which only recall can now bring up. "
            "`fireside memory list` marks which. Unpin or shorten some."
        )
    if core.vault.purge_failure:
        yield core.vault.purge_failure
    for copy in core.vault.copies():
        if copy.name.startswith("gen-"):
            yield (
                f"{copy} holds data that may be another computer's, and is left as it is. If this folder is synced, "
                "let that finish. Otherwise `fireside vault discard` destroys it."
            )
    for record_id, error in list(core.memory.set_aside().items())[:_MOST_NAMED]:
        record = core.store.get(record_id, Record)
        noun = "chat" if isinstance(record, Conversation) else type(record).__name__.lower()
        yield f"The {noun} {record_id} could not be studied ({error}), and was set aside. It is still stored."
