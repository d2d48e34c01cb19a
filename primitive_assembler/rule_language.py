"""Turns rule code into graphs of `rule_operators`. Python parses the code, but never runs it.

The language has no loops, recursion, containers or objects, so a rule's cost is known at once.
"""

import ast
from dataclasses import dataclass
from functools import reduce
from typing import NoReturn

import numpy as np

from leap_core.primitives import Kind
from primitive_assembler import rule_operators as ops
from primitive_assembler.rule_syntax import SYMBOLS, RuleError, parse

MOST_OPERATIONS = 400  # in one rule
_MOST_VISITS = 50_000  # to expressions, in one file: helpers that call helpers multiply
_DEEPEST = 100
_NAMES = ("", *(kind.value for kind in Kind))
_BUILT_IN = {name for name, *_ in ops.OPERATORS if name.isidentifier()} - {"and", "or", "not", "if"}


@dataclass(frozen=True, eq=False)
class Term:
    """A constant (`value`), a signal (`name` alone) or an operator with its arguments."""

    kind: str
    name: str
    code: ast.expr
    arguments: tuple["Term", ...] = ()
    operator: ops.Operator | None = None
    value: ops.Value = None
    depth: int = 0


Scope = dict[str, Term]


def compile_rules(source: str) -> dict[Kind, Term]:
    """The rule of each primitive that the code has a function for, or a `RuleError`."""
    try:
        compiler = _Compiler(parse(source))
        return {k: compiler.rule(k.value) for k in Kind if k.value in compiler.functions}
    except RecursionError as error:
        raise RuleError(["functions or branches are nested too deeply"]) from error


def _refuse(code: ast.expr | ast.stmt, text: str) -> NoReturn:
    raise RuleError([f"line {code.lineno}: {text}"])


