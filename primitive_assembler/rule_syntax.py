"""The part of Python's syntax that rule code may use. All else is refused, even where unused."""

import ast
import warnings
from collections.abc import Iterator

from leap_core.failures import InputError

LONGEST_CODE = 32_000  # characters
_MOST_PROBLEMS = 10
_DEEPEST = 60

SYMBOLS: dict[type[ast.AST], str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
SYMBOLS |= {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
SYMBOLS |= {ast.And: "and", ast.Or: "or", ast.Not: "not", ast.In: "in", ast.NotIn: "not in"}
SYMBOLS |= {ast.USub: "-"}
_PLAIN = (
    *(ast.Return, ast.If, ast.IfExp, ast.Constant, ast.Tuple, ast.List, ast.Load, ast.Store),
    *(ast.arg, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, *SYMBOLS),
)
_REFUSED = {
    (ast.Import, ast.ImportFrom): "an import",
    (ast.For, ast.While, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp): "a loop",
    (ast.Subscript,): "indexing (use `ago`, `at` or `.z`)",
    (ast.Set, ast.Dict): "a container",
    (ast.Call,): "calling a method, or naming an argument,",
    (ast.Assign, ast.AugAssign, ast.AnnAssign): "any assignment but `name = value`",
    (ast.FunctionDef, ast.arguments): "a decorator or an optional argument",
    (ast.Name, ast.Attribute): "a name that begins with two underscores",
    (ast.Constant,): "a number of 1e9 or more",
    (ast.Expr,): "an expression whose value is not used",
}
# None of these exists for a rule. Naming them refuses them in functions that no rule calls, too.
_OUTSIDE = {"open", "eval", "exec", "compile", "getattr", "setattr", "globals", "locals", "vars"}


class RuleError(InputError):
    """What is wrong with some rule code; each problem names its line."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "; ".join(self.problems)


def parse(source: str) -> list[ast.stmt]:
    if len(source) > LONGEST_CODE:
        raise RuleError([f"the code is longer than {LONGEST_CODE} characters"])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statements = ast.parse(source).body
    except SyntaxError as error:
        raise RuleError([f"line {error.lineno or 1}: SyntaxError: {error.msg}"]) from error
    except (ValueError, RecursionError, MemoryError) as error:
        raise RuleError([f"the code cannot be parsed: {error!r}"]) from error
    problems = [problem for statement in statements for problem in _problems(statement, 1, 0)]
    if problems:
        raise RuleError(list(dict.fromkeys(problems))[:_MOST_PROBLEMS])
    return statements


def _problems(node: ast.AST, line: int, depth: int) -> Iterator[str]:
    line = getattr(node, "lineno", line)
    if depth > _DEEPEST:
        yield f"line {line}: the code is nested too deeply"
    elif isinstance(node, ast.Name) and node.id in _OUTSIDE:
        yield f"line {line}: `{node.id}` is not allowed; rules read nothing but their signals"
    elif _is_allowed(node):
        for child in ast.iter_child_nodes(node):
            yield from _problems(child, line, depth + 1)
    else:
        names = (name for kinds, name in _REFUSED.items() if isinstance(node, kinds))
        yield f"line {line}: {next(names, f'`{type(node).__name__}`')} is not allowed in rules"


def _is_allowed(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=int(number)):
            return number < 1e9
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return not name.startswith("__")
        case (
            ast.FunctionDef(decorator_list=[])
            | ast.arguments(posonlyargs=[], vararg=None, kwonlyargs=[], kwarg=None, defaults=[])
            | ast.Assign(targets=[ast.Name()])
            | ast.Call(func=ast.Name(), keywords=[])
            | ast.Expr(value=ast.Constant(value=str()))
        ):
            return True
    return isinstance(node, _PLAIN)
