"""The node of a UR5e with a Robotiq 2F-85, real or emulated."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import Field
from std_srvs.srv import SetBool

from leap_core.calibration import Calibration, load_calibration
from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict
from leap_core.geometry import transform
from leap_core.ros import convert, topics
from leap_core.ros.node import run
from leap_core.ros.parameters import declare, refuse_unknown
from leap_ros.msg import ActionChunk
from robot_cell.arm_node import ArmNode
from robot_cell.diagnostics import publish_status
from robot_cell.hardware.gripper import Gripper
from robot_cell.hardware.report import Report
from robot_cell.hardware.servo_client import ServoClient
from robot_cell.hardware.settings import GripperSettings, StatedLimits, UrSettings
from robot_cell.hardware.ur_library import load_ur_rtde

SIMULATOR = "simulator"
PERIODS_KEPT = 5000  # 10 s of servoing
_BEHIND_THE_LENS = np.array([0.0, 0.0, -0.014])  # m, to the middle of an L515


class CellSettings(Strict):
    calibration: str = Field(
        "", description=f'A file from `leap calibrate`, or "{SIMULATOR}"; tasks need one'
    )


class UrArmNode(ArmNode):
    def __init__(self) -> None:
        super().__init__(StatedLimits)
        load_ur_rtde()  # here, since only a traceback would come from the servo process
        self._settings = declare(self, UrSettings)
        gripper = declare(self, GripperSettings, "gripper.")
        self._calibration = _load(declare(self, CellSettings).calibration)
        refuse_unknown(self)  # before a misspelt dry_run takes the controller over
        if cell := self._calibration:
            self.publish_cell(cell.cell_id, cell.scene_camera, cell.wrist_camera)
            centre = transform(cell.wrist_camera, _BEHIND_THE_LENS).tolist()
            self.limits = self.limits.model_copy(update={"camera_centre": tuple(centre)})
        self.problem = self._logged = "The arm is starting."
        self._periods: deque[float] = deque(maxlen=PERIODS_KEPT)
        self._statuses = self.publisher(topics.DIAGNOSTICS)
        self._gripper = Gripper(self._settings.robot_ip, gripper)
        self._servo = ServoClient(
            self._settings, self.limits, self.supervisor_timeout, self._on_report
        )
        self._servo.watch()
        self.create_service(SetBool, topics.FREEDRIVE, self._on_freedrive)
        self.every(min(0.1, self.supervisor_timeout / 4), self._watch)
        self.every(0.5, self._publish_details)

    def allow(self, task_id: str) -> None:
        self._servo.allow(task_id)

    def take_chunk(self, message: ActionChunk) -> None:
        self._servo.submit(convert.from_chunk(message))

    def stop(self, reason: TaskError) -> None:
        self._gripper.command(None)
        self._servo.stop(reason)

    def reset(self) -> None:
        self._servo.reset()
        if not self._settings.dry_run:
            self._gripper.recover()

    def close(self) -> None:
        self._servo.close()
        self._gripper.close()

    def _on_report(self, report: Report) -> None:
        self._gripper.command(report.grip)
        self._periods.extend(report.periods)
        fingers, stop = self._gripper.fingers, report.state.stop
        # An idle arm shows a gripper's fault while it lasts; a working one latches it.
        if not stop and (stop := self._gripper_fault()) and report.state.task_id:
            self.stop(stop)
        state = replace(
            report.state,
            gripper_opening=fingers.opening,
            gripper_closing=fingers.closing if report.grip is None else report.grip,
            holding=fingers.holding,
            stop=stop,
        )
        self.publish_state(state)

    def _gripper_fault(self) -> TaskError | None:
        trouble = "" if self._settings.dry_run else self._gripper.trouble
        return TaskError(FailureCode.HARDWARE_FAULT, trouble) if trouble else None

    def _watch(self) -> None:
        self._servo.beat()
        report = self._servo.last
        self.problem = self._find_problem(report)
        news = self.problem or str((report and (report.state.stop or self._gripper_fault())) or "")
        if news and news != self._logged:
            self.get_logger().warning(news)
        self._logged = news

    def _find_problem(self, report: Report | None) -> str:
        """What keeps tasks from starting, apart from a latched stop, which the state carries."""
        if report is None:
            return str(self._servo.absence or "The arm is starting.")
        if report.freedrive:
            return f"Freedrive is on; the service {topics.FREEDRIVE} ends it."
        if self._calibration is None:
            return "The cell is not calibrated. Run `leap calibrate`, then pass its calibration."
        return ""

    def _publish_details(self) -> None:
        report, gripper = self._servo.last, self._gripper
        if report is None:
            return
        periods = 1000 * np.array(self._periods.copy() or [0.0])
        servo = {
            "dry_run": self._settings.dry_run,
            "connected": self._servo.absence is None,
            "in_control": report.in_control,
            "freedrive": report.freedrive,
            "speed_scale": round(report.speed_scale, 3),
            "process_id": self._servo.process_id,
            "periods": len(self._periods),
            "period_median_ms": round(np.median(periods), 3),
            "period_p99_ms": round(np.percentile(periods, 99), 3),
            "period_max_ms": round(periods.max(), 3),
        }
        publish_status(self, self._statuses, "servo", str(report.state.stop or ""), servo)
        publish_status(self, self._statuses, "gripper", gripper.trouble, gripper.fingers._asdict())

    def _on_freedrive(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        try:
            self._servo.set_freedrive(request.data)
        except TaskError as error:
            return SetBool.Response(success=False, message=error.text)
        return SetBool.Response(
            success=True, message=f"Freedrive is {('off', 'on')[request.data]}."
        )


def _load(calibration: str) -> Calibration | None:
    if calibration == SIMULATOR:
        from robot_cell.sim import model  # a real cell need not load MuJoCo

        return Calibration.of(model.CELL_ID, model.SCENE_CAMERA, model.WRIST_CAMERA)
    return load_calibration(Path(calibration).expanduser()) if calibration else None


def main() -> None:
    run(UrArmNode)
