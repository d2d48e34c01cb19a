"""The mask tracker's node: grounds a plan's names, then answers every frame."""

from dataclasses import astuple
from typing import Any

import cv2

from leap_core.attempts import task_of
from leap_core.failures import InputError, TaskError
from leap_core.overlay import draw_overlay
from leap_core.primitives import Primitive, named_things
from leap_core.ros import convert, topics
from leap_core.ros.frames import Observation, observe
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_core.values import Track
from leap_ros.msg import ActivePrimitive, PrimitivePlan, TaskEvent, TaskState, TrackedMasks
from leap_ros.srv import PointAt
from mask_tracker.grounder import Grounder, GrounderSettings
from mask_tracker.keyframes import TrackerSettings, load_keyframes
from mask_tracker.names import not_found
from mask_tracker.segmenter import Box
from mask_tracker.task_masks import TaskMasks
from mask_tracker.thing import SEED
from mask_tracker.tracker import warm_up

_SCENE = topics.SCENE_COLOUR, topics.SCENE_DEPTH, topics.ARM_STATE
_WAITING_PERIOD = 0.24  # s between looks while a plan waits; each is recorded without loss


class MaskTrackerNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("mask_tracker")
        cv2.setNumThreads(1)
        self._grounder = Grounder(declare(self, GrounderSettings))
        self._settings = declare(self, TrackerSettings)
        self._keyframes = load_keyframes(self._settings)
        warm_up()
        self._state = TaskState()
        self._plan: list[Primitive] = []
        self._task_id = ""  # the plan's
        self._grounded = self._over = False
        self._active, self._looked_at = -1, 0.0
        self._things: TaskMasks | None = None
        self._seen: Observation | None = None
        self._chosen_for_next: dict[str, Box] = {}
        self._masks = self.publisher(topics.MASKS)
        self._overlays = self.publisher(topics.OVERLAY)
        self.subscribe(topics.TASK_STATE, self._on_state)
        self.subscribe(topics.PLAN, self._on_plan)
        self.subscribe(topics.ACTIVE_PRIMITIVE, self._on_active)
        self.subscribe(topics.TASK_EVENTS, self._on_event)
        self.create_service(PointAt, topics.POINT_AT, self._point_at)
        observe(self, self._on_observation)

    def _on_state(self, state: TaskState) -> None:
        self._state = state

    def _on_plan(self, plan: PrimitivePlan) -> None:
        self._plan = [convert.from_primitive(primitive) for primitive in plan.primitives]
        if task_of(plan.task_id) != task_of(self._task_id):
            self._things = None
        self._task_id, self._active = plan.task_id, -1
        self._grounded = self._over = False

    def _on_event(self, event: TaskEvent) -> None:
        if self._things and event.task_id == self._task_id:
            if event.kind == TaskEvent.PRIMITIVE_DONE:
                self._things.done = event.primitive_index + 1
            self._over |= event.kind == TaskEvent.FAILED or self._things.done == len(self._plan)

    def _on_active(self, active: ActivePrimitive) -> None:
        self._active = active.index if active.task_id == self._task_id else -1

    def _on_observation(self, seen: Observation) -> None:
        self._seen = seen
        tracks: list[Track] = []
        with self.working_on(self._state.task_id):
            ours = task_of(self._state.task_id) == task_of(self._task_id)
            if ours and self._state.phase != TaskState.IDLE:
                tracks = self._track(seen)
            if self._overlays.get_subscription_count():
                named = {track.name: track for track in tracks}
                plan, index = (self._plan, self._active) if tracks else ([], -1)
                picture = draw_overlay(seen.scene.rgb, seen.wrist.rgb, named, plan, index)
                self._overlays.publish(convert.to_image(picture, seen.header))
        self.activity = "ready"
        self._masks.publish(
            TrackedMasks(
                header=seen.header,
                task_id=self._task_id if tracks else "",
                arm=seen.messages[topics.ARM_STATE],
                masks=[convert.to_track(track) for track in tracks],
            )
        )

    def _track(self, seen: Observation) -> list[Track]:
        phase = self._state.phase if self._state.task_id == self._task_id else TaskState.PLANNING
        if phase == TaskState.GROUNDING and not self._grounded:
            self._grounded, self.activity = True, topics.GROUNDING
            self._ground(seen)
            self.report(self._task_id, TaskEvent.PLAN_CHECKED, header=seen.header)
        if self._things is None:
            return []
        # How many frames pass between two attempts depends on the machine, so they teach nothing.
        running = seen.arm.task_id == self._task_id and not self._over
        due = abs(seen.scene.stamp - self._looked_at) > _WAITING_PERIOD
        if not (running or (due and phase == TaskState.AWAITING_ACCEPTANCE)):
            return self._things.tracks(seen.scene, seen.wrist)
        self._looked_at = seen.scene.stamp
        self._looking("tracking", seen)
        tracks = self._things.update(seen.scene, seen.wrist, seen.arm)
        if self._keyframes and self._keyframes.taken_at == seen.scene.stamp:
            inputs = seen.stamps(topics.SCENE_COLOUR, topics.WRIST_COLOUR)
            self.deciding("keyframe", self._task_id, seen.header, inputs)
        return tracks

    def _looking(self, subject: str, seen: Observation, **detail: Any) -> None:
        self.deciding(subject, self._task_id, seen.header, seen.stamps(*_SCENE), SEED, **detail)

    def _ground(self, seen: Observation) -> None:
        if self._things:
            self._looking("grounding", seen)
            self._things.resume(self._plan, seen.scene, seen.arm)
            return
        chosen, self._chosen_for_next = self._chosen_for_next, {}
        self._looking("grounding", seen, pointed={k: astuple(box) for k, box in chosen.items()})
        boxes = {self._in_plan(name): box for name, box in chosen.items()}
        names, latency = named_things(self._plan), self._settings.lockstep_latency
        self._things = TaskMasks(
            self._grounder, names, boxes, seen.scene, seen.arm, self._keyframes, latency
        )
        self._things.follow(self._plan)

    def _in_plan(self, pointed: str) -> str:
        """The user's "cup" settles the plan's "Cup"."""
        names = named_things(self._plan)
        for name in names:
            if name.casefold() == pointed:
                return name
        raise not_found(pointed, f"you pointed at it, but the plan names {', '.join(names)}")

    def _point_at(self, request: PointAt.Request, _: PointAt.Response) -> PointAt.Response:
        box, name, seen = Box(*request.box), request.name.strip().casefold(), self._seen
        if seen is None or self._state.phase not in (TaskState.IDLE, TaskState.AWAITING_ACCEPTANCE):
            return PointAt.Response(message="Point between tasks, or at a plan that is waiting.")
        try:
            box.check(seen.scene.camera.width, seen.scene.camera.height)
            if self._state.phase == TaskState.IDLE or self._things is None:
                self._chosen_for_next[name] = box
                return PointAt.Response(success=True, message="It holds for the next task.")
            self._looking("pointing", seen, pointed={name: astuple(box)})
            self._things.correct(self._in_plan(name), box, seen.scene)
        except (InputError, TaskError) as error:
            return PointAt.Response(message=str(error))
        return PointAt.Response(success=True, message="Corrected. Check the overlay.")


def main() -> None:
    run(MaskTrackerNode)
