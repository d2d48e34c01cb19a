"""The light step and its keyframes, on rendered scenes whose things the tests move about."""

import threading
from dataclasses import replace

import cv2
import mujoco
import numpy as np
import pytest
from builders import arm_at

from leap_core import regions
from leap_core.geometry import make_pose, tool_down
from leap_core.values import LOST_BELOW
from leap_tools.benchmarks.tracker import iou
from mask_tracker.keyframes import Keyframes, TrackerSettings
from mask_tracker.thing import Sighting
from mask_tracker.tracker import Tracker
from robot_cell import kinematics
from robot_cell.sim import truth
from robot_cell.sim.render import Renderer
from robot_cell.sim.tasks import Task
from robot_cell.sim.world import World

ARM = arm_at((0.3, 0.0, 0.35))
HERE, THERE, GONE = (0.55, -0.3), (0.66, -0.12), (0.55, -3.0)
LOCKSTEP = TrackerSettings(keyframe_period=0.4, lockstep_latency=0.2)


class Stage:
    """A bare table with a blue cup on it, and other things to bring on."""

    def __init__(self):
        things = ("blue cup", "cup", "cube")
        self.world = World(Task(suite="", instruction="", things=things, goals=()), 0)
        model = self.world.model
        for placement in self.world.layout.placements:
            self.put(placement.name, GONE)
        blue = model.geom_rgba[model.body("blue cup").geomadr[0]]
        model.geom_rgba[model.geom_bodyid == model.body("cup").id] = blue
        self.world.renderer = Renderer(model, self.world.layout, None)
        self.put("blue cup", HERE)
        self.now, self.tint, self.screen = 0.0, None, None

    def put(self, name, place):
        model, data = self.world.model, self.world.data
        body = model.body(name)
        if body.jntnum[0]:
            data.qpos[model.jnt_qposadr[body.jntadr[0]] :][:2] = place
        else:
            body.pos[:2] = place
        mujoco.mj_kinematics(model, data)

    def look_at(self, place):
        joints = self.world.data.qpos[:6]
        joints[:] = kinematics.inverse(make_pose((*place, 0.2), tool_down()), joints.copy())
        mujoco.mj_kinematics(self.world.model, self.world.data)

    def capture(self):
        scene, wrist = self.world.capture(self.now)
        if self.tint is not None:
            scene.rgb[:] = scene.rgb * self.tint
        if self.screen is not None:
            scene.rgb[self.screen], scene.depth[self.screen] = 90, 0.5
        return scene, wrist

    def mask(self, name, camera=0):
        mask = truth.mask_of(self.world, name, self.world.cameras()[camera])
        if self.screen is not None and not camera:
            mask[self.screen] = False
        return mask

    def sighting(self, name, called=None):
        scene = self.capture()[0]
        mask = cv2.erode(self.mask(name).view(np.uint8), np.ones((3, 3))).astype(bool)
        return Sighting(called or name, scene.points(mask), scene.rgb[mask])

    def start(self, name="blue cup", heavy=None, settings=LOCKSTEP):
        self.keyframes = heavy and Keyframes(heavy, settings)
        self.tracker = Tracker([self.sighting(name)], ARM, self.keyframes)
        return self.run(1)

    def run(self, frames, arm=ARM):
        for _ in range(frames):
            scene, wrist = self.capture()
            self.tracker.update(scene, arm, wrist)
            (track,) = self.tracker.tracks(self.now, (scene, wrist))
            self.now += 0.1
        return track


class Pointer:
    """A heavy tracker that answers with whatever masks the test has set."""

    def __init__(self, scene_mask):
        self.scene_mask, self.steps = scene_mask, []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def start(self, cameras, objects):
        self.shape = cameras, objects

    def step(self, views):
        assert self.may_answer.wait(60)
        self.steps.append(views)
        return [self.scene_mask[None], np.zeros_like(self.scene_mask)[None]]


@pytest.fixture
def stage():
    return Stage()


def is_at(track, place):
    return np.linalg.norm(regions.centre(track.points)[:2] - place) < 0.012


def overlap(patch, mask):
    return iou(patch.full(*mask.shape), mask)


def test_a_hidden_thing_keeps_its_place_and_ages(stage):
    stage.start()
    stage.screen = np.s_[:, :]
    hidden = stage.run(5)
    assert (hidden.confidence, hidden.age) == (1, pytest.approx(0.5))
    assert is_at(hidden, HERE)
    assert not hidden.scene.pixels.any()
    stage.screen = None
    back = stage.run(1)
    assert back.age == 0
    assert overlap(back.scene, stage.mask("blue cup")) > 0.9


@pytest.mark.parametrize("name", ["blue cup", "cube"])
def test_a_thing_that_is_gone_stays_lost(stage, name):
    stage.put("blue cup", GONE)
    stage.put(name, HERE)
    stage.start(name)
    stage.put(name, GONE)
    assert all(stage.run(1).confidence < LOST_BELOW for _ in range(4))


def test_a_nudged_thing_is_followed_beside_its_twin(stage):
    stage.put("cup", np.add(HERE, (0.035, 0.055)))
    stage.start()
    for step in range(1, 5):
        place = np.add(HERE, (0, -0.015 * step))
        stage.put("blue cup", place)
        track = stage.run(1)
        assert is_at(track, place)
    assert overlap(track.scene, stage.mask("blue cup")) > 0.85


