"""Times a watched folder of made-up notes: checking it unchanged, finding an edit, and standing idle."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path
from threading import Event

from assistant.service.session import Session
from assistant.views.files import UNWATCHED

MOST_SECONDS_TO_CHECK, MOST_SECONDS_TO_FIND, MOST_IDLE_SHARE = 2.0, 5.0, 0.01
PASSPHRASE = "a passphrase for the benchmark"
THINGS = ("fence", "gutter", "piano", "bicycle", "kettle", "loft", "pond", "gate", "ladder", "radio", "stove", "rug")
EDITS = {"accordion": "Brannigan", "telescope": "Okonkwo", "canoe": "Lindqvist", "loom": "Ferreira", "kiln": "Takeda"}


def write_notes(folder: Path, count: int) -> list[Path]:
    chance, paths = random.Random(0), [folder / f"Area {n % 50}" / f"Note {n}.md" for n in range(count)]
    (folder / ".obsidian").mkdir(parents=True)
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        one, other = chance.sample(THINGS, 2)
        path.write_text(f"Moved the {one} next to the {other}. See [[Note {chance.randrange(count)}]].\n")
    return paths


def seconds_until_found(session: Session, note: Path, thing: str, name: str) -> tuple[float, float]:
    """By the clock and in CPU time, until a reply is given the passage. The file is swapped, as editors do."""
    start, cpu, stored = time.perf_counter(), time.process_time(), Event()
    session._core.store.subscribe(lambda put, _: any(name in getattr(r, "text", "") for r in put) and stored.set())
    note.with_suffix(".tmp").write_text(f"The {thing} is repaired by {name}.\n")
    note.with_suffix(".tmp").replace(note)
    stored.wait(10 * MOST_SECONDS_TO_FIND)
    reply = session.chat(f"Who repairs the {thing}?")
    taken = time.perf_counter() - start, time.process_time() - cpu
    reply.stop()
    if not any(name in source.text for source in reply.sources):
        sys.exit(f"The edit to {note.name} was not found.")
    return taken


def main() -> int:
    from tests.scripted import ScriptedModel

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=5000)
    parser.add_argument("--idle", type=float, default=120, metavar="SECONDS")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        vault, folder = Path(work, "vault"), Path(work, "notes")
        notes = write_notes(folder, options.notes)
        time.sleep(2)  # Files that were only just written are looked at twice.
        with Session.found(vault, PASSPHRASE, "command") as session:
            start, cpu = time.perf_counter(), time.process_time()
            added = len(session.watch(folder).added)
            first = time.perf_counter() - start
            print(f"First reading of {added:,} notes: {first:.0f} s, CPU {time.process_time() - cpu:.0f} s")
        with Session.open(vault, PASSPHRASE, ScriptedModel()) as session:
            start, cpu = time.perf_counter(), time.process_time()
            session._core.folders.catch_up(UNWATCHED)
            check = time.perf_counter() - start
            print(f"Checking them unchanged, at unlock: {check:.2f} s, CPU {time.process_time() - cpu:.2f} s")
            "".join(session.chat("Where is the piano?"))  # Loads the encoders.
            taken = [seconds_until_found(session, notes[n], *edit) for n, edit in enumerate(EDITS.items())]
            finds, cpus = zip(*taken, strict=True)
            spread = f"median {statistics.median(finds):.1f} s, longest {max(finds):.1f} s"
            print(f"From a save to a reply's sources: {spread}, CPU at most {max(cpus):.1f} s")
            time.sleep(5)
            cpu = time.process_time()
            time.sleep(options.idle)
            idle = (time.process_time() - cpu) / options.idle
            print(f"Idle for {options.idle:.0f} s: {idle:.2%} of a core")
    return int(check > MOST_SECONDS_TO_CHECK or max(finds) > MOST_SECONDS_TO_FIND or idle > MOST_IDLE_SHARE)


if __name__ == "__main__":
    sys.exit(main())
