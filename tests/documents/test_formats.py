"""What each format keeps, and what it says was left out."""

import io
import os
import subprocess
import sys
from email.message import EmailMessage

import psutil
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf.annotations import Text
from pypdf.generic import DictionaryObject, NameObject, RectangleObject, TextStringObject

from assistant.documents import worker
from assistant.documents.readers import read_document
from assistant.errors import BadInput, Cancelled
from tests.documents.files import pdf, picture, printed, scan, word
from tests.history.exports import zipped

STRUCK = "Left out struck-out text."
OFFICE = "http://schemas.openxmlformats.org"


@pytest.fixture
def read(saved):
    """All its passages as one text, and what was left out."""

    def whole(content, name):
        pieces, left_out = read_document(saved(content, name), lambda: None)
        return "\n\n".join(piece.text for piece in pieces), left_out

    return whole


def package(parts):
    return zipped({name: text.encode() for name, text in parts.items()})


def links(**targets):
    """Each is named for its type, with a digit after it where there are several."""
    listed = (
        f'<Relationship Id="{key}" Type="{OFFICE}/officeDocument/2006/relationships/{key.rstrip("12")}" Target="{to}"/>'
        for key, to in targets.items()
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{"".join(listed)}</Relationships>'


def book(*chapters, **more):
    items = "".join(f'<item id="c{n}" href="c{n}.xhtml" media-type="application/xhtml+xml"/>' for n in (0, 1))
    return package(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfiles><rootfile full-path="b.opf"/></rootfiles></container>',
            "b.opf": f'<package><manifest>{items}</manifest><spine><itemref idref="c0"/><itemref idref="c1"/></spine></package>',  # noqa: E501
            **{f"c{n}.xhtml": f"<html><body>{text}</body></html>" for n, text in enumerate(chapters)},
            **{f"META-INF/{name}.xml": text for name, text in more.items()},
        }
    )


def field(box, **entries):
    named = {k: NameObject(v) if v.startswith("/") else TextStringObject(v) for k, v in entries.items()}
    every = {"Subtype": NameObject("/Widget"), "Rect": RectangleObject(box), **named}
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in every.items()})


def test_pdf_fields_have_their_printed_labels(read):
    page = printed((50, 700, "Owner:"), (70, 650, "Has a garage"), (50, 620, "Street"))
    annotations = [
        field((100, 695, 300, 715), FT="/Tx", T="Text1", V="Zoë Lind"),
        field((50, 648, 62, 660), FT="/Btn", T="c1", V="/Yes", AS="/Yes"),
        field((50, 595, 300, 615), FT="/Tx", T="f2", V="Mill Row"),
        Text(text="Check this", rect=(400, 400, 420, 420)),
    ]
    text, _ = read(pdf(page, annotations=annotations), "form.pdf")
    assert text.endswith("Owner: Zoë Lind\nHas a garage: ticked\nStreet: Mill Row\nComment: Check this")


def test_pdf_powers_strokes_and_empty_cells(read):
    page = printed(
        *((50, 700, "10"), (63.5, 705, "6", 7), (72, 700, "cells")),
        *((50, 680, "was 80"), (92, 680, "now 60")),
        *((50, 640, "Item"), (150, 640, "Debit"), (250, 640, "Credit"), (50, 620, "Refund"), (250, 620, "15")),
    )
    struck, rule = b" 50 683.5 m 87 683.5 l S", b" 10 624 m 500 624 l S"
    expected = "10⁶ cells\nnow 60\nItem Debit Credit\nRefund (Item) 15 (Credit)"
    assert read(pdf(page + struck + rule), "a.pdf") == (expected, [STRUCK])


def test_pdf_leaders_are_kept_unless_they_lead_to_pages(read):
    contents = "\n".join(f"Part {n} . . . . . . . . {n // 4 + 1}" for n in range(8))
    text, left_out = read(pdf(contents, "Tea .......... 2\nCake .......... 14"), "a.pdf")
    assert (text, left_out) == ("Tea … 2\nCake … 14", ["Left out the table of contents."])


