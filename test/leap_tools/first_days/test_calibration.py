"""Calibration from rendered pictures. The simulator's own camera poses only score it."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from leap_core.calibration import Calibration, load_calibration, save_calibration
from leap_core.failures import InputError
from leap_core.geometry import about_z, make_pose, pose_from_vector
from leap_tools.calibration import command
from leap_tools.calibration.board import SQUARE, save_board
from leap_tools.calibration.fit import MAX_DISAGREEMENT, MAX_RESIDUAL, disagreement, fit_cameras
from leap_tools.calibration.shots import CalibrationError
from leap_tools.calibration.simulated import is_simulators, simulated_shots, true_errors
from leap_tools.cell_options import CellOptions
from robot_cell.sim.model import CELL_ID, SCENE_CAMERA

_render = cache(lambda *scene: list(simulated_shots(*scene)))


def shots(seed=0, print_scale=1.0):
    return _render(seed, print_scale)


def assert_accurate(errors):
    assert max(errors["scene_error_mm"], errors["wrist_error_mm"]) < 3
    assert max(errors["scene_error_deg"], errors["wrist_error_deg"]) < 0.5


@pytest.mark.parametrize(("seed", "print_scale"), [(0, 1.0), (1, 1.0), (2, 0.93)])
def test_both_cameras_are_recovered_however_the_printer_scaled_the_board(seed, print_scale):
    fit = fit_cameras(shots(seed, print_scale))
    assert_accurate(true_errors(fit.cameras))
    assert fit.cameras.square == pytest.approx(SQUARE * print_scale, rel=0.002)
    assert abs(fit.depth_bias) < 0.002
    assert not fit.left_out


def test_two_shots_of_each_place_are_too_few():
    pairs = [shot for place in (0, 6, 12, 0, 6, 12) for shot in shots()[place : place + 2]]
    with pytest.raises(CalibrationError, match="several shots of each"):
        fit_cameras(pairs)


def test_a_shot_taken_in_motion_is_left_out():
    spoilt = list(shots())
    spoilt[4] = replace(spoilt[4], tool=spoilt[4].tool @ pose_from_vector([0.015, 0, 0, 0, 0, 0]))
    fit = fit_cameras(spoilt)
    assert fit.left_out == [4]
    assert_accurate(true_errors(fit.cameras))


def wobbling(distance, degrees):
    spread = np.repeat([distance, np.radians(degrees)], 3)
    wobbles = pose_from_vector(np.random.default_rng(0).normal(0, spread, (len(shots()), 6)))
    return [replace(s, tool=s.tool @ wobble) for s, wobble in zip(shots(), wobbles, strict=True)]


def test_an_arm_that_misreports_its_pose_a_little_still_calibrates():
    assert_accurate(true_errors(fit_cameras(wobbling(0.0005, 0.05)).cameras))


def test_a_loose_mount_shows_in_the_residuals():
    assert fit_cameras(wobbling(0.005, 0.5)).residual.max() > MAX_RESIDUAL


def test_shots_that_cannot_settle_the_poses_are_refused():
    level = [replace(s, tool=make_pose(s.tool[:3, 3], about_z(i))) for i, s in enumerate(shots())]
    cases = {"12 are needed": shots()[:5], "3 places": shots()[:12], "Tilt and turn": level}
    for words, chosen in cases.items():
        with pytest.raises(CalibrationError, match=words):
            fit_cameras(chosen)


@pytest.mark.parametrize(
    ("camera", "bump"),
    [
        ("scene", [0, 0, 0, np.radians(0.5), 0, 0]),
        ("scene", [0.008, 0, 0, 0, 0, 0]),
        ("wrist", [0, 0, 0, 0, np.radians(1.5), 0]),
    ],
)
def test_one_new_shot_shows_a_bumped_camera(camera, bump):
    cameras, shot = fit_cameras(shots()).cameras, shots(1)[0]
    bumped = replace(cameras, **{camera: getattr(cameras, camera) @ pose_from_vector(bump)})
    assert disagreement(shot, cameras) < MAX_DISAGREEMENT < disagreement(shot, bumped)


def test_the_command_saves_a_file_that_its_check_accepts(tmp_path):
    options = CellOptions("mock", calibration=tmp_path / "cell.yaml", seed=3)
    result, report = command.calibrate(options, "")
    assert_accurate(result)
    assert "Residuals" in report
    saved = load_calibration(options.calibration)
    assert (saved.cell_id, is_simulators(saved)) == (CELL_ID, True)
    assert saved.scene_camera == pytest.approx(SCENE_CAMERA, abs=0.003)
    assert command.check(replace(options, seed=4))[0]["success"]


def test_a_simulation_never_overwrites_a_real_cells_file(tmp_path):
    path = tmp_path / "cell.yaml"
    save_calibration(path, Calibration.of("lab", np.eye(4), np.eye(4)))
    with pytest.raises(InputError, match='belongs to the cell "lab"'):
        command.calibrate(CellOptions("sim", calibration=path), "")
    with pytest.raises(InputError, match="is of a real cell"):
        command.calibrate(CellOptions("sim", calibration=path), "lab")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version: 1", "version: 2", "version"),
        ("[0.0, 0.0, 0.0]", "[1220, -500, 800]", "scene_in_base.position.0"),
        ("[0.0, 0.0, 0.0]", "[.nan, 0, 0]", "finite"),
        ("wrist_in_tool", "wrist", "wrist_in_tool"),
    ],
)
def test_a_wrong_file_is_refused_by_its_key(tmp_path, old, new, words):
    path = tmp_path / "cell.yaml"
    save_calibration(path, Calibration.of("lab", np.eye(4), np.eye(4)))
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=words):
        load_calibration(path)


def test_the_board_prints_on_a3(tmp_path):
    save_board(tmp_path / "board.pdf")
    box = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "board.pdf").read_bytes())
    assert [float(points) * 25.4 / 72 for points in box.groups()] == pytest.approx([420, 297])
