"""`leap serve` and `leap open-loop`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leap_core.commands import Json, console, finish


def serve(
    policy: Annotated[Path | None, Option(help="By default, the shipped one.")] = None,
    host: Annotated[str, Option(help="The protocol has no authentication.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
) -> None:
    """Offer our policy over openpi's protocol."""
    import torch

    from vla_executor.openpi import make_server
    from vla_executor.policy import load_model

    torch.set_num_threads(1)
    model = load_model(policy)
    with make_server(model.infer, model.open(), host, port) as server:
        console.print(f"Serving on ws://{host}:{server.socket.getsockname()[1]}")
        server.serve_forever()


def open_loop(
    dataset: Annotated[Path, Argument(help="From `leap record` or `leap-train demonstrate`.")],
    episode: Annotated[int, Option(min=0)] = 0,
    policy: Annotated[str, Option(help="An address or a file; by default, the shipped.")] = "",
    contract: Annotated[str, Option(help="A file, or a name in config/contracts.")] = "",
    direct: Annotated[bool, Option(help="The whole instruction, and no masks.")] = False,
    gallery: Annotated[str, Option(help="By default, the shipped one.")] = "",
    out: Annotated[Path, Option(help="The plot.")] = Path("open-loop.png"),
    as_json: Json = False,
) -> None:
    """Plot a policy's actions against a recorded episode's. Nothing moves."""
    from leap_tools.open_loop import check_open_loop
    from vla_executor.policy import PolicySettings

    settings = PolicySettings(policy=policy, contract=contract, policy_timeout=60)
    agreement = check_open_loop(dataset, episode, settings, gallery, out, direct=direct)
    flipped = [name for name, value in agreement.items() if value is not None and value < -0.5]
    lines = [
        f"{name}: {'did not move' if v is None else f'{v:+.2f}'}" for name, v in agreement.items()
    ]
    lines += [f"Flipped: {', '.join(flipped) or 'nothing'}. The plot is {out}"]
    result = {"agreement": agreement, "flipped": flipped, "plot": str(out)}
    finish(result, as_json, "\n".join(lines), success=not flipped)
