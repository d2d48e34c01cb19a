"""Scenarios on robot:=mock. Plain pytest and launch_testing both run them, on the same nodes."""

import signal
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from scenarios import SPONGE_TASK, arm_now, assert_still
from std_srvs.srv import SetBool

from leap_core import stop_line
from leap_core.failures import FailureCode
from leap_core.ros import topics
from leap_ros.msg import TaskState
from leap_ros.srv import LoadScene
from leap_tools.graph import describe_cell
from leap_tools.simulation import judged_run
from robot_cell.mock.faults import Faults

SPEED = 0.09  # m/s


def cell_without_images():
    return describe_cell("mock", overrides={"mock_cell": {"frame_rate": 0.0}})


def switch(client, **faults):
    return client.set_parameters("mock_cell", **faults)


def set_freedrive(pilot, on):
    response = pilot.client.call(SetBool, topics.FREEDRIVE, SetBool.Request(data=on))
    return response.success, response.message


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal.SIGCONT)


class FaultScenarios:
    """Mixed into a test class that provides `self.pilot`, on the cell's nodes alone."""

    def fact(self, name):
        return self.pilot.details["devices"].get(name)

    def await_fact(self, name, value):
        self.pilot.client.wait(lambda: self.fact(name) == value, 60, f"{name} to be {value}")

    def switch(self, **faults):
        assert switch(self.pilot.client, **faults)

    def servo_process(self):
        self.pilot.details["servo"].clear()  # it may be of a process that has been replaced
        self.pilot.client.wait(lambda: self.pilot.details["servo"], 60, "the servo's details")
        return psutil.Process(int(self.pilot.details["servo"]["process_id"]))

    def reset(self):
        """An operator who tries again when told to wait."""
        pilot, deadline = self.pilot, time.monotonic() + 90
        while not (answer := pilot.client.trigger(topics.RESET))[0]:
            assert time.monotonic() < deadline, answer
            pilot.client.pause(0.3)
        assert pilot.fresh(0.05).stop is None

    def ready(self):
        self.switch(**Faults().model_dump())
        self.pilot.end()
        self.reset()

    def under_way(self):
        """With the gripper closed, and a long path queued."""
        pilot = self.pilot
        self.ready()
        start = pilot.arm
        pilot.begin()
        pilot.closing = True
        pilot.sweep(SPEED)
        pilot.until(lambda arm: np.abs(arm.joints - start.joints).max() > 0.02, "motion")
        self.await_fact("gripper_request", "255")

    def assert_latched(self, code, words):
        """The chunks keep coming, and now ask for a release."""
        pilot = self.pilot
        stop = pilot.until(lambda arm: arm.stop and not arm.moving, "a latched stop").stop
        assert stop.code is code, stop
        assert words in stop.text
        pilot.closing = False

    def assert_held_until_reset(self):
        """Once the cause has gone the arm stays put, even after a reset, until a new task."""
        pilot = self.pilot
        self.switch(**Faults().model_dump(exclude={"protective_stop"}))
        stopped = pilot.fresh(0.4)
        assert pilot.fresh(0.2).stop
        self.reset()
        arm = pilot.fresh(0.3)
        np.testing.assert_allclose(arm.joints, stopped.joints, atol=2e-3)
        np.testing.assert_allclose(arm.reference, arm.tool, atol=1e-6)
        assert not arm.task_id
        assert self.fact("gripper_request") == "255"
        self.await_fact("watchdog", "1.0")
        assert self.fact("tares") == "1"

    def survive(self, code, words, **faults):
        self.under_way()
        self.switch(**faults)
        self.assert_latched(code, words)
        self.assert_held_until_reset()

    def test_the_controller_is_set_up_from_the_config_and_left_without_a_target(self):
        self.ready()
        # The newest report may be from before the connection.
        self.await_fact("watchdog", "1.0")
        self.await_fact("payload", "[1.1, 0.0, 0.008, 0.055]")
        self.await_fact("tool_point", "[0.0, 0.0, 0.1558, 0.0, 0.0, 0.0]")
        assert self.fact("servoing") == "False"
        assert not any("rclpy" in region.path for region in self.servo_process().memory_maps())

    def test_a_protective_stop_is_unlocked_only_by_a_reset(self):
        self.survive(FailureCode.HARDWARE_FAULT, "protective stop", protective_stop=True)

    def test_after_a_safeguard_stop_and_a_jog_the_arm_does_not_race_back(self):
        self.under_way()
        self.switch(safeguard_stop=True)
        self.assert_latched(FailureCode.HARDWARE_FAULT, "safeguard")
        assert "Clear the safeguard" in self.pilot.client.trigger(topics.RESET)[1]
        base = self.pilot.arm.joints[0]
        self.switch(jog=0.3)
        self.pilot.until(lambda arm: arm.joints[0] > base + 0.1, "the jog")
        self.assert_held_until_reset()
        assert self.pilot.arm.joints[0] > base + 0.1

    def test_an_emergency_stop(self):
        self.survive(FailureCode.HARDWARE_FAULT, "emergency stop", emergency_stop=True)

    def test_a_silent_link(self):
        self.under_way()
        uploads = int(self.fact("uploads"))
        self.switch(silent_link=True)
        self.assert_latched(FailureCode.HARDWARE_FAULT, "state has stopped coming")
        self.await_fact("program", "STOPPED")
        self.assert_held_until_reset()
        assert int(self.fact("uploads")) == uploads + 1, "only the reset may upload"

    def test_stale_state(self):
        self.survive(FailureCode.HARDWARE_FAULT, "state has stopped coming", stale_state=True)

    def test_too_much_force(self):
        self.survive(FailureCode.GUARD_STOP, "the limit is 50 N", push=60.0)

    def test_an_arm_that_does_not_follow(self):
        self.under_way()
        self.switch(jammed=True)
        self.assert_latched(FailureCode.GUARD_STOP, "from its command")
        self.await_fact("servoing", "False")
        self.assert_held_until_reset()

    def test_a_silent_gripper(self):
        self.under_way()
        self.switch(gripper_silent=True)
        self.assert_latched(FailureCode.HARDWARE_FAULT, "gripper")
        self.assert_held_until_reset()

    def test_the_operators_stop(self):
        self.under_way()
        assert "task is running" in self.pilot.client.trigger(topics.RESET)[1]
        assert self.pilot.client.trigger(topics.STOP)[0]
        self.assert_latched(FailureCode.STOPPED, "operator")
        self.assert_held_until_reset()

    def test_the_stop_line(self):
        self.under_way()
        assert stop_line.pull(self.pilot.client.node.get_namespace())
        self.assert_latched(FailureCode.STOPPED, "operator")
        self.assert_held_until_reset()

    def test_a_dead_supervisor(self):
        self.under_way()
        self.pilot.beating = False
        self.assert_latched(FailureCode.NODE_LOST, "supervisor")
        self.assert_held_until_reset()
        stopped, self.pilot.beating = self.pilot.arm, True
        assert not self.pilot.fresh(0.6).task_id, "its return must not resume the task"
        np.testing.assert_allclose(self.pilot.arm.joints, stopped.joints, atol=2e-3)

    def test_a_dead_executor(self):
        self.under_way()
        self.pilot.path = None
        self.assert_latched(FailureCode.POLICY_FAILED, "No usable chunk")
        self.assert_held_until_reset()

    def test_a_frozen_arm_node(self):
        self.under_way()
        self.pilot.send(count=200)
        self.pilot.path = None
        self.pilot.fresh(0.2)
        self.await_fact("servoing", "True")
        with frozen(self.servo_process().parent()):
            self.await_fact("servoing", "False")
        self.assert_latched(FailureCode.NODE_LOST, "went silent")
        self.assert_held_until_reset()

    def test_a_frozen_servo_process_trips_the_watchdog_and_is_replaced(self):
        self.under_way()
        trips = int(self.fact("watchdog_stops"))
        with frozen(self.servo_process()):
            self.await_fact("watchdog_stops", str(trips + 1))
            self.assert_latched(FailureCode.HARDWARE_FAULT, "servo process")
        self.assert_held_until_reset()

    def test_an_oversized_chunk_of_nan_reaches_only_the_guard(self):
        self.under_way()
        self.pilot.send(np.full((20_000, 6), np.nan))
        self.assert_latched(FailureCode.GUARD_STOP, "more than 200 waypoints")
        self.assert_held_until_reset()

    def test_the_speed_slider_slows_the_arm_and_trajectory_time(self):
        self.under_way()
        self.switch(speed_slider=0.1)
        first, second = self.pilot.fresh(0.5), self.pilot.fresh(1.5)
        elapsed = second.stamp - first.stamp
        assert second.stop is None
        assert 0 < second.trajectory_time - first.trajectory_time < 0.12 * elapsed
        assert 0 < abs(second.reference[1, 3] - first.reference[1, 3]) < 0.12 * SPEED * elapsed

    def test_force_is_reported_in_base_link(self):
        self.ready()
        self.switch(push=20.0)
        force = self.pilot.until(lambda arm: np.linalg.norm(arm.force) > 10, "the push").force
        np.testing.assert_allclose(force, [20, 0, 0], atol=2)
        assert not switch(self.pilot.client, speed_slider=2.0)

    def test_in_freedrive_the_reference_follows_and_chunks_work_only_the_gripper(self):
        pilot = self.pilot
        self.under_way()
        assert set_freedrive(pilot, True) == (False, "A task is running.")
        pilot.end()
        assert set_freedrive(pilot, True)[0]
        base = pilot.arm.joints[0]
        self.switch(jog=-0.3)
        arm = pilot.until(lambda arm: arm.joints[0] < base - 0.1, "the hand to move the arm")
        np.testing.assert_allclose(arm.reference, arm.tool, atol=1e-6)
        self.switch(jog=0.0)
        pilot.begin()
        pilot.closing = False
        pilot.sweep(SPEED)
        self.await_fact("gripper_request", "0")
        assert (self.fact("teaching"), self.fact("servoing")) == ("True", "False")
        assert "Freedrive is on" in pilot.details["arm"]["message"]
        assert pilot.client.trigger(topics.STOP)[0]
        self.await_fact("teaching", "False")

    def test_a_new_scene_is_refused_in_motion_and_taken_over_at_rest(self):
        pilot, request = self.pilot, LoadScene.Request(task="T2", seed=3)
        self.under_way()
        assert not pilot.client.call(LoadScene, topics.LOAD_SCENE, request).success
        pilot.end()
        assert pilot.client.call(LoadScene, topics.LOAD_SCENE, request).success
        assert "cup" in pilot.client.trigger(topics.JUDGE)[1]
        self.under_way()
        assert pilot.arm.stop is None