def test_print_is_read_in_scans_pictures_and_documents(read):
    lines, stamp = ("Bins go out on Friday", "Gate code 7316"), "Made with the free edition of a scanning app"
    assert read(scan(*lines, stamp=stamp), "a.pdf") == ("\n".join(lines) + f"\n\n{stamp}", [])
    assert read(picture(*lines, kind="JPEG", turn=90), "a.JPG") == ("\n".join(lines), [])
    assert read(word(lambda d: d.add_picture(io.BytesIO(picture(*lines)))), "a.docx") == ("\n".join(lines), [])


def test_docx_marks_equations_margins_and_comments(read):
    def build(document):
        document.sections[0].header.paragraphs[0].text = "Ref 88"
        document.sections[0].footer.paragraphs[0].text = "Open daily"
        document.styles.add_style("Raised", 2).font.superscript = True
        paragraph = document.add_paragraph("Take 10")
        paragraph.add_run("-2", "Raised")
        paragraph.add_run(" spoons").font.strike = True
        paragraph.add_run(" secretly").font.hidden = True
        paragraph.add_run(" grams").font.strike = False
        document.add_comment(paragraph.runs, "Too little", author="Bo")
        fraction = "<m:f><m:num><m:r><m:t>2</m:t></m:r></m:num><m:den><m:r><m:t>9</m:t></m:r></m:den></m:f>"
        document.add_paragraph("Add ", "List Number")._p.append(
            parse_xml(f"<m:oMath {nsdecls('m')}>{fraction}</m:oMath>")
        )

    text, left_out = read(word(build), "a.docx")
    assert set(text.split("\n\n")) == {
        *("Take 10⁻² grams", r"1. Add $\frac{2}{9}$", "Ref 88", "Open daily"),
        "Comment by Bo on “Take 10⁻² grams”: Too little",
    }
    assert left_out == [STRUCK, "Left out hidden text."]


def test_html_tables_keep_their_columns_however_they_were_saved(read):
    page = (
        "<style><!-- /* Word */ span.old {text-decoration: line-through} --></style><table>"
        "<tr><td><p>Day</p><td><p>Lunch</p><td><p>Supper</p>"
        "<tr><td rowspan=2><p>Mon</p><td><p>&nbsp;</p><td><p>Stew</p><p><span class=old>Pie</span></p>"
        "<tr><td colspan=2>CO<sub>2</sub> x<sup>n</sup> 2<sup>nd</sup></table>"
    )
    rows = "Day | Lunch | Supper\nMon (Day) |  | Stew (Supper)\nMon | CO₂ x^(n) 2nd"
    assert read(page, "a.html") == (rows, [STRUCK])


def test_html_that_is_laid_out_in_a_table_keeps_its_headings(saved):
    page = "<table><tr><td>Menu<td><h1>News</h1><ol start=4><li><p>Four<li><del><p>Gone</p></del>Five</ol></table>"
    pieces, _ = read_document(saved(page, "a.html"), lambda: None)
    assert [(piece.heading, piece.text) for piece in pieces] == [("", "Menu"), ("News", "News\n\n4. Four\n\n5. Five")]


@pytest.mark.parametrize(
    ("name", "top", "row"),
    [
        ("a.csv", "Name,Sum\n", 'Row {},"1,5"\n'),
        ("a.csv", "Sums, by name\n\nName;Sum\n", "Row {};1,5\n"),
        ("a.csv", "sep=:\nName:Sum\n", "Row {}:1,5\n"),
        ("a.tsv", "Name\tSum\n", "Row {}\t1,5\n"),
        ("a.md", "| Name | Sum |\n|---|--:|\n", "| Row {} | 1,5 |\n"),
    ],
)
def test_every_passage_of_a_table_has_its_header(saved, name, top, row):
    pieces, _ = read_document(saved(top + "".join(map(row.format, range(200))), name), lambda: None)
    assert len(pieces) > 3 and all(piece.text.count("Name | Sum\nRow ") == 1 for piece in pieces)
    assert sum(piece.text.count(" | 1,5") for piece in pieces) == 200


