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
# The weight of a case beside a usual one. An invented answer is the worst mistake, and few questions invite one.
NEVER, UNTOLD, UNREAD = 3, 0.3, 0.15
NETWORKS, WIDTH, STEPS, NETWORK_DECAY = 4, 10, 1200, 2e-3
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
            evidence = {ids[n] for n in ask.get("evidence", []) + stale}
            yield Case(
                life["name"], pipeline, query, allowed, evidence, importance * (NEVER if ask["kind"] == "never" else 1)
            )


def gathered(cases):
    pools = ((case, gather(case.pipeline._index, case.query, case.allowed, POOL)) for case in cases if case.evidence)
    return [case.row(pool.signals, pool.records) for case, pool in pools]


def by_rank(logits, wanted, present):
    """A softmax over each pool, in which one piece of evidence does not compete with another."""
    rivals = logits.masked_fill(wanted | ~present, -1e4).logsumexp(1, keepdim=True)
    return (softplus(rivals - logits) * wanted).sum(1) / wanted.sum(1).clamp(1) ** 0.5


def by_odds(logits, wanted, present):
    return (binary_cross_entropy_with_logits(logits, wanted.float(), reduction="none") * present).sum(1)


def tensors(rows, names):
    given = pad_sequence([torch.tensor(np.array([signals[name] for name in names]).T) for _, signals, _ in rows], True)
    wanted = pad_sequence([torch.tensor(labels) for *_, labels in rows], True)
    present = pad_sequence([torch.ones(len(labels), dtype=torch.bool) for *_, labels in rows], True)
    return given.float(), wanted, present, torch.tensor([case.importance for case, *_ in rows])


def fitted(rows, names, loss_of):
    """A weight for each signal and mode. The modes are drawn towards each other."""
    given, wanted, present, importance = tensors(rows, names)
    modes = torch.tensor(np.array([case.query.modes for case, *_ in rows]))
    spread = given[present].std(0).clamp(0.1, 10)
    given, found = given / spread, torch.zeros(len(names), len(MODES), requires_grad=True)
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


def network(rows, names):
    """The mean of several small networks, as one. Each corrects the logits of `alone`."""
    torch.manual_seed(0)
    given, wanted, present, importance = tensors(rows, names)
    first, bias = given[..., names.index("alone")], names.index("bias")
    mean, spread = given[present].mean(0), given[present].std(0).clamp(0.1, 10)
    mean[bias], spread[bias] = 0, 1
    inner = (0.05 * torch.randn(NETWORKS, 1, len(names), WIDTH)).requires_grad_()
    outer = torch.zeros(NETWORKS, 1, WIDTH, 1, requires_grad=True)
    optimiser = torch.optim.Adam([inner, outer], 0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for _ in range(STEPS):
        batch = torch.multinomial(importance, NETWORKS * 48, True).view(NETWORKS, -1)
        logits = first[batch] + (((given[batch] - mean) / spread @ inner).tanh() @ outer)[..., 0]
        loss = by_odds(*(part.flatten(0, 1) for part in (logits, wanted[batch], present[batch]))).mean()
        optimiser.zero_grad()
        (NETWORKS * loss + NETWORK_DECAY * (10 * inner.square().sum() + outer.square().sum())).backward()
        optimiser.step()
        schedule.step()
    inner = torch.cat(list(inner.detach()[:, 0]), 1) / spread[:, None]
    inner[bias] -= mean @ inner
    rounded = [[round(w, 3) for w in row] for row in (*inner.tolist(), (outer.flatten() / NETWORKS).tolist())]
    return {"together": dict(zip(names, rounded, strict=False)), "output": {"hidden": rounded[-1]}}


def fit_scoring(cases):
    is_a_reminder = [case for case in cases if case.evidence and case.query.role and case.query.reminding > 0.5]
    # So that a message in another language, which the cross-encoder can't read, is scored well too.
    unread = [replace(c, query=replace(c.query, foreign=True), importance=c.importance * UNREAD) for c in cases]
    cases = [*cases, *map(untold, is_a_reminder), *unread]
    shortlists = [case.pipeline.shortlist(case.query, case.allowed) for case in cases]
    records = [[one.record for one in found] for found in shortlists]
    alone = [case.pipeline.scorer.alone(case.query, found) for case, found in zip(cases, shortlists, strict=True)]
    weights()["alone"] = fitted(list(map(Case.row, cases, alone, records)), list(weights()["alone"]), by_odds)
    together = (c.pipeline.scorer.together(c.query, *given) for c, *given in zip(cases, shortlists, alone, strict=True))
    weights().update(network(list(map(Case.row, cases, together, records)), list(weights()["together"])))


def fit(cases):
    """The signals are those that the file names. Each table rests on those before it."""
    weights()["gather"] = fitted(gathered(cases), list(weights()["gather"]), by_rank)
    fit_scoring(cases)


def write():
    lines = [
        f"# Written by models/fit_recall.py. In the first two tables, a signal has a weight for: {', '.join(MODES)}.",
        "# The last two are the layers of a network.",
    ]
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
