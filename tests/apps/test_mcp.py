import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from assistant import cli
from assistant.service.session import Session
from assistant.settings import profile_folder
from tests.conftest import PASSPHRASE


async def test_a_real_client_through_a_lock_an_unlock_and_a_revoking(encoders, home, tmp_path, capsys):
    (passphrase := tmp_path / "passphrase").write_text(PASSPHRASE)

    def fireside(*arguments):
        assert cli.run([*arguments, "--passphrase-file", str(passphrase)]) == 0
        return capsys.readouterr().out

    with Session.create(profile_folder(), PASSPHRASE) as session:
        session.remember("My brother Tavi keeps bees in Sibiu.")
        session.planner.schedule("choir", "tomorrow at 19:00", rings=False)
    (token,) = fireside("tokens", "add", "editor", "--write").splitlines()
    given = {name: os.environ[name] for name in ("FIRESIDE_HOME", "FIRESIDE_MODELS")} | {"FIRESIDE_TOKEN": token}
    command = ["-X", "importtime", "-m", "assistant", "mcp"]
    with (log := tmp_path / "stderr").open("w") as stderr:
        server = stdio_client(StdioServerParameters(command=sys.executable, args=command, env=given), stderr)
        async with Client(server) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content["result"]

            tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
            assert tools == {"recall": True, "search": True, "agenda": True, "remember": False}
            assert "vault is locked" in await ask("recall", query="Where does my brother keep bees?")
            with Session.open(profile_folder(), PASSPHRASE):
                assert "Sibiu" in (await ask("recall", query="Where does my brother keep bees?"))[0]["text"]
                await ask("remember", text="My neighbour Odile restores harpsichords.")
                assert "Odile" in (await ask("search", query="harpsichords", limit=1))[0]["text"]
                assert [plan["text"] for plan in await ask("agenda")] == ["choir"]
                assert "valid date" in await ask("agenda", start="when Odile comes")
                assert json.loads(fireside("tokens", "list", "--json"))[0]["read"] == 3
                assert "wrote\tMy neighbour Odile" in fireside("tokens", "show", "Editor")
                fireside("tokens", "revoke", "editor")
                assert "revoked" in await ask("search", query="bees")
    lines = log.read_text().splitlines()
    assert [line for line in lines if not line.startswith("import time:")] == []
    assert {"mcp"} == {"mcp", "torch", "lancedb", "llama_cpp"} & {line.split("|")[-1].strip() for line in lines}
