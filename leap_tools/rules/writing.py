"""Has a language model write rules, one primitive at a time, until each passes."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from leap_core.chat import Chat, CutShort
from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.primitives import Kind
from leap_tools.rules import prompts
from leap_tools.rules.checking import judge
from leap_tools.rules.examples import Example
from primitive_assembler.rule_syntax import RuleError, parse
from primitive_assembler.rules import Rules

_FENCED = re.compile(r"^ {0,3}```[^\n`]*\n(.*?)^ {0,3}```", re.DOTALL | re.MULTILINE)
_MISSES_SHOWN = 3


@dataclass
class Writer:
    """`code` only ever gains what passed. Examples take a while, so they are made when needed."""

    chat: Chat
    examples: Callable[[], Sequence[Example]]
    code: str
    attempts: int
    max_tokens: int
    passed: set[Kind] = field(default_factory=set)
    log: list[dict[str, object]] = field(default_factory=list)

    def write(self, kind: Kind) -> bool:
        request, feedback = prompts.request(kind, self.code), ""
        for attempt in range(1, self.attempts + 1):
            answer, problems = self._attempt(kind, request + feedback)
            self.log.append({"primitive": kind.value, "code": answer, "problems": problems})
            console.print(
                f"{kind.value}, attempt {attempt}: {_printable([*problems, 'passes'][0])}"
            )
            if not problems:
                return True
            feedback = prompts.feedback(attempt, answer, problems)
        return False

    def _attempt(self, kind: Kind, prompt: str) -> tuple[str, list[str]]:
        try:
            reply = self.chat.ask([prompt], None, self.max_tokens)
        except CutShort as error:
            reply = error.text
            if not _FENCED.search(reply):  # otherwise only its explanation may be missing
                return reply[:500], [f"The answer did not finish within {self.max_tokens} tokens."]
        answer = _code_in(reply)
        return answer, self._adopt(kind, answer)

    def _adopt(self, kind: Kind, answer: str) -> list[str]:
        """Take the answer in, or say why not."""
        try:
            written = {k for k in Kind if k.value in map(_name_of, parse(answer))}
            if kind not in written:
                return [f"There is no function `{kind.value}(w)`."]
            code = _merge(self.code, answer)
        except RuleError as error:
            return error.problems
        try:
            rules = Rules(code)
        except RuleError as error:
            return [_quoting(problem, code) for problem in error.problems]
        # A changed threshold or helper may break a rule that passed before.
        for other in sorted(rules.terms, key=lambda other: other is not kind):
            verdict = judge(rules, other, self.examples())
            if other in written and not verdict.examples:
                if other is kind:
                    raise InputError(f"no demonstration has a {kind.value} to try its rule on")
                return [f"Write no rule for {other.value}."]
            excused = self.code and other not in written and not self._passed_before(other)
            if not verdict.passed and not excused:
                shown = verdict.misses[:_MISSES_SHOWN]
                misses = [_quoting(str(miss), code) for miss in shown]
                return [*misses, prompts.excerpt(shown[0].example)]
        self.code, self.passed = code, self.passed | written
        return []

    def _passed_before(self, kind: Kind) -> bool:
        return kind in self.passed or judge(Rules(self.code), kind, self.examples()).passed


def _code_in(reply: str) -> str:
    """The last code block, as a model that thinks aloud drafts others first."""
    reply = reply.replace("\r\n", "\n").replace("\r", "\n").rpartition("</think>")[2]
    return str([reply, *_FENCED.findall(reply)][-1]).strip()


def _name_of(statement: ast.stmt) -> str:
    match statement:
        case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
            return name
    return ""


def _merge(code: str, answer: str) -> str:
    """The answer's definitions take the place of those of the same name; the rest follow.

    They are printed from the parsed code, so no comment of the model's can mislead a reader.
    """
    statements = {_name_of(item): item for item in parse(answer) if _name_of(item)}
    new = {name: ast.unparse(item) for name, item in statements.items()}
    lines, old = code.split("\n"), [item for item in parse(code) if _name_of(item) in new]
    if any(item.col_offset for item in parse(code)):
        raise InputError("the rules to start from have several statements in one line")
    for item in reversed(old):
        text = new.pop(_name_of(item))
        if text != ast.unparse(item):
            lines[item.lineno - 1 : item.end_lineno] = [text]
    merged = "\n\n\n".join(filter(None, ["\n".join(lines).strip(), *new.values()]))
    return re.sub(r"(?m)^(\w+ = .*)\n\n\n(?=\w+ = )", r"\1\n", merged) + "\n"


def _quoting(problem: str, code: str) -> str:
    """The model does not see the merged file, so it gets the line instead of only its number."""
    found, lines = re.search(r"line (\d+)", problem), code.split("\n")
    if not found or int(found[1]) > len(lines):
        return problem
    return f"{problem} That line is `{lines[int(found[1]) - 1].strip()}`."


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))[:300]