def test_markdown_drops_struck_text_but_not_in_code(read):
    assert read("Pay ~~9~~8 `a ~~b~~`\n\n~~~\n~~c~~\n~~~", "a.md") == ("Pay 8 `a ~~b~~`\n\n~~~\n~~c~~\n~~~", [STRUCK])


def test_epub(read):
    assert read(book("<p>5<sup>2</sup></p>", "<dl><dt>Ash</dt><dd>A tree</dd></dl>"), "a.epub") == (
        "5²\n\nAsh\nA tree",
        [],
    )
    assert "missing from the file" in read(book("<p>One</p>"), "a.epub")[1][0]
    with pytest.raises(BadInput, match="DRM"):
        read(book("x", "y", encryption='<encryption><CipherReference URI="c0.xhtml"/></encryption>'), "a.epub")


def test_odt(read):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "text", "style"))
    content = (
        f'<office:document-content {spaces}><office:automatic-styles><style:style style:name="T">'
        '<style:text-properties style:text-position="super 58%"/></style:style></office:automatic-styles>'
        "<office:body><office:text><text:p><office:annotation><text:p>Measure again</text:p></office:annotation>"
        '40 m<text:span text:style-name="T">2</text:span></text:p>'
        "</office:text></office:body></office:document-content>"
    )
    parts = {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content}
    assert read(package(parts), "a.odt") == ("40 m²\n\nComment: Measure again", [])


def test_rtf(read):
    rtf = rb"{\rtf1\ansi{\header Ref 5\par}Caf\'e9 of 30 m{\super 2}{\deleted  to let}\par"
    assert read(rtf + b"}", "a.rtf") == ("Ref 5\n\nCafé of 30 m²", [STRUCK])
    assert read(r"{\rtf1 Zoë ✅😀}".encode(), "a.rtf") == ("Zoë ✅😀", [])
    assert "Left out its end, which is missing from the file." in read(rtf, "a.rtf")[1]


