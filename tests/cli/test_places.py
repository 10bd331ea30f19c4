def test_ask_in_a_project(fireside, model, saved):
    first = fireside("ask", "--project", "Work", "--json", "The audit starts soon.")
    assert "Started the project “Work”" in first.err
    fireside("ask", "Hello there.")
    again = fireside("ask", "--project", "work", "-c", "--json", "Carry on.")
    assert (again.json["conversation"], "Started" in again.err) == (first.json["conversation"], False)
    assert fireside("docs", "add", saved("Minutes.", "minutes.txt"), "--project", "WORK").code == 0
    assert fireside("projects", "set", "work", "--open", "--instructions", "Be brief.").code == 0
    listed = {"name": "Work", "instructions": "Be brief.", "walled": False, "chats": 1, "documents": 1}
    assert fireside("projects", "list", "--json").json == [listed]
    assert "no project called" in fireside("projects", "set", "Play", "--open").err
    assert fireside("projects", "delete", "Work", "--yes").code == 0
    assert [chat["project"] for chat in fireside("chats", "list", "--json").json] == [""]


def test_notes_are_read_back_by_day(fireside, model):
    written = fireside("note", "I started a new job at Norrby Glass.", "--on", "3 March 2024")
    assert (written.code, written.out) == (0, "")
    assert "Remembered: I started a new job at Norrby Glass." in written.err
    fireside("note", stdin="Slept well.\r\nLong day.")
    assert fireside("journal", "March", "2024").out == "Sunday 3 March 2024\n\nI started a new job at Norrby Glass.\n\n"
    assert [entry["text"] for entry in fireside("journal", "--json").json][1:] == ["Slept well.\nLong day."]
    assert "no day that I can read" in fireside("note", "Lost?", "--on", "whenever").err
    assert model.prompts == []
