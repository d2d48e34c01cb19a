"""Rule code, loaded from a file. The code is not trusted."""

import codecs
import hashlib
from pathlib import Path

from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.primitives import Kind
from leap_core.share import share_path
from primitive_assembler.rule_language import compile_rules
from primitive_assembler.rule_syntax import LONGEST_CODE, RuleError

_LARGEST_FILE = 4 * LONGEST_CODE + 8  # bytes; however they are encoded, the code is too long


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
