"""What a vault holds: plain frozen data. Class names and fields are the stored format."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, date, datetime, time
from hashlib import blake2b
from secrets import token_hex
from typing import Literal, Self

from msgspec import Struct, field
from msgspec.structs import replace

from assistant.attributes import ATTRIBUTES
from assistant.errors import BadInput

LEARNER = 2  # Raise it when learning changes, and every vault is relearned.

Role = Literal["user", "assistant"]
MemoryAction = Literal["remember", "forget", "mute", "reveal", "dispute"]
How = Literal["replaces", "ends", "reports"]
DateOrder = Literal["day first", "month first"]
FactKind = Literal[
    "name",
    "health",
    "fact",
    "preference",
    "decision",
    "instruction",
    "temporary",
    "state",
    "plan",
    "event",
    "reference",
]


def new_id() -> str:
    return token_hex(8)


def derived_id(*parts: object) -> str:
    """Two computers that derive a record from the same things give it the same id. No part may be the user's words."""
    return blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


def studied_id(message_id: str) -> str:
    return f"studied-{message_id}"


def aware(moment: datetime | None) -> datetime:
    """The present for None, and local time for a naive moment."""
    if moment is None:
        return datetime.now().astimezone()
    if not isinstance(moment, datetime):
        raise BadInput(f"A time must be a datetime, not {type(moment).__name__}.")
    if not MINYEAR < moment.year < MAXYEAR:
        raise BadInput("That time is at the very end of the calendar. Give one from the year 2 to 9998.")
    return moment if moment.utcoffset() is not None else moment.astimezone()


@dataclass(frozen=True)
class NewMessage:
    """A message to store. `speaker` names the author in a chat between people."""

    conversation: str | None
    text: str
    role: Role = "user"
    speaker: str | None = None
    at: datetime | None = None


class Record(Struct, frozen=True, kw_only=True, tag=True, omit_defaults=True, gc=False):
    id: str = field(default_factory=new_id)

    @property
    def sources(self) -> tuple[str, ...]:
        """The ids of the records that this one was derived from."""
        return ()

    def without(self, erased: Set[str]) -> Self | None:
        """What is left once some of its sources are erased: nothing, unless a kind can drop just their part."""
        return None


class Conversation(Record, frozen=True, kw_only=True):
    """A chat. Its id is the key that callers use."""

    at: datetime
    name: str = ""  # Chosen by the user. A title made from messages is a Title.
    pinned: bool = False
    project: str = ""
    instructions: str = ""
    model: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    teaches: bool = True  # False for a chat that is kept and searched, but that nothing is learned from.
    used_at: datetime | None = None  # For retention, if it was used later than its messages show.
    recalls: bool = True
    archived: bool = False
    day: date | None = None  # It is this day's page of the journal, where messages get no reply.


class Project(Record, frozen=True, kw_only=True):
    """Chats, facts and documents belong to it by its name. One from the first release has no record, and no wall."""

    name: str
    instructions: str = ""
    walled: bool = True  # It sees nothing of the user's other life.


class Message(Record, frozen=True, kw_only=True):
    conversation: str
    text: str
    role: Role
    at: datetime
    position: int  # Order within the chat. Versions of one message share a position and a parent.
    parent: str | None = None
    chosen: bool = True  # False for versions that are kept, but neither shown nor remembered.
    returns_with_parent: bool = False  # It was the chosen version when its parent was set aside.
    speaker: str | None = None
    answers: str | None = None  # The message that our model wrote this reply to.
    thinking: str = ""
    stopped: bool = False
    cut_short: bool = False  # By the limit on its length.
    recalled: tuple[str, ...] = ()  # Ids, not words, so that erasing a memory leaves nothing of it here.
    cited: tuple[str, ...] = ()  # The ids of the passages of documents that it was given.
    danger: str = ""  # The kind, if the user's words show that a life is in danger, or a reply was given such words.
    screened: bool = False  # It was read for danger before it was stored.
    learn: bool | None = None  # The setting when it was stored, if that is known.
    request: MemoryAction | None = None  # What it, or the message that it answers, asked of memory in plain words.
    rest_from: int = 0  # Where that request ends.
    planner: str = ""  # What the planner took it for as it was sent, or "-". On a reply, the planner wrote all of it.
    unvetted: bool = False  # Its computer has yet to hear of an erasure, and search it for the words. No model sees it.

    @property
    def rest(self) -> str:
        return self.text[self.rest_from :]

    @property
    def is_aside(self) -> bool:
        """It is about what the user would not hear of, so it stays in its chat."""
        return self.request not in (None, "remember")

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.conversation, self.answers) if self.answers else (self.conversation,)


