import pytest

from assistant.vault.vault import Vault
from tests.vault.helpers import PASSPHRASE
from tests.vault.keyrings import backend, unknown_backend  # noqa: F401


@pytest.fixture
def path(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def vault(path):
    with Vault.create(path, PASSPHRASE) as vault:
        yield vault
