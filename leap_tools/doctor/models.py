"""Checks of the models, the policy, the gallery and the rules. Nothing is downloaded."""

from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

from huggingface_hub import snapshot_download
from safetensors import SafetensorError, safe_open

from leap_core.failures import InputError, TaskError
from leap_core.vlm.backend import VlmSettings
from leap_core.vlm.model import SHIPPED_ADAPTER
from leap_tools.graph import NodeSpec
from leap_tools.node_settings import read_settings
from mask_tracker.gallery import SHIPPED_GALLERY, Gallery
from mask_tracker.grounder import GrounderSettings
from primitive_assembler.monitor import MonitorSettings
from primitive_assembler.planner import PlannerSettings
from primitive_assembler.rules import Rules, rules_path
from robot_cell.preflight import Check
from vla_executor.policy import Policy, PolicySettings

_RESTORE = "Correct the parameter `{}`, or restore the shipped file."


def check_models(graph: Mapping[str, NodeSpec], cell_id: str | None) -> list[Check]:
    """`cell_id` is None while the cell has no calibration, and so no name."""
    planners = [
        read_settings(graph[name], VlmSettings)
        for name in ("blueprint_planner", "primitive_planner")
    ]
    grounder = read_settings(graph["mask_tracker"], GrounderSettings)
    rules = rules_path(read_settings(graph["switch_monitor"], MonitorSettings).rules)
    policy = read_settings(graph["vla_executor"], PolicySettings)
    models = [*(planner.model for planner in planners if not planner.url), grounder.segmenter]
    models.append(read_settings(graph["primitive_planner"], PlannerSettings).encoder)
    if grounder.finder != "gallery" and not grounder.finder_url:
        models.append(grounder.finder_model)
    adapters = {
        Path(planner.adapter or SHIPPED_ADAPTER)
        for planner in planners
        if planner.adapter or planner.backend == "small"
    }

    def load_gallery() -> str:
        gallery = Gallery.load(Path(grounder.gallery or SHIPPED_GALLERY))
        models.append(gallery.encoder)
        return f"It knows {len(gallery.labels)} things."

    def load_rules() -> str:
        Rules(rules)
        return f"{rules} loads."

    return [
        _attempt("gallery", load_gallery),
        *(_check_cached(name) for name in dict.fromkeys(models)),
        *(_attempt("adapter", partial(_open_weights, folder)) for folder in sorted(adapters)),
        _attempt("rules", load_rules),
        _check_policy(policy, cell_id),
    ]


def _attempt(name: str, load: Callable[[], str]) -> Check:
    try:
        return Check(name, True, load())
    except InputError as error:
        return Check(name, False, f"{error}.", _RESTORE.format(name))


def _open_weights(folder: Path) -> str:
    """Opening checks that a file is as long as its header says."""
    if not (paths := list(folder.glob("*.safetensors"))):
        raise InputError(f"{folder} holds no weights")
    try:
        for path in paths:
            with safe_open(path, "np"):
                pass
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is cut short or not safetensors: {error}") from error
    return f"{folder} is complete."


def _check_cached(name: str) -> Check:
    try:
        local = Path(name).is_dir()
        files = ["model*.safetensors"]
        folder = (
            name if local else snapshot_download(name, allow_patterns=files, local_files_only=True)
        )
        _open_weights(Path(folder))
    except (OSError, ValueError) as error:
        detail = f"{error}." if isinstance(error, InputError) else f"{name} is not on this machine."
        return Check(
            "model", False, detail, "Run `leap demo` once while online; it downloads them."
        )
    return Check("model", True, f"{name} is on this machine.")


def _check_policy(settings: PolicySettings, cell_id: str | None) -> Check:
    try:
        with closing(Policy(settings)) as policy:
            policy.prepare()
    except InputError as error:
        return Check("policy", False, f"{error}.", _RESTORE.format("policy"))
    except TaskError as error:
        return Check("policy", False, error.text, "Start its server, or correct `contract`.")
    contract = policy.contract
    try:
        if cell_id is None:
            detail = f'It is for the cell "{contract.cell_id}", and this cell has no name yet.'
            return Check("policy", False, detail, "Calibrate first.")
        contract.check([], cell_id)
    except TaskError as error:
        fix = "Train one on this cell's own `leap record` data set, and set the parameter `policy`."
        return Check("policy", False, error.text, fix)
    return Check("policy", True, f'It loads, and is for this cell, "{cell_id}".')
