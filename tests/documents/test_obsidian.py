import json
from datetime import datetime

import pytest

from assistant.documents.formats import obsidian
from assistant.documents.intake import read_file
from assistant.documents.notes import Notes

BOMB = "a: &a [x, x, x]\n" + "".join(f"k{n}: &a{n} [{f'*a{n - 1 if n else str()}, ' * 9}]\n" for n in range(30))


@pytest.fixture
def read(saved):
    def pieces(content, name):
        return [(piece.heading, piece.text) for piece in read_file(saved(content, name), Notes(), lambda: None)[0]]

    return pieces


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("See [[Home/Boiler.md]] and [[Lease#Pets]].", "See Boiler and Lease › Pets."),
        ("On [[2024-03-05]], [[#Top]] and [[Lease#^a1b2]] ^c3d4e5", "On 2024-03-05, Top and Lease"),
        ("Ask [[Ines Duarte|the vet]] today.", "Ask the vet today. (the vet: Ines Duarte)"),
        (r"| [[Ines Duarte\|vet]] | 40 |", "| vet | 40 (vet: Ines Duarte) |"),
        ("Beds![[a.png]] ![[plan.PNG|300]]![[Seeds]]", "Beds Seeds"),
        ("> [!warning]- Frost is ==very== likely", "> Warning: Frost is very likely"),
        ("见[[合同]]", "见合同"),
        ("![[only a picture.png]]", "only a picture.png"),
        (
            "---\naliases: [Stove, no]\ncssclasses: wide\nempty:\nby: '[[Ines]]'\ncode: 0123\n---\nBody",
            "Also known as: Stove, no\nby: Ines\ncode: 0123\n\n\nBody",
        ),
        ('---\nicon: "\\ud83d\\0"\n---\nBody', "icon: \ufffd\n\n\nBody"),
        ("---\ntitle: a: b\n---\nBody", "title: a: b\n\n\nBody"),
    ],
)
def test_marks_are_written_as_they_are_shown(written, shown):
    assert obsidian.plain(written) == shown


@pytest.mark.parametrize(
    "text",
    ["`[[a]]` x[[i]] [[1, 2]] [[ -f x ]] [[1]](here)", "````\n```\n[[a]] ==b==\n````", "a == b == c, x==y==z, 2 ^10"],
)
def test_what_only_looks_like_a_mark_is_left(text):
    assert obsidian.plain(text) == text


def test_front_matter_cannot_unfold_without_end():
    assert len(obsidian.plain(f"---\n{BOMB}---\nBody")) < 2 * len(BOMB)


def test_a_drawing_gives_its_words_alone():
    drawing = "---\nexcalidraw-plugin: parsed\n---\n## Text Elements\nGate ^Ab12Cd34\n## Drawing\n```json\n{}\n```"
    assert obsidian.plain(drawing).strip() == "## Text Elements\nGate"


def test_every_part_of_a_note_goes_by_its_name_and_aliases(read, saved):
    note = "\ufeff---\r\naliases:\r\n  - Bessie\r\n---\r\n# Van\r\n## Tyres\r\nAt 3 bar."
    assert read("# Tyres\nAt 3 bar.", "Car.md")[0][0] == "Tyres"
    saved("{}", ".obsidian/app.json")
    assert read("# Tyres\nAt 3 bar.", "inner/Car.md")[0][0] == "Car › Tyres"
    assert read(note, "Van.md")[-1][0] == "Van (Bessie) › Tyres"


@pytest.mark.parametrize(
    ("format", "name"),
    [
        (None, "2024-03-05"),
        ("DD.MM.YYYY", "05.03.2024"),
        ("MMMM Do, YYYY", "March 5th, 2024"),
        ("YYYY/MM/DD", "2024/03/05"),
        ("YYYY/MM-MMMM/[Day] YYMMDD ddd", "2024/03-March/Day 240305 Tue"),
        (7, "Log 2024-03-05"),
    ],
)
def test_a_daily_note_says_its_day(read, saved, format, name):
    saved({"format": format}, ".obsidian/daily-notes.json")
    assert read("Planted beans.", f"Daily/{name}.md")[0][0].endswith(" (Tuesday 5 March 2024)")
    assert read("Planted beans.", "2024-13-45.md")[0][0] == "2024-13-45"


def test_a_question_about_a_day_is_given_its_note(session, saved):
    for day, text in {"04": "Painted the gate.", "05": "Planted beans.", "06": "Swam in the quarry."}.items():
        folder = saved(text, f"2024-03-{day}.md").parent
    session.files.add_documents([folder])

    def given(text):
        reply = session.chat(text, now=datetime(2024, 3, 7, 12))
        reply.stop()
        return [source.text for source in reply.sources]

    assert "Swam in the quarry." in given("What did I do yesterday?")
    assert "Planted beans." in given("What was I up to on Tuesday?")
    assert given("I slept badly yesterday.") == []


def test_a_canvas_gives_its_cards_by_group_and_its_arrows(read):
    box = {"x": 10, "width": 50, "height": 50}
    nodes = [
        {"id": "b", "type": "file", "file": "Trips/Ferry times.md", "y": 900} | box,
        {"id": "g", "type": "group", "label": "Packing", "x": 0, "y": 0, "width": 500, "height": 500},
        {"id": "a", "type": "text", "text": "Take the [[Tent]]\n\nand pegs", "y": 10, "color": "4"} | box,
        {"id": "c", "type": "link", "url": "https://example.org/map", "y": 990} | box,
    ]
    edges = [{"id": "e", "fromNode": "a", "toNode": "b", "label": "then check"}, {"fromNode": "a", "toNode": "gone"}]
    assert read(json.dumps({"nodes": nodes, "edges": edges}), "Trip.canvas") == [
        ("Packing", "Packing\n\nTake the Tent\n\nand pegs"),
        ("", "Ferry times\n\nhttps://example.org/map\n\nTake the Tent → then check → Ferry times"),
    ]


def test_attachments_are_counted_and_not_named(session, saved):
    files = {".obsidian/app.json": "{}", ".trash/Old.md": "Old", "Untitled.md": "", "Beds.md": "Beans. ![[a.png]]"}
    for name, content in (files | {"a.png": b"\x89PNG", "memo.m4a": b"\0", "Tasks.base": "views: []"}).items():
        folder = saved(content, name).parent
    assert session.files.add_documents([folder]).summary() == "Added 1 document. Passed over 3 attachments."
    assert session.watch(folder).problems == []