class Quote(Struct, frozen=True, omit_defaults=True, gc=False):
    """The user's own words, with secrets masked. Without a message, they were given to `remember`."""

    text: str
    at: datetime
    message_id: str | None = None
    codes: tuple[tuple[str, str], ...] = ()  # References with their labels, such as ("order", "7731-AB").


class Someone(Struct, frozen=True, omit_defaults=True, gc=False):
    """A person, pet or thing, in the user's words. With neither, it is not known who."""

    relation: str = ""
    name: str = ""

    def __str__(self) -> str:
        return f"{self.relation} {self.name}".strip()

    def within(self, text: str) -> "Someone":
        """Less the words that this text lacks."""
        return Someone(*(words if words.lower() in text.lower() else "" for words in (self.relation, self.name)))


class Fact(Record, frozen=True, kw_only=True):
    quotes: tuple[Quote, ...]  # Oldest first; a repeat adds one.
    kind: FactKind = "fact"
    subject: Literal["user", "other"] = "user"
    who: Someone | None = None  # Whom it is about, unless that is its writer.
    who_from: str | None = None  # An earlier message, if those words are from there.
    attribute: str | None = None
    value: str = ""  # A few words of the first quote, or of the user's edit.
    former: bool = False  # It says that the value no longer holds.
    names: Someone | None = None  # Whom the value introduces.
    sense: bytes = b""  # Its attribute as a vector, which also joins those that have no name in common.
    learner: int = 0  # The version that read it.
    confidence: float = 1.0
    status: Literal["kept", "review"] = "kept"
    edited: str = ""  # The user's own wording, which outranks the quotes.
    pinned: bool = False
    muted: bool = False
    project: str = ""
    on: date | None = None
    valid_until: datetime | None = None  # When it was replaced or ended.
    fades_at: datetime | None = None
    speaker: str | None = None
    delicate: bool = False  # A confidence: health, money, sex, grief or trouble with the law.
    over_on: date | None = None  # The last day of a coming event, after which it can be asked about.
    asked: bool = False
    # The question or earlier fact without which the words make no sense.
    context: Quote | None = field(default=None, name="about")
    reworded: str | None = None  # By a chat model, and checked. Empty if its wording was refused.
    screened: bool = False  # Wording that no message holds, from `remember` or an edit, was read for danger.
    added: bool = False  # The user asked for it to be remembered.
    edit_of: str | None = None  # This is that fact as one computer edited it, before another's edit won.

    @property
    def text(self) -> str:
        said = self.quotes[0].text
        if self.who and str(self.who) and not str(self.who.within(said)):
            said += f" (about: {self.who})"
        if self.context:
            said += f" ({'in reply to' if self.context.text.endswith('?') else 'correcting'}: {self.context.text})"
        return self.edited or self.reworded or said

    @property
    def at(self) -> datetime:
        return self.quotes[-1].at

    @property
    def since(self) -> datetime:
        return self.quotes[0].at

    @property
    def message_ids(self) -> tuple[str, ...]:
        return tuple(quote.message_id for quote in self.quotes if quote.message_id)

    @property
    def sources(self) -> tuple[str, ...]:
        borrowed = (self.context.message_id if self.context else None, self.who_from, self.edit_of)
        return tuple(dict.fromkeys((*self.message_ids, *filter(None, borrowed))))

    def without(self, erased: Set[str]) -> Self | None:
        quotes = tuple(quote for quote in self.quotes if quote.message_id not in erased)
        return self.resting_on(quotes).unborrowed(erased) if quotes and self.edit_of not in erased else None

    def resting_on(self, quotes: tuple[Quote, ...]) -> Self:
        """With some of its quotes, and no word that only the others had."""
        if quotes[0] == self.quotes[0]:
            return replace(self, quotes=quotes)
        said = f"{self.edited} {quotes[0].text}"
        return replace(
            self,
            quotes=quotes,
            who=self.who and self.who.within(said),
            who_from=None,
            attribute=self.attribute_within(said),
            value=self.value if self.value.lower() in said.lower() else "",
            names=self.names and self.names.within(said),
            context=None,
            reworded=None,
        )

    def cut_loose(self, erased: Set[str]) -> Self:
        """With the words of these messages, but no longer resting on them."""
        quotes = tuple(replace(q, message_id=None) if q.message_id in erased else q for q in self.quotes)
        loose = replace(self, quotes=quotes).unborrowed(erased)
        who, names = (said and said.within(loose.text) for said in (loose.who, loose.names))  # No more than is shown.
        return replace(loose, who=who, names=names, attribute=loose.attribute_within(loose.text))

    def unborrowed(self, messages: Set[str]) -> Self:
        """Less the words that it took from these earlier messages."""
        said = f"{self.edited} {self.quotes[0].text}"
        if self.context and self.context.message_id in messages:
            self = replace(self, context=None, reworded=None, attribute=self.attribute_within(said))
        if self.who and self.who_from in messages:
            self = replace(self, who=self.who.within(said), who_from=None, reworded=None)
        return self

    def attribute_within(self, text: str) -> str | None:
        """One that is not listed is in the user's words, and goes with them."""
        return self.attribute if self.attribute in ATTRIBUTES or (self.attribute or "") in text.lower() else None

    @property
    def was_asked_for(self) -> bool:
        """To be remembered. The first release marked that only by a quote with no message."""
        return self.added or len(self.message_ids) < len(self.quotes)

    @property
    def outlasts_retention(self) -> bool:
        return self.pinned or self.was_asked_for or bool(self.edited)

    @property
    def is_own_name(self) -> bool:
        return (self.kind, self.subject, self.former) == ("name", "user", False)

    @property
    def in_profile(self) -> bool:
        """Whether it is of a sort that every prompt holds."""
        to_address = self.attribute in ("pronouns", "nickname") and not self.former and self.subject == "user"
        always = self.kind in ("instruction", "temporary") or self.is_own_name or to_address
        return self.pinned or (always and self.speaker is None)

    def outdated(self, now: datetime) -> bool:
        return self.valid_until is not None and self.valid_until <= now

    def holds(self, now: datetime) -> bool:
        faded = self.fades_at is not None and self.fades_at <= now and not self.pinned
        return not faded and not self.outdated(now)


