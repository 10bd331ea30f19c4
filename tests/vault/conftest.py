import pytest

from assistant.vault import keys
from assistant.vault.vault import Vault
from tests.vault.helpers import CHEAP, PASSPHRASE


@pytest.fixture(autouse=True)
def cheap_key_derivation(monkeypatch):
    monkeypatch.setattr(keys, "ARGON2_COST", CHEAP)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def vault(path):
    with Vault.create(path, PASSPHRASE) as vault:
        yield vault
