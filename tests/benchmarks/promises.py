"""Runs a state machine of tests/promises for a long time: `python -m tests.benchmarks.promises MINUTES [SEED]`."""

import argparse
import sys
import traceback
from collections import Counter
from itertools import count
from time import monotonic

from hypothesis import seed, settings
from hypothesis.stateful import invariant, run_state_machine_as_test

from tests.promises.machine import Promises
from tests.promises.test_promises import UNSHRUNK
from tests.promises.three_computers import ThreeComputers


def main(machine, minutes, first_seed):
    end, failed, done = monotonic() + 60 * minutes, [], Counter()

    class Counted(machine):
        def __init__(self):
            super().__init__()
            done["lives"] += 1

        @invariant()
        def count(self):
            done["steps"] += 1

    for number in count(first_seed):
        if monotonic() > end:
            break
        try:
            plan = settings(UNSHRUNK, derandomize=False, max_examples=6, stateful_step_count=40)
            run_state_machine_as_test(seed(number)(lambda: Counted()), settings=plan)
        except Exception:
            failed.append(number)
            traceback.print_exc()
        print(f"Seed {number}: {done['lives']:,} lives, {done['steps']:,} steps, failed seeds {failed}", flush=True)
    return bool(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    parser.add_argument("--computers", type=int, choices=[1, 3], default=1)
    given = parser.parse_args()
    sys.exit(main(ThreeComputers if given.computers == 3 else Promises, given.minutes, given.seed))