@pytest.mark.parametrize("offset", [(0.035, 0.05), (-0.05, 0.03), (0.11, 0.18)])
def test_a_twin_is_never_swapped_in(stage, offset):
    stage.put("cup", np.add(HERE, offset))
    stage.start(heavy=Pointer(stage.mask("cup")))
    stage.put("blue cup", GONE)
    assert all(stage.run(1).confidence < LOST_BELOW for _ in range(6))
    assert stage.keyframes.count > 1
    assert not stage.tracker.replace(stage.sighting("cup", called="blue cup"), stage.now)


def test_a_thing_that_was_grounded_again_is_taken_up(stage):
    stage.start()
    stage.put("blue cup", THERE)
    assert stage.run(2).confidence < LOST_BELOW
    assert stage.tracker.replace(stage.sighting("blue cup"), stage.now)
    track = stage.run(1)
    assert is_at(track, THERE)
    assert track.confidence > 0.9


def test_a_keyframe_recovers_a_jump_after_exactly_the_latency(stage):
    heavy = Pointer(stage.mask("blue cup"))
    stage.start(heavy=heavy)
    stage.run(2)
    stage.put("blue cup", THERE)
    heavy.scene_mask = stage.mask("blue cup")
    tracks = [stage.run(1) for _ in range(3)]
    assert [is_at(track, THERE) for track in tracks] == [False, False, True]
    assert overlap(tracks[-1].scene, heavy.scene_mask) > 0.9


def test_a_keyframe_teaches_the_colours_of_a_new_light(stage):
    stage.start(heavy=Pointer(stage.mask("blue cup")))
    stage.tint = (1.0, 0.9, 0.3)
    assert stage.run(1).confidence < LOST_BELOW
    track = stage.run(4)
    assert track.confidence > 0.9
    assert overlap(track.scene, stage.mask("blue cup")) > 0.9


@pytest.mark.parametrize("was_hidden", [True, False])
def test_a_keyframe_adds_what_was_hidden_but_not_what_was_left_out(stage, was_hidden):
    stage.put("blue cup", GONE)
    stage.put("caddy", HERE)
    whole = stage.mask("caddy")
    stage.screen = np.s_[:, int(np.percentile(np.nonzero(whole)[1], 70)) :]
    sighting = stage.sighting("caddy")
    stage.screen = stage.screen if was_hidden else None
    stage.tracker = Tracker([sighting], ARM, Keyframes(Pointer(whole), LOCKSTEP))
    stage.run(1)
    stage.screen = None
    assert overlap(stage.run(1).scene, whole) < 0.8
    after = stage.run(6)
    assert overlap(after.scene, whole) > 0.9 if was_hidden else overlap(after.scene, whole) < 0.8


def test_a_thing_joins_the_wrist_view_late(stage):
    heavy = Pointer(stage.mask("blue cup"))
    stage.look_at((0.35, 0.1))
    assert not stage.start(heavy=heavy).wrist.pixels.any()
    stage.look_at(HERE)
    real = stage.mask("blue cup", camera=1)
    assert overlap(stage.run(11).wrist, real) > 0.9
    given = [[list(view.given) for view in views] for views in heavy.steps]
    assert given == [[[0], []], [[], [0]], [[], []]]
    assert iou(heavy.steps[1][1].given[0], real) > 0.9


def test_the_loop_does_not_wait_for_a_keyframe(stage):
    heavy = Pointer(stage.mask("blue cup"))
    heavy.may_answer.clear()
    stage.start(heavy=heavy, settings=TrackerSettings(keyframe_period=0))
    assert overlap(stage.run(3).scene, heavy.scene_mask) > 0.9
    assert (stage.keyframes.count, heavy.steps) == (1, [])
    heavy.may_answer.set()
    stage.keyframes.finish()
    stage.run(1)
    assert stage.keyframes.count == 2


def test_a_failing_heavy_tracker_is_reported_and_tracking_goes_on(stage, caplog):
    stage.start(heavy=Pointer(None))
    assert overlap(stage.run(5).scene, stage.mask("blue cup")) > 0.9
    assert stage.keyframes.count == 1
    assert "No more keyframes in this task. TypeError" in caplog.text


def test_a_held_thing_moves_with_the_gripper_unseen(stage):
    stage.start()
    stage.screen = np.s_[:, :]
    stage.run(1, arm_at((*HERE, 0.05), holding=True))
    assert is_at(stage.run(1, arm_at((*THERE, 0.05), holding=True)), THERE)


def test_a_virtual_region_is_drawn_and_needs_no_keyframes(stage):
    stage.keyframes = Keyframes(Pointer(None), LOCKSTEP)
    region = Sighting("spot", regions.disc(np.array([*THERE, 0.0])), None)
    stage.tracker = Tracker([region], ARM, stage.keyframes)
    track = stage.run(2)
    drawn = stage.capture()[0].points(track.scene.full(480, 640))
    assert np.linalg.norm(drawn[:, :2] - THERE, axis=1).max() == pytest.approx(0.05, abs=0.006)
    assert stage.keyframes.count == 0


def test_the_wrist_mask_survives_a_calibration_error(stage):
    stage.start()
    stage.look_at(HERE)
    scene, wrist = stage.capture()
    pose = make_pose((0.005, 0.005, 0), np.eye(3)) @ wrist.camera.pose
    wrist = replace(wrist, camera=replace(wrist.camera, pose=pose))
    (track,) = stage.tracker.tracks(0, (scene, wrist))
    assert overlap(track.wrist, stage.mask("blue cup", camera=1)) > 0.95
