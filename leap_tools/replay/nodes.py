"""Which nodes a replay starts, and with what.

No arm, camera or supervisor is ever among them. Each has a namespace to itself, so that it hears
the player alone, and its chunks go where no arm listens.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from leap_core.failures import InputError
from leap_core.ros import topics
from leap_core.ros.topics import Topic
from leap_tools.bags.account import account
from leap_tools.bags.contents import JPEGS
from leap_tools.bags.run import Run
from leap_tools.graph import KEYFRAME_LATENCY, NodeSpec, describe_graph, with_settings
from leap_tools.parameter_files import write_parameters

# What each needs of the bag.
_NEEDS: dict[str, tuple[Topic, ...]] = {
    "blueprint_planner": (topics.PLAN_REQUEST,),
    "primitive_planner": (topics.PLAN_REQUEST, topics.BLUEPRINT),
    "mask_tracker": (topics.PLAN, topics.MASKS, topics.SCENE_DEPTH, topics.CELL_INFO),
    "visual_planner": (topics.PLAN, topics.MASKS, topics.SCENE_DEPTH, topics.ROUTES),
    "switch_monitor": (topics.PLAN, topics.MASKS),
    "vla_executor": (topics.PLAN, topics.MASKS, topics.ACTIVE_PRIMITIVE, topics.CELL_INFO),
}


def chosen_nodes(run: Run, names: str) -> list[str]:
    """`names` has commas between them; none means every node whose inputs the bag has."""
    chosen = [name.strip() for name in names.split(",") if name.strip()]
    lacking = {
        node: [t.name for t in needs if t not in run.bag.sources] for node, needs in _NEEDS.items()
    }
    if not run.bag.sources.keys() & {topics.WRIST_COLOUR, JPEGS[topics.WRIST_COLOUR]}:
        lacking["mask_tracker"].append(topics.WRIST_COLOUR.name)
    for name in chosen:
        if name not in _NEEDS:
            raise InputError(f"{name} cannot be replayed; {', '.join(_NEEDS)} can")
        if lacking[name]:
            raise InputError(f"{name} needs {', '.join(lacking[name])}, which the bag lacks")
    nodes = [node for node in _NEEDS if node in chosen or not (chosen or lacking[node])]
    if not nodes or not run.attempts:
        told = account(run)
        held = ", ".join(f"{t['name']} ({t['messages']} {t['type']})" for t in told["topics"])
        text = f"{run.bag.path} holds no task to replay, but {held or 'nothing'}."
        raise InputError(" ".join([text, *told["notes"]]))
    return nodes


def replay_graph(
    run: Run,
    nodes: Sequence[str],
    scratch: Path,
    models: str | None = None,
    params: Path | None = None,
    settings: Sequence[str] = (),
) -> list[NodeSpec]:
    """Later settings win: the recording's, the `models` file, `params`, then `settings`."""
    graph = []
    for spec in describe_graph("sim", models or "cpu", params, nodes=",".join(nodes)):
        recorded = scratch / f"recorded-{spec.name}.yaml"
        write_parameters(recorded, spec.name, _recorded(run, spec.name, scratch))
        robots_file, models_file = spec.files
        later = (recorded, models_file) if models else (models_file, recorded)
        own = replace(spec, files=(robots_file, *later), namespace=spec.name)
        graph.append(own.changed(use_sim_time=True))
    graph = with_settings(graph, settings)
    for spec in graph:
        # A bag may come from anywhere, and must not choose whom this machine talks to.
        for name, value in run.parameters(spec.name).items():
            if "://" in str(value) and name not in spec.parameters and not models:
                hint = f"--set {spec.name}.{name}={value}"
                raise InputError(
                    f"{spec.name} asked a server; give {hint}, or leave it out of --nodes"
                )
    return graph


def _recorded(run: Run, node: str, scratch: Path) -> dict[str, Any]:
    values = run.parameters(node)
    values["use_sim_time"] = True
    if node == "mask_tracker":  # on a wall clock, no two replays would correct the same frame
        values["lockstep_latency"] = values.get("lockstep_latency") or KEYFRAME_LATENCY
    code = run.facts(node).get("rules")
    if code and values.get("rules") and not Path(values["rules"]).is_file():
        values["rules"] = str(scratch / "rules.py")
        Path(values["rules"]).write_text(str(code), encoding="utf-8")
    return {k: v for k, v in values.items() if v not in (None, []) and "://" not in str(v)}
