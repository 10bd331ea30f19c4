"""Measures search on LoCoMo (Maharana et al., 2024): `python -m tests.benchmarks.locomo PATH/locomo10.json`."""

import argparse
import json
import re
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean

from models import asked_lives

UNANSWERABLE = 5


def turns_of(conversation):
    for chat, turns in conversation.items():
        if isinstance(turns, list):
            start = datetime.strptime(conversation[f"{chat}_date_time"], "%I:%M %p on %d %B, %Y")
            for n, turn in enumerate(turns):
                text = turn["text"] + (f" [photo: {caption}]" if (caption := turn.get("blip_caption")) else "")
                at = (start + timedelta(seconds=n)).isoformat()
                yield {
                    "id": turn["dia_id"],
                    "chat": chat,
                    "role": "user",
                    "speaker": turn["speaker"],
                    "at": at,
                    "text": text,
                }


def as_a_life(number, sample):
    says, asks = list(turns_of(sample["conversation"])), []
    for qa in (qa for qa in sample["qa"] if qa["category"] != UNANSWERABLE):
        cited = {f"D{int(a)}:{int(b)}" for a, b in re.findall(r"D:?(\d+):(\d+)", " ".join(qa["evidence"]))}
        if evidence := sorted(cited & {said["id"] for said in says}):
            asks.append({"kind": "one", "ask": qa["question"], "evidence": evidence})
    now = datetime.fromisoformat(max(said["at"] for said in says)) + timedelta(days=1)
    return {"name": f"locomo-{number}", "now": now.isoformat(), "says": says, "asks": asks}


def shares_found(life):
    with tempfile.TemporaryDirectory() as scratch, asked_lives.living(life, Path(scratch)) as (assistant, ids):
        for ask in life["asks"]:
            found = {hit.message_id for hit in assistant.search(ask["ask"], 10, now=asked_lives.now_of(life))}
            yield mean(ids[label] in found for label in ask["evidence"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--lives", type=Path, help="only write it there, in the form that models.fit_recall reads")
    args = parser.parse_args()
    lives = [as_a_life(number, sample) for number, sample in enumerate(asked_lives.read(args.file))]
    if args.lives:
        args.lives.write_text(json.dumps(lives))
        return
    shares = [share for life in lives for share in shares_found(life)]
    print(f"{len(shares)} questions: recall@10 {mean(shares):.1%}, any {mean(share > 0 for share in shares):.1%}")


if __name__ == "__main__":
    main()
