"""Kill a working vault at random moments: `python -m tests.benchmarks.vault_kills [KILLS] [SEED]`."""

import argparse
import tempfile
from pathlib import Path

from assistant.vault import keys
from tests.vault.helpers import CHEAP
from tests.vault.kills import survive_kills

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", type=int, nargs="?", default=200)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    keys.ARGON2_COST = CHEAP  # So that kills fall in the file operations, not in key derivation.
    with tempfile.TemporaryDirectory() as folder:
        landed = survive_kills(Path(folder, "vault"), arguments.kills, arguments.seed)
    print(f"Survived {landed.total()} kills: {dict(landed)}")
