"""The phrases of a request that could name an object or a place."""

import re
from collections.abc import Iterable

from leap_core.vlm import lexicon
from leap_core.vlm.text import split_words

MAX_NAME_WORDS = 12

_KNOWN_PHRASE = re.compile(
    rf"(?<!\S)(?:{'|'.join([*(cue.phrase for cue in lexicon.CUES), lexicon.FILLER])})(?!\S)"
)
_ONLY_FILLER = re.compile(rf"(?<!\S)(?:{lexicon.FILLER})(?!\S)")


def candidate_names(request: str) -> list[str]:
    """Every run of the request's words that stays within a clause and cuts no phrase short."""
    words = split_words(request)
    known = _known_words(words)
    # A word of no known use can be accounted for only as part of a name.
    loose = [
        not (is_known or word in lexicon.NEVER_IN_NAMES | lexicon.RELATIONS | lexicon.CONNECTIVES)
        for word, is_known in zip(words, known, strict=True)
    ]
    names = []
    for start, first in enumerate(words):
        mid_phrase = start and loose[start - 1] and not _begins_place(words, start)
        if mid_phrase or first in lexicon.CONNECTIVES - lexicon.RELATIONS:
            continue
        for end in range(start + 1, min(start + MAX_NAME_WORDS, len(words)) + 1):
            if not _may_be_in_name(words, end - 1, known[end - 1]):
                break
            cut_short = end < len(words) and (
                words[end] == "of" or (loose[end] and not _begins_place(words, end))
            )
            dangles = words[end - 1] in lexicon.CONNECTIVES | lexicon.RELATIONS
            if not (cut_short or dangles) and any(
                _is_noun(words, i, known) for i in range(start, end)
            ):
                names.append(" ".join(words[start:end]))
    return list(dict.fromkeys(names))


def is_relation(name: str) -> bool:
    """Whether a name such as "behind the plate" is a place by itself, with no preposition."""
    return name.split()[0] in lexicon.RELATIONS


def any_of(names: Iterable[str]) -> str:
    """A regex for one of some names, longest first. Their characters need no escaping."""
    return f"(?:{'|'.join(sorted(names, key=len, reverse=True))})"


def _begins_place(words: list[str], index: int) -> bool:
    sideways = words[index : index + 2] in (["left", "of"], ["right", "of"])
    return sideways or words[index] in lexicon.RELATIONS


def _known_words(words: list[str]) -> list[bool]:
    text, known = " ".join(words), [False] * len(words)
    for pattern in (_KNOWN_PHRASE, _ONLY_FILLER):
        for match in pattern.finditer(text):
            start, count = text.count(" ", 0, match.start()), len(match[0].split())
            known[start : start + count] = [True] * count
    return known


def _is_noun(words: list[str], index: int, known: list[bool]) -> bool:
    """In "the can" it is a thing; the "can" of "can you" is not."""
    return not known[index] or (index > 0 and words[index - 1] in lexicon.DETERMINERS)


def _may_be_in_name(words: list[str], index: int, is_known: bool) -> bool:
    before, word, after = ["", *words, ""][index : index + 3]
    if word in lexicon.NEVER_IN_NAMES or word in ",.?":
        return False
    if word == "and":
        return {before, after} <= lexicon.COLOURS or "between" in words[max(0, index - 5) : index]
    if word in lexicon.DETERMINERS:
        # After anything else it begins a new phrase, perhaps of a clause with an unknown verb.
        return before in lexicon.CONNECTIVES | lexicon.RELATIONS
    if word in lexicon.CONNECTIVES | lexicon.NOUNS_TOO or not is_known:
        return True
    return before in lexicon.DETERMINERS  # "the open drawer"
