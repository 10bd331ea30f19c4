"""Reading: the in-memory index, query understanding, ranking and the read gate."""
