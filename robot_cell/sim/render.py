"""Pictures of a MuJoCo model, as an L515 would take them."""

from functools import cache

import cv2
import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from leap_core.arrays import Depth, Floats, Rgb
from leap_core.geometry import Camera, make_pose
from leap_core.values import DEPTH_UNIT
from robot_cell.sim import raster
from robot_cell.sim.layout import Layout
from robot_cell.sim.raster import Integers
from robot_cell.sim.solids import HIDDEN_GROUP

Mesh = tuple[Floats, Integers]
_MESH_DETAIL = 0.005  # m
_MIN_RANGE = 0.25  # m
_NOISE_MARGIN = 64  # pixels: each frame takes its noise from a new place in one large sheet
_simplified: dict[str, Mesh] = {}


class Renderer:
    def __init__(self, model: mujoco.MjModel, layout: Layout, board: NDArray[np.uint8] | None):
        self._model = model
        self._light = layout.light_direction
        self._board = board
        painted = model.geom_matid[:, None] >= 0
        rgba = np.where(painted, model.mat_rgba[model.geom_matid], model.geom_rgba)
        self._colours = rgba[:, :3] * layout.light_colour
        geoms = np.flatnonzero(model.geom_group < HIDDEN_GROUP).astype(np.int32)
        vertices, triangles = zip(*(_mesh(model, geom) for geom in geoms.tolist()), strict=True)
        counts = [len(part) for part in vertices]
        self._vertices = np.concatenate(vertices)
        self._vertex_owners = np.repeat(geoms, counts)
        self._owners = np.repeat(geoms, [len(part) for part in triangles])
        firsts = np.cumsum([0, *counts[:-1]])
        parts = [part + first for part, first in zip(triangles, firsts, strict=True)]
        self._triangles = np.concatenate(parts).astype(np.int32)
        normals = _normals((self._vertices, self._triangles))
        self._normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)

    def picture(
        self, data: mujoco.MjData, camera: Camera, rng: np.random.Generator, *, with_depth: bool
    ) -> tuple[Rgb, Depth | None]:
        poses = make_pose(data.geom_xpos, data.geom_xmat.reshape(-1, 3, 3))
        nearness, nearest = self._rasterise(poses, camera)
        lights = self._light @ poses[:, :3, :3]
        rgb = raster.shade(nearest, self._owners, self._normals, lights, self._colours)
        if self._board is not None:
            self._print_board(rgb, self._board, nearest, camera, poses)
        top, left = rng.integers(_NOISE_MARGIN, size=2)
        window = slice(top, top + camera.height), slice(left, left + camera.width)
        depth_noise, colour_noise = _noise(camera.height, camera.width)
        cv2.add(rgb, colour_noise[window], dst=rgb)
        if not with_depth:
            return rgb, None
        return rgb, raster.sense_depth(nearness, depth_noise[window].copy(), DEPTH_UNIT, _MIN_RANGE)

    def body_ids(self, data: mujoco.MjData, camera: Camera) -> Integers:
        """The body that each pixel sees, or -1. Simulator truth."""
        poses = make_pose(data.geom_xpos, data.geom_xmat.reshape(-1, 3, 3))
        nearest = self._rasterise(poses, camera)[1]
        return np.where(nearest >= 0, self._model.geom_bodyid[self._owners[nearest]], -1)

    def _rasterise(self, poses: Floats, camera: Camera) -> tuple[Depth, Integers]:
        to_pixels = _projection(camera) @ poses
        vertices = raster.place_vertices(self._vertices, self._vertex_owners, to_pixels)
        return raster.rasterise(vertices, self._triangles, camera.width, camera.height)

    def _print_board(
        self, rgb: Rgb, board: NDArray[np.uint8], nearest: Integers, camera: Camera, poses: Floats
    ) -> None:
        geom = self._model.geom("board")
        x, y, z = geom.size
        dx, dy = 2 * x / board.shape[1], 2 * y / board.shape[0]
        to_board = [[dx, 0, dx / 2 - x], [0, -dy, y - dy / 2], [0, 0, z], [0, 0, 1]]
        # Warp at four times the size, then average, so that corners keep sub-pixel positions.
        finer = np.array([[4, 0, 1.5], [0, 4, 1.5], [0, 0, 1]])
        homography = finer @ _projection(camera) @ poses[geom.id] @ to_board
        size = camera.width, camera.height
        ink = cv2.warpPerspective(board, homography, (4 * size[0], 4 * size[1]), borderValue=255)
        ink = cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
        front = (self._owners == geom.id) & (self._normals[:, 2] > 0.5)
        shown = front[nearest] & (nearest >= 0)
        rgb[shown] = rgb[shown] * (0.08 + 0.92 * ink[shown, None] / 255)


def _projection(camera: Camera) -> Floats:
    intrinsics = camera.matrix
    return np.asarray(intrinsics @ camera.from_base[:3])


@cache
def _noise(height: int, width: int) -> tuple[Depth, Rgb]:
    rng, shape = np.random.default_rng(0), (height + _NOISE_MARGIN, width + _NOISE_MARGIN)
    return rng.standard_normal(shape, np.float32), rng.integers(5, size=(*shape, 3), dtype=np.uint8)


def _normals(mesh: Mesh) -> Floats:
    a, b, c = mesh[0][mesh[1].T]
    return np.cross(b - a, c - a)


def _mesh(model: mujoco.MjModel, geom: int) -> Mesh:
    kind, size = mujoco.mjtGeom(model.geom_type[geom]), model.geom_size[geom]
    if kind == mujoco.mjtGeom.mjGEOM_MESH:
        return _robot_mesh(model, model.geom_dataid[geom])
    vertices, triangles = _unit_shape(kind)
    axes = {mujoco.mjtGeom.mjGEOM_BOX: [0, 1, 2], mujoco.mjtGeom.mjGEOM_CYLINDER: [0, 0, 1]}
    return vertices * size[axes.get(kind, [0, 0, 0])], triangles


@cache
def _unit_shape(kind: mujoco.mjtGeom) -> Mesh:
    circle = [(np.cos(angle), np.sin(angle)) for angle in np.arange(24) * np.pi / 12]
    if kind == mujoco.mjtGeom.mjGEOM_BOX:
        points = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    elif kind == mujoco.mjtGeom.mjGEOM_CYLINDER:
        points = [(x, y, z) for x, y in circle for z in (-1, 1)]
    else:
        points = [(x * r, y * r, z) for x, y in circle for z, r in circle[:13]]
    hull = ConvexHull(points)
    outward = (_normals((hull.points, hull.simplices)) * hull.equations[:, :3]).sum(axis=1) > 0
    return hull.points, np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1])


def _robot_mesh(model: mujoco.MjModel, mesh_id: int) -> Mesh:
    """A mesh with the vertices in each small cube merged: a tenth of the triangles."""
    mesh = model.mesh(mesh_id)
    if mesh.name not in _simplified:
        vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        faces = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
        cells = np.rint(vertices / _MESH_DETAIL).astype(int) @ (1, 1 << 12, 1 << 24)
        _, merged, counts = np.unique(cells, return_inverse=True, return_counts=True)
        means = np.stack([np.bincount(merged, axis) / counts for axis in vertices.T], axis=1)
        faces = merged[faces]
        _simplified[mesh.name] = means, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return _simplified[mesh.name]
