"""The model-labelled lines of models/data/read, held back or not."""

from models.labelled import DATA


def rows(pattern):
    paths = sorted((DATA / "read").glob(pattern))
    return [line.split("\t") for path in paths for line in path.read_text("utf-8").splitlines() if line]
