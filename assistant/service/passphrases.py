"""Which new passphrases our front ends accept. Whoever copies a vault can guess at it without limit."""

import unicodedata

from assistant.errors import BadInput

_LEAST_SCORE = 3  # Of zxcvbn's 0 to 4: a hundred million guesses.
_MOST_RATED = 72  # Characters. Its cost grows quickly with more.


def require_strong(passphrase: str) -> None:
    from zxcvbn import zxcvbn

    if not passphrase.strip():
        raise BadInput("Type a passphrase. A few unrelated words make a good one.")
    rating = zxcvbn(unicodedata.normalize("NFKC", passphrase)[:_MOST_RATED], ["fireside"])
    if rating["score"] < _LEAST_SCORE:
        reason = f" {warning.rstrip('.')}." if (warning := rating["feedback"]["warning"]) else ""
        raise BadInput(f"That passphrase is too easy to guess.{reason} Try four or five unrelated words, with spaces.")
