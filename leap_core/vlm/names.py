"""The phrases of a request that could name an object or a place."""

import re
from collections.abc import Iterable

from leap_core.vlm import lexicon
from leap_core.vlm.text import split_words

MAX_NAME_WORDS = 12

_KNOWN_PHRASES = [
    re.compile(rf"(?<!\S)(?:{phrases})(?!\S)")
    for phrases in ("|".join(cue.phrase for cue in lexicon.CUES), lexicon.FILLER)
]
# "The cup on the left on the plate" has no "left on the plate", all things are on the table,
# nothing is next to itself, and the arm handles things whole.
_MISCUT = re.compile(
    r"^(?:left|right|middle) (?:on|in|to|next) | (?:from|off) the table\b"
    r"|^(.+) (?:next to|beside|near) the \1$|^(?:half|some|most|part) of "
)
_CLAUSE_START = "[,.?]|and|then|first|next|finally|also|you"
_LINKS = lexicon.CONNECTIVES | lexicon.RELATIONS


def candidate_names(request: str) -> list[str]:
    """Every run of the request's words that stays within a clause and cuts no phrase short."""
    words = split_words(request)
    naming = _naming_words(words)
    names = []
    for start, first in enumerate(words):
        mid_phrase = start > 0 and naming[start - 1] and not _begins_place(words, start)
        if mid_phrase or first in lexicon.CONNECTIVES - lexicon.RELATIONS:
            continue
        for end in range(start + 1, min(start + MAX_NAME_WORDS, len(words)) + 1):
            if not (naming[end - 1] or _may_join_name(words, end - 1)):
                break
            goes_on = end < len(words) and (
                words[end] == "of" or (naming[end] and not _begins_place(words, end))
            )
            if any(naming[start:end]) and words[end - 1] not in _LINKS and not goes_on:
                names.append(" ".join(words[start:end]))
    return [name for name in dict.fromkeys(names) if not _MISCUT.search(name)]


def any_of(names: Iterable[str]) -> str:
    """A regex for one of some names, longest first. Their characters need no escaping."""
    return f"(?:{'|'.join(sorted(names, key=len, reverse=True))})"


def _naming_words(words: list[str]) -> list[bool]:
    """Which words belong in a name: those of no other known use, and any that follow "the"."""
    text, known = " ".join(words), [False] * len(words)
    for phrases in _KNOWN_PHRASES:
        for match in phrases.finditer(text):
            start, count = text.count(" ", 0, match.start()), len(match[0].split())
            known[start : start + count] = [True] * count
    return [
        (not is_known or before in lexicon.ARTICLES or _is_noun_here(before, word, after))
        and word[0].isalnum()
        and word not in lexicon.NEVER_IN_NAMES | _LINKS
        for before, word, after, is_known in zip(
            [".", *words], words, [*words[1:], "."], known, strict=False
        )
    ]


def _is_noun_here(before: str, word: str, after: str) -> bool:
    """Whether a word that may be a verb ends a name, as in "the coin slot"."""
    may_be_verb = re.fullmatch(_CLAUSE_START, before) or after in lexicon.DETERMINERS | {"it"}
    return word in lexicon.NOUNS_TOO and not may_be_verb and not re.fullmatch(lexicon.FILLER, word)


def _begins_place(words: list[str], index: int) -> bool:
    sideways = words[index : index + 2] in (["left", "of"], ["right", "of"])
    return sideways or words[index] in lexicon.RELATIONS


def _may_join_name(words: list[str], index: int) -> bool:
    before, word, after = ["", *words, ""][index : index + 3]
    if word == "and":
        return {before, after} <= lexicon.COLOURS or "between" in words[max(0, index - 5) : index]
    if word in lexicon.DETERMINERS:
        # After anything else it begins a new phrase, perhaps of a clause with an unknown verb.
        return before in _LINKS
    return word in _LINKS | lexicon.NOUNS_TOO