def test_xlsx(read):
    space = f'xmlns="{OFFICE}/spreadsheetml/2006/main" xmlns:r="{OFFICE}/officeDocument/2006/relationships"'
    parts = {
        "_rels/.rels": links(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": links(worksheet="worksheets/sheet1.xml", styles="styles.xml"),
        "xl/workbook.xml": f'<workbook {space}><sheets><sheet name="A" sheetId="1" r:id="worksheet"/></sheets></workbook>',  # noqa: E501
        "xl/styles.xml": f"<styleSheet {space}><fonts><font/><font><strike/></font></fonts>"
        '<cellXfs><xf/><xf numFmtId="14"/><xf fontId="1"/></cellXfs></styleSheet>',
        "xl/worksheets/sheet1.xml": f'<worksheet {space}><sheetData><row r="1"><c r="A1" s="1"><v>46023</v></c>'
        '<c r="B1"><v>7.5</v></c><c r="C1" s="2"><v>9</v></c><c r="D1"><f>B1*2</f></c></row></sheetData></worksheet>',
    }
    left_out = ["Left out formulas that were saved with no result.", STRUCK]
    assert read(package(parts), "a.xlsx") == ("2026-01-01 | 7.5", left_out)


def test_pptx_goes_on_past_a_damaged_slide(read):
    spaces = nsdecls("a", "r") + f' xmlns:p="{OFFICE}/presentationml/2006/main"'
    runs = '<a:r><a:t>Area 9 km</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>2</a:t></a:r>'
    slide = f"<p:sld {spaces}><p:cSld><p:spTree><p:sp><p:txBody><a:p>{runs}</a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>"  # noqa: E501
    parts = {
        "_rels/.rels": links(officeDocument="ppt/presentation.xml"),
        "ppt/_rels/presentation.xml.rels": links(slide1="slides/slide1.xml", slide2="slides/slide2.xml"),
        "ppt/presentation.xml": f'<p:presentation {spaces}><p:sldIdLst><p:sldId id="256" r:id="slide1"/>'
        '<p:sldId id="257" r:id="slide2"/></p:sldIdLst></p:presentation>',
        "ppt/slides/slide1.xml": slide[:90],
        "ppt/slides/slide2.xml": slide,
    }
    assert read(package(parts), "a.pptx") == ("Area 9 km²", ["Left out a damaged part."])


def test_mail_gives_its_body_once_and_reads_its_attachments(saved):
    message = EmailMessage()
    message["Subject"], message["From"] = "Crêpes", "Al <al@example.org>"
    message.set_content("Bring eggs")
    message.add_alternative("<p>Bring <b>eggs</b>", subtype="html", charset="latin-1")
    message.add_attachment(pdf("Whisk well"), "application", "pdf", filename="how.pdf")
    message.add_attachment(pdf("No", password="x"), "application", "pdf", filename="bill.pdf")
    pieces, left_out = read_document(saved(message.as_bytes(), "a.eml"), lambda: None)
    assert [(piece.heading, piece.place, piece.text) for piece in pieces] == [
        ("Crêpes", "", "Subject: Crêpes\nFrom: Al <al@example.org>\n\nBring eggs"),
        ("Crêpes › how.pdf", "page 1", "Whisk well"),
    ]
    assert left_out == ["Left out the attachment bill.pdf (it is protected by a password)."]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n"])
def test_mail_joins_its_soft_breaks(read, ending):
    mail = "From: Al\nContent-Transfer-Encoding: quoted-printable\n\nUp=\nstairs".replace("=\n", f"={ending}")
    assert read(mail.replace("\n", "\r") if ending == "\r" else mail, "a.eml") == ("From: Al\n\nUpstairs", [])


def workers():
    return [child for child in psutil.Process().children() if worker.__name__ in child.cmdline()]


@pytest.mark.parametrize(("limit", "cause"), [("MAX_MEMORY_BYTES", "of memory"), ("MAX_SILENT_SECONDS", "to read")])
def test_a_reader_past_a_limit_is_ended_and_the_next_file_is_read(read, monkeypatch, limit, cause):
    with monkeypatch.context() as patch, pytest.raises(BadInput, match=cause):
        patch.setattr(worker, limit, 0)
        read("<p>a" * 500_000, "long.html")
    assert not workers()
    assert read("<p>Next", "next.html") == ("Next", [])


def test_a_reader_can_be_stopped_and_may_crash(saved):
    def stop():
        raise Cancelled

    def crash():
        for process in workers():
            process.kill()

    path = saved("<p>a" * 500_000, "long.html")
    with pytest.raises(Cancelled):
        read_document(path, stop)
    assert not workers()
    with pytest.raises(BadInput, match="damaged"):
        read_document(path, crash)


def test_recognition_loads_only_in_the_worker_and_leaves_no_file(saved, tmp_path):
    """ONNX Runtime's telemetry would keep an id and its events in the user's folders."""
    (home := tmp_path / "user").mkdir()
    check = (
        "import sys, pathlib; from assistant.documents.readers import read_document;"
        "print(read_document(pathlib.Path(sys.argv[1]), lambda: None)[0][0].text,"
        "{'anydoc', 'pypdfium2', 'rapidocr', 'PIL'} & set(sys.modules))"
    )
    folders = dict.fromkeys(("HOME", "TMPDIR", "TEMP", "XDG_CACHE_HOME", "LOCALAPPDATA"), str(home))
    command = [sys.executable, "-c", check, saved(picture("Locker 52"), "a.png")]
    assert subprocess.check_output(command, env=os.environ | folders, text=True) == "Locker 52 set()\n"
    assert not list(home.iterdir())
