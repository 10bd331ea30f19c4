"""The memory that importing a large export takes, and how near its embedding comes to the encoder's own speed.

    python -m tests.benchmarks.import_scale memory --megabytes 500
    python -m tests.benchmarks.import_scale speed

The export is made up in ChatGPT's shape, from the sentences of the write gate's training lines.
"""

import argparse
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import zipfile
from importlib.resources import files
from pathlib import Path
from time import process_time

import psutil

from assistant.inference.encoders import Encoder
from assistant.recall.passages import texts_to_embed
from assistant.records import Message
from assistant.service.session import Session
from tests.history.exports import START, gpt_chat, gpt_message

PASSPHRASE = "x" * 12
# In real exports most bytes are not the chat: they are ids, search results and the like.
METADATA = {"content_references": [{"url": "https://example.org/a/page", "snippet": "A search result. " * 12}] * 8}


def write_export(path, megabytes):
    tables = sorted(Path(str(files("assistant.models")), "data", "gate").glob("*.tsv"))
    sentences = [s for table in tables for s in re.findall(r"[A-Z][\w ,']{25,}[.?!]", table.read_text("utf-8"))]
    chance, written = random.Random(0), 0

    def message(number, at):
        text = " ".join(chance.choices(sentences, k=chance.randint(*((1, 3), (5, 40))[number % 2])))
        return gpt_message(("user", "assistant")[number % 2], text, at + number, metadata=METADATA)

    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as file,
    ):
        while written < megabytes * 1e6:
            at = START + written // 100
            chat = gpt_chat(str(written), *(message(n, at) for n in range(2 * chance.randint(1, 12))), at=at)
            written += file.write((b"," if written else b"[") + json.dumps(chat).encode())
        file.write(b"]")


def resident():
    return psutil.Process().memory_info().rss / 1e6


def in_this_process(stage, folder):
    """Each stage has a process of its own, since memory once taken is seldom given back."""
    if stage == "import":
        with Session.create(folder / "vault", PASSPHRASE) as session:
            empty, started = resident(), process_time()
            print(session.files.import_history([folder / "export.zip"]).summary(), file=sys.stderr)
            print(f"{process_time() - started:.0f} s of CPU", file=sys.stderr)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
                1e6 if sys.platform == "darwin" else 1e6 / 1024
            )
            print(empty, peak)
    else:
        with Session.open(folder / "vault", PASSPHRASE):
            print(resident())


def memory(folder):
    def run(stage):
        command = [sys.executable, "-m", __spec__.name, stage, "--folder", folder]
        return map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split())

    (empty, peak), (unlocked,) = run("import"), run("unlock")
    print(f"Empty vault: {empty:.0f} MB. Peak while importing: {peak:.0f} MB. Unlocked afterwards: {unlocked:.0f} MB.")
    print(f"Beyond the index: {peak - unlocked:.0f} MB.")


def speed(folder):
    encoder = Encoder()
    encoder.encode(["Warming up."] * 64)
    with Session.create(folder / "vault", PASSPHRASE) as session:
        started = process_time()
        session.files.import_history([folder / "export.zip"])
        session.idle.index_backlog()
        ours = process_time() - started
        texts = [text for message in session._core.store.all(Message) for text in texts_to_embed(message.text, None)]
    started = process_time()
    encoder.encode(texts)
    alone = process_time() - started
    print(f"{len(texts):,} texts. Import and embedding: {ours:.1f} s of CPU. The encoder alone: {alone:.1f} s.")
    print(f"{alone / ours:.0%} of the encoder's speed.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=["memory", "speed", "import", "unlock"])
    parser.add_argument("--megabytes", type=float, default=2)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.folder:
        return in_this_process(given.stage, given.folder)
    with tempfile.TemporaryDirectory() as scratch:
        write_export(Path(scratch, "export.zip"), given.megabytes)
        return {"memory": memory, "speed": speed}[given.stage](Path(scratch))


if __name__ == "__main__":
    main()
