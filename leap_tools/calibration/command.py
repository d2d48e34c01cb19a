"""The body of `leap calibrate`. Each function returns a result and its report in words."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from leap_core.calibration import Calibration, load_calibration, save_calibration
from leap_core.failures import InputError
from leap_tools.calibration import live, simulated
from leap_tools.calibration.fit import (
    MAX_DISAGREEMENT,
    MAX_RESIDUAL,
    Cameras,
    Fit,
    disagreement,
    fit_cameras,
)
from leap_tools.cell_options import CellOptions
from robot_cell.sim.model import CELL_ID

_LARGE_DEPTH_BIAS = 0.01  # m


def calibrate(options: CellOptions, cell_id: str) -> tuple[dict[str, Any], str]:
    path = _file(options)
    if options.real:
        if path is None:
            raise InputError("give the file to write as --calibration")
        cell_id = _choose_id(path, cell_id)
        with live.open_session(options) as session:
            fit = session.calibrate()
    else:  # nobody can guide the mock's arm, and its cameras are the simulator's
        cell_id = _choose_id(path, cell_id or CELL_ID)
        if path and path.exists() and not simulated.is_simulators(load_calibration(path)):
            raise InputError(f"{path} is of a real cell; give --robot ur5e, or another file")
        fit = fit_cameras(list(simulated.simulated_shots(options.seed)))
    result = _summary(fit) | ({} if options.real else simulated.true_errors(fit.cameras))
    lines = _report(fit, result)
    if not result["success"]:
        lines.append(
            f"Nothing is saved: a residual is over {_mm(MAX_RESIDUAL):g} mm. Check that the board "
            "is flat and that both cameras' mounts are tight."
        )
    elif path:
        found = fit.cameras
        save_calibration(path, Calibration.of(cell_id, found.scene, found.wrist, found.square))
        result["calibration"] = str(path)
        lines.append(f'Saved the cell "{cell_id}" to {path}.')
    return result, "\n".join(lines)


def check(options: CellOptions) -> tuple[dict[str, Any], str]:
    path = _file(options)
    if path is None:
        raise InputError("give the file to check as --calibration")
    saved = load_calibration(path)
    if saved.board_square is None:
        raise InputError(f"{path} has no board_square: add the printed square's side, in metres")
    if options.real:
        with live.open_session(options) as session:
            shot = session.one_shot()
    else:
        shot = next(simulated.simulated_shots(options.seed))
    apart = disagreement(shot, Cameras(saved.scene_camera, saved.wrist_camera, saved.board_square))
    good = apart <= MAX_DISAGREEMENT
    verdict = "Good." if good else "A camera or the tool point has moved: calibrate again."
    text = f"The cameras disagree by {_mm(apart)} mm; {_mm(MAX_DISAGREEMENT):g} are allowed."
    return {"success": good, "disagreement_mm": _mm(apart)}, f"{text} {verdict}"


def _file(options: CellOptions) -> Path | None:
    if options.real:
        setting = options.calibration_setting()
        return Path(setting).expanduser() if setting else None
    replace(options, calibration=None).cell()  # refuses options that only a real arm takes
    return options.calibration


def _choose_id(path: Path | None, given: str) -> str:
    """Decided before any shot is taken, so that nothing refuses the work afterwards."""
    before = load_calibration(path).cell_id if path and path.exists() else ""
    if before and given and before != given:
        raise InputError(f'{path} belongs to the cell "{before}", not to "{given}"')
    if not (cell_id := before or given.strip()) or not cell_id.isprintable() or len(cell_id) > 100:
        raise InputError("name this cell with --cell-id; its data sets and policies carry the name")
    return cell_id


def _summary(fit: Fit) -> dict[str, Any]:
    scene, wrist = fit.residual
    return {
        "success": bool(fit.residual.max() <= MAX_RESIDUAL),
        "scene_residual_mm": _mm(scene),
        "wrist_residual_mm": _mm(wrist),
        "board_square_mm": _mm(fit.cameras.square),
        "depth_bias_mm": None if fit.depth_bias is None else _mm(fit.depth_bias),
        "shots": [
            {"shot": index + 1, "scene_mm": _mm(errors[0]), "wrist_mm": _mm(errors[1])}
            for index, errors in fit.residuals.items()
        ],
        "left_out": [index + 1 for index in fit.left_out],
    }


def _report(fit: Fit, result: dict[str, Any]) -> list[str]:
    lines = ["Residuals at the board, mm", "shot   scene   wrist"]
    lines += ["{shot:4d} {scene_mm:7.2f} {wrist_mm:7.2f}".format(**row) for row in result["shots"]]
    lines.append(" all {scene_residual_mm:7.2f} {wrist_residual_mm:7.2f}".format(**result))
    if result["left_out"]:
        lines.append(f"Left out, for disagreeing: shots {', '.join(map(str, result['left_out']))}.")
    lines.append(
        f"The board's squares measure {result['board_square_mm']} mm; a ruler should agree."
    )
    if fit.depth_bias is None:
        lines.append("The scene camera measured no depth on the board.")
    else:
        warning = " That spoils grasps." if abs(fit.depth_bias) > _LARGE_DEPTH_BIAS else ""
        lines.append(f"The scene camera's depth is off by {result['depth_bias_mm']:+} mm.{warning}")
    if "scene_error_mm" in result:
        lines.append(
            "From the simulator's truth: scene {scene_error_mm} mm and {scene_error_deg}°, "
            "wrist {wrist_error_mm} mm and {wrist_error_deg}°.".format(**result)
        )
    return lines


def _mm(metres: float) -> float:
    return round(1000 * float(metres), 2)
