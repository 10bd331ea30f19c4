"""The agenda, reminders, lists and totals: what messages change in them, and the answers computed from them."""
