"""What the planner's reader tells apart. models/data/planner/README.md says what each means."""

ORDERS = ("!", "!remind", "!move", "!done", "!drop", "!clear", "!undo", "!snooze", "!fix")
TOTALS = ("?sum", "?average", "?most", "?least", "?count")
SPANS = ("?since", "?until", "?between")
QUESTIONS = ("?agenda", "?next", "?list", "?lists", *TOTALS, *SPANS)
INTENTS = (".", *ORDERS, *QUESTIONS)

THINGS = ("event", "yearly", "remind", "moved", "cancel", "todo", "item", "did", "drop", "count")
MONEY = ("spent", "saved", "earned")
AMOUNTS = (*MONEY, "measure")
TAGS = ("", *THINGS, *AMOUNTS, "when", "old", "list", "for", "topic")

CATEGORIES = (
    "groceries", "meals", "coffee", "alcohol", "fuel", "car", "fares", "rent", "bills", "home", "health",
    "pets", "clothes", "fun", "sport", "travel", "gifts", "children", "study", "beauty", "tech", "other",
)  # fmt: skip
GROUPS = {"food": ("groceries", "meals", "coffee"), "transport": ("fuel", "car", "fares"), "car": ("fuel", "car")}
SCOPES = ("", *MONEY, *CATEGORIES, "food", "transport")

AFTER = ("", "item", "event", "remind", "amount", "agenda", "list", "total")
