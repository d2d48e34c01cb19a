"""A scripted demonstrator. It reads the simulator's true state, so it only ever makes data."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from leap_core import regions
from leap_core.arrays import Floats, Pose
from leap_core.geometry import about_z, heading, make_pose, tool_down, transform
from leap_core.primitives import Kind
from leap_core.progress import END_STOP
from leap_core.values import Chunk
from leap_training.steering import Steering
from mask_tracker.shapes import nearest_free_spot
from robot_cell.sim import fixtures, props, truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.tasks import CLOSED, EMPTIED, OPEN, PRESSED, TURNED

Action = tuple[Pose, bool]  # the next waypoint, and whether the gripper closes
PERIOD = 0.1  # s
CREEP = 0.002  # m a period, just before the end stop

_UP = np.array([0.0, 0.0, 1.0])
_CRUISE = 0.3  # m, above the cabinet and what stands on it
_LEAN = np.radians(40)  # keeps the gripper's body off the cabinet


class ExpertFailedError(Exception):
    pass


def perform(cell: SimulatedCell, action: Action, now: float = 0.0) -> None:
    """Run one action for one period, through the controller of live runs."""
    waypoint, closing = action
    start, task = cell.state(now).trajectory_time + PERIOD, "demonstration"
    cell.controller.allow(task)
    cell.controller.submit(
        Chunk(task, 0, now, start, PERIOD, waypoint[None], np.array([closing])), now
    )
    cell.advance(PERIOD)


class Expert:
    """`doing` is the kind of motion under way. A carry, from its very start, is a move."""

    def __init__(self, cell: SimulatedCell) -> None:
        self._world = cell.world
        self._hand = Steering(cell)
        self.doing = Kind.GRASP

    def actions(self) -> Iterator[Action]:
        skills = {
            CLOSED: self._push,
            TURNED: self._twist,
            PRESSED: self._press,
            EMPTIED: self._pour,
        }
        for thing, place in self._world.task.goals:
            if place == OPEN:
                yield from self._swing(thing) if thing == "lid" else self._pull(thing)
            elif place in skills:
                yield from skills[place](thing)
            else:
                yield from self._put(thing, place)

    def _grasp(self, thing: str) -> Iterator[Action]:
        self.doing, symmetry = Kind.GRASP, props.PROPS[thing].symmetry
        first = heading(self._hand.arm.reference)

        def grip() -> Pose:
            pose, yaw = truth.pose_of(self._world, thing), 0.0
            if symmetry:
                across = heading(pose) + np.pi / 2
                yaw = first + (across - first + symmetry / 2) % symmetry - symmetry / 2
            x, y, z = truth.centre_of(self._world, thing) - pose[2, 3] * _UP
            height = fixtures.KNOB_HEIGHT - 0.011 if thing == "knob" else max(0.018, 2 * z - 0.024)
            return make_pose((x, y, pose[2, 3] + height), tool_down(yaw))

        yield from self._seize(grip)

    def _seize(self, grip: Callable[[], Pose]) -> Iterator[Action]:
        """Come down on a thing and close. If it has gone, open and follow it."""
        hand, closing = self._hand, False
        while not (closing and hand.arm.holding):
            goal, rotation = grip()[:3, 3], grip()[:3, :3]
            opening, distance = hand.arm.gripper_opening, hand.distance(goal)
            if closing:
                closing = opening > 0.008 and distance < 0.03
            else:
                closing = distance < 0.006 and opening > 0.06
            if closing:
                yield hand.toward(goal, rotation, step=0.004), True
            else:  # shut fingers stay above it
                above = goal + 0.05 * _UP * (opening < 0.06)
                yield hand.descend(above, rotation, goal[2] + 0.12, goal[2] + 0.1), False

    def _put(self, thing: str, place: str) -> Iterator[Action]:
        floor, hand = truth.surface_of(self._world, place)[1], self._hand
        middle = self._spot_near("plate") if place == "table" else floor[:3, 3]
        base = truth.pose_of(self._world, thing)[2, 3]
        yield from self._grasp(thing)
        grip, self.doing = hand.position, Kind.MOVE
        while base > 0.1 and hand.position[2] < grip[2] + 0.05:  # off the cabinet
            yield hand.toward(grip + 0.1 * _UP, hand.rotation), True
        if place == "slot":
            yield from self._set_down(
                middle, grip[2], 0.07, heading(floor) - np.pi / 2, Kind.INSERT
            )
        else:
            yield from self._set_down(middle, grip[2] - base, 0.1 if "drawer" in place else 0.05)

    def _spot_near(self, thing: str) -> Floats:
        scene = self._world.capture()[0]
        spot = nearest_free_spot(truth.mask_of(self._world, thing, scene.camera), scene)
        if spot is None:
            raise ExpertFailedError
        return regions.centre(spot)

    def _set_down(
        self, floor: Floats, hang: float, rim: float, yaw: float = 0.0, ending: Kind = Kind.PLACE
    ) -> Iterator[Action]:
        """`hang` is from the tool to the foot of what it holds, and `rim` what that must clear."""
        hand, rotation = self._hand, tool_down(yaw)
        goal = floor + (hang + 0.008) * _UP
        self.doing = Kind.MOVE
        while hand.distance(goal) > 0.006:
            if np.linalg.norm((goal - hand.position)[:2]) < 0.02:
                self.doing = ending
            yield self._carry(goal, rotation, max(0.11, floor[2] + rim) + hang, hang), True
        yield from self._let_go(goal, rotation)
        yield from self._withdraw(goal + 0.13 * _UP, rotation)

    def _carry(self, goal: Floats, rotation: Floats, over: float, hang: float) -> Pose:
        hand = self._hand
        # A high place is only in the way once the hand is close to it.
        distance = float(np.linalg.norm(goal[:2] - hand.position[:2]))
        clear = max(0.1 + hang, over - 0.01 - max(0.0, distance - 0.3))
        low = hand.position[2] < hang + 0.04 and distance > 0.05
        return hand.descend(goal, hand.rotation if low else rotation, over, clear)

    def _pour(self, jug: str) -> Iterator[Action]:
        hand, spot = self._hand, self._spot_near("bowl")
        yield from self._grasp(jug)
        self.doing, hang = Kind.MOVE, float(hand.position[2])
        above = truth.pose_of(self._world, "bowl")[:3, 3] + 0.135 * _UP
        while hand.distance(above) > 0.015 or hand.angle(tool_down()) > 0.15:
            yield self._carry(above, tool_down(), above[2], hang), True
        self.doing = Kind.TILT
        # The spout swings to +y, so the hand gives way to keep it over the bowl.
        for lean, within in ((-1.08, 0.1), (0.0, 0.1)):
            while hand.angle(tool_down(lean=lean)) > within:
                back = 0.04 * hand.rotation[1, 2]
                yield hand.toward(above + np.array([0, back, 0]), tool_down(lean=lean)), True
        yield from self._set_down(spot, hang, 0.05)

    def _twist(self, knob: str) -> Iterator[Action]:
        yield from self._grasp(knob)
        self.doing, hand = Kind.TWIST, self._hand
        goal = hand.position
        while truth.opening_of(self._world, knob) < 1.35:
            yield hand.toward(goal, about_z(-0.18) @ hand.rotation), True
        yield from self._let_go(goal, hand.rotation)
        while hand.distance(goal + 0.13 * _UP) > 0.004:
            clear = hand.position[2] > goal[2] + 0.04
            yield (
                hand.toward(goal + 0.13 * _UP, tool_down() if clear else hand.rotation, 0.02),
                False,
            )

    def _press(self, button: str) -> Iterator[Action]:
        self.doing, hand = Kind.PRESS, self._hand
        top = truth.pose_of(self._world, button)[:3, 3] + fixtures.BUTTON_HEIGHT * _UP
        start = top + 0.035 * _UP
        while hand.distance(start) > 0.008:
            yield hand.descend(start, tool_down(), 0.16, 0.14), True
        while hand.arm.force[2] < END_STOP:
            step = np.interp(hand.position[2] - top[2], (0.02, 0.04), (CREEP, 0.008))
            yield hand.along(top, -_UP, float(step), tool_down()), True
        yield from self._withdraw(top + 0.14 * _UP, tool_down(), closing=True)

    def _swing(self, lid: str) -> Iterator[Action]:
        self.doing, hand = Kind.ROTATE, self._hand
        hinge = truth.pose_of(self._world, lid)
        grip = hinge @ make_pose(fixtures.LID_TAB, tool_down())
        yield from self._seize(lambda: grip)
        while truth.opening_of(self._world, lid) < 1.0:
            onward = Rotation.from_rotvec(0.07 * hinge[:3, 0]).as_matrix()
            position = hinge[:3, 3] + onward @ (hand.position - hinge[:3, 3])
            yield make_pose(position, onward @ hand.rotation), True
        position, rotation = hand.position, hand.rotation
        yield from self._let_go(position, rotation)
        yield from self._withdraw(position - 0.09 * rotation[:, 2] + 0.06 * _UP, rotation)

    def _handle(self, drawer: str) -> tuple[Floats, Floats, Floats]:
        """Where it is, the way in, and how the hand faces it."""
        pose = truth.pose_of(self._world, drawer)
        handle = transform(pose, np.array(fixtures.HANDLE))
        return handle, pose[:3, 1], tool_down(heading(pose), _LEAN)

    def _push(self, drawer: str) -> Iterator[Action]:
        self.doing, hand = Kind.PUSH, self._hand
        handle, inward, rotation = self._handle(drawer)
        start = handle - 0.05 * inward
        while hand.distance(start) > 0.012:
            yield hand.descend(start, rotation, _CRUISE, 0.28), True
        while (left := truth.opening_of(self._world, drawer)) > 0.005 or (
            hand.arm.force @ inward > -END_STOP
        ):
            step = np.interp(left, (0.015, 0.07), (CREEP, 0.014))
            yield hand.along(start, inward, float(step), rotation), True
        yield from self._withdraw(
            hand.position - 0.13 * inward + 0.05 * _UP, rotation, closing=True
        )

    def _pull(self, drawer: str) -> Iterator[Action]:
        self.doing, hand = Kind.PULL, self._hand
        handle, inward, rotation = self._handle(drawer)
        start = handle - 0.04 * inward
        while hand.distance(start) > 0.012 or hand.arm.gripper_opening < 0.06:
            yield (
                hand.descend(start, rotation, _CRUISE, 0.28 * (hand.distance(start) > 0.15)),
                False,
            )
        while hand.distance(handle) > 0.004:
            yield hand.toward(handle, rotation, step=0.012), False
        while not hand.arm.holding:
            yield hand.toward(handle, rotation), True
        while truth.opening_of(self._world, drawer) < 0.115:
            yield hand.along(handle, -inward, 0.009, rotation), True
        position = hand.position
        yield from self._let_go(position, rotation)
        yield from self._withdraw(position - 0.09 * inward + 0.1 * _UP, rotation)

    def _let_go(self, position: Floats, rotation: Floats) -> Iterator[Action]:
        while self._hand.arm.gripper_opening < 0.074:
            yield self._hand.toward(position, rotation), False

    def _withdraw(
        self, goal: Floats, rotation: Floats, *, closing: bool = False
    ) -> Iterator[Action]:
        while self._hand.distance(goal) > 0.004:
            yield self._hand.toward(goal, rotation, step=0.02), closing
