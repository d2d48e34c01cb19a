"""Whole-graph scenarios. Plain pytest and launch_testing both run them, on the same nodes."""

import numpy as np

from leap_core.failures import FailureCode
from leap_core.ros import convert, topics
from leap_ros.msg import TaskState
from leap_tools.simulation import judged_run

SPONGE_TASK = "put the sponge on the plate"


def arm_now(client):
    return convert.from_arm_state(client.next_message(topics.ARM_STATE))


def assert_still(client, since):
    """Over several frames the arm follows no task and stays where `since` had it."""
    for _ in range(3):
        arm = arm_now(client)
        assert not arm.moving
        assert not arm.task_id
        np.testing.assert_allclose(arm.joints, since.joints, atol=2e-3)


def assert_refused(client, instruction, code, words):
    client.load_scene("T1", 0)
    before = arm_now(client)
    failure = client.execute(instruction).failure
    assert failure is not None
    assert failure.code is code, failure
    assert words in failure.text
    assert_still(client, before)


def interrupt_in_mid_carry(client, interrupt=None):
    """Run T1, and while the sponge is on its way call `interrupt` or else cancel."""
    client.load_scene("T1", 0)
    carrying = []

    def watch(feedback):
        if feedback.state.phase == TaskState.EXECUTING and feedback.primitives_done == 1:
            carrying.append(True)
            if interrupt:
                interrupt()

    outcome = client.execute(SPONGE_TASK, watch, lambda: bool(carrying) and not interrupt)
    assert carrying, f"the task ended before the carry: {outcome.failure}"
    stopped = arm_now(client)
    assert_still(client, stopped)
    assert stopped.holding, "a stop must never drop what the gripper holds"
    return outcome.failure


class SimScenarios:
    """Mixed into a test class that provides `self.client`."""

    def test_the_sponge_ends_on_the_plate_and_a_rerun_repeats_exactly(self):
        ends = []
        for _ in range(2):
            self.client.load_scene("T1", 0)
            assert not self.client.trigger(topics.JUDGE)[0]
            result = judged_run(self.client, SPONGE_TASK)
            assert result["success"], result
            assert result["primitives"] == ["grasp", "move", "place"]
            ends.append(arm_now(self.client).reference)
        np.testing.assert_array_equal(*ends)

    def test_an_empty_instruction_moves_nothing(self):
        assert_refused(self.client, "  ", FailureCode.BAD_INSTRUCTION, "empty")

    def test_an_absent_object_moves_nothing(self):
        assert_refused(self.client, "pick up the banana", FailureCode.OBJECT_NOT_FOUND, "banana")

    def test_a_cancel_stops_the_arm(self):
        assert interrupt_in_mid_carry(self.client).code is FailureCode.CANCELLED

    def test_a_stop_holds_until_a_reset(self):
        failure = interrupt_in_mid_carry(self.client, lambda: self.client.trigger(topics.STOP))
        assert failure.code is FailureCode.STOPPED
        stopped = arm_now(self.client)
        assert "leap reset" in self.client.execute(SPONGE_TASK).failure.text
        assert self.client.trigger(topics.RESET)[0]
        assert_still(self.client, stopped)
        assert arm_now(self.client).stop is None
