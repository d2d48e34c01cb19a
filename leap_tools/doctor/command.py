"""Runs the checks, and words the result."""

from dataclasses import asdict
from typing import Any

from leap_tools.cell_options import CellOptions
from leap_tools.doctor.cell import check_cell
from leap_tools.doctor.models import check_models
from leap_tools.node_settings import check_settings


def examine(options: CellOptions, models: str) -> tuple[dict[str, Any], str]:
    graph = options.graph(models)
    for spec in graph.values():
        check_settings(spec)
    checks, cell_id = check_cell(options, graph)
    checks += check_models(graph, cell_id)
    lines = []
    for check in checks:
        lines.append(f"{'ok' if check.ok else 'FAIL':5}{check.name:16}{check.detail}")
        lines += [] if check.ok else [f"{'':21}Fix: {check.fix}"]
    failed = sum(not check.ok for check in checks)
    lines.append(f"{failed} of {len(checks)} checks failed." if failed else "Every check passed.")
    return {"success": not failed, "checks": [asdict(check) for check in checks]}, "\n".join(lines)
