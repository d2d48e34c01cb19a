"""Rule code, loaded from a file and run over a primitive's frames. The code is not trusted."""

import ast
import codecs
import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.primitives import Kind, Primitive
from leap_core.share import share_path
from primitive_assembler.rule_language import Term, compile_rules
from primitive_assembler.rule_operators import Memory, Value
from primitive_assembler.rule_syntax import LONGEST_CODE, RuleError

_SPACING = 0.01  # s
_SHORTEST = 0.19  # s that any primitive takes
_LARGEST_FILE = 4 * LONGEST_CODE + 8  # bytes; however they are encoded, the code is too long

# By name, for one block of frames. They are functions so that only those in use are worked out.
Signals = dict[str, Callable[[], Value]]


def rules_path(choice: str) -> Path:
    return Path(choice) if choice else share_path("config/rules.py")


def read_code(path: Path) -> str:
    """The same text whichever line ends and byte order mark the file was saved with."""
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE)
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"the rules in {path} cannot be read: {error.strerror}") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Rules:
    """From a file, or from the code itself. `digest` is the code's SHA-256."""

    def __init__(self, source: Path | str) -> None:
        self.code = source if isinstance(source, str) else read_code(source)
        self.digest = hashlib.sha256(self.code.encode(errors="replace")).hexdigest()
        try:
            self.terms = compile_rules(self.code)
        except RuleError as error:
            if isinstance(source, str):
                raise
            raise InputError(f"the rules in {source} do not load: {error}") from error

    def __reduce__(self) -> tuple[type["Rules"], tuple[str]]:
        return Rules, (self.code,)

    def require(self, kind: Kind) -> None:
        if kind not in self.terms:
            raise TaskError(FailureCode.RULE_FAILED, f"No rule says when a {kind.value} has ended.")


def slot_of(time: Value) -> Value:
    """Rules see only the first frame of each slot, so none while trajectory time stands still."""
    return (time + 1e-6) // _SPACING


def plan_signals(plan: Sequence[Primitive], index: int) -> Signals:
    names = ["", *(primitive.kind.value for primitive in plan), ""]
    return {"previous": lambda: names[index], "next": lambda: names[index + 2]}


class Run:
    """One rule over one primitive, whose frames come in blocks of any length."""

    def __init__(self, rules: Rules, kind: Kind) -> None:
        rules.require(kind)
        self._kind, self._rule = kind, rules.terms[kind]
        self._memories: dict[Term, Memory] = defaultdict(dict)
        self._values: dict[Term, Value] = {}

    def ended(self, signals: Signals) -> Value:
        """For each frame of the next block, whether the rule says that the primitive is over."""
        self._signals, self._values, self._time = signals, {}, signals["time"]()
        with np.errstate(all="raise", under="ignore"):
            return self._value(self._rule) & (self._time >= _SHORTEST)

    def unmet(self) -> str:
        """The condition that kept the rule false throughout the last block."""
        term = self._rule
        while term.name in ("and", "or", "if"):
            parts = term.arguments[1:] if term.name == "if" else term.arguments
            values = ((part, self._values.get(part)) for part in parts)
            false = [part for part, value in values if np.ndim(value) and not np.any(value)]
            if not false:
                break
            term = false[0]
        return f"`{ast.unparse(term.code)}` (line {term.code.lineno} of the rules) never holds"

    def _value(self, term: Term) -> Value:
        value = self._values.get(term, term.value)
        if value is None:
            try:
                value = self._values[term] = self._compute(term)
            except FloatingPointError as error:
                raise self._failure(term, str(error)) from error
        return value

    def _compute(self, term: Term) -> Value:
        name, operator = term.name, term.operator
        if operator is None:
            if name in ("has_force", "has_object", "has_target"):
                return np.bool_(name.removeprefix("has_") in self._signals)
            if name not in self._signals:
                raise self._failure(term, f"there is no w.{name} here; see first whether there is")
            return self._signals[name]()
        head, *rest = term.arguments
        first = self._value(head)
        if type(first) is np.bool_:
            if name == "if":
                return self._value(rest[0 if first else 1])
            if name in ("and", "or"):
                return self._value(rest[0]) if first == (name == "and") else first
        values = [first, *map(self._value, rest)]
        if not operator.over_time:
            return operator.apply(*values)
        blocks = [v if v.ndim else np.full(len(self._time), v) for v in values]
        if name in ("ago", "stays"):
            blocks[1] = values[1]
        return operator.apply(self._memories[term], self._time, *blocks)

    def _failure(self, term: Term, cause: str) -> TaskError:
        text = f"The rule for {self._kind.value} failed in line {term.code.lineno}: {cause}."
        return TaskError(FailureCode.RULE_FAILED, text)
