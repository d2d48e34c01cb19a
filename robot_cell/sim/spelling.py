"""A name that is wrong is refused with the nearest right one."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from pydantic import AliasChoices, model_validator

from leap_core.failures import InputError
from leap_core.files import Strict


def require_known(name: str, known: Collection[str], kind: str) -> None:
    if name not in known:
        folded = {each.casefold(): each for each in known}
        nearest = get_close_matches(name.casefold(), folded, n=1, cutoff=0)
        hint = f"; the nearest is {folded[nearest[0]]} (of {', '.join(known)})" if known else ""
        raise InputError(f"there is no {kind} {name}{hint}")


class Spelt(Strict):
    """A key without a value counts as left out."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = dict(cls.model_fields)
        for field in cls.model_fields.values():
            if isinstance(field.validation_alias, AliasChoices):
                fields |= dict.fromkeys(map(str, field.validation_alias.choices), field)
        for key in given:
            require_known(str(key), fields, "key")
        return {
            k: value for k, value in given.items() if value is not None or fields[k].is_required()
        }
