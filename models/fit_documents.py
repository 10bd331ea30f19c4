"""Fits models/documents.toml on the tuning half of the documents benchmark: `python -m models.fit_documents`."""

import tempfile
from pathlib import Path

import numpy as np
import tomlkit
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from assistant.recall.document_ranking import overall, weighed, weights
from assistant.records import Document, aware
from tests.benchmarks.library import library, questions

GATHER = "meaning", "need", "paragraph_meaning", "passage_meaning", "words", "is_heading"
CONCERN = "score", "named", "speaks_of_a_file", "asks_whether", "asks_in_general", "asks_nothing", "asks_for_help"
ANSWERED = "score", "lead"
PENALTY = 1.0
# The questions shun their answers' words more than people do, so a fit alone would make too little of shared ones.
LEAST = {"words": 2.0, "is_heading": -np.inf}


def ranking_weights(names, cases):
    """So that a softmax over a question's candidates puts most on those that hold its answer."""
    cases = [(np.column_stack([signals[name] for name in names]), right) for signals, right in cases if right.any()]
    scale = np.vstack([table for table, _ in cases]).std(axis=0) + 1e-6

    def loss(found):
        scores = ((table / scale @ found, right) for table, right in cases)
        return sum(logsumexp(own) - logsumexp(own[right]) for own, right in scores) + 2 * PENALTY * found @ found

    least = [LEAST.get(name, 0) * own for name, own in zip(names, scale, strict=True)]
    found = minimize(loss, np.zeros(len(names)), bounds=[(own, None) for own in least]).x
    return dict(zip(names, (found / scale).tolist(), strict=True))


def odds_weights(names, rows, labels):
    table = np.array([[row[name] for name in names] for row in rows], float)
    scale = table.std(axis=0) + 1e-6
    fitted = LogisticRegression(C=1 / PENALTY).fit(table / scale, labels)
    return {"bias": fitted.intercept_[0].item()} | dict(zip(names, (fitted.coef_[0] / scale).tolist(), strict=True))


def fit(session):
    asked, recall, tables = questions("tuning"), session._core.recall, weights()
    ranker, documents = recall.documents.ranker, session._core.store.all(Document)
    queries = [recall.pipeline.understand(question.text, aware(None)) for question in asked]

    def stage(table, names, pools):
        right = [np.array([q.is_answered_by(one.sentence) for one in p[0]]) for q, p in zip(asked, pools, strict=True)]
        tables[table] = ranking_weights(names, zip((signals for _, signals in pools), right, strict=True))
        scores = [weighed(table, signals) for _, signals in pools]
        cases = list(zip(asked, queries, pools, scores, strict=True))
        first = [q.is_answered_by(pool[0][own.argmax()].quotation) for q, _, pool, own in cases]
        print(f"{table}: the answer is quoted first for {sum(first)} of {sum(bool(q.words) for q in asked)}")
        return [overall(query, *pool, own) for _, query, pool, own in cases], np.array(first)

    related = np.array([question.is_related for question in asked])
    pools = [ranker.gather(query, documents, ()) for query in queries]
    rows, _ = stage("gather", GATHER, pools)
    tables["concern_unread"] = odds_weights(CONCERN, rows, related)
    pools = [ranker.closer_look(query, *pool) for query, pool in zip(queries, pools, strict=True)]
    rows, first = stage("read", (*GATHER, "relevance", "answers"), pools)
    tables["concern"] = odds_weights(CONCERN, rows, related)
    tables["answered"] = odds_weights(ANSWERED, np.array(rows)[related], first[related])
    rounded = {table: {name: round(weight, 3) for name, weight in own.items()} for table, own in tables.items()}
    Path(__file__).with_name("documents.toml").write_text(f"# Written by fit_documents.py.\n\n{tomlkit.dumps(rounded)}")


def main():
    with tempfile.TemporaryDirectory() as scratch, library("tuning", Path(scratch)) as session:
        fit(session)


if __name__ == "__main__":
    main()