class Change(Record, frozen=True, kw_only=True):
    """Why a fact became history. The fact's `valid_until` is the time of its earliest Change."""

    fact: str
    how: How
    by: str  # The newer fact.
    at: datetime
    message_id: str | None = None
    asked_for: bool = False  # The user made it, as a correction.

    @classmethod
    def of(cls, fact: str, how: How, by: str, at: datetime, message_id: str | None, asked_for: bool = False) -> Self:
        return cls(
            id=derived_id(fact, by), fact=fact, how=how, by=by, at=at, message_id=message_id, asked_for=asked_for
        )

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.fact, self.by, self.message_id) if self.message_id else (self.fact, self.by)


class Studied(Record, frozen=True, kw_only=True):
    """Learning has seen this message, and only a later learner looks at it again."""

    message_id: str
    learner: int = 0
    opens_game: bool = False  # It sets up a role-play, or asks for the next turns to be translated.
    date_order: DateOrder | None = None  # As a date such as 25/12 shows it.
    pretend: bool = False  # Part of a story or a role-play, as the next turns may be too.
    ignored: bool = False  # Learning was switched off.
    withdrawn: bool = False  # Another version was chosen since.
    set_aside: tuple[Fact, ...] = ()  # Its facts with the user's changes, until this version is chosen again.
    screened: bool = False  # It was read for danger too, which older vaults have yet to do.
    tracked: bool = False  # The planner has read it too.

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.message_id,)


class Barred(Record, frozen=True, kw_only=True):
    """Its id is a keyed hash of words, and their time, that the user rejected or had forgotten."""


class Feedback(Record, frozen=True, kw_only=True):
    """The user kept or rejected a fact, which tunes the gates."""

    message_id: str  # For a change that was undone, what made it: that may be a fact with no message.
    text: str
    kept: bool
    undid_change: bool = False
    features: bytes = b""  # The fact reader's view of the text, filled in while idle.
    learner: int = 0  # The version whose view that is.

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.message_id,)


class Reflection(Record, frozen=True, kw_only=True):
    """Something noticed across chats. It shapes replies only once approved."""

    key: str  # What it is about, so that a dismissed one is not proposed again.
    text: str
    evidence: tuple[Quote, ...]
    status: Literal["proposed", "approved", "dismissed"] = "proposed"

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(quote.message_id for quote in self.evidence if quote.message_id)

    def without(self, erased: Set[str]) -> Self | None:
        evidence = tuple(quote for quote in self.evidence if quote.message_id not in erased)
        return replace(self, evidence=evidence) if len(evidence) > 1 else None


