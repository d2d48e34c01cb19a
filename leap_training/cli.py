"""The `leap-train` command."""

from leap_core.commands import make_app, run_app
from leap_training.commands import (
    ablation,
    blueprint,
    disassembly,
    planner_data,
    policy,
    simulation,
    visual,
    vlabench,
)

app = make_app("The offline half: demonstrations, disassembly and training.")
for module in (
    simulation,
    disassembly,
    policy,
    ablation,
    planner_data,
    blueprint,
    vlabench,
    visual,
):
    app.add_typer(module.app)


def main() -> None:
    run_app(app)
