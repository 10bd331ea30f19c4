"""Other apps: their tokens, and what a token lets them do."""
