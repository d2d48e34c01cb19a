"""The simulator's true state. For scoring and the scripted expert: the loop never sees it."""

import mujoco
import numpy as np

from leap_core.arrays import Floats, Mask, Pose
from leap_core.geometry import Camera, invert, make_pose, transform
from robot_cell.sim import props
from robot_cell.sim.model import GRIPPER
from robot_cell.sim.tasks import CLOSED
from robot_cell.sim.world import World

_CLOSED_WITHIN = 0.01  # m
_AT_REST = 0.02  # m/s
_UPRIGHT = np.cos(np.radians(20))


def pose_of(world: World, name: str) -> Pose:
    body = world.data.body(name)
    return make_pose(body.xpos, body.xmat.reshape(3, 3))


def centre_of(world: World, name: str) -> Floats:
    return np.array(world.data.body(name).xipos)


def opening_of(world: World, drawer: str) -> float:
    return float(world.data.joint(drawer).qpos[0])


def mask_of(world: World, name: str, camera: Camera) -> Mask:
    return np.asarray(world.renderer.body_ids(world.data, camera) == world.model.body(name).id)


def surface_of(world: World, place: str) -> tuple[str, Pose, Floats]:
    """The body of a place, the pose of the middle of its floor, and the floor's half sizes."""
    body, middle, half = place, (0.0, 0.0, props.PLATE_HEIGHT), (props.PLATE_RADIUS,) * 2
    if place == "cabinet":
        middle, half = (0, 0, props.CABINET_SIZE[2]), props.PROPS[place].footprint
    elif place.endswith("compartment"):
        side, half = -1 if place.startswith("left") else 1, (props.COMPARTMENT / 2,) * 2
        body, middle = "caddy", (0, side * props.COMPARTMENT / 2, 0.005)
    elif place.endswith("drawer"):
        exposed = opening_of(world, place) / 2
        middle, half = (0, exposed, 0.005), (props.CABINET_SIZE[0] / 2, exposed)
    return body, pose_of(world, body) @ make_pose(middle, np.eye(3)), np.array(half)


def unmet_goals(world: World) -> list[str]:
    """Why the task is not done, judged from the physics alone; empty when it is."""
    return [reason for goal in world.task.goals if (reason := _unmet(world, *goal))]


def _unmet(world: World, thing: str, place: str) -> str:
    if place == CLOSED:
        opening = opening_of(world, thing)
        return f"the {thing} is {100 * opening:.1f} cm open" if opening > _CLOSED_WITHIN else ""
    support, floor, half = surface_of(world, place)
    offset = transform(invert(floor), centre_of(world, thing))
    touching = _touching(world, thing)
    velocity = np.zeros(6)
    body_id = world.model.body(thing).id
    mujoco.mj_objectVelocity(
        world.model, world.data, mujoco.mjtObj.mjOBJ_BODY, body_id, velocity, 0
    )
    faults = {
        f"is not at the {place}": (np.abs(offset[:2]) > half).any() or not 0 < offset[2] < 0.06,
        f"does not rest on the {place} alone": touching != {support},
        "is still moving": np.linalg.norm(velocity[3:]) > _AT_REST,
        "has fallen over": "cup" in thing and pose_of(world, thing)[2, 2] < _UPRIGHT,
    }
    if any(name.startswith(GRIPPER) for name in touching):
        return f"the {thing} is still in the gripper"
    return next((f"the {thing} {fault}" for fault, found in faults.items() if found), "")


def _touching(world: World, name: str) -> set[str]:
    pairs = world.model.geom_bodyid[world.data.contact.geom]
    body_id = world.model.body(name).id
    others = pairs[(pairs == body_id).any(axis=1)].ravel()
    return {world.model.body(other).name for other in others if other != body_id}
