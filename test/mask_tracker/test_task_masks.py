"""A task's masks in the simulator. True masks stand in for the grounder."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
from builders import arm_at

from leap_core import regions
from leap_core.failures import TaskError
from leap_core.primitives import Kind, Primitive, named_things
from mask_tracker import shapes
from mask_tracker.task_masks import TaskMasks
from mask_tracker.thing import Sighting
from primitive_assembler.monitor import SwitchMonitor
from robot_cell.sim import truth
from robot_cell.sim.disturbances import drag
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

REST = arm_at((0.3, 0.0, 0.35))


class Stage:
    def __init__(self, task, plan):
        self.world, self.now, self.asked = World(find_task(task), 0), 0.0, []
        self.masks = TaskMasks(self, named_things(plan), {}, self.scene(), REST, None, 0.2)
        self.masks.follow(plan)
        self.look()

    def find(self, names, frame, chosen=None):
        self.asked += names
        masks = (shapes.solid(truth.mask_of(self.world, n, frame.camera), frame) for n in names)
        return [
            Sighting(n, frame.points(m), frame.rgb[m]) for n, m in zip(names, masks, strict=True)
        ]

    def scene(self):
        return self.world.capture_scene(self.now)

    def move(self, name, shift):
        list(drag(self.world, name, shift, 0.0))
        mujoco.mj_forward(self.world.model, self.world.data)

    def look(self, arm=REST):
        self.now += 0.1
        return {track.name: track for track in self.masks.update(self.scene(), None, arm)}

    def error(self, track):
        true = truth.centre_of(self.world, track.name)
        return np.linalg.norm((regions.centre(track.points) - true)[:2])


def put(thing, target):
    return [Primitive(kind, thing, target) for kind in (Kind.GRASP, Kind.MOVE, Kind.PLACE)]


class EndsAtOnce:
    """In place of a primitive's rule."""

    elapsed = 0.0

    def __init__(self, *_):
        pass

    require = __init__

    def update(self, *_):
        return True


def test_an_opened_drawer_gets_its_new_shape_and_the_next_primitive_waits_for_it(monkeypatch):
    monkeypatch.setattr("primitive_assembler.monitor.Switch", EndsAtOnce)
    plan = [Primitive(kind, "top drawer") for kind in (Kind.PULL, Kind.PUSH)]
    stage, monitor = Stage("B1", plan), SwitchMonitor(plan, EndsAtOnce(), 15)
    for _ in range(4):
        stage.move("top drawer", 0.03)
        tracks = stage.look()
    front = np.ptp(tracks["top drawer"].points[:, 1])
    assert monitor.update(REST, tracks)
    stage.masks.done = 1
    waited = [monitor.update(REST, tracks := stage.look()) for _ in range(3)]
    assert waited == [False, False, True]
    assert np.ptp(tracks["top drawer"].points[:, 1]) > front + 0.07


def test_a_drawer_that_somebody_has_shut_is_its_front_in_the_next_attempt():
    stage = Stage("T3", put("cube", "top drawer"))
    step = truth.opening_of(stage.world, "top drawer") / 6
    for _ in range(6):
        stage.move("top drawer", -step)
        stage.look()
    stage.masks.resume([Primitive(Kind.PULL, "top drawer")], stage.scene(), REST)
    (front,) = stage.find(["top drawer"], stage.scene())
    middles = (regions.centre(each.points) for each in (stage.look()["top drawer"], front))
    assert np.linalg.norm(np.subtract(*middles)) < 0.012


def test_a_plate_is_grounded_again_once_what_covered_it_is_put_aside():
    stage = Stage("B2", put("sponge", "cabinet") + put("cube", "plate"))
    stage.asked.clear()
    for stage.masks.done in (1, 2, 3, 4, 4, 4):
        plate = stage.look()["plate"]
        assert stage.masks.done > 2 or not stage.asked
    assert (stage.asked, plate.stale) == (["plate"], False)


def test_the_left_cup_stays_itself_when_it_is_moved_and_is_never_asked_for_again():
    plan = put("left cup", "cabinet")
    stage = Stage("B3", plan)
    stage.asked.clear()
    stage.move("left cup", np.array([0.75, 0.1, 0]) - truth.pose_of(stage.world, "left cup")[:3, 3])
    assert stage.error(stage.look()["left cup"]) < 0.015
    stage.move("left cup", np.array([-1.0, -0.9, 0]))
    stage.masks.resume(plan, stage.scene(), REST)  # the arm may hide it
    with pytest.raises(TaskError, match="see it nowhere else"):
        stage.masks.resume(plan, stage.scene(), REST)
    assert not stage.asked


@pytest.mark.parametrize("comes_along", [True, False])
def test_only_a_thing_that_comes_along_is_held_and_gets_a_spot_to_be_set_down(comes_along):
    stage = Stage("T3", put("cube", "top drawer"))
    start, up = truth.centre_of(stage.world, "cube"), np.array([0, 0, 0.04])
    stage.look(arm_at(start, holding=True))
    stage.move("cube", up * comes_along)
    arm = arm_at(start + up, holding=True)
    cube = stage.look(arm)["cube"]
    assert (cube.held, stage.error(cube) < 0.01) == (comes_along, True)
    if comes_along:
        stage.move("cube", 6 * up)
        arm = replace(arm, tool=arm_at(start + 7 * up).tool)
        stage.masks.resume(put("cube", "next to the cube")[1:], stage.scene(), arm)
        tracks = stage.look(arm)
        assert tracks["cube"].held
        assert np.linalg.norm(regions.centre(tracks["next to the cube"].points) - start) < 0.1
