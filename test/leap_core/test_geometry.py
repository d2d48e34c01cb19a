import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from leap_core import geometry, regions


@pytest.fixture(params=range(20))
def rng(request):
    return np.random.default_rng(request.param)


def random_pose(rng):
    return geometry.make_pose(rng.normal(size=3), Rotation.random(random_state=rng).as_matrix())


def test_a_pose_survives_storage_and_inversion(rng):
    for pose in (
        random_pose(rng),
        geometry.make_pose(np.ones(3), geometry.tool_down(rng.normal())),
    ):
        stored = geometry.pose_from_vector(geometry.pose_to_vector(pose))
        np.testing.assert_allclose(stored @ geometry.invert(pose), np.eye(4), atol=1e-9)


def test_projection_undoes_unprojection(rng):
    camera = geometry.Camera(640, 480, 600, 610, 320, 235, random_pose(rng))
    pixels, depths = rng.uniform(0, 480, (50, 2)), rng.uniform(0.1, 3, 50)
    again = camera.project(camera.unproject(*pixels.T, depths))
    np.testing.assert_allclose(again[0], pixels, atol=1e-6)
    np.testing.assert_allclose(again[1], depths)


def test_a_camera_sees_what_it_looks_at_in_the_middle_and_upright(rng):
    eye, target = rng.normal(size=(2, 3))
    camera = geometry.Camera(640, 480, 600, 600, 320, 240, geometry.look_at(eye, target))
    (middle, above), _ = camera.project(np.array([target, target + np.array([0, 0, 0.01])]))
    np.testing.assert_allclose(middle, (320, 240), atol=1e-6)
    assert above[1] < 240


def test_the_centre_of_a_footprint_ignores_where_points_crowd(rng):
    middle = rng.normal(size=3)
    disc = regions.disc(middle)
    crowded = np.vstack([disc, np.repeat(disc[-1:], 500, axis=0)])
    np.testing.assert_allclose(regions.centre(crowded), middle, atol=0.003)
    assert regions.depth_inside(crowded, middle) == pytest.approx(0.05, abs=0.005)
    assert regions.depth_inside(crowded, middle + np.array([0.08, 0, 0])) < -0.025
