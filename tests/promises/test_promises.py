from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.promises.machine import Promises
from tests.promises.three_computers import ThreeComputers

# Shrinking would take hours with real encoders. A failure prints its steps.
UNSHRUNK = settings(phases=[Phase.generate], suppress_health_check=list(HealthCheck), deadline=None, database=None)


def test_nothing_is_lost_unasked_and_nothing_forgotten_stays(encoders):
    run_state_machine_as_test(Promises, settings=settings(UNSHRUNK, max_examples=5, stateful_step_count=25))


def test_three_computers_end_the_same_with_nothing_lost_and_nothing_back(encoders):
    run_state_machine_as_test(ThreeComputers, settings=settings(UNSHRUNK, max_examples=3, stateful_step_count=30))
