"""How outlines move in a camera when things do. It is fitted to the episodes, with no calibration.

A demonstrator is always on course, so the pictures never show what a miss looks like. This redraws
them as if the thing had stood a few centimetres away.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

from vla_executor.tints import MIDDLE, REACH

_FEWEST_VIEWS = 50
_EDGE = 0.02  # of half a picture
_OUTLIER = 0.03  # of half a picture


class Parallax:
    def __init__(self, shapes: Tensor, points: Tensor, usable: Tensor) -> None:
        """`points` are near the middles of the things that `shapes` outline, where `usable`."""
        visible = shapes[:, 0] > 0
        self._borders = (_sides(shapes) * visible[:, None]).amax(dim=0) - _EDGE
        whole = usable & visible & (_sides(shapes) < self._borders).all(dim=1)
        self.fitted = int(whole.sum()) >= _FEWEST_VIEWS
        if self.fitted:
            self._matrix = _projection(points[whole], shapes[whole, MIDDLE])

    def moved(self, shapes: Tensor, points: Tensor, shifts: Tensor) -> Tensor:
        """The outlines after their things have moved."""
        before, after = (
            pad(p, (0, 1), value=1) @ self._matrix.T for p in (points, points + shifts)
        )
        near, far = (projected[:, 2:].clamp(min=0.1) for projected in (before, after))
        # A side that the picture cuts off stays where it is.
        cut = (_sides(shapes) > self._borders).view(-1, 2, 2).float().mean(dim=1)
        moved = shapes.clone()
        moved[:, MIDDLE] += (1 - cut) * (after[:, :2] / far - before[:, :2] / near).clamp(-0.7, 0.7)
        return moved * shapes[:, :1]


def _sides(shapes: Tensor) -> Tensor:
    """How far from the picture's middle each outline reaches: right, down, left and up."""
    return torch.cat([shapes[:, MIDDLE], -shapes[:, MIDDLE]], dim=1) + shapes[:, REACH][:, ::3]


def _projection(points: Tensor, pixels: Tensor) -> Tensor:
    """The 3×4 camera matrix, by reweighted least squares, with a depth of 1 amid the points."""
    middle = points.mean(dim=0)
    centred, pixels = (points - middle).double().cpu(), pixels.double().cpu()
    known = torch.block_diag(*[pad(centred, (0, 1), value=1)] * 2)
    wanted = pixels.T.flatten()
    system = torch.cat([known, -wanted[:, None] * centred.repeat(2, 1)], dim=1)
    weights = torch.ones_like(wanted)
    for _ in range(5):
        # The ridge settles what the points leave open, as when they lie in one plane.
        normal = (system.T * weights) @ system + 1e-6 * len(wanted) * torch.eye(11)
        solution = torch.linalg.solve(normal, (system.T * weights) @ wanted)
        weights = 1 / (1 + ((system @ solution - wanted) / _OUTLIER).square())
    matrix = pad(solution, (0, 1), value=1).view(3, 4).to(points)
    matrix[:, 3] -= matrix[:, :3] @ middle
    return matrix
