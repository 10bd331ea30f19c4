"""Full screens that open over the chat."""
