import json
import shutil

import msgspec
import pytest
from msgspec.structs import replace

from assistant.errors import BadInput, FiresideError, VaultDamaged, WrongPassphrase
from assistant.vault import keys
from assistant.vault.folder import read_header
from assistant.vault.generation import read_key
from assistant.vault.header import Header
from assistant.vault.keys import ARGON2_COST, Keys, SecretSlot, recovery_secret
from assistant.vault.vault import Vault
from tests.vault.helpers import CHAT, PASSPHRASE, by_id, contents, generation, holders, message, recovered, reopened


def test_the_real_cost_is_stored_and_used(path, monkeypatch):
    argon, used = keys.Argon2id, []
    monkeypatch.setattr(keys, "Argon2id", lambda **given: used.append(given) or argon(**given))
    monkeypatch.setattr(keys, "ARGON2_COST", ARGON2_COST)
    Vault.create(path, PASSPHRASE).close()
    stored = json.loads((path / "vault.json").read_bytes())["passphrase"]["cost"]
    assert stored == {"memory_kib": 262_144, "passes": 3, "lanes": 4}
    assert {(given["memory_cost"], given["iterations"], given["lanes"]) for given in used} == {(262_144, 3, 4)}


def test_a_header_cannot_demand_unbounded_memory(vault, path):
    header, held = vault._writer.generation.header, vault._writer.generation.keys
    vault.close()
    greedy = replace(header.passphrase, cost=keys.Cost(memory_kib=2**31, passes=1, lanes=1))
    (path / "vault.json").write_bytes(replace(header, passphrase=greedy).encode(held))
    with pytest.raises(VaultDamaged):
        Vault.open(path, PASSPHRASE)


@pytest.mark.parametrize("taken_as", ["a\u200cb\u00a0c\u202ad", "abcd", "a\u200cb\u00a0c\ufffdd"])
def test_a_passphrase_opens_what_the_app_once_made_of_it(path, taken_as):
    Vault.create(path, taken_as).close()
    with Vault.open(path, "a\u200cb\u00a0c\u202ad") as vault:
        assert vault.check_passphrase("abcd") == (taken_as == "abcd")


def test_a_passphrase_matches_however_its_accents_were_typed(path):
    Vault.create(path, "caf\u00e9 Ａ").close()
    with Vault.open(path, "cafe\u0301 A") as vault:
        assert not vault.check_passphrase("cafe A")
        assert vault.check_passphrase("caf\u00e9 A")
        assert vault.recovery_key is None


def test_after_a_change_the_recovery_key_works_and_the_old_header_opens_nothing(vault, path, tmp_path):
    recovery_key, marker, old = vault.recovery_key, vault.keyed_hash(b"x"), read_header(path)
    old_bytes, old_keys = (path / "vault.json").read_bytes(), old.unlock(PASSPHRASE)
    assert read_key(generation(path) / "key", old, old_keys)
    vault.commit([CHAT])
    vault.change_passphrase("new")
    vault.commit([message(1)])
    vault.close()

    with pytest.raises(WrongPassphrase):
        Vault.open(path, PASSPHRASE)
    assert read_key(generation(path) / "key", read_header(path), old_keys) is None
    assert holders(path, msgspec.json.encode(old.passphrase.wrapped)) == []
    copy = shutil.copytree(path, tmp_path / "copy")
    (copy / "vault.json").write_bytes(old_bytes)
    with pytest.raises(VaultDamaged, match="older"):
        Vault.open(copy, PASSPHRASE)

    with recovered(path, recovery_key, "newer") as again:
        assert contents(again) == by_id([CHAT, message(1)])
        assert again.keyed_hash(b"x") == marker != again.keyed_hash(b"y")
    assert len(reopened(path, "newer")) == 2


def test_keyed_hashes_differ_between_vaults(vault, tmp_path):
    with Vault.create(tmp_path / "other", PASSPHRASE) as other:
        assert other.keyed_hash(b"x") != vault.keyed_hash(b"x")


