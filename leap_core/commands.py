"""What `leap` and `leap-train` have in common: output streams and exit statuses."""

import gc
import json
import signal
import sys
from typing import Annotated, Any

import typer
from rich.console import Console

from leap_core.failures import FailureCode, InputError, TaskError

# Without markup, so that users' and models' text stays text.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]


def make_app(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def finish(result: Any, as_json: bool, text: str = "", *, success: bool = True) -> None:
    """Print the result, and exit with 0, 1 for a failure or 2 for a bad instruction."""
    if as_json or text:
        print(json.dumps(result) if as_json else text)
    if not success:
        bad_input = isinstance(result, dict) and result.get("failure") == "BAD_INSTRUCTION"
        raise typer.Exit(2 if bad_input else 1)


def run_app(app: typer.Typer) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    gc.set_threshold(20_000)  # at the default, importing transformers takes a second longer
    try:
        app()
    except (InputError, TaskError, OSError) as error:
        code = error.code if isinstance(error, TaskError) else None
        console.print(f"error: {error}", style="red")
        if "--json" in sys.argv:
            print(
                json.dumps({"success": False, "failure": code and code.name, "reason": str(error)})
            )
        sys.exit(2 if code in (None, FailureCode.BAD_INSTRUCTION) else 1)
