"""Every topic and service, with its type and quality of service. Names are relative."""

from dataclasses import dataclass
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from tf2_msgs.msg import TFMessage

from leap_ros import msg


@dataclass(frozen=True)
class Topic:
    name: str
    type: Any
    depth: int = 10
    latched: bool = False

    @property
    def from_camera(self) -> bool:
        return "_camera/" in self.name

    @property
    def qos(self) -> QoSProfile:
        durability = DurabilityPolicy.TRANSIENT_LOCAL if self.latched else DurabilityPolicy.VOLATILE
        return QoSProfile(depth=self.depth, durability=durability)


# The cameras' names are those of realsense-ros.
SCENE_COLOUR = Topic("scene_camera/color/image_raw", Image, 2)
SCENE_DEPTH = Topic("scene_camera/aligned_depth_to_color/image_raw", Image, 2)
SCENE_INFO = Topic("scene_camera/color/camera_info", CameraInfo, 2)
WRIST_COLOUR = Topic("wrist_camera/color/image_raw", Image, 2)
WRIST_INFO = Topic("wrist_camera/color/camera_info", CameraInfo, 2)
CELL_INFO = Topic("cell_info", msg.CellInfo, 1, latched=True)
ARM_STATE = Topic("arm/state", msg.ArmState)
CHUNKS = Topic("arm/chunk", msg.ActionChunk)
JOINT_STATES = Topic("joint_states", JointState)
MASKS = Topic("masks", msg.TrackedMasks)
OVERLAY = Topic("overlay", Image, 1)
CLICKS = Topic("overlay_mouse_left", Point)  # rqt_image_view's name for it
ACTIVE_PRIMITIVE = Topic("active_primitive", msg.ActivePrimitive)
TASK_STATE = Topic("task/state", msg.TaskState)
TASK_EVENTS = Topic("task/events", msg.TaskEvent, 100)
PLAN_REQUEST = Topic("task/plan_request", msg.PlanRequest, 1, latched=True)
BLUEPRINT = Topic("task/blueprint", msg.Blueprint, 1, latched=True)
PROPOSAL = Topic("task/proposal", msg.PrimitivePlan, 1, latched=True)  # the supervisor adapts it
PLAN = Topic("task/plan", msg.PrimitivePlan, 1, latched=True)
ROUTES = Topic("task/routes", msg.Routes, 1, latched=True)
FILMSTRIP = Topic("task/filmstrip/compressed", CompressedImage, 1, latched=True)
DECISIONS = Topic("decisions", msg.Decision, 100)
CONFIG = Topic("config", msg.NodeConfig, 20, latched=True)
CLOCK = Topic("/clock", Clock)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, 50)
TF = Topic("/tf", TFMessage, 100)
TF_STATIC = Topic("/tf_static", TFMessage, 1, latched=True)

EXECUTE_TASK = "execute_task"  # leap_ros/action/ExecuteTask
LOAD_SCENE = "sim/load_scene"  # leap_ros/srv/LoadScene
POINT_AT = "point_at"  # leap_ros/srv/PointAt
FREEDRIVE = "arm/freedrive"  # std_srvs/srv/SetBool
SHIFT_CLOCK = "sim/shift_clock"  # std_srvs/srv/SetBool: an hour on, or else back
# std_srvs/srv/Trigger:
ACCEPT = "task/accept"
STOP = "arm/stop"
RESET = "arm/reset"
JUDGE = "sim/judge"
DISTURBED = "sim/disturbed"

GROUNDING = "grounding"  # the tracker's heartbeat, while it has no time for frames
PROCESS_ID = "process_id"  # the key in each heartbeat that tells a restarted node from the old one

BASE_FRAME = "base_link"
TOOL_FRAME = "tcp"
SCENE_FRAME = "scene_camera_color_optical_frame"
WRIST_FRAME = "wrist_camera_color_optical_frame"
