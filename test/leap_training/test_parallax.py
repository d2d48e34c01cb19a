import numpy as np
import torch
from scipy.spatial.transform import Rotation

from leap_core.geometry import Camera, look_at
from leap_training.parallax import Parallax
from vla_executor.image_network import turned
from vla_executor.tints import FEATURES, MIDDLE

CAMERA = Camera(2, 2, 1.9, 1.9, 0, 0, look_at((1.2, -0.5, 0.8), (0.5, 0.0, 0.0)))


def outlines(points):
    shapes = torch.zeros(len(points), FEATURES)
    shapes[:, 0], shapes[:, MIDDLE] = 1, torch.tensor(CAMERA.project(points.numpy())[0])
    return shapes


def test_outlines_move_as_the_camera_would_show_though_some_views_are_wrong():
    torch.manual_seed(0)
    points = torch.tensor([0.3, -0.2, 0.0]) + torch.rand(300, 3) * torch.tensor([0.4, 0.4, 0.1])
    shapes = outlines(points)
    shapes[:20, MIDDLE] = 2 * torch.rand(20, 2) - 1
    parallax = Parallax(shapes, points, torch.ones(300, dtype=bool))
    shifts = 0.03 * torch.randn(280, 3)
    moved = parallax.moved(shapes[20:], points[20:], shifts)
    assert (moved - outlines(points[20:] + shifts))[:, MIDDLE].norm(dim=1).median() < 0.004
    assert not parallax.moved(0 * shapes[20:], points[20:], shifts).any(), "unseen stays unseen"
    assert not Parallax(shapes, points, torch.arange(300) < 10).fitted


def test_turning_agrees_with_scipy():
    turns, vectors = np.random.default_rng(0).normal(size=(2, 100, 3)) * 2
    turns[0] = 0
    ours = turned(torch.tensor(vectors), torch.tensor(turns))
    np.testing.assert_allclose(ours, Rotation.from_rotvec(turns).apply(vectors), atol=1e-9)
