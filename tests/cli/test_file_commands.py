import json

from tests.documents.files import LEASE, PICTURE, pdf
from tests.history.exports import gpt_chat, zipped


def test_import_learns_and_export_warns(fireside, tmp_path):
    export = tmp_path / "export.zip"
    export.write_bytes(zipped({"conversations.json": [gpt_chat("1", "My sister lives in Porto.", "Nice."), None]}))
    imported = fireside("import", export)
    assert (imported.code, imported.out.splitlines()[0]) == (0, "Imported 2 messages in 1 chat.")
    assert "Skipped 1: it is not a conversation." in imported.out and "100%" in imported.err
    assert [fact["text"] for fact in fireside("memory", "list", "--json").json] == ["My sister lives in Porto."]
    assert fireside("import", export, tmp_path / "missing.zip", "--later").code == 1

    assert "not encrypted" in fireside("export", tmp_path / "all.json").out
    assert {"Export", "Conversation", "Fact"} <= {e["type"] for e in json.loads((tmp_path / "all.json").read_text())}
    (chat,) = fireside("chats", "list", "--json").json
    assert fireside("export", tmp_path / "out", "--chat", chat["id"][:6]).code == 0
    assert [path.name[10:] for path in (tmp_path / "out").iterdir()] == [" Chat 1.md"]


def test_docs_add_list_ask_and_remove(fireside, tmp_path):
    (tmp_path / "lease.md").write_text(LEASE)
    (tmp_path / "scan.pdf").write_bytes(pdf(PICTURE))
    added = fireside("docs", "add", tmp_path / "scan.pdf", tmp_path / "lease.md")
    assert (added.code, added.out) == (1, "Added 1 document.\n")
    assert "scan.pdf: It holds no text. Left out 1 page with only a picture" in added.err
    assert [document["name"] for document in fireside("docs", "list", "--json").json] == ["lease.md"]
    assert "Source: lease.md, Tenancy agreement › Deposit" in fireside("ask", "When is the deposit returned?").err
    assert fireside("docs", "remove", "LEASE.md", stdin="n\n").code == 1
    assert fireside("docs", "remove", "LEASE.md", "--yes").out == "Erased 1 document, 1 message.\n"
    assert fireside("docs", "list", "--json").json == []


def test_ask_with_a_file(fireside, model, tmp_path):
    lease = tmp_path / "lease.md"
    lease.write_text(LEASE)
    refused = fireside("ask", "-f", lease, "-f", tmp_path / "missing.pdf", "Summarise this")
    assert (refused.code, model.prompts) == (1, [])
    assert fireside("ask", "--incognito", "-f", lease, "Summarise this").code == 0
    assert fireside("chats", "list", "--json").json == fireside("docs", "list", "--json").json == []
    reply = fireside("ask", "-f", lease, "Summarise this", "--json").json
    assert {source["name"] for source in reply["sources"]} == {"lease.md"}
    assert "950 euros" in model.prompts[-1]
    assert fireside("docs", "list", "--json").json[0]["conversation"] == reply["conversation"]


def test_docs_watch_is_caught_up_by_later_commands(fireside, saved):
    notes = saved(LEASE, "lease.md").parent
    assert fireside("docs", "watch", notes).out.startswith("Added 1 document.")
    saved("The shed key is under the pot.", "shed.md")
    assert [document["name"] for document in fireside("docs", "list", "--json").json] == ["lease.md", "shed.md"]
    assert fireside("docs", "watch").out == f"{notes}\t\t2\tup to date\n"
    assert "will still be added" in fireside("docs", "remove", notes, "--yes").err
    assert fireside("docs", "watch", "--json").json[0]["documents"] == 0
    assert [fireside("docs", "unwatch", notes).code for _ in range(2)] == [0, 1]
    assert fireside("docs", "watch", "--project", "House").code == 2
