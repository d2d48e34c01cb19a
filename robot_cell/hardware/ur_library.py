"""Loads ur_rtde when an arm needs it, so that the simulator runs where pip has no wheel of it."""

import importlib
import sys
from typing import Any

from leap_core.failures import InputError


def load_ur_rtde(module: str = "rtde_control") -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"ur_rtde, which drives the real and the mock arm, does not load: {error}. "
            f"Run `make ur-rtde VENV={sys.prefix}` in the project's checkout."
        ) from error
