"""Moves a rule file's thresholds until its boundaries meet those that a user has given."""

import ast
from collections.abc import Sequence

import numpy as np

from leap_core.failures import TaskError
from leap_tools.rules.examples import Example
from primitive_assembler.rule_syntax import RuleError, parse
from primitive_assembler.rules import Rules

_FACTORS = np.geomspace(1 / 3, 3, 21)  # of a threshold's first value
_WORST = 2.0  # s that one boundary can count for, found or not
_WORTHWHILE = 0.1  # s, over all boundaries, that a change must gain
_MOST_CHANGES = 8


def thresholds(code: str) -> dict[str, float]:
    return {name: value for name, (value, _) in _literals(code).items()}


def mean_error(code: str, examples: Sequence[Example]) -> float:
    """Seconds between the rules' boundaries and the examples'."""
    try:
        rules = Rules(code)
    except RuleError:  # a span of time has grown past its limit
        return np.inf
    return float(np.mean([_error(rules, example) for example in examples]))


def fit_thresholds(code: str, examples: Sequence[Example]) -> str:
    """Changes the threshold that helps most, again and again, so that few change."""
    first, error = thresholds(code), mean_error(code, examples)
    names = list(first)
    for _ in range(_MOST_CHANGES):
        options = []
        for name in list(names):
            codes = [_with(code, name, first[name] * factor) for factor in _FACTORS]
            errors = np.array([mean_error(trial, examples) for trial in codes]).round(6)
            if np.ptp(errors[np.isfinite(errors)]) == 0 and error < _WORST:
                names.remove(name)
            best = np.flatnonzero(errors == errors.min())
            middle = best[len(best) // 2]  # frames are discrete, so a stretch of values ties
            options.append((float(errors.min()), abs(np.log(_FACTORS[middle])), codes[middle]))
        if not options or (error - min(options)[0]) * len(examples) < _WORTHWHILE:
            break
        error, _, code = min(options)
    return code


def _error(rules: Rules, example: Example) -> float:
    try:
        frame = example.search.end_of(example.index, example.start, rules)
    except TaskError:
        return _WORST
    return min(abs(float(example.search.recording.time[frame]) - example.end), _WORST)


def _literals(code: str) -> dict[str, tuple[float, ast.expr]]:
    """Each `NAME = number` outside the functions."""
    found: dict[str, tuple[float, ast.expr]] = {}
    for statement in parse(code):
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(int() | float() as value) as literal):
                if value and not isinstance(value, bool):
                    found[name] = value, literal
    return found


def _with(code: str, name: str, value: float) -> str:
    literal, lines = _literals(code)[name][1], code.encode().split(b"\n")  # columns count bytes
    line, text = lines[literal.lineno - 1], repr(float(f"{value:.3g}")).encode()
    lines[literal.lineno - 1] = line[: literal.col_offset] + text + line[literal.end_col_offset :]
    return b"\n".join(lines).decode()