class TaskScenarios:
    """Mixed into a test class that provides `self.client`, on the whole graph."""

    def put_the_sponge_on_the_plate(self, in_mid_carry=lambda: None):
        client, seen = self.client, set()
        client.load_scene("T1", 0)
        assert not client.trigger(topics.JUDGE)[0]
        before = arm_now(client)

        def operate(feedback):
            if feedback.state.phase == TaskState.AWAITING_ACCEPTANCE:
                assert_still(client, before)
                assert client.trigger(topics.ACCEPT)[0]
                seen.add("acceptance")
            elif feedback.state.phase == TaskState.EXECUTING and feedback.primitives_done == 1:
                in_mid_carry()
                seen.add("carry")

        result = judged_run(client, SPONGE_TASK, operate)
        assert result["success"], result
        assert seen == {"acceptance", "carry"}

    def test_an_accepted_plan_puts_the_sponge_on_the_plate(self):
        self.put_the_sponge_on_the_plate()


class SlowTaskScenarios(TaskScenarios):
    test_an_accepted_plan_puts_the_sponge_on_the_plate = None

    def test_it_succeeds_with_a_two_second_stall_in_mid_carry(self):
        client = self.client

        def stall():
            name = f"__ns:={client.node.get_namespace()}"
            (executor,) = (
                child
                for child in psutil.Process().children(recursive=True)
                if {"__node:=vla_executor", name} <= set(child.cmdline())
            )
            with frozen(executor):
                client.pause(2.0)
                assert arm_now(client).holding

        self.put_the_sponge_on_the_plate(stall)

    def test_it_succeeds_with_the_speed_slider_at_a_tenth(self):
        assert switch(self.client, speed_slider=0.1)
        try:
            self.put_the_sponge_on_the_plate()
        finally:
            switch(self.client, speed_slider=1.0)
