"""Everything that a rule can read or do. Rules reach nothing but these tables.

Values are arrays with a row for each frame, or scalars that hold for the whole primitive. An
operator over time takes a block of frames and remembers what it needs for the next block. Offline
the block is the rest of the episode and live it is one frame, so both forms run the same code.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

NUMBER, FLAG, VECTOR, ORIENTATION, NAME = "number", "flag", "vector", "orientation", "name"
SECONDS = "fixed number of seconds"
LONGEST_SPAN = 5.0  # s; bounds what `ago` remembers

Value = Any  # a numpy array or scalar, or a primitive's name
Memory = dict[str, Value]

_ONES = np.ones(3)

SIGNALS = {
    "time": (NUMBER, "s since the primitive began"),
    "position": (VECTOR, "of the tool, m; z points up"),
    "orientation": (ORIENTATION, "of the tool"),
    "opening": (NUMBER, "m between the fingers"),
    "closing": (FLAG, "the gripper is told to close"),
    "holding": (FLAG, "the fingers have closed on something"),
    "force": (VECTOR, "on the tool, N; only if w.has_force"),
    "object": (VECTOR, "the object's middle, m; only if w.has_object"),
    "target": (VECTOR, "the target's middle, m; only if w.has_target"),
    "inside_target": (NUMBER, "m by which w.object is in its outline; only if w.has_target"),
    "last_frame": (FLAG, "a recording ends here; never true live"),
    "next": (NAME, 'the next primitive, such as "twist"; "" after the last'),
    "previous": (NAME, 'the one before; "" before the first'),
    "has_force": (FLAG, "force is measured"),
    "has_object": (FLAG, "the object is tracked"),
    "has_target": (FLAG, "there is a target, and both it and the object are tracked"),
    "has_grip_sensor": (FLAG, "w.holding is measured; if not, fingers shut on nothing count too"),
}


class Operator(NamedTuple):
    result: str
    apply: Callable[..., Value]
    over_time: bool = False  # `apply` first takes a memory and the frames' times


def latest(flags: Value) -> Value:
    """For each frame, the index of the last true one so far; -1 before the first."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))


def _soonest(flags: Value) -> Value:
    """For each frame, the index of the next true one; the last frame's if there is none."""
    return len(flags) - 1 - np.maximum(latest(flags[::-1]), 0)[::-1]


def _at(memory: Memory, _: Value, event: Value, values: Value) -> Value:
    if len(values) == 1:  # live, where numpy's overhead would be most of the cost
        memory["value"] = values if event[0] else memory.get("value", values)
        return memory["value"]
    result = np.concatenate([values, memory.get("value", values[:1])])[latest(event)]
    memory["value"] = result[-1:]
    return result


def _first(memory: Memory, _: Value, values: Value) -> Value:
    first: Value = memory.setdefault("value", values[:1])
    return first.repeat(len(values), axis=0)


def _began(memory: Memory, _: Value, flags: Value) -> Value:
    before = memory.get("flag", [False])
    if len(flags) > 1:
        before = np.concatenate([before, flags[:-1]])
    memory["flag"] = flags[-1:]
    return flags > before


def lasted(memory: Memory, time: Value, flags: Value) -> Value:
    return flags * (time - _at(memory, time, _began(memory, time, flags), time))


def _peak(memory: Memory, _: Value, values: Value) -> Value:
    result = np.maximum(np.maximum.accumulate(values), memory.get("value", values[0]))
    memory["value"] = result[-1]
    return result


def _peak_since(memory: Memory, time: Value, values: Value, restart: Value) -> Value:
    # Complex numbers compare by their real parts first, so a later stretch beats any earlier one.
    stretch = memory.get("value", 0).real + np.cumsum(restart)
    return _peak(memory, time, stretch + 1j * values).imag


def ago(memory: Memory, time: Value, values: Value, seconds: float) -> Value:
    times = np.concatenate([memory.get("times", time[:0]), time])
    values = np.concatenate([memory.get("values", values[:0]), values])
    then = time - seconds
    needed = max(0, times.searchsorted(then[-1]) - 1)
    memory["times"], memory["values"] = times[needed:], values[needed:]
    if values.ndim == 1:
        return np.interp(then, times, values)
    return np.array([np.interp(then, times, column) for column in values.T]).T


def _stays(_: Memory, time: Value, flags: Value, seconds: float) -> Value:
    if len(flags) == 1:
        return flags
    end = _soonest(~flags)
    return flags[end] | (time[end] - time > seconds)


def _at_next(_: Memory, time: Value, event: Value, values: Value) -> Value:
    return values[_soonest(event)] if len(values) > 1 else values


