"""A name that is wrong is refused with the nearest right one."""

from collections.abc import Collection
from difflib import get_close_matches

from leap_core.failures import InputError

_MOST_LISTED = 25


def require_known(name: str, known: Collection[str], kind: str) -> None:
    if name in known:
        return
    folded = {each.casefold(): each for each in known}
    nearest = get_close_matches(name.casefold()[:100], folded, n=1, cutoff=0)
    hint = f"; the nearest is {folded[nearest[0]]}" if known else ""
    listed = f" (of {', '.join(known)})" if 0 < len(known) <= _MOST_LISTED else ""
    raise InputError(f"there is no {kind} {name}{hint}{listed}")
