"""Feeds a recorded task to the chosen nodes, one frame at a time and as fast as they answer.

The arm's motion and the supervisor's words are always the recorded ones. A replayed node's answer
goes on to the replayed nodes after it; the others' answers come from the recording.
"""

from collections.abc import Sequence
from copy import copy
from typing import Any

from rosgraph_msgs.msg import Clock

from leap_core.failures import InputError
from leap_core.ros import convert, frames, topics
from leap_core.ros.topics import Topic
from leap_ros.msg import Failure, TaskEvent, TaskState
from leap_ros.srv import PointAt
from leap_tools.bags.pictures import Observations
from leap_tools.bags.run import Attempt, Choice, Moment, Run
from leap_tools.client import Client
from leap_tools.replay.comparison import Comparison
from leap_tools.replay.stand_in import StandIn

_LOOKS = {"grounding", "tracking", "pointing", "route"}  # decisions that need the tracker's frame
_TRACKER, _ROUTER = "mask_tracker", "visual_planner"
_MONITOR, _EXECUTOR = "switch_monitor", "vla_executor"


class Player:
    def __init__(self, run: Run, nodes: Sequence[str], client: Client) -> None:
        self._run, self._client = run, client
        self._nodes = {name: StandIn(client, name) for name in nodes}
        self._clock = client.node.publisher(topics.CLOCK)
        self._observations = Observations(run.bag, run.constants)
        self._state = copy(run.state)
        self._state.failure = Failure()
        self._passed: bool | None = None  # the attempt's plan, by the executor
        self._forwarded = 0  # of the attempt's switches
        self.comparison = Comparison(run.start)
        self.notes: list[str] = []

    def play(self) -> None:
        for node in self._nodes.values():
            node.wait_until_ready()
        self._announce("", TaskState.IDLE)
        if _ROUTER in self._nodes:  # only now does it open its eyes
            self._nodes[_ROUTER].wait_for_reader(topics.SCENE_COLOUR)
        for topic, message in self._run.constants.items():
            self._send(topic, message)
        for attempt in self._run.attempts:
            self.comparison.attempt += 1
            self._point(attempt.decisions.get("grounding"))
            self._plan(attempt)
            if topics.PLAN in attempt.messages:
                self._execute(attempt)
            self._compare_failures(attempt)
        self._note_changes()

    def _plan(self, attempt: Attempt) -> None:
        if not (request := attempt.messages.get(topics.PLAN_REQUEST)):
            return
        self._clock.publish(Clock(clock=request.image.header.stamp))
        self._announce(attempt.id, TaskState.PLANNING)
        self._send(topics.PLAN_REQUEST, request)
        blueprint = attempt.messages.get(topics.BLUEPRINT)
        if first := self._nodes.get("blueprint_planner"):
            blueprint = first.answer_for(attempt.id)
            steps = getattr(blueprint, "steps", ())
            self.comparison.lists(first.name, "blueprint", attempt.blueprint, steps)
        if blueprint and (second := self._nodes.get("primitive_planner")):
            second.send(topics.BLUEPRINT, blueprint)
            plans = attempt.messages.get(topics.PROPOSAL), second.answer_for(attempt.id)
            then, now = (
                list(map(convert.from_primitive, p.primitives)) if p else [] for p in plans
            )
            self.comparison.lists(second.name, "plan", then, now)

    def _execute(self, attempt: Attempt) -> None:
        self._announce(attempt.id, TaskState.GROUNDING)
        self._send(topics.PLAN, attempt.messages[topics.PLAN])
        if _ROUTER not in self._nodes and topics.ROUTES in attempt.messages:
            self._send(topics.ROUTES, attempt.messages[topics.ROUTES])
        if _MONITOR in self._nodes:
            self._nodes[_MONITOR].passes(attempt.id)
        self._passed, self._forwarded = None, 0
        for moment in attempt.moments:
            masks = self._run.answer(moment, topics.MASKS)
            masks = masks and self._look(attempt, moment, masks)
            if masks and masks.task_id == masks.arm.task_id == attempt.id:
                self._act(attempt, moment, masks)
        if monitor := self._nodes.get(_MONITOR):
            ends = Attempt(attempt.id, events=monitor.events(attempt.id)).switches
            self.comparison.switches(attempt.plan, attempt.switches, ends)

    def _look(self, attempt: Attempt, moment: Moment, masks: Any) -> Any:
        """The frame's masks, or None where a replayed tracker has nothing to decide."""
        first, running = moment is attempt.moments[0], masks.arm.task_id == attempt.id
        decided = _LOOKS & moment.decisions.keys() if self._run.says_decisions else first or running
        tracker = self._nodes.get(_TRACKER)
        if tracker and not decided:
            return None
        self._clock.publish(Clock(clock=masks.header.stamp))
        if running or moment.decisions.keys() & {"tracking", "pointing"}:
            phase = TaskState.EXECUTING if running else TaskState.AWAITING_ACCEPTANCE
            self._announce(attempt.id, phase)
        router = self._nodes.get(_ROUTER) if "route" in moment.decisions else None
        executor = self._nodes.get(_EXECUTOR) if running else None
        watching = [n for n in (tracker, router, executor) if n and n.hears(topics.SCENE_COLOUR)]
        if watching:
            seen = self._observations.at(masks.header, masks.arm, moment.inputs)
            if seen is None:
                raise InputError(
                    f"the bag lacks the pictures at {moment.stamp - self._run.start:.1f} s"
                )
            for topic in frames.TOPICS:
                for node in watching:
                    node.send(topic, seen.messages[topic])
        if tracker:
            recorded, masks = masks, tracker.answer_at(moment.stamp)
            self.comparison.masks(moment.stamp, recorded, masks)
            self._point(moment.decisions.get("pointing"))
        if router and masks.masks:
            router.send(topics.MASKS, masks)
            routes = router.answer_for(attempt.id)
            self.comparison.routes(attempt.messages.get(topics.ROUTES), routes)
            if routes:
                self._send(topics.ROUTES, routes)
        return masks

    def _act(self, attempt: Attempt, moment: Moment, masks: Any) -> None:
        active = self._run.answer(moment, topics.ACTIVE_PRIMITIVE)
        events = attempt.events
        if monitor := self._nodes.get(_MONITOR):
            monitor.send(topics.MASKS, masks)
            active, events = monitor.answer_at(moment.stamp), monitor.events(attempt.id)
        done = [
            event
            for event in events
            if event.kind == TaskEvent.PRIMITIVE_DONE
            and convert.seconds(event.header.stamp) <= moment.stamp
        ]
        for event in done[self._forwarded :]:
            self._send(topics.TASK_EVENTS, event)
        self._forwarded = len(done)
        recorded, choice = self._run.answer(moment, topics.CHUNKS), moment.decisions.get("chunk")
        asked = choice if self._run.says_decisions else recorded and recorded.primitive_index >= 0
        executor = self._nodes.get(_EXECUTOR)
        if executor and active and asked:
            self._passed = executor.passes(attempt.id) if self._passed is None else self._passed
            active.replayed_latency = float(choice.detail.get("latency", 0.0)) if choice else 0.0
            executor.send(topics.MASKS, masks)
            executor.send(topics.ACTIVE_PRIMITIVE, active)
            chunk = executor.answer_at(moment.stamp, convert.seconds(masks.arm.header.stamp))
            if recorded:
                self.comparison.chunks(moment.stamp, recorded, chunk)

    def _point(self, choice: Choice | None) -> None:
        """Repeat the operator's clicks."""
        for name, box in choice.detail.get("pointed", {}).items() if choice else ():
            if _TRACKER in self._nodes:
                request = PointAt.Request(name=name, box=list(map(float, box)))
                self._client.call(PointAt, f"{_TRACKER}/{topics.POINT_AT}", request)

    def _compare_failures(self, attempt: Attempt) -> None:
        for name, node in self._nodes.items():
            then, now = (
                [
                    event.failure.text
                    for event in events
                    if event.source == name and event.failure.code
                ]
                for events in (attempt.events, node.events(attempt.id))
            )
            if then or now:
                self.comparison.lists(name, "failure", then[:1], now[:1])

    def _note_changes(self) -> None:
        for name, node in self._nodes.items():
            if then := self._run.configs.get(name):
                files = zip(node.config.files, node.config.sha256, strict=True)
                changed = [file for file, digest in files if digest not in then.sha256]
                changed += ["the rules"] * (node.config.facts != then.facts)
                self.notes += [f"{name} has other contents in {file} now." for file in changed]
        if count := self._observations.substitutes:
            self.notes.append(
                f"{count} pictures that decisions used are not in the bag without loss."
            )

    def _announce(self, attempt: str, phase: int) -> None:
        if (attempt, phase) != (self._state.task_id, self._state.phase):
            self._state.task_id, self._state.phase = attempt, phase
            self._send(topics.TASK_STATE, self._state)

    def _send(self, topic: Topic, message: Any) -> None:
        for node in self._nodes.values():
            node.send(topic, message)
