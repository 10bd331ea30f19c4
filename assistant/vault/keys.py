"""The slots that hold the master key: one for the passphrase, and one for each random secret."""

import base64
import hmac
import os
import re
import unicodedata
from typing import Annotated, NamedTuple, Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from msgspec import Meta, Struct
from msgspec.structs import replace

from assistant.errors import BadInput, FiresideError, WrongPassphrase
from assistant.vault.seals import seal, unseal

_HPKE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_RECOVERY_BYTES = 20


class Cost(Struct, frozen=True):
    """Argon2id's parameters, capped so that a header can't demand all memory or hours of work."""

    memory_kib: Annotated[int, Meta(ge=128, le=2 * 1024 * 1024)]
    passes: Annotated[int, Meta(ge=1, le=16)]
    lanes: Annotated[int, Meta(ge=1, le=16)]


ARGON2_COST = Cost(memory_kib=256 * 1024, passes=3, lanes=4)


class Keys(NamedTuple):
    master: bytes  # Replaced with each new passphrase.
    lasting: bytes  # Never replaced, and encrypts nothing.

    def __repr__(self) -> str:
        return "Keys(...)"


class PassphraseSlot(Struct, frozen=True):
    cost: Cost
    salt: Annotated[bytes, Meta(min_length=16)]
    wrapped: bytes

    @classmethod
    def make(cls, passphrase: str, keys: Keys) -> Self:
        if not passphrase:
            raise BadInput("The passphrase is empty. Choose one: four or five unrelated words work well.")
        salt = os.urandom(16)
        return cls(ARGON2_COST, salt, seal(_stretch(passphrase, salt, ARGON2_COST), b"".join(keys), "passphrase"))

    def open(self, passphrase: str) -> Keys | None:
        for spelling in _spellings(passphrase):
            if both := unseal(_stretch(spelling, self.salt, self.cost), self.wrapped, "passphrase"):
                return Keys(both[:32], both[32:])
        return None


class SecretSlot(Struct, frozen=True):
    """Wraps to a public key, so that a new master key can be put in while the secret is not at hand."""

    public: bytes
    proof: bytes  # Anyone can wrap keys of their own to `public`, but can't make this match them.
    wrapped: bytes

    @classmethod
    def make(cls, secret: bytes, keys: Keys) -> Self:
        return cls(_private_key(secret).public_key().public_bytes_raw(), _proof(secret, keys), b"").holding(keys)

    def holding(self, keys: Keys) -> Self:
        return replace(self, wrapped=_HPKE.encrypt(b"".join(keys), X25519PublicKey.from_public_bytes(self.public)))

    def open(self, secret: bytes) -> Keys | None:
        try:
            both = _HPKE.decrypt(self.wrapped, _private_key(secret))
        except (InvalidTag, ValueError):
            return None
        keys = Keys(both[:32], both[32:])
        return keys if hmac.compare_digest(self.proof, _proof(secret, keys)) else None


def digest(key: bytes, purpose: str, data: bytes = b"") -> bytes:
    return hmac.digest(key, purpose.encode() + b"\0" + data, "sha256")


def new_recovery_key() -> str:
    return "-".join(re.findall("....", base64.b32encode(os.urandom(_RECOVERY_BYTES)).decode()))


def recovery_secret(typed: str) -> bytes:
    """Reads a recovery key as people copy it. Its alphabet has no 0, 1 or 8, so those mean O, I and B."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed))).upper()
    letters = letters.translate(str.maketrans("018", "OIB"))
    if not re.fullmatch("[A-Z2-7]{32}", letters):
        raise WrongPassphrase("That is not a recovery key, which has eight groups of four letters and digits.")
    return base64.b32decode(letters)


def _spellings(passphrase: str) -> list[str]:
    """As given, then as the app once took it when typed, and when pasted. Most passphrases have only one."""
    typed = "".join(filter(str.isprintable, passphrase))
    pasted = re.sub("[\u202a-\u202e\u2066-\u2069]", "\ufffd", passphrase)
    return list(dict.fromkeys([passphrase, typed, pasted]))


def _stretch(passphrase: str, salt: bytes, cost: Cost) -> bytes:
    try:
        material = unicodedata.normalize("NFKC", passphrase).encode()
    except UnicodeEncodeError:
        raise BadInput("The passphrase is not valid text. Set the terminal or the file to UTF-8.") from None
    argon = Argon2id(salt=salt, length=32, iterations=cost.passes, lanes=cost.lanes, memory_cost=cost.memory_kib)
    try:
        return argon.derive(material)
    except MemoryError:
        raise FiresideError(f"Unlocking needs {cost.memory_kib // 1024} MB of memory. Close other programs.") from None


def _private_key(secret: bytes) -> X25519PrivateKey:
    return X25519PrivateKey.from_private_bytes(digest(secret, "slot key"))


def _proof(secret: bytes, keys: Keys) -> bytes:
    return digest(secret, "slot proof", keys.lasting)
