"""The recorder's node: one bag for each task."""

from collections import deque
from functools import partial
from pathlib import Path
from typing import Literal

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from pydantic import Field
from rclpy.serialization import deserialize_message

from leap_core.attempts import task_of
from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_core.ros.topics import Topic
from leap_ros.msg import Decision, PrimitivePlan, TaskEvent, TaskState
from leap_tools.bags.contents import HEARD, JPEGS, PICTURES, stamp_of
from leap_tools.bags.recording import Recording, free_gigabytes

_MOVING_RATE, _WAITING_RATE = 10, 1  # JPEGs a second
_JITTER = 0.01  # s
_KEPT = 32  # of each camera topic, until a decision may claim them
_STANDING = (topics.CELL_INFO, topics.SCENE_INFO, topics.WRIST_INFO)
_RESERVE = 0.25  # of `least_free`, which a task in hand may not use for pictures


class RecorderSettings(Strict):
    bag: str = Field(
        default="runs/{task_id}/bag",
        description="Where each task's bag goes; empty records nothing",
    )
    pictures: Literal["lossless", "compressed", "none"] = Field(
        default="lossless", description="How the frames that decisions used are kept"
    )
    least_free: float = Field(
        default=2.0, ge=0, description="No task starts with less room on the bags' disk, GB"
    )


class RecorderNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._settings = settings = declare(self, RecorderSettings)
        self._recording: Recording | None = None
        self._unfinished: list[Recording] = []
        self._task_id = ""
        self._jpeg_rate = _WAITING_RATE
        self._slots: dict[Topic, int] = {}
        self._unclaimed: dict[str, dict[float, bytes]] = {topic.name: {} for topic in PICTURES}
        self._claimed: deque[tuple[str, float]] = deque(maxlen=4 * _KEPT)
        self._standing: dict[tuple[Topic, str], bytes] = {}
        # Topics have no order among them, so these may come just before their task is announced.
        self._early: deque[tuple[Topic, bytes]] = deque(maxlen=16)
        self._complaints: dict[str, str] = {}
        unwanted = {"lossless": (), "compressed": [topics.SCENE_DEPTH], "none": PICTURES}
        for topic in HEARD if settings.bag else ():
            if topic not in unwanted[settings.pictures]:
                qos = self.reading_qos(topic)
                qos.depth = qos.depth if topic.latched else _KEPT if topic in PICTURES else 200
                take = partial(self._take, topic)
                self.create_subscription(topic.type, topic.name, take, qos, raw=True)
        self.subscribe(topics.PLAN, self._pass_plan)
        if settings.bag:
            self._look_after_bags()
            self.every(0.25, self._look_after_bags)

    def _pass_plan(self, plan: PrimitivePlan) -> None:
        """The supervisor waits for this, so that nothing moves unrecorded."""
        with self.working_on(plan.task_id):
            if self._recording and not self._recording.thread.is_alive():
                raise TaskError(FailureCode.NOT_READY, self._recording.trouble)
            self.report(plan.task_id, TaskEvent.PLAN_CHECKED)

    def _take(self, topic: Topic, data: bytes) -> None:
        if topic in PICTURES:
            self._take_picture(topic, data)
            return
        if topic is topics.DIAGNOSTICS and not self._is_news(data):
            return
        state = deserialize_message(data, TaskState) if topic is topics.TASK_STATE else None
        if state and state.phase != TaskState.IDLE and task_of(state.task_id) != self._task_id:
            self._begin(task_of(state.task_id))
        if topic is topics.CONFIG or topic in _STANDING:
            node = deserialize_message(data, topic.type).node if topic is topics.CONFIG else ""
            self._standing[topic, node] = data
        if self._recording:
            self._recording.add(topic, data)
            if topic is topics.DECISIONS:
                self._claim(deserialize_message(data, Decision))
        elif topic in (topics.PLAN_REQUEST, topics.DECISIONS, topics.BLUEPRINT, topics.TASK_EVENTS):
            self._early.append((topic, data))
        if state:
            self._jpeg_rate = _MOVING_RATE if state.phase >= TaskState.EXECUTING else _WAITING_RATE
            if state.phase == TaskState.IDLE:
                self._end()

    def _take_picture(self, topic: Topic, data: bytes) -> None:
        if self._recording is None:
            return
        stamp, waiting = stamp_of(data), self._unclaimed[topic.name]
        slot = int((stamp + _JITTER) * self._jpeg_rate)
        if topic in JPEGS and slot != self._slots.get(topic):
            self._slots[topic] = slot
            self._recording.add(topic, data, as_jpeg=True)
        if (topic.name, stamp) in self._claimed:
            self._recording.add(topic, data)
        elif self._settings.pictures == "lossless":
            waiting[stamp] = data
            if len(waiting) > _KEPT:
                del waiting[next(iter(waiting))]

    def _claim(self, decision: Decision) -> None:
        """A decision may come before the pictures that it names, or after."""
        used = dict(zip(decision.inputs, map(convert.seconds, decision.stamps), strict=False))
        for topic in PICTURES if self._settings.pictures == "lossless" else ():
            if self._recording and topic.name in used:
                self._claimed.append((topic.name, used[topic.name]))
                if data := self._unclaimed[topic.name].pop(used[topic.name], None):
                    self._recording.add(topic, data)

    def _is_news(self, data: bytes) -> bool:
        """Of the diagnostics, only this graph's warnings and errors are kept, once each."""
        news = False
        for status in deserialize_message(data, DiagnosticArray).status:
            if status.name.startswith(self.get_namespace().rstrip("/") + "/"):
                complaint = status.message if status.level != DiagnosticStatus.OK else ""
                news |= complaint not in ("", self._complaints.get(status.name))
                self._complaints[status.name] = complaint
        return news

    def _begin(self, task_id: str) -> None:
        self._end()
        self._task_id, self.warning = task_id, ""
        self._complaints.clear()
        with self.working_on(task_id):
            try:
                recording = Recording(self._path(task_id), _RESERVE * self._settings.least_free)
            except OSError as error:
                text = f"The task cannot be recorded in {self._path(task_id)}: {error.strerror}."
                raise TaskError(FailureCode.NOT_READY, text) from error
            self._recording = recording
            self._unfinished.append(recording)
            for (topic, _), data in self._standing.items():
                recording.add(topic, data)
            for topic, data in self._early:
                if deserialize_message(data, topic.type).task_id == task_id:
                    recording.add(topic, data)
        self._early.clear()

    def _end(self) -> None:
        if self._recording:
            self._recording.end()
            self._recording = None
            for waiting in self._unclaimed.values():
                waiting.clear()

    def _path(self, task_id: str) -> Path:
        return Path(self._settings.bag.replace("{task_id}", task_id)).expanduser()

    def _look_after_bags(self) -> None:
        alive = [recording for recording in self._unfinished if recording.thread.is_alive()]
        for recording in self._unfinished:
            if recording.trouble not in ("", self.warning):
                self.warning = recording.trouble
                self.get_logger().error(self.warning)
        self._unfinished = alive
        folder, least = self._path(""), self._settings.least_free
        free = free_gigabytes(folder)
        self.problem = (
            f"the disk of {folder.parent} is full: {free:.1f} GB are left, and a task needs "
            f"{least:g}; no run is deleted for you, so make room"
        ) * (free < least)

    def close(self) -> None:
        self._end()
        for recording in self._unfinished:
            recording.thread.join()


def main() -> None:
    run(RecorderNode)
