"""Writing: facts, how they change and fade, episodes and follow-ups."""
