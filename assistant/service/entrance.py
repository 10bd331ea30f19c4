"""Enters and leaves a profile's vault. Every method but `to` and `may_exist` blocks, and imports what it needs."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Literal

from assistant.errors import BadInput, FiresideError, VaultLocked, WrongPassphrase
from assistant.heap import uncollected
from assistant.service import heirs
from assistant.service.alarm import Alarm
from assistant.service.credentials import KEYRING, Credential
from assistant.service.passphrases import require_strong
from assistant.settings import profile_folder

if TYPE_CHECKING:
    from assistant.service.session import ModelChoice, Session

# To take over is to enter again at once, as the process that had the vault open is ending.
Leaving = Literal["close", "lock", "take over"]
KeepUnsent = Callable[["Session"], None]


def typed_twice(passphrase: str, again: str) -> str:
    if "\ufffd" in passphrase:  # It stands for any byte, so no other terminal could type it.
        raise BadInput("Part of that passphrase was not UTF-8 text. Set the terminal to UTF-8, and type it again.")
    require_strong(passphrase)
    if passphrase != again:
        raise BadInput("The two passphrases differ. Type them again.")
    return passphrase


class Entrance:
    def __init__(
        self, profile: str, passphrase: str | None, model: "ModelChoice", rang: Callable[[], object], front_end: str
    ) -> None:
        """`front_end` names the module to import while the passphrase is being typed."""
        self.session: Session | None = None
        self.has_passphrase = passphrase is not None
        self.keyring_enabled = False  # As of the last `leave`.
        self._folder = profile_folder(profile)
        self.alarm = Alarm(self._folder, rang)
        self._passphrase = passphrase
        self._model, self._rang, self._front_end = model, rang, front_end
        self._guests_credential: Credential | None = None
        # What could not be stored waits here, for the next chance in the same vault.
        self._unsent: defaultdict[Path, list[KeepUnsent]] = defaultdict(list)
        self._lock = RLock()  # The keyring may still be answering when a passphrase is typed.

    def to(self, profile: str, passphrase: str | None) -> "Entrance":
        """It has none of this one's secrets."""
        other = Entrance(profile, passphrase, self._model, self._rang, self._front_end)
        other._unsent = self._unsent
        return other

    def may_exist(self) -> bool:
        return self._folder.exists()

    def exists(self) -> bool:
        from assistant.service import profiles

        return profiles.exists(self._folder)

    def has_neighbours(self) -> bool:
        from assistant.service import profiles

        return bool(profiles.others(self._folder.name))

    def needs_a_model(self) -> bool:
        from assistant.service.models import Models

        return self._model is None and not Models().is_ready()

    def warm_up(self) -> None:
        """Import the rest of the app while the passphrase is being typed."""
        from assistant.service import entry

        with self._lock, uncollected():
            import_module(self._front_end)
            entry.warm_up(self._folder)

    def enter_unasked(self) -> bool:
        """With the passphrase that the app was started with, or else the keyring."""
        with self._lock:
            passphrase, self._passphrase = self._passphrase, None
            if passphrase is not None and not self.exists():
                self.create(passphrase, passphrase)
            elif passphrase is not None:
                self._enter(Credential("passphrase", passphrase))
            elif self.session is None and self.exists():
                with suppress(WrongPassphrase):
                    self._enter(KEYRING)
            return self.session is not None

    def create(self, passphrase: str, again: str) -> None:
        typed_twice(passphrase, again)
        with self._lock:
            self.session = self._sessions().found(self._folder, passphrase, "window", self._model)

    def unlock(self, passphrase: str) -> None:
        with self._lock:
            if self.session is None and passphrase:
                self._enter(Credential("passphrase", passphrase))
            elif not self.enter_unasked():
                raise BadInput("Type your passphrase.")

    def recover(self, recovery_key: str, passphrase: str, again: str) -> None:
        typed_twice(passphrase, again)
        with self._lock:
            session = self._sessions().recover(self._folder, recovery_key, passphrase, "window", self._model)
            self._entered(session, Credential("passphrase", passphrase))

    def leave(self, how: Leaving, keep_unsent: KeepUnsent | None) -> None:
        with self._lock:
            session, credential = self.session, self._guests_credential
            self.session = self._guests_credential = self._passphrase = None
            self.has_passphrase = False
            self._unsent[self._folder] += filter(None, [keep_unsent])
            if session and credential and how == "take over":
                self._take_over(session, credential)
            elif session:
                self._part_from(session, lock=how == "lock")

    def call_off_take_over(self) -> None:
        heirs.disinherit(self._folder)

    def _take_over(self, session: "Session", credential: Credential) -> None:
        with heirs.as_heir(self._folder) as may_take_over:
            self._part_from(session, lock=False)
            self.warm_up()
            with suppress(WrongPassphrase):  # It has been changed since.
                if may_take_over():
                    self._enter(credential)
            if not may_take_over():
                self.leave("lock", None)

    def _part_from(self, session: "Session", *, lock: bool) -> None:
        try:
            with suppress(VaultLocked):
                self.keyring_enabled = session.vault.uses_keyring()
                self._store_unsent(session)
        finally:
            self.alarm.let_go()
            (session.lock if lock else session.close)()

    def _enter(self, credential: Credential) -> None:
        self._entered(self._sessions().enter(self._folder, credential, "window", self._model), credential)

    def _entered(self, session: "Session", credential: Credential) -> None:
        self.session, self._guests_credential = session, credential if session.is_guest else None
        with suppress(FiresideError):  # Leaving tries again, and tells why it fails.
            self._store_unsent(session)

    def _store_unsent(self, session: "Session") -> None:
        while waiting := self._unsent[self._folder]:
            waiting[0](session)
            del waiting[0]

    def _sessions(self) -> "type[Session]":
        self.warm_up()
        from assistant.service.session import Session

        return Session
