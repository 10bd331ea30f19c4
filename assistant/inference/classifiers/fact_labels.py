"""What the fact reader and the change judge can say."""

from assistant.attributes import ATTRIBUTES

KEPT_KINDS = (
    *("name", "health", "fact", "preference", "decision", "instruction"),
    *("temporary", "state", "plan", "event", "reference"),
)
PASSED_KINDS = ("chat", "question", "request", "general", "hypothetical", "fiction", "pasted")
KINDS = KEPT_KINDS + PASSED_KINDS
OWN_WORDS = "~"  # The attribute is none of those listed.
CLASSES = (*ATTRIBUTES, OWN_WORDS)
SENSE_WIDTH = 64
SENSE_BYTES = 2 * SENSE_WIDTH  # The reader's and the sorter's, side by side.
FLAGS = ("former", "private")
# Stretches that belong to a value: the quote, its subject, whom it introduces, and the name of an unlisted attribute.
POINTERS = ("quote", "relation", "name", "new relation", "new name", "attribute")
RELATIONS = ("beside", "repeats", "replaces", "ends", "reports")
