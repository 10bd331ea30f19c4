"""The dialogs that choose another profile, or name a new one."""

from textual.dom import DOMNode

from assistant.service import profiles
from assistant.tui.common.dialogs import Ask, Pick
from assistant.tui.common.form import Field
from assistant.tui.common.rows import Row
from assistant.tui.common.shell import shell
from assistant.tui.common.tasks import off_thread

_ABOUT_PROFILES = (
    "A profile is a vault of its own, with its own passphrase, chats and memory. "
    "Its name is not encrypted, as it names the vault's folder."
)


async def choose_profile(node: DOMNode) -> None:
    app = shell(node)
    names = await off_thread(profiles.others, app.profile)
    rows = [*map(Row, names), Row("Make a new profile…", lead="+ ")]
    if (chosen := await app.push_screen_wait(Pick(f"Switch from the profile {app.profile} to", rows))) is None:
        return
    if name := names[chosen] if chosen < len(names) else await name_a_profile(node):
        app.switch_profile(name)


async def name_a_profile(node: DOMNode, suggestion: str = "") -> str | None:
    names: list[str] = []
    fields = [Field("Name", suggestion, "such as work")]
    question = Ask(
        "A new profile", fields, lambda typed: names.append(profiles.new_name(typed)), _ABOUT_PROFILES, "Next"
    )
    return names[-1] if await node.app.push_screen_wait(question) else None