class _Compiler:
    def __init__(self, statements: list[ast.stmt]) -> None:
        self.functions: dict[str, ast.FunctionDef] = {}
        self._globals: Scope = {}
        self._terms: dict[tuple[object, ...], Term] = {}  # so that equal terms are computed once
        self._calls: list[str] = []
        self._visits = 0
        for statement in statements:
            match statement:
                case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]) if (
                    name in self.functions.keys() | self._globals.keys() | _BUILT_IN
                ):
                    _refuse(statement, f"`{name}` is defined already")
                case ast.FunctionDef(name):
                    self.functions[name] = statement
                case ast.Assign([ast.Name(name)], ast.Name(other)) if other in self.functions:
                    self.functions[name] = self.functions[other]
                case ast.Assign([ast.Name(name)], value):
                    self._globals[name] = self._term(value, {})
                case ast.Expr():
                    pass
                case _:
                    _refuse(statement, "only thresholds and functions stand outside a function")

    def rule(self, name: str) -> Term:
        function, self._terms = self.functions[name], {}
        code = ast.copy_location(ast.Name(name), function)
        result = self._call(code, name, [Term("window", "w", code)])
        if result.kind != ops.FLAG:
            _refuse(function, f"`{name}` must return a flag, not a {result.kind}")
        return result

    def _call(self, code: ast.expr, name: str, arguments: list[Term]) -> Term:
        if name in _BUILT_IN:
            return self._apply(code, name, *arguments)
        if name not in self.functions:
            _refuse(code, f"there is no function `{name}`; there are {sorted(_BUILT_IN)}")
        function = self.functions[name]
        names = [argument.arg for argument in function.args.args]
        if function.name in self._calls:
            _refuse(code, f"`{name}` calls itself")
        if len(names) != len(arguments):
            _refuse(code, f"`{name}` takes {len(names)} arguments, and gets {len(arguments)}")
        self._calls.append(function.name)
        result = self._block(function, function.body, dict(zip(names, arguments, strict=True)))
        self._calls.pop()
        return result

    def _block(self, function: ast.FunctionDef, statements: list[ast.stmt], scope: Scope) -> Term:
        for index, statement in enumerate(statements):
            self._visit(statement)
            match statement:
                case ast.Assign([ast.Name(name)], value):
                    scope[name] = self._term(value, scope)
                case ast.Return(value) if value is not None:
                    return self._term(value, scope)
                case ast.If(test, yes, no):
                    rest = statements[index + 1 :]
                    branches = [self._block(function, b + rest, dict(scope)) for b in (yes, no)]
                    return self._apply(test, "if", self._term(test, scope), *branches)
                case ast.FunctionDef() | ast.Return():
                    _refuse(statement, "a function holds only assignments, `if` and `return VALUE`")
        _refuse(function, f"`{function.name}` can end without `return`")

    def _visit(self, code: ast.expr | ast.stmt) -> None:
        self._visits += 1
        if self._visits > _MOST_VISITS or len(self._terms) > MOST_OPERATIONS:
            _refuse(code, f"too much work; a rule may take {MOST_OPERATIONS} operations")

    def _term(self, code: ast.expr, scope: Scope) -> Term:
        self._visit(code)
        match code:
            case ast.Constant(value):
                return self._constant(code, value)
            case ast.Name(name) if name in scope or name in self._globals:
                return scope.get(name) or self._globals[name]
            case ast.Name(name):
                _refuse(code, f"`{name}` is not defined")
            case ast.Attribute(owner, name):
                return self._attribute(code, self._term(owner, scope), name)
            case ast.Call(ast.Name(name), arguments):
                return self._call(code, name, [self._term(item, scope) for item in arguments])
            case ast.UnaryOp(symbol, operand):
                return self._apply(code, SYMBOLS[type(symbol)], self._term(operand, scope))
            case ast.BinOp(left, symbol, right):
                terms = [self._term(item, scope) for item in (left, right)]
                return self._apply(code, SYMBOLS[type(symbol)], *terms)
            case ast.BoolOp(symbol, items):
                terms = [self._term(item, scope) for item in items]
                return self._join(code, SYMBOLS[type(symbol)], terms)
            case ast.IfExp(test, yes, no):
                return self._apply(code, "if", *(self._term(x, scope) for x in (test, yes, no)))
            case ast.Compare(
                left, [ast.In() | ast.NotIn() as symbol], [ast.Tuple(items) | ast.List(items)]
            ) if items:
                subject = self._term(left, scope)
                terms = [self._apply(code, "==", subject, self._term(x, scope)) for x in items]
                among = self._join(code, "or", terms)
                return among if isinstance(symbol, ast.In) else self._apply(code, "not", among)
            case ast.Compare(left, symbols, rights):
                sides = [self._term(item, scope) for item in (left, *rights)]
                links = zip(symbols, sides, sides[1:], strict=False)
                terms = [self._apply(code, SYMBOLS[type(s)], a, b) for s, a, b in links]
                return self._join(code, "and", terms)
        _refuse(code, 'a list serves only to give choices, as in `w.next in ("lift", "move")`')

    def _constant(self, code: ast.expr, value: object) -> Term:
        if isinstance(value, bool | np.bool_):
            kind, value = ops.FLAG, np.bool_(value)
        elif isinstance(value, int | float) and abs(value) < 1e9:
            kind, value = ops.NUMBER, np.float64(value)
        elif value in _NAMES:
            kind = ops.NAME
        else:
            _refuse(code, "a constant is True, False, a number under 1e9 or a primitive's name")
        return self._terms.setdefault((kind, value), Term(kind, "", code, value=value))

    def _attribute(self, code: ast.expr, owner: Term, name: str) -> Term:
        if owner.kind != "window":
            return self._apply(code, f".{name}", owner)
        if name not in ops.SIGNALS:
            _refuse(code, f"there is no signal `{name}`; there are {list(ops.SIGNALS)}")
        return self._terms.setdefault((name,), Term(ops.SIGNALS[name][0], name, code))

    def _join(self, code: ast.expr, name: str, terms: list[Term]) -> Term:
        return reduce(lambda left, right: self._apply(code, name, left, right), terms)

    def _apply(self, code: ast.expr, name: str, *terms: Term) -> Term:
        kinds = [term.kind for term in terms]
        if name in ("ago", "stays") and kinds[1:] == [ops.NUMBER] and terms[1].value is not None:
            kinds[1] = ops.SECONDS
            if not 0 < terms[1].value <= ops.LONGEST_SPAN:
                _refuse(code, f"`{name}` spans more than 0 and at most {ops.LONGEST_SPAN:g} s")
        operator = ops.OPERATORS.get((name, *kinds))
        if operator is None:
            forms = " or ".join(f"({', '.join(k[1:])})" for k in ops.OPERATORS if k[0] == name)
            hint = f"; it takes {forms}" if forms else ""
            _refuse(code, f"`{name}` does not apply to ({', '.join(kinds)}){hint}")
        if name != "if" and not operator.over_time and all(t.value is not None for t in terms):
            with np.errstate(all="ignore"):
                return self._constant(code, operator.apply(*(term.value for term in terms)))
        depth = 1 + max(term.depth for term in terms)
        if depth > _DEEPEST:
            _refuse(code, f"more than {_DEEPEST} operations depend on each other")
        term = Term(operator.result, name, code, terms, operator, depth=depth)
        return self._terms.setdefault((name, *terms), term)
