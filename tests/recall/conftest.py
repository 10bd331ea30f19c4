from datetime import datetime, timedelta

import pytest

from assistant import NewMessage

START = datetime(2026, 3, 2, 9)


@pytest.fixture
def tell(session):
    """Store each text in a chat of its own, a day apart, or all in one chat with the roles alternating."""

    def tell(*texts, chat=None, at=START):
        step = timedelta(minutes=1) if chat else timedelta(days=1)
        return session.add_messages(
            NewMessage(chat or f"chat {at} {n}", text, "assistant" if chat and n % 2 else "user", at=at + n * step)
            for n, text in enumerate(texts)
        )

    return tell
