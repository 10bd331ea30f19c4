"""Chats and their turns: the prompt, its budget and the streamed reply."""
