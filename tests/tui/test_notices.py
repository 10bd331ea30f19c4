import pytest


@pytest.mark.parametrize("large", [False, True], ids=["grown", "large"])
async def test_notices_never_cover_what_is_being_written(chatting, large):
    async with chatting() as user:
        if large:
            user.chat.action_command("write")
        lines = [f"Line {number} {'word ' * 12}end" for number in range(30)]
        await user.type("\n".join(lines))
        for number in range(6):
            user.app.notify(f"{'A long notice. ' * 12}Number {number}.", timeout=600)
        await user.sees("Number 5.", *lines[-7:])  # The cursor is in the last.
        rack, composer = user.chat.query_one("ToastRack"), user.chat.pane.composer
        assert rack.region.y == 1 and rack.region.bottom <= composer.region.y
        user.app.clear_notifications()
        await user.until(lambda: not rack.region.height)
