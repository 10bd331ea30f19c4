"""What the service tells its windows. None holds a user's words: a window reads again whatever it shows."""

from msgspec import Struct


class _Event(Struct, frozen=True, tag=True):
    pass


class ChatsChanged(_Event, frozen=True):
    pass


class MemoryChanged(_Event, frozen=True):
    """Facts, episodes, reflections or documents."""


class PlansChanged(_Event, frozen=True):
    """The agenda, a reminder or a list. Whoever changed it hears too, as its alarm must follow."""


class WordsErased(_Event, frozen=True):
    """A window must drop any copy that it holds."""


class SettingsChanged(_Event, frozen=True):
    pass


class ActivityChanged(_Event, frozen=True):
    pass


class NoticesChanged(_Event, frozen=True):
    pass


class IdleWorkFailed(_Event, frozen=True):
    reason: str


class Dismissed(_Event, frozen=True):
    """The window has a few seconds to store its drafts and leave."""

    locked: bool  # Otherwise the process that had the vault open is only ending.


Event = (
    ChatsChanged
    | MemoryChanged
    | PlansChanged
    | WordsErased
    | SettingsChanged
    | ActivityChanged
    | NoticesChanged
    | IdleWorkFailed
    | Dismissed
)
