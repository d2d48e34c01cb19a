"""The mask tracker's node: grounds a plan's names once, then answers every frame."""

import cv2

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
from mask_tracker.tracker import warm_up


class MaskTrackerNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("mask_tracker")
        cv2.setNumThreads(1)
        self._grounder = Grounder(declare(self, GrounderSettings))
        self._keyframes = load_keyframes(declare(self, TrackerSettings))
        warm_up()
        self._state = TaskState()
        self._plan: list[Primitive] = []
        self._task_id = ""  # the plan's
        self._grounded = False
        self._active = -1
        self._things: TaskMasks | None = None
        self._seen: Observation | None = None
        self._chosen: dict[str, Box] = {}
        self._chosen_for_next: dict[str, Box] = {}
        self._masks = self.publisher(topics.MASKS)
        self._overlays = self.publisher(topics.OVERLAY)
        self.subscribe(topics.TASK_STATE, self._on_state)
        self.subscribe(topics.PLAN, self._on_plan)
        self.subscribe(topics.ACTIVE_PRIMITIVE, self._on_active)
        self.create_service(PointAt, topics.POINT_AT, self._point_at)
        observe(self, self._on_observation)

    def _on_state(self, state: TaskState) -> None:
        self._state = state

    def _on_plan(self, plan: PrimitivePlan) -> None:
        self._plan = [convert.from_primitive(primitive) for primitive in plan.primitives]
        self._task_id, self._things, self._grounded, self._active = plan.task_id, None, False, -1

    def _on_active(self, active: ActivePrimitive) -> None:
        self._active = active.index if active.task_id == self._task_id else -1

    def _on_observation(self, seen: Observation) -> None:
        self._seen = seen
        tracks: list[Track] = []
        with self.working_on(self._state.task_id):
            if self._state.task_id == self._task_id and self._state.phase != TaskState.IDLE:
                tracks = self._track(seen)
            if self._overlays.get_subscription_count():
                named = {track.name: track for track in tracks}
                plan, index = (self._plan, self._active) if tracks else ([], -1)
                picture = draw_overlay(seen.scene.rgb, seen.wrist.rgb, named, plan, index)
                self._overlays.publish(convert.to_image(picture, seen.header))
        self._masks.publish(
            TrackedMasks(
                header=seen.header,
                task_id=self._task_id if tracks else "",
                arm=seen.messages[topics.ARM_STATE],
                masks=[convert.to_track(track) for track in tracks],
            )
        )

    def _track(self, seen: Observation) -> list[Track]:
        if self._state.phase == TaskState.GROUNDING and not self._grounded:
            self._grounded = True
            self._chosen, self._chosen_for_next = self._chosen_for_next, {}
            self._ground(seen, self._chosen)
            self.report(self._task_id, TaskEvent.PLAN_CHECKED, header=seen.header)
        return self._things.update(seen.scene, seen.wrist, seen.arm) if self._things else []

    def _ground(self, seen: Observation, chosen: dict[str, Box]) -> None:
        names = named_things(self._plan)
        # The user's "cup" settles the plan's "Cup".
        boxes = {name: chosen[name.casefold()] for name in names if name.casefold() in chosen}
        if unused := chosen.keys() - {name.casefold() for name in boxes}:
            raise not_found(
                min(unused), f"you pointed at it, but the plan names {', '.join(names)}"
            )
        self._things = TaskMasks(
            self._grounder, names, boxes, seen.scene, seen.arm, self._keyframes
        )
        self._chosen = chosen

    def _point_at(self, request: PointAt.Request, _: PointAt.Response) -> PointAt.Response:
        box, name, seen = Box(*request.box), request.name.strip().casefold(), self._seen
        if seen is None or self._state.phase not in (TaskState.IDLE, TaskState.AWAITING_ACCEPTANCE):
            return PointAt.Response(message="Point between tasks, or at a plan that is waiting.")
        try:
            box.check(seen.scene.camera.width, seen.scene.camera.height)
            if self._state.phase == TaskState.IDLE:
                self._chosen_for_next[name] = box
                return PointAt.Response(success=True, message="It holds for the next task.")
            self._ground(seen, self._chosen | {name: box})
        except (InputError, TaskError) as error:
            return PointAt.Response(message=str(error))
        return PointAt.Response(success=True, message="Corrected. Check the overlay.")


def main() -> None:
    run(MaskTrackerNode)
