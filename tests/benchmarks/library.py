"""Two made-up people's documents, with model-written and model-labelled questions. Only `tuning` may set a threshold.

A question with no words of a passage has no answer in the documents, and a message with the file "-" is unrelated.
"""

import csv
import textwrap
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from assistant.service.session import Session

FOLDER = Path(__file__).with_suffix("")
HALVES = "tuning", "held-back"


@dataclass(frozen=True)
class Question:
    file: str
    text: str
    words: str  # Of the passage that answers it.
    answer: str  # A pattern for a right reply.

    @property
    def is_related(self):
        return self.file != "-"

    def is_answered_by(self, text):
        return bool(self.words) and self.words in " ".join(text.split())


def questions(half):
    with (FOLDER / half / "questions.tsv").open(encoding="utf-8") as file:
        return [Question(*row) for row in list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]]


def files(half, folder):
    """NAME.pdf.txt is typeset as a PDF, with a new page at each line of dashes."""
    yield from sorted((FOLDER / half).glob("*.md"))
    for source in sorted((FOLDER / half).glob("*.pdf.txt")):
        pages = source.read_text("utf-8").split("\n---\n")
        wrapped = ("\n".join(textwrap.fill(line, 88, break_on_hyphens=False) for line in p.split("\n")) for p in pages)
        (path := folder / source.stem).write_bytes(_pdf(list(wrapped)))
        yield path


def _pdf(pages):
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        lines = " ".join(f"<{line.encode('cp1252').hex()}> Tj T*" for line in page.split("\n"))
        text = f"BT /F 11 Tf 14 TL 60 780 Td {lines} ET"
        frame = "/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        objects += [f"<<{frame}/Contents {len(objects) + 2} 0 R>>", f"<</Length {len(text)}>>stream\n{text}\nendstream"]
    body, table, size = "%PDF-1.4\n", "0000000000 65535 f \n", len(objects) + 1
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()


@contextmanager
def library(half, folder, model=None):
    """A vault with that half's documents, which is made in the folder unless it is there."""
    is_new = not (folder / half).exists()
    with (Session.create if is_new else Session.open)(folder / half, "only for measuring", model=model) as session:
        if is_new:
            report = session.files.add_documents(list(files(half, folder)))
            assert not report.problems, report.summary()
        yield session
