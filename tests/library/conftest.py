import pytest

from assistant.session import Session
from tests.conftest import PASSPHRASE
from tests.library.exports import as_bytes


@pytest.fixture
def saved(tmp_path):
    """Writes bytes, text or JSON to a file, and returns its path."""

    def save(content, name="conversations.json"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else as_bytes(content))
        return path

    return save


@pytest.fixture
def bring(session, saved):
    """Imports some content."""
    return lambda content, name="conversations.json", **options: session.library.import_history(
        [saved(content, name)], **options
    )


@pytest.fixture
def shown(session):
    """The texts of each chat, by its title."""
    return lambda: {chat.title: [m.text for m in session.messages(chat.id)] for chat in session.chats.listing()}


@pytest.fixture
def other(tmp_path):
    with Session.create(tmp_path / "other", PASSPHRASE) as other:
        yield other
