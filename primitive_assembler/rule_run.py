"""Runs one rule over one primitive's frames."""

import ast
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Kind, Primitive
from primitive_assembler.rule_language import Term
from primitive_assembler.rule_operators import Value
from primitive_assembler.rules import Rules

_SPACING = 0.01  # s
_SHORTEST = 0.19  # s that any primitive takes
_TIME = Term("", "time", ast.Name("time"))

# By name, for one block of frames. They are functions so that only those in use are worked out.
Signals = dict[str, Callable[[], Value]]


def slot_of(time: Value) -> Value:
    """Rules see only the first frame of each slot, so none while trajectory time stands still."""
    return (time + 1e-6) // _SPACING


def plan_signals(plan: Sequence[Primitive], index: int) -> Signals:
    names = ["", *(primitive.kind.value for primitive in plan), ""]
    return {"previous": lambda: names[index], "next": lambda: names[index + 2]}


class _Missing(Exception):
    pass


class Run:
    """Frames come in blocks of any length.

    The first block settles what is fixed, such as `w.next` and `w.has_force`, and leaves a list of
    the steps that depend on the frames. Later blocks only go through that list.
    """

    def __init__(self, rules: Rules, kind: Kind) -> None:
        rules.require(kind)
        self._kind, self._rule = kind, rules.terms[kind]
        self._term = self._rule  # the one being worked out
        self._signals: Signals = {}
        self._values: dict[Term, Value] = {}
        self._steps: list[tuple[Term, Callable[..., Value], Sequence[Term]]] = []

    def ended(self, signals: Signals) -> Value:
        """For each frame of the next block, whether the rule says that the primitive is over."""
        values = self._values
        self._signals.clear()
        self._signals.update(signals)
        values[_TIME] = signals["time"]()
        try:
            with np.errstate(all="raise", under="ignore"):
                for term, apply, arguments in self._steps:
                    self._term = term
                    values[term] = apply(*map(values.__getitem__, arguments))
                return self._value(self._rule) & (values[_TIME] >= _SHORTEST)
        except (FloatingPointError, _Missing) as error:
            raise self._failure(str(error)) from error

    def unmet(self) -> str:
        """The condition that kept the rule false throughout the last block."""
        term = self._rule
        while term.name in ("and", "or", "if"):
            parts = term.arguments[1:] if term.name == "if" else term.arguments
            values = ((part, self._values.get(part, False)) for part in parts)
            false = [part for part, value in values if np.ndim(value) and not np.any(value)]
            if not false:
                break
            term = false[0]
        return f"`{ast.unparse(term.code)}` (line {term.code.lineno} of the rules) never holds"

    def comparisons(self) -> list[tuple[ast.expr, float, float, bool]]:
        """The two sides and the result of each comparison that varies, at the last frame."""

        def last(term: Term) -> float:
            return float(np.ravel(self._values[term])[-1])

        return [
            (term.code, last(sides[0]), last(sides[1]), bool(last(term)))
            for term, _, sides in self._steps
            if term.name in ("<", "<=", ">", ">=")
        ]

    def _value(self, term: Term) -> Value:
        if term not in self._values:
            apply, arguments = self._step(term)
            values, self._term = [*map(self._value, arguments)], term
            self._values[term] = apply(*values)
            if isinstance(self._values[term], np.ndarray):
                self._steps.append((term, apply, arguments))
        return self._values[term]

    def _step(self, term: Term) -> tuple[Callable[..., Value], Sequence[Term]]:
        name, operator, arguments = term.name, term.operator, term.arguments
        if operator is None:
            return partial(_signal, self._signals, name) if name else lambda: term.value, ()
        first = self._value(arguments[0])
        if isinstance(first, np.bool_) and name in ("if", "and", "or"):
            chosen = (1 if first else 2) if name == "if" else int(first == (name == "and"))
            return _same, [arguments[chosen]]
        if not operator.over_time:
            return operator.apply, arguments
        apply = partial(operator.apply, {})
        series = arguments[:1] if name in ("ago", "stays") else arguments
        if not all(np.ndim(self._value(argument)) for argument in series):
            apply = partial(_spread, apply, len(series))
        return apply, (_TIME, *arguments)

    def _failure(self, cause: str) -> TaskError:
        text = f"The rule for {self._kind.value} failed in line {self._term.code.lineno}: {cause}."
        return TaskError(FailureCode.RULE_FAILED, text)


def _signal(signals: Signals, name: str) -> Value:
    """Not a method: a step that pointed back at its run would keep the run's arrays alive."""
    if name in signals:
        return signals[name]()
    if name.startswith("has_"):
        return np.bool_(name.removeprefix("has_") in signals)
    raise _Missing(f"there is no w.{name} here; see first whether there is")


def _same(value: Value) -> Value:
    return value


def _spread(apply: Callable[..., Value], count: int, time: Value, *values: Value) -> Value:
    """Gives an operator over time a row for each frame, of arguments that are fixed too."""
    series = [value if value.ndim else np.full(len(time), value) for value in values[:count]]
    return apply(time, *series, *values[count:])