class Outlined(Record, frozen=True, kw_only=True):
    """A chat's episodes and title are up to date while its chosen messages have this digest."""

    conversation: str
    digest: str

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.conversation,)


class Episode(Record, frozen=True, kw_only=True):
    """One stretch of a chat on one topic."""

    conversation: str
    message_ids: tuple[str, ...]
    title: str
    summary: str
    at: datetime
    polished: bool = False  # A chat model has had its turn at the summary.

    @property
    def text(self) -> str:
        return f"{self.title}: {self.summary}"

    @property
    def sources(self) -> tuple[str, ...]:
        return self.message_ids


class Title(Record, frozen=True, kw_only=True):
    """A chat's title, made from its messages."""

    conversation: str
    text: str
    message_ids: tuple[str, ...]

    @property
    def sources(self) -> tuple[str, ...]:
        return self.message_ids


class Embedding(Record, frozen=True, kw_only=True):
    """The vectors of a message, fact or episode. The vault hands these to the index, and keeps no copy."""

    of: str
    encoder: str
    vectors: bytes
    checksum: int | None = None  # Of the words, if they are a fact's or an episode's, which may change.

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.of,)


class Draft(Record, frozen=True, kw_only=True):
    conversation: str
    text: str
    at: datetime | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.conversation,)


class Verdict(Record, frozen=True, kw_only=True):
    """The user's word that a memory did not belong under a reply."""

    question: str
    memory: str
    wrong: bool  # Otherwise merely irrelevant.

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.question, self.memory)


class TurnLog(Record, frozen=True, kw_only=True):
    reply: str
    at: datetime
    prompt_tokens: int
    reply_tokens: int
    first_token_seconds: float
    seconds: float
    memories: int
    corrected: bool = False  # The user's message said that the reply before had misunderstood.

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.reply,)


class Document(Record, frozen=True, kw_only=True):
    """A file that was added as knowledge. Its words are in its passages."""

    name: str
    path: str
    at: datetime
    conversation: str | None = None  # The only chat that may draw on it.
    message: str | None = None  # The one that it was pasted into, and goes with.
    day: date | None = None  # The one that a daily note is for.
    project: str = ""
    edition: bytes = b""  # The marks of its passages' ids, by which those of another reading are told from them.

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.conversation, self.message)))


class Passage(Record, frozen=True, kw_only=True):
    """Its id is its document's, a colon and a hash of its words, so it outlasts changes elsewhere in the file."""

    document: str
    position: int
    text: str
    heading: str = ""  # With those above it, as in "Rent › Deposit".
    place: str = ""  # Such as "page 3" or "lines 10–24".

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.document,)


class WatchedFolder(Record, frozen=True, kw_only=True):
    path: str
    project: str | None = None  # Its id, so that this goes with it.
    inodes: dict[str, str] = {}  # By a keyed hash of each inner folder's path.

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.project,) if self.project else ()


class SeenFile(Record, frozen=True, kw_only=True):
    """A watched file as it was last read. Its id is a keyed hash of the path, and it holds no name or words.

    It outlives a document that the user removes, which is how that one is kept from coming back.
    """

    folder: str
    project: str | None = None
    stamp: str = ""  # Its size and times.
    digest: str = ""  # A keyed hash of its bytes, by which it is known under a new name.
    document: str | None = None
    trouble: str = ""  # Why it was refused, or what was left out.
    refused: bool = False
    told: bool = False

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.project,) if self.project else ()


class Held(Record, frozen=True, kw_only=True):
    """Something that was imported or exported. This outlives it, so that no import brings it back once erased.

    The id is a keyed hash of that thing's id, and for a chat `parts` holds those of its messages' ids.
    """

    parts: bytes = b""


class Timing(Struct, frozen=True, omit_defaults=True, gc=False):
    """By the clock on the wall, wherever the user is then, unless it has a zone."""

    on: date
    at: time | None = None
    until: date | None = None  # The last day of a stretch, or of a series.
    rule: str = ""  # How it recurs, as an iCalendar RRULE.
    zone: str = ""
    vague: bool = False  # It is some time in that stretch.


class Amount(Struct, frozen=True, omit_defaults=True, gc=False):
    sort: Literal["spent", "saved", "earned", "measure"]
    numbers: tuple[str, ...]  # Decimals. A reading such as 120/80 has two.
    unit: str = ""
    category: str = ""


