"""Value types to messages and back. Readers also take the messages that `rosbags` decodes."""

import array
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion, Transform, TransformStamped, Vector3
from geometry_msgs.msg import Pose as PoseMessage
from numpy.typing import NDArray
from rosbags.image import message_to_cvimage
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest
from std_msgs.msg import Header

from leap_core.arrays import Depth, Floats, Mask, Pose, Rgb
from leap_core.failures import FailureCode, TaskError
from leap_core.geometry import Camera, make_pose
from leap_core.primitives import Kind, Primitive
from leap_core.ros.topics import BASE_FRAME
from leap_core.values import ArmState, Chunk, Patch, Route, Track
from leap_ros import msg


def seconds(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def to_stamp(time: float) -> Time:
    sec, nanosec = divmod(int(time) * 10**9 + round(time % 1 * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def to_header(time: float, frame: str = BASE_FRAME) -> Header:
    return Header(stamp=to_stamp(time), frame_id=frame)


def _xyz(values: Floats) -> dict[str, float]:
    return dict(zip("xyzw", values.tolist(), strict=False))


def to_poses(poses: Pose) -> list[PoseMessage]:
    if len(poses) == 0:
        return []
    quaternions = Rotation.from_matrix(poses[:, :3, :3]).as_quat()
    return [
        PoseMessage(position=Point(**_xyz(position)), orientation=Quaternion(**_xyz(quaternion)))
        for position, quaternion in zip(poses[:, :3, 3], quaternions, strict=True)
    ]


def from_poses(messages: Iterable[PoseMessage]) -> Pose:
    """A pose whose quaternion is no rotation comes out as NaN, which the guard refuses."""
    parts = ((message.position, message.orientation) for message in messages)
    rows = np.array([(p.x, p.y, p.z, q.x, q.y, q.z, q.w) for p, q in parts]).reshape(-1, 7)
    valid = np.abs(np.linalg.norm(rows[:, 3:].clip(-2, 2), axis=1) - 1) < 0.01
    rotations = np.full((len(rows), 3, 3), np.nan)
    if valid.any():
        rotations[valid] = Rotation.from_quat(rows[valid, 3:]).as_matrix()
    return make_pose(rows[:, :3], rotations)


def to_transform(pose: Pose, time: float, parent: str, child: str) -> TransformStamped:
    rotation = to_poses(pose[None])[0].orientation
    transform = Transform(translation=Vector3(**_xyz(pose[:3, 3])), rotation=rotation)
    return TransformStamped(
        header=to_header(time, parent), child_frame_id=child, transform=transform
    )


def to_failure(error: TaskError | None) -> msg.Failure:
    return msg.Failure() if error is None else msg.Failure(code=int(error.code), text=error.text)


def from_failure(message: msg.Failure) -> TaskError | None:
    return TaskError(FailureCode(message.code), message.text) if message.code else None


def to_primitive(primitive: Primitive) -> msg.Primitive:
    return msg.Primitive(
        name=primitive.kind.value, object=primitive.object, target=primitive.target
    )


def from_primitive(message: msg.Primitive) -> Primitive:
    return Primitive(Kind(message.name), message.object, message.target)


_PLAIN_STATE = ("gripper_opening", "trajectory_time")
_STATE_FLAGS = ("gripper_closing", "holding", "moving")


def to_arm_state(state: ArmState) -> msg.ArmState:
    tool, reference = to_poses(np.stack([state.tool, state.reference]))
    return msg.ArmState(
        header=to_header(state.stamp),
        joints=state.joints,
        tool=tool,
        reference=reference,
        force=Vector3(**_xyz(state.force)),
        task_id=state.task_id,
        stop=to_failure(state.stop),
        **{name: float(getattr(state, name)) for name in _PLAIN_STATE},
        **{name: bool(getattr(state, name)) for name in _STATE_FLAGS},
    )


def from_arm_state(message: msg.ArmState) -> ArmState:
    tool, reference = from_poses([message.tool, message.reference])
    return ArmState(
        stamp=seconds(message.header.stamp),
        joints=np.array(message.joints),
        tool=tool,
        reference=reference,
        force=np.array([message.force.x, message.force.y, message.force.z]),
        task_id=message.task_id,
        stop=from_failure(message.stop),
        **{name: getattr(message, name) for name in _PLAIN_STATE + _STATE_FLAGS},
    )


def to_chunk(chunk: Chunk, latency: float = 0.0) -> msg.ActionChunk:
    cartesian = chunk.waypoints.ndim == 3
    return msg.ActionChunk(
        header=to_header(chunk.observed_at),
        task_id=chunk.task_id,
        primitive_index=chunk.primitive_index,
        latency=float(latency),
        start=float(chunk.start),
        period=float(chunk.period),
        poses=to_poses(chunk.waypoints) if cartesian else [],
        joints=[] if cartesian else chunk.waypoints.ravel().tolist(),
        gripper_closing=chunk.gripper_closing.tolist(),
    )


def from_chunk(message: msg.ActionChunk) -> Chunk:
    """A malformed message gives waypoints of a shape that the guard refuses."""
    joints = np.array(message.joints, dtype=float)
    if len(joints) == 0:
        waypoints = from_poses(message.poses)
    else:
        waypoints = joints.reshape(-1, 1 if len(joints) % 6 or len(message.poses) else 6)
    return Chunk(
        task_id=message.task_id,
        primitive_index=message.primitive_index,
        observed_at=seconds(message.header.stamp),
        start=message.start,
        period=message.period,
        waypoints=waypoints,
        gripper_closing=np.array(message.gripper_closing, dtype=bool),
    )


def _pack(flags: Mask) -> "array.array[int]":
    return array.array("B", np.packbits(flags).tobytes())


def _unpack(bits: Any, count: int) -> Mask:
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count) > 0


def _to_patch(patch: Patch) -> tuple[RegionOfInterest, "array.array[int]"]:
    height, width = patch.pixels.shape
    region = RegionOfInterest(x_offset=patch.left, y_offset=patch.top, height=height, width=width)
    return region, _pack(patch.pixels)


def _from_patch(region: RegionOfInterest, bits: Any) -> Patch:
    pixels = _unpack(bits, region.height * region.width).reshape(region.height, region.width)
    return Patch(region.x_offset, region.y_offset, pixels)


def to_track(track: Track) -> msg.TrackedMask:
    message = msg.TrackedMask(
        name=track.name,
        confidence=float(track.confidence),
        age=float(track.age),
        held=track.held,
        stale=track.stale,
    )
    if track.seen is not None:
        message.seen_bits = _pack(track.seen)
    message.scene_region, message.scene_bits = _to_patch(track.scene)
    message.wrist_region, message.wrist_bits = _to_patch(track.wrist)
    message.points = array.array("f", track.points.astype(np.float32).tobytes())
    return message


def from_tracks(message: msg.TrackedMasks) -> dict[str, Track]:
    return {
        mask.name: Track(
            mask.name,
            np.frombuffer(mask.points, np.float32).astype(float).reshape(-1, 3),
            mask.confidence,
            mask.age,
            _from_patch(mask.scene_region, mask.scene_bits),
            _from_patch(mask.wrist_region, mask.wrist_bits),
            _unpack(mask.seen_bits, len(mask.points) // 3) if len(mask.seen_bits) else None,
            mask.held,
            mask.stale,
        )
        for mask in message.masks
    }


def to_route(route: Route) -> msg.Route:
    start, goal, *way = (Point(**_xyz(at)) for at in (route.start, route.goal, *route.waypoints))
    message = msg.Route(primitive_index=route.primitive_index, refusal=route.refusal)
    message.start, message.goal, message.waypoints = start, goal, way
    if route.filmstrip is not None:
        png = cv2.imencode(".png", route.filmstrip[..., ::-1])[1]
        message.filmstrip = array.array("B", png.tobytes())
    return message


def from_route(message: msg.Route) -> Route:
    """Without its filmstrip."""
    places = np.array([(p.x, p.y, p.z) for p in (message.start, message.goal, *message.waypoints)])
    return Route(message.primitive_index, places[0], places[1], places[2:], message.refusal)


def to_image(pixels: NDArray[Any], header: Header) -> Image:
    """Colour as rgb8, and depth in metres as 32FC1 (REP 118)."""
    image = Image(header=header, height=pixels.shape[0], width=pixels.shape[1])
    image.encoding = "rgb8" if pixels.ndim == 3 else "32FC1"
    image.step = pixels[0].nbytes
    # rclpy checks any other sequence element by element, which takes longer than a frame lasts.
    image.data = array.array("B", pixels.tobytes())
    return image


def from_colour(message: Image) -> Rgb:
    return np.asarray(message_to_cvimage(message, "rgb8"), dtype=np.uint8)


def from_depth(message: Image) -> Depth:
    """From 16UC1 in millimetres or 32FC1 in metres, where NaN and infinity mean no reading."""
    depth = np.asarray(message_to_cvimage(message))
    if depth.dtype == np.uint16:
        return depth.astype(np.float32) / np.float32(1000)
    return np.where(np.isfinite(depth), depth, np.float32(0))


def to_camera_info(camera: Camera, header: Header) -> CameraInfo:
    matrix = camera.matrix
    return CameraInfo(
        header=header,
        height=camera.height,
        width=camera.width,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([matrix, np.zeros(3)]).ravel(),
    )


def from_camera_info(message: CameraInfo, pose: Pose) -> Camera:
    fx, _, cx, _, fy, cy = map(float, message.k[:6])
    return Camera(message.width, message.height, fx, fy, cx, cy, pose)
