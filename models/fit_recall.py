"""Fit the weights in models/recall.toml: `python -m models.fit_recall LIVES.json… --keep DIR`."""

import argparse
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, softplus
from torch.nn.utils.rnn import pad_sequence

from assistant.recall.gathering import gather
from assistant.recall.pipeline import Pipeline
from assistant.recall.query import MODES, Query
from assistant.recall.walls import Sight
from assistant.recall.weights import weights
from models import asked_lives

FILE = Path(__file__).with_name("recall.toml")
# The evidence for `then` leaves out the other values, which are answers too until selection has had its say.
KINDS = ("now", "premise", "history", "one", "several", "when", "about", "implied", "never", "quiet")
POOL = 200
UNTOLD = 0.3
DECAY, DECAY_BETWEEN_MODES = 3e-3, 2e-2


@dataclass
class Case:
    life: str
    pipeline: Pipeline
    query: Query
    allowed: np.ndarray
    evidence: set[str]
    importance: float

    def row(self, signals, records):
        return self, signals, [record.id in self.evidence for record in records]


def cases_of(lives, assistants):
    """A small file's questions count for more."""
    importance = sum(len(life["asks"]) for life in lives) ** -0.5
    for life, (assistant, ids) in zip(lives, assistants, strict=True):
        pipeline = assistant._core.recall.pipeline
        for ask in (ask for ask in life["asks"] if ask["kind"] in KINDS):
            query, stale = pipeline.understand(ask["ask"], asked_lives.now_of(life)), ask.get("stale", [])
            query = query.as_a_search() if asked_lives.is_searched(life) else query
            allowed = pipeline.searchable() if asked_lives.is_searched(life) else pipeline.allowed(query, Sight())
            yield Case(
                life["name"], pipeline, query, allowed, {ids[n] for n in ask.get("evidence", []) + stale}, importance
            )


def gathered(cases):
    pools = ((case, gather(case.pipeline._index, case.query, case.allowed, POOL)) for case in cases if case.evidence)
    return [case.row(pool.signals, pool.records) for case, pool in pools]


def scored(shortlists, stage):
    return [
        case.row(getattr(case.pipeline.scorer, stage)(case.query, found), [one.record for one in found])
        for case, found in shortlists
    ]


def by_rank(logits, wanted, present):
    """A softmax over each pool, in which one piece of evidence does not compete with another."""
    rivals = logits.masked_fill(wanted | ~present, -1e4).logsumexp(1, keepdim=True)
    return (softplus(rivals - logits) * wanted).sum(1) / wanted.sum(1).clamp(1) ** 0.5


def by_odds(logits, wanted, present):
    return (binary_cross_entropy_with_logits(logits, wanted.float(), reduction="none") * present).sum(1)


def fitted(rows, names, loss_of):
    """A weight for each signal and mode. The modes are drawn towards each other."""
    given = pad_sequence([torch.tensor(np.array([signals[name] for name in names]).T) for _, signals, _ in rows], True)
    wanted = pad_sequence([torch.tensor(labels) for *_, labels in rows], True)
    present = pad_sequence([torch.ones(len(labels), dtype=torch.bool) for *_, labels in rows], True)
    modes = torch.tensor(np.array([case.query.modes for case, *_ in rows]))
    importance = torch.tensor([case.importance for case, *_ in rows])
    spread = given[present].float().std(0).clamp(0.1, 10)
    given, found = given.float() / spread, torch.zeros(len(names), len(MODES), requires_grad=True)
    optimiser = torch.optim.LBFGS([found], max_iter=150, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        logits = (given @ (modes @ found.T)[..., None])[..., 0]
        value = loss_of(logits, wanted, present) @ importance / importance.sum()
        apart = (found - found.mean(1, keepdim=True))[[name != "bias" for name in names]]
        value = value + DECAY * found.square().sum() + DECAY_BETWEEN_MODES * apart.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return {
        name: [round(w, 2) for w in row] for name, row in zip(names, (found / spread[:, None]).tolist(), strict=True)
    }


def untold(case):
    """The same question, had its answer never been told. Without these, the best of a bad lot would pass for one."""
    index, allowed = case.pipeline._index, case.allowed.copy()
    rows = [index.rows[message_id] for message_id in case.evidence]
    allowed[np.isin(index["chat"], index["chat"][rows])] = False
    allowed &= ~np.isin(index["source"], np.flatnonzero(case.allowed & ~allowed))
    return replace(case, allowed=allowed, evidence=set(), importance=case.importance * UNTOLD)


def fit_scoring(cases):
    cases = [
        *cases,
        *(untold(case) for case in cases if case.evidence and case.query.role and case.query.reminding > 0.5),
    ]
    tables, shortlists = weights(), [(case, case.pipeline.shortlist(case.query, case.allowed)) for case in cases]
    rows = scored(shortlists, "alone")
    tables["alone"] = fitted([row for row in rows if "answers" in row[1]], list(tables["alone"]), by_odds)
    tables["unread"] = fitted(rows, list(tables["unread"]), by_odds)
    tables["together"] = fitted(scored(shortlists, "together"), list(tables["together"]), by_odds)


def fit(cases):
    """The signals are those that the file names. Each table rests on those before it."""
    weights()["gather"] = fitted(gathered(cases), list(weights()["gather"]), by_rank)
    fit_scoring(cases)


def write():
    lines = [f"# Written by models/fit_recall.py. Each signal has a weight for: {', '.join(MODES)}."]
    for table, signals in weights().items():
        lines += ["", f"[{table}]", *(f"{name} = {values}" for name, values in signals.items())]
    FILE.write_text("\n".join(lines) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument(
        "--keep", type=Path, required=True, help="a folder for the vaults; empty it when learning changes"
    )
    args = parser.parse_args()
    args.keep.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        cases = []
        for lives in map(asked_lives.read, args.files):
            cases += cases_of(lives, [stack.enter_context(asked_lives.living(life, args.keep)) for life in lives])
        fit(cases)
    write()


if __name__ == "__main__":
    main()