Act = Literal["event", "reminder", "task", "item", "list", "move", "snooze", "did", "fix", "drop", "count", "uncount"]


class Entry(Record, frozen=True, kw_only=True):
    """One thing that a message, or a key in the app, did to the agenda, a list or the log. They are played in order.

    It holds only its own message's words, so it names other entries by id, and does without them once they are erased.
    """

    act: Act
    at: datetime
    place: int = 0  # Within its message.
    message_id: str | None = None
    words: str = ""
    target: str | None = None  # The entry that began what this one changes.
    listed: str = ""  # The name of its list or tally. For a count, the question's topic.
    beside: str | None = None  # An entry whose list it joins. For a count, the question.
    when: Timing | None = None  # With "did" or "drop" of a series, only these days are meant.
    amount: Amount | None = None
    asked_for: bool = False  # Otherwise it was said in passing.
    rings: bool = False  # It was set in the app, and not read from a history.
    rung: datetime | None = None
    undone: bool = False
    loose: bool = False  # Retention erased its message.
    project: str = ""  # Of a loose one. Any other is in the project of its chat.

    @property
    def sources(self) -> tuple[str, ...]:
        question = self.beside if self.act in ("count", "uncount") else None
        return tuple(filter(None, (self.message_id or self.target, question)))


class Lapsed(Struct, frozen=True, gc=False):
    """What retention has erased."""

    at: datetime
    chats: int
    messages: int
    facts: int
    told: bool = False


class RetentionRule(Record, frozen=True, kw_only=True):
    days: int
    trusted: datetime  # The latest reading of the clock that is believed.
    doubted: datetime | None = None  # One far from that, which a later reading has yet to bear out.
    lapsed: Lapsed | None = None


class Token(Record, frozen=True, kw_only=True):
    """Lets another app on this computer use the memory. Its id is a keyed hash of the secret, which is not kept."""

    name: str
    at: datetime
    writes: bool = False
    project: str | None = None  # Its id, so that this goes with it.
    used_at: datetime | None = None
    calls: int = 0

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.project,) if self.project else ()


class TokenUse(Record, frozen=True, kw_only=True):
    """An app was given a message, fact or plan, or wrote a fact. It holds no words, and goes with that memory."""

    token: str
    memory: str
    tool: str
    at: datetime  # The last time.
    times: int = 1

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.token, self.memory)


# To forget takes a thing's echoes with it, and to erase does not. A wipe erases everything.
Cause = Literal["discarded", "expired", "erased", "forgotten", "wiped"]


class Removal(Record, frozen=True, kw_only=True):
    """What one change took away, so that no copy brings it back. For each record: a hash of its id, and its life."""

    cause: Cause
    marks: bytes = b""


class Version(Struct, frozen=True, omit_defaults=True, gc=False):
    """Kept beside a record, to tell which of two copies has the later word on each part."""

    life: int = 0  # It rises when an id is used again after a Removal.
    stamps: dict[str, int] = {}  # When each part last changed, in microseconds, and later than all that it knew of.
    edits: tuple[int, ...] = ()  # The stamps of the user's edits of a fact that this one knows of, in order.


class Computer(Struct, frozen=True, gc=False):
    name: str
    synced: datetime  # By its own clock.
    files: int  # How many it has written, which tells the later of two reports.


class SyncState(Record, frozen=True, kw_only=True):
    """A vault that syncs has one. It is this computer's own."""

    sent: int | None = None  # The last turn whose changes are in the shared folder.
    heads: frozenset[bytes] = frozenset()  # The files, read or written, that no other of those follows.
    masters: frozenset[bytes] = frozenset()  # The master keys that the folder has been sealed with.
    computers: dict[str, Computer] = {}


class Heard(Record, frozen=True, kw_only=True):
    """The ids of files in the shared folder whose changes this vault has."""

    files: frozenset[bytes]


class Joined(Record, frozen=True, kw_only=True):
    """Its id is a hash of files that another computer left in the vault's folder, and whose changes this vault has."""


_Library = Document | Passage | WatchedFolder | SeenFile | Held
_Syncing = Removal | SyncState | Heard | Joined
_Learned = Change | Studied | Barred | Feedback | Reflection | Outlined
_Chat = Project | Conversation | Message | Title | Draft | Verdict | TurnLog
AnyRecord = (
    _Chat | Fact | Episode | Embedding | Entry | _Learned | _Library | RetentionRule | Token | TokenUse | _Syncing
)
