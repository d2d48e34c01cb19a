"""The monitor's and the recorder's real nodes, in this process."""

import hashlib
import time

import rclpy
from builders import arm_at, tracks_at
from rclpy.executors import SingleThreadedExecutor

from leap_core.failures import FailureCode
from leap_core.primitives import Kind, Primitive
from leap_core.ros import convert, topics
from leap_core.ros.environment import ros_environment
from leap_core.ros.node import LeapNode
from leap_ros.msg import PrimitivePlan, TaskEvent, TaskState, TrackedMasks
from leap_tools.bags.reader import Bag
from leap_tools.bags.run import Run
from leap_tools.processes import private_domain
from leap_tools.recorder_node import RecorderNode
from primitive_assembler.monitor_node import SwitchMonitorNode

CODE = "def grasp(w):\n    return 1 / w.time > 0\n"


def test_a_failing_rule_fails_each_task_but_not_the_node_and_the_bag_has_its_hash(
    tmp_path, monkeypatch
):
    (tmp_path / "rules.py").write_text(CODE)
    for name, value in ros_environment().items():
        monkeypatch.setenv(name, value)
    with private_domain() as namespace:
        files = f"rules:={tmp_path}/rules.py", f"bag:={tmp_path}/{{task_id}}"
        rclpy.init(args=["--ros-args", "-r", f"__ns:={namespace}", "-p", files[0], "-p", files[1]])
        executor, nodes = (
            SingleThreadedExecutor(),
            [SwitchMonitorNode(), RecorderNode(), LeapNode("cell")],
        )
        try:
            for node in nodes:
                executor.add_node(node)
            for task_id in ("first", "second"):
                failure = fail_a_task(executor, nodes[-1], task_id)
                assert failure.code is FailureCode.RULE_FAILED
                assert "line 2: divide by zero" in failure.text
        finally:
            for node in nodes:
                node.close()
                node.destroy_node()
            rclpy.shutdown()
    for task_id in ("first", "second"):
        facts = Run(Bag(tmp_path / task_id)).facts("switch_monitor")
        assert facts == {"rules": CODE, "rules_sha256": hashlib.sha256(CODE.encode()).hexdigest()}


def fail_a_task(executor, cell, task_id):
    arm, events = convert.to_arm_state(arm_at((0, 0, 0.1))), []
    arm.task_id, masks = task_id, [convert.to_track(tracks_at(cube=(0, 0, 0))["cube"])]
    plan = [convert.to_primitive(Primitive(Kind.GRASP, "cube"))]
    messages = [
        (cell.publisher(topics.TASK_STATE), TaskState(task_id=task_id, phase=TaskState.EXECUTING)),
        (cell.publisher(topics.PLAN), PrimitivePlan(task_id=task_id, primitives=plan)),
        (cell.publisher(topics.MASKS), TrackedMasks(task_id=task_id, arm=arm, masks=masks)),
    ]
    cell.subscribe(topics.TASK_EVENTS, events.append)
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        for publisher, message in messages:
            publisher.publish(message)
            for _ in range(10):
                executor.spin_once(timeout_sec=0.005)
        news = {(event.source, event.kind): event for event in events if event.task_id == task_id}
        failed = news.get(("switch_monitor", TaskEvent.FAILED))
        if failed and ("recorder", TaskEvent.PLAN_CHECKED) in news:
            return convert.from_failure(failed.failure)
    raise TimeoutError
