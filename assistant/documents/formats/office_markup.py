"""Makes up for what anydoc passes over, before it is given a file.

Raised and lowered text is spelled out in the markup. Headers, footers and comments are taken out to be read apart.
Whatever would be dropped without a word is noted.
"""

import re
import struct
import zipfile
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote
from xml.parsers import expat

from lxml import etree

from assistant.documents.formats.layout import HIDDEN, STRUCK, Block, Part, Unread, check_tags
from assistant.documents.formats.scripts import lowered, raised
from assistant.errors import BadInput
from assistant.files import archives
from assistant.text.sentences import shorten

MAX_XML_BYTES = 100_000_000
_MARGINS, _COMMENTS = "Header and footer", "Comments"
_OFF = ("0", "false", "off")

_WORDS_TEXT = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_WORDS_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_COMMENT_PART = re.compile(r"(word|xl|ppt)/(comments/)?(modernC|c)omments?(\d*|_\w+)\.xml")
_RUNS_PART = re.compile(r"ppt/(slides|notesSlides)/\w+\.xml|xl/sharedStrings\.xml")
_LISTED_PART = re.compile(rb'(?:Target|<item [^<>]*href)="(?:[^":]*/)?([^"/:&]*(?:html|(?:slide|sheet)\d+\.xml))"')
_SHEET = re.compile(r"xl/worksheets/\w+\.xml")
_SHEET_OMISSIONS = {
    "hidden sheets": re.compile(rb'<sheet [^<>]*state="(?:veryH|h)idden"'),
    "hidden rows or columns": re.compile(rb'<(?:row|col) [^<>]*hidden="(?:1|true)"'),
    "formulas that were saved with no result": re.compile(
        rb'<c (?![^<>]*t="str")[^<>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
    ),
}

_RAISE, _LOWER = "\ue000", "\ue001"  # RTF is not parsed here, so these only mark where such text starts.
_MARKED = re.compile(rf"([{_RAISE}{_LOWER}])[{_RAISE}{_LOWER}]*([-+−]?\d+|[^\W\d]*)")
_RTF_CHANGES = {
    rb"\\super(?![a-z\d]) ?": rb"{\\uc1\\u-8192?}",
    rb"\\sub(?![a-z\d]) ?": rb"{\\uc1\\u-8191?}",
    rb"\\deleted(?![a-z])": rb"\\strike",
    rb"\{\\(?:header|footer)[lrf]?(?![a-z])": rb"{",
    rb"\{\\\*\\annotation(?![a-z])": rb"{\\footnote\\plain ",
}


def prepared(data: bytes) -> tuple[bytes, list[Part]]:
    """The file to give to anydoc, and the parts that it will not give."""
    if data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        return _rtf(data[data.index(b"{") :])
    if not data.startswith(b"PK"):
        return data, []
    with zipfile.ZipFile(BytesIO(data)) as archive, zipfile.ZipFile(copy := BytesIO(), "w") as changed:
        members = archive.infolist()
        archives.check_members(members, archives.allowance(len(data)))
        if sum(member.file_size for member in members if member.filename.endswith("ml")) > MAX_XML_BYTES:
            raise BadInput(f"Its text and formatting are over {MAX_XML_BYTES // 10**6} MB, the limit. Split it up.")
        package = _Package(archive)
        for name in dict.fromkeys(archive.namelist()):
            changed.writestr(name, package.part(name))
    return copy.getvalue(), list(dict.fromkeys(package.asides))


def with_scripts(text: str) -> str:
    return _MARKED.sub(lambda found: (raised if found[1] == _RAISE else lowered)(found[2]), text)


def _rtf(data: bytes) -> tuple[bytes, list[Part]]:
    with suppress(UnicodeDecodeError):  # Some programs write UTF-8, which RTF does not provide for.
        data = re.sub(r"[^\0-\x7f]", _rtf_escape, data.decode()).encode() if b"\\bin" not in data else data
    for word, change in _RTF_CHANGES.items():
        data = re.sub(rb"(?<!\\)" + word, change, data)
    braces = re.sub(rb"\\[\\{}]", b"", data)
    omissions = {
        "text boxes": b"\\shptxt" in data and b"\\shprslt" not in data,
        "its end, which is missing from the file": braces.count(b"{") > braces.count(b"}") and b"\\bin" not in data,
    }
    return data, [Unread(what) for what, is_left_out in omissions.items() if is_left_out]


