"""vault.json: the format, the key slots, and which generation is current."""

import hashlib
import hmac
from collections.abc import Callable
from secrets import token_hex
from typing import Annotated, Self

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from assistant.errors import FiresideError, VaultDamaged, WrongPassphrase
from assistant.vault.keys import Keys, PassphraseSlot, SecretSlot, digest, recovery_secret
from assistant.vault.seals import new_key

# Append only. MIGRATIONS[n] turns a record's JSON of format n + 1 into that of the next format. They are applied as
# records are read, and a vault of an older format is rewritten when it is unlocked.
MIGRATIONS: list[Callable[[bytes], bytes]] = [
    lambda json: json,  # Format 2 only adds, but a program that knows format 1 would miss the additions when it erases.
]

HEADER = "vault.json"
RUN_REPAIR = "Run `fireside vault repair`."
LET_IT_SYNC = "If its folder is being synced, let that finish first."
WRONG_PASSPHRASE = "Wrong passphrase. Try again, or use your recovery key: `fireside vault recover`."


def current_format() -> int:
    return len(MIGRATIONS) + 1


class _Versioned(Struct):
    format: int


class Header(Struct, frozen=True, forbid_unknown_fields=True):
    format: Annotated[int, Meta(ge=1)]
    vault: str
    passphrase: PassphraseSlot
    recovery: SecretSlot
    keyring: SecretSlot | None = None
    generation: Annotated[str, Meta(pattern=r"\Agen-[0-9a-f]{16}\Z")] = "gen-" + "0" * 16
    rewrites: int = 0  # Tells the later of two headers.
    changes: int = 0  # The generation holds at least this many, or it has been cut short.
    origin: bytes | UnsetType = UNSET  # In a backup, a keyed hash of its folder's path: a copy has the same `vault`.
    follows: tuple[bytes, ...] | UnsetType = UNSET  # In a shared folder, a proof for each master key before this one.
    mac: bytes = b""
    checksum: bytes = b""  # Needs no key, and so tells a damaged header from a wrong passphrase.

    @classmethod
    def new(cls, passphrase: str, recovery_key: str) -> tuple[Self, Keys]:
        keys = Keys(new_key(), new_key())
        slots = PassphraseSlot.make(passphrase, keys), SecretSlot.make(recovery_secret(recovery_key), keys)
        return cls(current_format(), token_hex(16), *slots), keys

    @classmethod
    def parse(cls, content: bytes) -> Self:
        try:
            if (found := msgspec.json.decode(content, type=_Versioned).format) > current_format():
                raise FiresideError(
                    f"This was written by a newer Fireside, in format {found}; this one reads up to format "
                    f"{current_format()}. Nothing was changed. Update Fireside."
                )
            header = msgspec.json.decode(content, type=cls)
            if header.checksum == header._checksum():
                return header
        except (msgspec.DecodeError, UnicodeDecodeError):
            pass
        raise VaultDamaged(f"The vault's header, vault.json, is damaged. {RUN_REPAIR}")

    def encode(self, keys: Keys) -> bytes:
        signed = replace(self, mac=self._mac(keys))
        return msgspec.json.format(msgspec.json.encode(replace(signed, checksum=signed._checksum()))) + b"\n"

    def unlock(self, passphrase: str) -> Keys:
        if (keys := self.passphrase.open(passphrase)) is None:
            raise WrongPassphrase(WRONG_PASSPHRASE)
        return self.checked(keys)

    def unlock_with_recovery_key(self, recovery_key: str) -> Keys:
        if (keys := self.recovery.open(recovery_secret(recovery_key))) is None:
            raise WrongPassphrase("That recovery key does not open this vault. Check it for a mistyped letter.")
        return self.checked(keys)

    def checked(self, keys: Keys) -> Keys:
        if not self.is_signed_with(keys):
            raise VaultDamaged(f"The vault's header, vault.json, has been altered. {RUN_REPAIR}")
        return keys

    def is_signed_with(self, keys: Keys) -> bool:
        return hmac.compare_digest(self.mac, self._mac(keys))

    def migrated(self, json: bytes) -> bytes:
        """A record that was stored under this header, in today's format."""
        for migrate in MIGRATIONS[self.format - 1 :]:
            json = migrate(json)
        return json

    def with_passphrase(self, passphrase: str, old: Keys) -> tuple[Self, Keys]:
        """The master key changes too, or an old header would open what is written from now on."""
        keys = Keys(new_key(), old.lasting)
        return replace(
            self,
            passphrase=PassphraseSlot.make(passphrase, keys),
            recovery=self.recovery.holding(keys),
            keyring=self.keyring.holding(keys) if self.keyring else None,
        ), keys

    def with_recovery_key(self, recovery_key: str, keys: Keys) -> Self:
        return replace(self, recovery=SecretSlot.make(recovery_secret(recovery_key), keys))

    def successor(self) -> Self:
        generation = f"gen-{token_hex(8)}"
        return replace(
            self,
            format=current_format(),
            generation=generation,
            rewrites=self.rewrites + 1,
            changes=0,
            origin=UNSET,
            follows=UNSET,
        )

    def purpose(self, part: str) -> str:
        """The associated data that ties a ciphertext to its place."""
        return f"fireside/{self.format}/{self.vault}/{self.generation}/{part}"

    def _mac(self, keys: Keys) -> bytes:
        return digest(keys.master, "header", msgspec.json.encode(replace(self, mac=b"", checksum=b"")))

    def _checksum(self) -> bytes:
        return hashlib.sha256(msgspec.json.encode(replace(self, checksum=b""))).digest()
