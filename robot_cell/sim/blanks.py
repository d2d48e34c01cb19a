"""The base of what a user writes in a suite file."""

from typing import Any

from pydantic import model_validator

from leap_core.files import Strict


class Blankable(Strict):
    """A key without a value counts as left out."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        optional = [key for key, field in cls.fields_by_key().items() if not field.is_required()]
        return {k: value for k, value in given.items() if value is not None or k not in optional}
