"""The vault's tokens, and the history of what each has read and written."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from secrets import token_hex
from threading import Lock
from time import sleep

from msgspec.structs import replace

from assistant.errors import BadInput, BadToken, NotFound
from assistant.records import Entry, Fact, Message, Project, Record, Token, TokenUse
from assistant.text.limits import check_text
from assistant.text.sentences import shorten
from assistant.text.words import fold
from assistant.vault.access import RecordWriter
from assistant.views.tokens import TokenUseView, TokenView

MOST_TOKENS = 100
MOST_READ = 5000  # The memories in one token's history. Those read longest ago make way.
SECONDS_FOR_A_WRONG_ONE = 0.25
_SECONDS_IN_LINE = 5.0
_LONGEST_NAME = 60
_SHOWN_CHARACTERS = 400
_WROTE = "remember"


class Tokens:
    def __init__(self, store: RecordWriter) -> None:
        self._store = store
        self._one_at_a_time = Lock()

    def free_name(self, typed: str) -> str:
        check_text(typed)
        name, known = " ".join(typed.split()), self._store.all(Token)
        if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
            raise BadInput(f"A token's name is 1 to {_LONGEST_NAME} printable characters. Name it after its app.")
        if any(fold(token.name) == fold(name) for token in known):
            raise BadInput(f"There is a token called “{name}” already. Revoke it, or choose another name.")
        if len(known) >= MOST_TOKENS:
            raise BadInput(f"There are {MOST_TOKENS} tokens, which is the limit. Revoke one first.")
        return name

    def add(self, name: str, project: Project | None, now: datetime, *, writes: bool) -> str:
        """Returns the secret, which is not kept."""
        secret, within = f"fireside_{token_hex(24)}", project.id if project else None
        with self._store.lock:
            self._store.put(
                Token(id=self._id(secret), name=self.free_name(name), at=now, writes=writes, project=within)
            )
        return secret

    def admit(self, secret: str) -> str:
        """The token's id. Secrets are tried one at a time, and a wrong one holds up the next."""
        if not self._one_at_a_time.acquire(timeout=_SECONDS_IN_LINE):
            raise BadToken("Too many wrong tokens are being tried. Try again in a minute.")
        try:
            return self.require(self._id(secret)).id
        except BadToken:
            sleep(SECONDS_FOR_A_WRONG_ONE)
            raise
        finally:
            self._one_at_a_time.release()

    def require(self, token_id: str) -> Token:
        self._store.require_open()
        if token := self._store.get(token_id, Token):
            return token
        raise BadToken

    def called(self, name: str) -> Token:
        for token in self._store.all(Token):
            if fold(token.name) == fold(" ".join(name.split())):
                return token
        raise NotFound("No token has that name. `fireside tokens list` shows them.")

    def project_of(self, token: Token) -> str:
        return self._store.require(token.project, Project).name if token.project else ""

    def listing(self) -> list[TokenView]:
        """By name."""
        with self._store.lock:
            return [self._view(token) for token in sorted(self._store.all(Token), key=lambda token: fold(token.name))]

    def history(self, token: Token) -> list[TokenUseView]:
        """The latest first."""
        with self._store.lock:
            uses = sorted(self._store.derived(token.id, TokenUse), key=lambda use: use.at, reverse=True)
            return [TokenUseView(use.memory, self._words(use), use.tool, use.at, use.times) for use in uses]

    def written(self, token: Token) -> list[Fact]:
        """Less those that the user has since edited, pinned or said themselves."""
        wrote = (use.memory for use in self._store.derived(token.id, TokenUse) if use.tool == _WROTE)
        facts = filter(None, (self._store.get(fact_id, Fact) for fact_id in wrote))
        return [fact for fact in facts if len(fact.quotes) == 1 and not (fact.edited or fact.pinned)]

    def note(self, token_id: str, tool: str, ids: Iterable[str], now: datetime, put: Sequence[Record] = ()) -> None:
        """In one write, before the app has its answer. It fails if the token was revoked meanwhile."""
        with self._store.lock:
            token, uses = self.require(token_id), {}
            for memory in ids:
                key = self._store.keyed_hash(f"use {token_id} {memory} {tool == _WROTE}".encode())
                times = earlier.times + 1 if (earlier := self._store.get(key, TokenUse)) else 1
                uses[key] = TokenUse(id=key, token=token_id, memory=memory, tool=tool, at=now, times=times)
            others = [
                use for use in self._store.derived(token_id, TokenUse) if use.tool != _WROTE and use.id not in uses
            ]
            excess = len(others) + len(uses) * (tool != _WROTE) - MOST_READ
            oldest = sorted(others, key=lambda use: use.at)[:excess] if excess > 0 else []
            used = replace(token, used_at=now, calls=token.calls + 1)
            self._store.discard([use.id for use in oldest], put=[*put, used, *uses.values()])

    def _id(self, secret: str) -> str:
        return self._store.keyed_hash(f"token {secret}".encode())

    def _view(self, token: Token) -> TokenView:
        uses = self._store.derived(token.id, TokenUse)
        read, project = sum(use.tool != _WROTE for use in uses), self.project_of(token)
        return TokenView(
            token.name, token.writes, project, token.at, token.used_at, token.calls, read, len(uses) - read
        )

    def _words(self, use: TokenUse) -> str:
        memory = self._store.get(use.memory, Record)
        if isinstance(memory, Entry):
            return memory.words or "A plan"
        return shorten(memory.text, _SHOWN_CHARACTERS) if isinstance(memory, Message | Fact) else ""
