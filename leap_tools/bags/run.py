"""One task of a bag, sorted into attempts and frames. Replay and the report both start here."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from leap_core.attempts import task_of
from leap_core.failures import InputError, TaskError
from leap_core.primitives import Primitive
from leap_core.ros import convert, topics
from leap_core.ros.topics import Topic
from leap_ros.msg import TaskEvent, TaskState
from leap_tools.bags.contents import stamp_of
from leap_tools.bags.reader import Bag

_MOST_COMPLAINTS = 100
_CONSTANTS = (topics.CELL_INFO, topics.SCENE_INFO, topics.WRIST_INFO)
_OF_FRAMES = (topics.MASKS, topics.ACTIVE_PRIMITIVE, topics.CHUNKS)
_OF_ATTEMPTS = (topics.PLAN_REQUEST, topics.BLUEPRINT, topics.PROPOSAL, topics.PLAN, topics.ROUTES)


@dataclass(frozen=True)
class Choice:
    """A `Decision`, in little memory."""

    recorded_at: float
    inputs: dict[str, float]
    seed: int
    detail: dict[str, Any]


@dataclass
class Moment:
    """One frame, with the nodes' answers to it. They stay serialised, as there may be many."""

    stamp: float
    answers: dict[Topic, tuple[float, bytes]] = field(default_factory=dict)  # with when recorded
    decisions: dict[str, Choice] = field(default_factory=dict)  # by subject

    @property
    def inputs(self) -> dict[str, float]:
        return {k: v for choice in self.decisions.values() for k, v in choice.inputs.items()}


@dataclass
class Attempt:
    id: str
    messages: dict[Topic, Any] = field(default_factory=dict)
    recorded_at: dict[Topic, float] = field(default_factory=dict)
    decisions: dict[str, Choice] = field(default_factory=dict)  # the first on each subject
    moments: list[Moment] = field(default_factory=list)
    events: list[Any] = field(default_factory=list)

    @property
    def blueprint(self) -> list[str]:
        return list(getattr(self.messages.get(topics.BLUEPRINT), "steps", ()))

    @property
    def plan(self) -> list[Primitive]:
        primitives = getattr(self.messages.get(topics.PLAN), "primitives", ())
        return [convert.from_primitive(primitive) for primitive in primitives]

    @property
    def switches(self) -> list[float]:
        """The frame at which each primitive ended."""
        done = (event for event in self.events if event.kind == TaskEvent.PRIMITIVE_DONE)
        return [convert.seconds(event.header.stamp) for event in done]

    @property
    def setback(self) -> TaskError | None:
        return next((convert.from_failure(e.failure) for e in self.events if e.failure.code), None)