def test_a_recovery_key_is_read_as_people_copy_it():
    key = "ABIO-2345-67XY-ZZZZ-ABIO-2345-67XY-ZZZZ"
    for typed in (key.lower(), key.replace("-", " "), key.replace("-", "–"), f"\ufeff {key}\r\n", key.replace("-", "")):
        assert recovery_secret(typed) == recovery_secret(key)
    assert recovery_secret(key.replace("BIO", "810")) == recovery_secret(key)


def test_a_failed_recovery_changes_nothing(vault, path):
    recovery_key = vault.recovery_key
    vault.close()
    for wrong in (keys.new_recovery_key(), recovery_key[:-1], ""):
        with pytest.raises(WrongPassphrase, match="recovery key"):
            recovered(path, wrong, "new")
    with pytest.raises(BadInput, match="empty"):
        recovered(path, recovery_key, "")
    assert reopened(path) == {}


def test_keys_wrapped_to_a_slot_by_someone_else_are_refused():
    ours = Keys(b"m" * 32, b"l" * 32)
    slot = SecretSlot.make(b"secret", ours)
    assert slot.open(b"secret") == ours
    assert slot.holding(Keys(b"x" * 32, b"y" * 32)).open(b"secret") is None


def test_the_keyring_is_opt_in_and_outlasts_a_passphrase_change(vault, path, backend):
    vault.commit([CHAT])
    vault.close()
    assert Vault.open_with_keyring(path) is None
    with Vault.open(path, PASSPHRASE) as again:
        again.enable_keyring()
        again.enable_keyring()
        again.change_passphrase("new")
    assert len(backend.secrets) == 1
    with Vault.open_with_keyring(path) as again:
        assert again.keyring_enabled
        assert contents(again) == {"chat": CHAT}
        again.disable_keyring(None)
    assert backend.secrets == {}
    assert Vault.open_with_keyring(path) is None


def test_a_keyring_that_lost_the_secret_falls_back_to_the_passphrase(vault, path, backend):
    vault.enable_keyring()
    vault.close()
    backend.secrets.clear()
    assert Vault.open_with_keyring(path) is None
    assert reopened(path) == {}


def test_a_backend_not_known_to_be_protected_is_never_given_the_secret(vault, unknown_backend):
    with pytest.raises(FiresideError, match="no protected keyring"):
        vault.enable_keyring()
    assert unknown_backend.secrets == {}
    assert not vault.keyring_enabled


def opens_later_data(path, old_header, old_keys):
    """As someone would try who has kept an old vault.json and the secret that opens it."""
    header = Header.parse((path / "vault.json").read_bytes())
    assert Header.parse(old_header).checked(old_keys)
    return read_key(generation(path) / "key", header, old_keys) is not None


@pytest.mark.parametrize("how", ["with the passphrase", "by the keyring", "locked"])
def test_turning_the_keyring_off_revokes_its_secret(vault, path, backend, monkeypatch, how):
    vault.enable_keyring()
    old = (path / "vault.json").read_bytes(), vault._writer.generation.keys
    assert opens_later_data(path, *old)
    if how == "locked":
        monkeypatch.setattr(backend, "delete_password", lambda *_: 1 / 0)
        with pytest.raises(WrongPassphrase, match="takes the passphrase"):
            vault.disable_keyring(None)
        assert vault.keyring_enabled
    assert vault.disable_keyring(None if how == "by the keyring" else PASSPHRASE) == (how != "locked")
    assert opens_later_data(path, *old) == (how == "by the keyring")
    vault.close()
    assert reopened(path) == {}
    assert not opens_later_data(path, *old)
    assert backend.persist == "local machine"


def test_a_replaced_recovery_key_opens_nothing_later(vault, path):
    leaked, old = vault.recovery_key, ((path / "vault.json").read_bytes(), vault._writer.generation.keys)
    vault.commit([CHAT])
    with pytest.raises(WrongPassphrase):
        vault.replace_recovery_key("not it")
    new = vault.replace_recovery_key(PASSPHRASE)
    vault.close()
    assert not opens_later_data(path, *old)
    with pytest.raises(WrongPassphrase):
        Vault.open_with_recovery_key(path, leaked)
    with Vault.open_with_recovery_key(path, new) as again:
        assert contents(again) == {"chat": CHAT}
    assert reopened(path) == {"chat": CHAT}
