"""Commands that cut demonstrations into primitives."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from leap_core.commands import Json, finish
from leap_core.failures import InputError
from leap_core.parallel import WORKERS
from leap_training.commands.options import OutFolder

app = Typer()
Range = tuple[float, float] | None


def _columns(text: str) -> Any:
    return Option(metavar="COLUMNS", help=f"LeRobot: {text}", show_default=False)


def _range(text: str) -> Any:
    return Option(metavar="OPEN SHUT", help=f"LeRobot: the values of {text} at its two ends.")


@app.command()
def disassemble(
    context: Context,
    source: Annotated[Path, Argument(help="Our recordings or bags, LeRobot, or LIBERO's HDF5.")],
    out: OutFolder,
    sequences: Annotated[Path | None, Option(help="By default, sequences.yaml in --out.")] = None,
    instruction: Annotated[str, Option(help="For episodes that have none.")] = "",
    vlm: Annotated[str, Option(help="A model to watch episodes; by default, the planners.")] = "",
    vlm_url: Annotated[str, Option(help="Its server's /v1; by default it runs here.")] = "",
    vlm_timeout: Annotated[float, Option(help="For each answer, s.")] = 300.0,
    masks: Annotated[bool, Option(help="Ground and track the things.")] = True,
    finder: Annotated[
        str, Option(help="gallery; or qwen3-vl or qwen2.5-vl, as --vlm.")
    ] = "gallery",
    gallery: Annotated[str, Option(help="By default, the shipped one.")] = "",
    tracker: Annotated[str, Option(help="Without depth: sam2 or cutie.")] = "sam2",
    tracker_weights: Annotated[str, Option(help="Its model name, folder or file.")] = "",
    retrack: Annotated[bool, Option("--retrack", help="Ignore the masks kept so far.")] = False,
    rules: Annotated[str, Option(help="By default, the shipped ones.")] = "",
    previews: Annotated[bool, Option(help="Make the review page's pictures.")] = True,
    limit: Annotated[int | None, Option(help="Only so many episodes, from the first.")] = None,
    workers: Annotated[int | None, Option(help="Processes here, or cores to fill on Ray.")] = None,
    ray: Annotated[str, Option(help="A Ray cluster's address, or auto.")] = "",
    pose: Annotated[str, _columns("position, then rotation, such as 'state[0:6]'.")] = "",
    rotation: Annotated[
        str,
        Option(help="LeRobot: axis-angle, quat-xyzw, quat-wxyz, rpy, euler-zyx, euler-ZYX, ..."),
    ] = "",
    length_unit: Annotated[str, Option(help="LeRobot: m, cm or mm.")] = "m",
    angle_unit: Annotated[str, Option(help="LeRobot: rad or deg.")] = "rad",
    gripper: Annotated[str, _columns("the gripper as measured.")] = "",
    gripper_range: Annotated[Range, _range("--gripper")] = None,
    gripper_command: Annotated[str, _columns("the gripper as commanded.")] = "",
    command_range: Annotated[Range, _range("--gripper-command")] = None,
    stroke: Annotated[float | None, Option(help="LeRobot: its widest opening, m.")] = None,
    force: Annotated[str, _columns("the force on the tool, N, along the base's axes.")] = "",
    joints: Annotated[str, _columns("the joint angles, rad.")] = "",
    success: Annotated[str, _columns("ends as 0 in episodes to discard.")] = "",
    camera: Annotated[str, Option(help="LeRobot: the camera on the scene, or none.")] = "",
    wrist_camera: Annotated[str, Option(help="LeRobot: the one on the wrist, or none.")] = "",
    as_json: Json = False,
) -> None:
    """Cut demonstrations into masked primitives, with a library and a review page. Resumes."""
    from pydantic import ValidationError

    from leap_training import disassembly
    from leap_training.readers.conventions import Conventions
    from leap_training.segments.folder import REVIEW

    def given(model: Any) -> dict[str, Any]:
        options = context.params.items()
        return {
            name: value
            for name, value in options
            if name in model.model_fields and value not in (None, ())
        }

    try:
        conventions = Conventions(**given(Conventions))
        usual = {"conventions": conventions, "workers": 1 if vlm and not vlm_url else WORKERS}
        settings = disassembly.Settings.model_validate(usual | given(disassembly.Settings))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"--{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}") from error
    summary = disassembly.disassemble(source, out, settings)
    lines = [f"Episode {index} is discarded. {why}" for index, why in summary.discarded.items()]
    lines += [f"Episode {index} has no masks. {why}" for index, why in summary.no_masks.items()]
    unmasked = f", {summary.without_masks} of them without masks" if summary.without_masks else ""
    lines.append(
        f"Kept {summary.kept} of {summary.episodes} episodes{unmasked}. See {out / REVIEW}"
    )
    result = asdict(summary) | {"review": str(out / REVIEW)}
    finish(result, as_json, "\n".join(lines), success=summary.kept > 0)