def _dot(first: Value, second: Value) -> Value:
    return (first * second) @ _ONES


def _norm(vector: Value) -> Value:
    return np.sqrt(_dot(vector, vector))


def _arccos(cosine: Value) -> Value:
    return np.arccos(np.maximum(np.minimum(cosine, 1.0), -1.0))


FUNCTIONS = {
    "abs(x), min(x, y), max(x, y)": "as in Python",
    "norm(v), flat(v), v.x, v.y, v.z": "a vector's length, its length seen from above, its parts",
    "along(v, direction)": "how far v goes in a direction",
    "angle(a, b)": "rad between two orientations",
    "lean(a, b)": "rad by which a thing held upright at orientation a leans at b",
    "first(x)": "x when the primitive began",
    "ago(x, seconds)": "x that long ago, or first(x)",
    "at(flag, x)": "x when the flag was last true, or first(x)",
    "peak(x), peak(x, flag)": "the highest x so far, or since the flag was last true",
    "ever(flag)": "it has been true",
    "began(flag)": "it is true, and was not in the frame before",
    "lasted(flag)": "s for which it has been true",
    "stays(flag, seconds)": "it is true and will be for that long; live, just the flag",
    "at_next(flag, x)": "x when the flag is next true, or at the recording's end; live, just x",
}

_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_ARITHMETIC |= {"min": np.minimum, "max": np.maximum}
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_COMPARISONS |= {"==": np.equal, "!=": np.not_equal}

# By name and the kinds of the arguments. `and`, `or` and `if` skip what a scalar rules out.
OPERATORS: dict[tuple[str, ...], Operator] = {
    **{(name, NUMBER, NUMBER): Operator(NUMBER, apply) for name, apply in _ARITHMETIC.items()},
    **{(name, NUMBER, NUMBER): Operator(FLAG, apply) for name, apply in _COMPARISONS.items()},
    **{(name, VECTOR, VECTOR): Operator(VECTOR, _ARITHMETIC[name]) for name in "+-"},
    **{("-", kind): Operator(kind, np.negative) for kind in (NUMBER, VECTOR)},
    ("==", NAME, NAME): Operator(FLAG, lambda a, b: np.bool_(a == b)),
    ("!=", NAME, NAME): Operator(FLAG, lambda a, b: np.bool_(a != b)),
    ("not", FLAG): Operator(FLAG, np.logical_not),
    ("and", FLAG, FLAG): Operator(FLAG, np.logical_and),
    ("or", FLAG, FLAG): Operator(FLAG, np.logical_or),
    **{("if", FLAG, kind, kind): Operator(kind, np.where) for kind in (NUMBER, FLAG)},
    ("if", FLAG, VECTOR, VECTOR): Operator(VECTOR, lambda c, a, b: np.where(c[:, None], a, b)),
    ("abs", NUMBER): Operator(NUMBER, np.abs),
    (".x", VECTOR): Operator(NUMBER, lambda v: v[:, 0]),
    (".y", VECTOR): Operator(NUMBER, lambda v: v[:, 1]),
    (".z", VECTOR): Operator(NUMBER, lambda v: v[:, 2]),
    ("norm", VECTOR): Operator(NUMBER, _norm),
    ("flat", VECTOR): Operator(NUMBER, lambda v: np.hypot(v[:, 0], v[:, 1])),
    ("along", VECTOR, VECTOR): Operator(NUMBER, lambda v, way: _dot(v, way) / (_norm(way) + 1e-9)),
    ("angle", ORIENTATION, ORIENTATION): Operator(
        NUMBER, lambda a, b: _arccos((np.einsum("nij,nij->n", a, b) - 1) / 2)
    ),
    ("lean", ORIENTATION, ORIENTATION): Operator(
        NUMBER, lambda a, b: _arccos(_dot(a[:, 2], b[:, 2]))
    ),
    ("peak", NUMBER): Operator(NUMBER, _peak, True),
    ("peak", NUMBER, FLAG): Operator(NUMBER, _peak_since, True),
    ("ever", FLAG): Operator(FLAG, _peak, True),
    ("began", FLAG): Operator(FLAG, _began, True),
    ("lasted", FLAG): Operator(NUMBER, lasted, True),
    ("stays", FLAG, SECONDS): Operator(FLAG, _stays, True),
    **{("ago", kind, SECONDS): Operator(kind, ago, True) for kind in (NUMBER, VECTOR)},
    **{
        (name, *leading, kind): Operator(kind, apply, True)
        for kind in (NUMBER, FLAG, VECTOR, ORIENTATION)
        for name, leading, apply in (
            ("first", (), _first),
            ("at", (FLAG,), _at),
            ("at_next", (FLAG,), _at_next),
        )
    },
}
