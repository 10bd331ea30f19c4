"""Fixtures that keep tests away from the real keyring."""

import keyring
import pytest
from keyring.backend import KeyringBackend

from assistant.vault import os_keyring


class MemoryKeyring(KeyringBackend):
    priority = -1

    def __init__(self):
        self.secrets = {}

    def get_password(self, service, username):
        return self.secrets.get((service, username))

    def set_password(self, service, username, password):
        self.secrets[service, username] = password

    def delete_password(self, service, username):
        del self.secrets[service, username]


@pytest.fixture
def unknown_backend(monkeypatch):
    backend = MemoryKeyring()
    monkeypatch.setattr(keyring, "get_keyring", lambda: backend)
    return backend


@pytest.fixture
def backend(unknown_backend, monkeypatch):
    monkeypatch.setattr(os_keyring, "PROTECTED_BACKENDS", {MemoryKeyring.__module__})
    return unknown_backend
