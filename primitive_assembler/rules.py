"""Rule code, loaded from a file. It runs with the user's rights, like a launch file."""

import runpy
from pathlib import Path

from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.primitives import Kind
from leap_core.share import share_path
from primitive_assembler.window import Window


def rules_path(choice: str) -> Path:
    return Path(choice) if choice else share_path("config/rules.py")


class Rules:
    def __init__(self, path: Path) -> None:
        try:
            names = runpy.run_path(str(path))
        except Exception as error:
            raise InputError(f"the rules in {path} do not load: {error!r}") from error
        self._rules = {kind: names[kind.value] for kind in Kind if kind.value in names}

    def require(self, kind: Kind) -> None:
        if kind not in self._rules:
            raise TaskError(FailureCode.RULE_FAILED, f"No rule says when a {kind.value} has ended.")

    def has_ended(self, kind: Kind, window: Window) -> bool:
        try:
            return bool(self._rules[kind](window))
        except Exception as error:
            text = f"The rule for {kind.value} raised {error!r}."
            raise TaskError(FailureCode.RULE_FAILED, text) from error