def _rtf_escape(character: re.Match[str]) -> str:
    units = struct.iter_unpack("<h", character[0].encode("utf-16-le"))
    return r"{\uc1" + "".join(rf"\u{unit}?" for (unit,) in units) + "}"


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.asides: list[Part] = []
        self._encrypted = etree.tostring(self._parsed("META-INF/encryption.xml"))
        word, sheet = self._parsed("word/styles.xml"), self._parsed("xl/styles.xml")
        self._run_styles = {_attribute(style, "styleId"): style.find("{*}rPr") for style in word.iter("{*}style")}
        fonts = [_is_on(font.find("{*}strike")) for font in sheet.iterfind("{*}fonts/{*}font")]
        formats = (int(style.get("fontId", 0)) for style in sheet.iterfind("{*}cellXfs/{*}xf"))
        self._struck_formats = {str(number) for number, font in enumerate(formats) if any(fonts[font : font + 1])}

    def part(self, name: str) -> bytes:
        data = self._archive.read(name)
        change: Callable[[Any], None] | None = None
        if name.endswith("ml"):
            check_tags(data)
        if name.endswith((".opf", "presentation.xml.rels", "workbook.xml.rels")):
            self._check_listed(data)
        if name.endswith(("html", ".htm")):
            if name.encode() in self._encrypted:
                raise BadInput("It is protected by DRM. Add a copy that is free of it.")
            return _chapter(data)
        if name.startswith("xl/") and name.endswith(".xml"):
            self.asides += [Unread(what) for what, sign in _SHEET_OMISSIONS.items() if sign.search(data)]
        if _WORDS_TEXT.fullmatch(name) or _RUNS_PART.fullmatch(name):
            change = self._runs
        elif _SHEET.fullmatch(name) and (self._struck_formats or b"<rPr>" in data):
            change = self._sheet
        elif _WORDS_MARGIN.fullmatch(name):
            change = self._margin
        elif _COMMENT_PART.fullmatch(name):
            change = self._comments
        elif name in ("content.xml", "styles.xml"):
            change = self._open_document
        try:
            if change:
                change(root := _parse(data))
                return bytes(etree.tostring(root))
            if _SHEET.fullmatch(name):
                expat.ParserCreate().Parse(data, True)
        except (etree.XMLSyntaxError, expat.ExpatError):
            self.asides.append(Unread("a damaged part"))
        return data

    def _check_listed(self, listing: bytes) -> None:
        present = {PurePosixPath(member).name for member in self._archive.namelist()}
        if not present.issuperset(unquote(part) for part in _LISTED_PART.findall(listing)):
            self.asides.append(Unread("a chapter, slide or sheet that is missing from the file"))

    def _parsed(self, name: str) -> Any:
        try:
            return _parse(self._archive.read(name))
        except (KeyError, etree.XMLSyntaxError):
            return etree.Element("none")

    def _runs(self, root: Any) -> None:
        """Word, PowerPoint and Excel share the shape of a run of text."""
        for own in list(root.iterfind(".//{*}r/{*}rPr")):
            run, style = own.getparent(), self._run_styles.get(_attribute(own.find("{*}rStyle"), "val"))
            settings = {etree.QName(e).localname: e for e in (*(() if style is None else style), *own)}
            position, rise = _attribute(settings.get("vertAlign"), "val"), own.get("baseline", "0")
            is_struck = _is_on(settings.get("strike")) or _is_on(settings.get("dstrike"))
            for text in run.iterfind("{*}t"):
                if is_struck or _is_on(settings.get("vanish")):
                    self.asides.append(STRUCK if is_struck else HIDDEN)
                    text.text = ""
                elif position == "subscript" or rise.startswith("-"):
                    text.text = lowered(text.text or "")
                elif position == "superscript" or rise.strip("0%"):
                    text.text = raised(text.text or "")

    def _sheet(self, root: Any) -> None:
        self._runs(root)
        for cell in root.iter("{*}c"):
            if cell.get("s") in self._struck_formats and len(cell):
                self.asides.append(STRUCK)
                cell[:] = []
                cell.attrib.pop("t", None)

    def _margin(self, root: Any) -> None:
        self.asides.append(Block(self._words(root), _MARGINS))

    def _comments(self, root: Any) -> None:
        marks = self._parsed("word/document.xml").iter("{*}commentReference")
        about = {_attribute(mark, "id"): next(mark.iterancestors("{*}p"), mark) for mark in marks}
        for comment in root.iter("{*}comment", "{*}cm"):
            place = comment.get("ref", "")
            if (paragraph := about.get(_attribute(comment, "id"))) is not None:
                place = f"“{shorten(self._words(paragraph), 80)}”"
            self._comment(_attribute(comment, "author"), place, self._words(comment))

    def _comment(self, author: str, place: str, text: str) -> None:
        self.asides.append(Block(f"Comment{author and f' by {author}'}{place and f' on {place}'}: {text}", _COMMENTS))

    def _words(self, root: Any) -> str:
        root = _parse(etree.tostring(root, with_tail=False))  # A copy, as one paragraph may have several comments.
        self._runs(root)
        etree.strip_elements(root, "{*}Fallback", "{*}moveFrom", "{*}pPr")  # A fallback repeats its text box.
        gaps = {"p": "\n", "br": "\n", "tab": " ", "ptab": " "}
        found = ((etree.QName(e).localname, e.text) for e in root.iter("{*}t", "{*}text", *(f"{{*}}{g}" for g in gaps)))
        return "".join(gaps.get(tag) or text or "" for tag, text in found).strip()

    def _open_document(self, root: Any) -> None:
        positions = {
            _attribute(properties.getparent(), "name"): _attribute(properties, "text-position")
            for styles in (self._parsed("styles.xml"), root)
            for properties in styles.iter("{*}text-properties")
        }
        for span in root.iter("{*}span"):
            position = positions.get(_attribute(span, "style-name"), "")
            if span.text and position.partition(" ")[0].strip("0%"):
                span.text = (lowered if position.startswith(("sub", "-")) else raised)(span.text)
        for margin in root.iterfind(".//{*}master-page/*"):
            if etree.QName(margin).localname.startswith(("header", "footer")) and self._is_text_document():
                self.asides.append(Block(_paragraphs(margin), _MARGINS))
        for comment in root.iter("{*}annotation"):
            self._comment(comment.findtext("{*}creator") or "", "", _paragraphs(comment))
        etree.strip_elements(root, "{*}annotation", with_tail=False)

    def _is_text_document(self) -> bool:
        """A spreadsheet's margins hold only the stock "Page 1", whether or not the user has ever seen them."""
        return "mimetype" in self._archive.namelist() and b".text" in self._archive.read("mimetype")


