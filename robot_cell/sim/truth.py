"""The simulator's true state. For scoring and the scripted expert: the loop never sees it."""

import mujoco
import numpy as np

from leap_core.arrays import Floats, Mask, Pose
from leap_core.geometry import Camera, invert, make_pose, transform
from robot_cell.sim import fixtures, props
from robot_cell.sim.model import GRIPPER
from robot_cell.sim.tasks import CLOSED, EMPTIED, OPEN, PRESSED, TURNED
from robot_cell.sim.world import World

_CLOSED_WITHIN = 0.01  # m
# The least travel of a joint that counts, m or rad.
_ENOUGH = {"top drawer": 0.1, "bottom drawer": 0.1, "lid": 0.8, "knob": 1.05, "button": 0.006}
_AT_REST = 0.02  # m/s
_UPRIGHT = np.cos(np.radians(20))


def pose_of(world: World, name: str) -> Pose:
    body = world.data.body(name)
    return make_pose(body.xpos, body.xmat.reshape(3, 3))


def centre_of(world: World, name: str) -> Floats:
    return np.array(world.data.body(name).xipos)


def opening_of(world: World, part: str) -> float:
    """How far a drawer, the lid, the knob or the button has moved, m or rad."""
    return float(world.data.joint(part).qpos[0])


def mask_of(world: World, name: str, camera: Camera) -> Mask:
    return np.isin(world.renderer.body_ids(world.data, camera), bodies_of(world, name))


def bodies_of(world: World, name: str) -> list[int]:
    """A prop with the parts that have no name of their own, such as the button's cap."""
    names = (world.model.body(index).name for index in range(world.model.nbody))
    return [index for index, body in enumerate(names) if body.partition("/")[0] == name]


def surface_of(world: World, place: str) -> tuple[str, Pose, Floats]:
    """The body of a place, the pose of the middle of its floor, and the floor's half sizes."""
    body, middle, half = place, (0.0, 0.0, fixtures.PLATE_HEIGHT), (fixtures.PLATE_RADIUS,) * 2
    if own := world.task.objects.get(place):
        middle, half = (0, 0, own.floor), own.footprint
    elif place == "cabinet":
        middle, half = (0, 0, fixtures.CABINET_SIZE[2]), props.PROPS[place].footprint
    elif place == "table":
        middle, half = (0, 0, 0), (1.1, 0.9)
    elif place in ("slot", "bowl"):
        middle, half = (0, 0, 0.005), fixtures.SLOT if place == "slot" else half
    elif place.endswith("compartment"):
        side, half = -1 if place.startswith("left") else 1, (fixtures.COMPARTMENT / 2,) * 2
        body, middle = "caddy", (0, side * fixtures.COMPARTMENT / 2, 0.005)
    elif place.endswith("drawer"):
        exposed = opening_of(world, place) / 2
        middle, half = (0, exposed, 0.005), (fixtures.CABINET_SIZE[0] / 2, exposed)
    return body, pose_of(world, body) @ make_pose(middle, np.eye(3)), np.array(half)


def unmet_goals(world: World) -> list[str]:
    """Why the task is not done, judged from the physics alone; empty when it is."""
    if not world.task.goals:
        return ["the task has no goals to judge it by"]
    return [reason for goal in world.task.goals if (reason := _unmet(world, *goal))]


def _unmet(world: World, thing: str, place: str) -> str:
    if place == CLOSED:
        opening = opening_of(world, thing)
        return f"the {thing} is {100 * opening:.1f} cm open" if opening > _CLOSED_WITHIN else ""
    touching = _touching(world, thing) - {top for top, under in world.task.goals if under == thing}
    if any(name.startswith(GRIPPER) for name in touching):
        return f"the {thing} is still in the gripper"
    if place in (OPEN, TURNED, PRESSED):
        share = opening_of(world, thing) / _ENOUGH[thing]
        return f"the {thing} has moved {share:.0%} of what it must" if share < 1 else ""
    if place == EMPTIED:
        if not all(_is_at(world, marble, "bowl") for marble in props.MARBLES):
            return "a marble is not in the bowl"
        stands = "table" in touching and pose_of(world, thing)[2, 2] > _UPRIGHT
        return "" if stands else f"the {thing} does not stand on the table"
    velocity = np.zeros(6)
    body_id = world.model.body(thing).id
    mujoco.mj_objectVelocity(
        world.model, world.data, mujoco.mjtObj.mjOBJ_BODY, body_id, velocity, 0
    )
    faults = {
        f"is not at the {place}": not _is_at(world, thing, place),
        f"does not rest on the {place} alone": touching != {surface_of(world, place)[0]},
        "is still moving": np.linalg.norm(velocity[3:]) > _AT_REST,
        "has fallen over": thing.endswith("cup") and pose_of(world, thing)[2, 2] < _UPRIGHT,
    }
    return next((f"the {thing} {fault}" for fault, found in faults.items() if found), "")


def _is_at(world: World, thing: str, place: str) -> bool:
    _, floor, half = surface_of(world, place)
    offset = transform(invert(floor), centre_of(world, thing))
    highest = max(0.06, *own.size) if (own := world.task.objects.get(thing)) else 0.06
    return bool((np.abs(offset[:2]) <= half).all() and 0 < offset[2] < highest)


def _touching(world: World, name: str) -> set[str]:
    pairs, own = world.model.geom_bodyid[world.data.contact.geom], bodies_of(world, name)
    others = pairs[np.isin(pairs, own).any(axis=1)].ravel()
    return {world.model.body(other).name for other in others if other not in own}
