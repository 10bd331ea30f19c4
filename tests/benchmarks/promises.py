"""Runs the state machine of tests/promises for a long time: `python -m tests.benchmarks.promises MINUTES [SEED]`."""

import sys
import traceback
from itertools import count
from time import monotonic

from hypothesis import seed, settings
from hypothesis.stateful import invariant, run_state_machine_as_test

from tests.promises.machine import Promises
from tests.promises.test_promises import UNSHRUNK


class Counted(Promises):
    lives = steps = 0

    def __init__(self):
        super().__init__()
        Counted.lives += 1

    @invariant()
    def count(self):
        Counted.steps += 1


def main(minutes, first_seed=1):
    end, failed = monotonic() + 60 * minutes, []
    for number in count(first_seed):
        if monotonic() > end:
            break
        try:
            plan = settings(UNSHRUNK, derandomize=False, max_examples=6, stateful_step_count=40)
            run_state_machine_as_test(seed(number)(lambda: Counted()), settings=plan)
        except Exception:
            failed.append(number)
            traceback.print_exc()
        print(f"Seed {number}: {Counted.lives:,} lives, {Counted.steps:,} steps, failed seeds {failed}", flush=True)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