def _chapter(data: bytes) -> bytes:
    """Books are not always well-formed XML, which anydoc forgives and lxml does not."""

    def shifted(found: re.Match[str]) -> str:
        return (raised if found[1] == "sup" else lowered)(re.sub(r"<[^<>]*>", "", found[2]))

    text = re.sub(r"<(su[pb])(?: [^<>]*)?(?<!/)>(.{0,300}?)</\1>", shifted, data.decode(errors="surrogateescape"))
    text = re.sub(r"</(?:div|dt|dd|center|address|figcaption|summary)>", r"<br/>\g<0>", text)  # Or they run together.
    return text.encode(errors="surrogateescape")


def _parse(data: bytes) -> Any:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(data, parser)


def _paragraphs(root: Any) -> str:
    for gap in root.iter("{*}s", "{*}tab", "{*}line-break"):
        gap.text = " "
    return "\n".join("".join(paragraph.itertext()) for paragraph in root.iter("{*}p"))


def _attribute(element: Any, name: str) -> str:
    """In whichever namespace: the strict and the usual forms of these formats differ in them."""
    attributes: list[tuple[str, str]] = [] if element is None else element.items()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), "")


def _is_on(setting: Any) -> bool:
    return setting is not None and _attribute(setting, "val") not in _OFF