class Run:
    """By default the bag's last task. A bag without any gives a run without attempts."""

    def __init__(self, bag: Bag, task: str = "") -> None:
        self.bag = bag
        self.configs: dict[str, Any] = {}
        self.constants: dict[Topic, Any] = {}
        self.complaints: list[tuple[float, str]] = []  # the devices' and the recorder's
        self.tasks = self._task_ids()
        if task and task not in self.tasks:
            raise InputError(f"{bag.path} has no task {task}; it has {', '.join(self.tasks)}")
        self.id = task or next(reversed(self.tasks), "")
        self.state = TaskState()  # the last
        self._attempts: dict[str, Attempt] = {}
        self._moments: dict[float, Moment] = {}
        self._owners: dict[float, str] = {}
        self._read()
        self.moments = [self._moments[stamp] for stamp in sorted(self._moments)]
        for moment in self.moments:
            if moment.stamp in self._owners and topics.MASKS in moment.answers:
                self._attempt(self._owners[moment.stamp]).moments.append(moment)
        self.attempts = sorted(self._attempts.values(), key=lambda each: (len(each.id), each.id))
        first = (each.moments[0].stamp for each in self.attempts if each.moments)
        self.start = next(first, self.moments[0].stamp if self.moments else 0.0)

    @property
    def failure(self) -> TaskError | None:
        return convert.from_failure(self.state.failure)

    @property
    def ended(self) -> bool:
        return bool(self.state.task_id) and self.state.phase in (TaskState.IDLE, TaskState.STOPPING)

    @property
    def says_decisions(self) -> bool:
        return topics.DECISIONS in self.bag.sources

    def answer(self, moment: Moment, topic: Topic) -> Any:
        found = moment.answers.get(topic)
        return found and self.bag.decode(topic, found[1])

    def parameters(self, node: str) -> dict[str, Any]:
        return _json(getattr(self.configs.get(node), "parameters", ""))

    def facts(self, node: str) -> dict[str, Any]:
        return _json(getattr(self.configs.get(node), "facts", ""))

    def _task_ids(self) -> list[str]:
        sources = topics.TASK_STATE, topics.PLAN
        named = [
            task_of(message.task_id)
            for topic, message in self.bag.messages(*sources)
            if (topic is topics.TASK_STATE and message.phase != TaskState.IDLE)
            or topics.TASK_STATE not in self.bag.sources
        ]
        return list(dict.fromkeys(named))

    def _read(self) -> None:
        others = (topics.TASK_STATE, topics.TASK_EVENTS, topics.DECISIONS, topics.DIAGNOSTICS)
        wanted = (*_CONSTANTS, *_OF_FRAMES, *_OF_ATTEMPTS, *others, topics.CONFIG)
        within = len(self.tasks) < 2
        later: dict[float, dict[Topic, tuple[float, bytes]]] = defaultdict(dict)
        for topic, time, data in self.bag.raw(*wanted):
            if topic in _OF_FRAMES:
                if within and len(data) > 12:
                    later[stamp_of(data)][topic] = time, data
            elif topic not in self.constants and (message := self.bag.decode(topic, data)):
                if topic is topics.TASK_STATE and len(self.tasks) > 1:
                    within = task_of(message.task_id) == self.id and message.phase != TaskState.IDLE
                self._take(topic, time, message)
        for stamp, answers in later.items():
            masks = topics.MASKS in answers and self.bag.decode(
                topics.MASKS, answers[topics.MASKS][1]
            )
            if not masks:
                continue
            # A chunk has the stamp of the arm's state, which only a simulator gives its frame too.
            same = later.get(convert.seconds(masks.arm.header.stamp), {})
            chunk = {topics.CHUNKS: same[topics.CHUNKS]} if topics.CHUNKS in same else {}
            self._moments.setdefault(stamp, Moment(stamp)).answers = answers | chunk
            if masks.task_id and task_of(masks.task_id) == self.id:
                self._owners.setdefault(stamp, masks.task_id)

    def _take(self, topic: Topic, time: float, message: Any) -> None:
        if topic in _CONSTANTS:
            self.constants[topic] = message
        elif topic is topics.CONFIG:
            if not self.ended or message.node not in self.configs:
                self.configs[message.node] = message
        elif topic is topics.DIAGNOSTICS:
            self._take_complaints(message)
        elif self.id and task_of(message.task_id) == self.id:
            self._take_of_task(topic, time, message)

    def _take_complaints(self, message: Any) -> None:
        said = {text for _, text in self.complaints}
        for status in message.status:
            text = f"{status.name.rpartition('/')[2]}: {status.message}"
            if ord(status.level) and text not in said and len(self.complaints) < _MOST_COMPLAINTS:
                self.complaints.append((convert.seconds(message.header.stamp), text))

    def _take_of_task(self, topic: Topic, time: float, message: Any) -> None:
        attempt = self._attempt(message.task_id)
        if topic is topics.TASK_STATE:
            self.state = message
        elif topic is topics.TASK_EVENTS:
            attempt.events.append(message)
        elif topic is topics.DECISIONS:
            inputs = dict(zip(message.inputs, map(convert.seconds, message.stamps), strict=False))
            choice = Choice(time, inputs, message.seed, _json(message.detail))
            attempt.decisions.setdefault(message.subject, choice)
            if message.subject not in ("blueprint", "primitives"):
                stamp = convert.seconds(message.header.stamp)
                self._moments.setdefault(stamp, Moment(stamp)).decisions[message.subject] = choice
                self._owners[stamp] = message.task_id
        else:
            attempt.messages[topic], attempt.recorded_at[topic] = message, time

    def _attempt(self, name: str) -> Attempt:
        return self._attempts.setdefault(name, Attempt(name))


def _json(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
