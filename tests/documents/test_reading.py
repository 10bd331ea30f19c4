import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from assistant.documents import readers
from assistant.documents.formats.layout import Block
from assistant.documents.splitter import PASSAGE_CHARACTERS, split
from assistant.errors import BadInput
from tests.documents.files import PICTURE, pdf, word
from tests.history.exports import zipped

NOTES = "# Café\n\nZoë’s rent is €900 – paid monthly.\n"


@pytest.fixture
def read(saved):
    def pieces(content, name):
        found, _ = readers.read_document(saved(content, name), lambda: None)
        return [(piece.place or piece.heading, piece.text) for piece in found]

    return pieces


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(read, encoding, ending):
    def written(text):
        return text.replace("\n", ending).encode(encoding)

    body = "Café\n\nZoë’s rent is €900 – paid monthly."
    assert read(written(NOTES), "Mes nötes.MD") == [("Café", body)]
    assert read(written(NOTES), "notes.TXT") == [("lines 1–3", f"# {body}")]
    assert read(written("<h1>Café</h1>\n<p>Zoë’s rent is €900 –\npaid monthly."), "notes.HTM") == [("Café", body)]


def test_markdown_is_split_at_headings_but_not_inside_code(read):
    text = "---\ntitle: T\n---\n# A\n\n## B\n```sh\n# no heading\n```\n\nC\n---\nLast\n\n# D\nEnd"
    assert [place for place, _ in read(text, "a.md")] == ["", "A", "A › B", "A › C", "D"]
    assert "# no heading" in read(text, "a.md")[2][1]


def test_html_gives_what_a_browser_shows(read):
    page = (
        "<?xml version='1.0' encoding='iso-8859-1'?><title>T</title><style>p{}</style><nav><a>Home</a></nav>"
        "<h2>Fish &amp; chips</h2><script>alert(1)</script><!-- no --><p hidden>No</p><p>In<b>line</b><br>Next"
        "<table><tr><th>Cod<td>£9</table><pre>a\n  b</pre>" + "<div>" * 3000 + "Deep"
    )
    assert read(page, "a.html") == [("Fish & chips", "Fish & chips\n\nInline\nNext\n\nCod | £9\n\na\n  b\n\nDeep")]


def test_docx_keeps_headings_tables_and_insertions_in_order(read):
    def build(document):
        document.add_heading("Prices", 1)
        cells = document.add_table(1, 2).rows[0].cells
        cells[0].text, cells[1].text = "Cod", "£9"
        document.add_heading("Terms", 2)
        paragraph = document.add_paragraph("Pay in ")._p
        paragraph.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>gold</w:delText></w:r></w:del>"))
        paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>cash</w:t></w:r></w:ins>"))

    assert read(word(build), "a.DOCX") == [("Prices", "Prices\n\nCod | £9"), ("Prices › Terms", "Terms\n\nPay in cash")]


def test_pdf_gives_pages_and_mends_only_words_that_it_knows(read):
    pages = pdf("A document.", "", "The docu-\nment is well-\nknown.", password="")
    assert read(pages, "a.PDF") == [("page 1", "A document."), ("page 3", "The document is well-known.")]


def test_code_is_cut_between_definitions(read):
    functions = [f"def f{n}():\n" + "    step()\n" * 20 + "\n" + "    step()\n" * 20 for n in range(3)]
    pieces = read("\n\n".join(functions), "A.PY")
    assert [text for _, text in pieces] == [function.strip() for function in functions]
    assert [place for place, _ in pieces] == ["lines 1–42", "lines 45–86", "lines 89–130"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf(PICTURE, PICTURE), "2 pages with only a picture"),
        ("locked.pdf", pdf("Text", password="secret"), "password"),
        ("cut.pdf", pdf("Text")[:200], "damaged"),
        ("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
        ("other.docx", zipped({"a.txt": b"a"}), "damaged"),
        ("swollen.docx", zipped({"word/document.xml": b" " * 20_000_000}), "200 times"),
        ("photo.jpg", b"\xff\xd8\xff", "damaged"),
        ("song.mp3", b"ID3", "type"),
        ("old.doc", b"\xd0\xcf\x11\xe0", "Save it as DOCX"),
        ("notes.eml", "Only some words", "not an email"),
        ("quote.csv", 'a,b\n1,"' + "x" * 200_000, "line 2"),
        ("wide.csv", "," * 20_000, "20,000 columns"),
        ("lists.md", "- a\n" * 1_000_001, "1,000,000 lines"),
        ("tags.html", "<b>" * 2_000_001, "2,000,000 tags"),
        ("program", bytes(range(256)), "not text"),
        ("unmarked.txt", NOTES.encode("utf-16-le"), "encoding can't be told"),
        ("stray.txt", "Shopping for Zoë\n\nThe café costs €5 – naïve.\0\n  indented\n", "not text"),
        ("empty.txt", b"", "empty"),
        ("blank.md", "\n \n", "no text"),
        ("long.txt", "a" * 1001, "over 1,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value[:12] else "",
)
def test_what_cannot_be_read_has_its_cause(read, monkeypatch, name, content, cause):
    monkeypatch.setattr(readers, "MAX_CHARACTERS", 1000)
    with pytest.raises(BadInput, match=cause):
        read(content, name)


@given(st.lists(st.tuples(st.text("ab .\n語。", max_size=30), st.integers(1, 120), st.sampled_from("xy")), max_size=6))
def test_splitting_loses_nothing_and_keeps_passages_short(parts):
    blocks = [Block(text * times, heading) for text, times, heading in parts]
    pieces = list(split(blocks))
    for heading in "xy":
        before, after = ("".join(part.text for part in side if part.heading == heading) for side in (blocks, pieces))
        assert "".join(before.split()) == "".join(after.split())
    assert all(0 < len(piece.text) < 1.4 * PASSAGE_CHARACTERS for piece in pieces)
