"""The one spelling in which a user's words reach a model."""

import re
import unicodedata

from leap_core.failures import FailureCode, TaskError

MAX_CHARACTERS = 300
MAX_STEPS = 6

_PUNCTUATION = str.maketrans(
    {"’": "'", "‘": "'", "!": ".", ";": ",", ":": ",", "—": ",", "–": ",", "_": " ", "&": " and "}
    | dict.fromkeys('"“”()', " ")
)
_WORD = r"[^\W_]+(?:['-][^\W_]+)*"


def normalise(text: str) -> str:
    """`respell` for a text from outside, whose length is limited."""
    if len(text) > MAX_CHARACTERS:
        raise _bad(f"The instruction has {len(text)} characters; the limit is {MAX_CHARACTERS}.")
    return respell(text)


def respell(text: str) -> str:
    """Lower-case words, commas, full stops and question marks, or a `TaskError`.

    Other symbols are refused rather than removed, since one may reverse the meaning.
    """
    plain = unicodedata.normalize("NFKC", text).lower().translate(_PUNCTUATION)
    if symbol := re.search(r"[^\w\s,.?'-]", plain):
        raise _bad(f"The instruction contains {symbol[0]!r}; use words and plain punctuation.")
    plain = re.sub(r"(?<![^\s])-+(?![^\s])|(?<=\S)\s*\n\s*(?=\S)", ",", plain)
    spaced = " ".join(split_words(plain))
    tidy = re.sub(r"(?: [,.?])+", lambda run: max(run[0]), f" {spaced}").strip(" ,.")
    if not re.search(_WORD, tidy):
        raise _bad("The instruction is empty; say what the arm should do.")
    return tidy


def split_words(text: str) -> list[str]:
    """Words and punctuation marks, in order."""
    return re.findall(rf"{_WORD}|[,.?]", text)


def _bad(reason: str) -> TaskError:
    return TaskError(FailureCode.BAD_INSTRUCTION, reason)
