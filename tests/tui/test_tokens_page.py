import asyncio
import re
from datetime import date, timedelta

import pytest

from assistant.errors import BadToken
from assistant.service.visitor import Visitor
from assistant.settings import profile_folder


async def test_a_token_is_made_watched_and_revoked(chatting):
    async with chatting() as user:
        user.session.planner.schedule("[b]choir[/b]", "tomorrow at 19:00", rings=False)
        await user.enter("/tokens")
        await user.sees("No other app can use your memory")
        await user.press("a")
        await user.sees("Only read")
        await user.press("enter")
        await user.sees("A new token", "cloud")
        await user.enter("[i]diary")
        await user.sees("not shown again")
        token = re.search(r"fireside_\w+", user.text)[0]
        await user.press("escape")
        await user.sees("[i]diary", "never used")
        with Visitor.connect(profile_folder(), token) as app:
            await asyncio.to_thread(app.agenda, date.today(), date.today() + timedelta(2))
            await user.sees("read 1 in 1 call", "[b]choir[/b]", "read by agenda")
            await user.press("d")
            await user.sees("Revoke “[i]diary”?")
            await user.press("y")
            await user.sees("No other app can use your memory")
            with pytest.raises(BadToken):
                app.search("choir")
