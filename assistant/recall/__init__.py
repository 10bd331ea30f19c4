"""Reading: the in-memory index, and the pipeline from a message to the memories that it needs."""
