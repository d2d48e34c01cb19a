"""The English that may stand between names in a request, and what it commits a plan to.

None of this makes a plan. It bounds what the model may call a name, and it is the evidence against
which the model's plan is checked. The phrases are regular expressions over space-separated words
and punctuation.
"""

from dataclasses import dataclass
from enum import Flag, auto


class Act(Flag):
    """What a step does."""

    TAKE = auto()
    PUT = auto()
    CLOSE = auto()
    OPEN = auto()


NO_ACT = Act(0)


@dataclass(frozen=True)
class Cue:
    """Words that bear on what a step does."""

    phrase: str
    fits: Act  # the steps in which they may stand
    asks: Act = NO_ACT  # the steps that they ask for by themselves
    is_verb: bool = True
    leads_to_place: bool = False


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CLAUSE_END = r"(?= [,.?]| and| then|$)"
_ANY_ACT = Act.TAKE | Act.PUT | Act.CLOSE | Act.OPEN

# The first that matches is taken.
CUES = (
    Cue(
        f"(?:(?:put|set|place|lay) it down|release it|let it go|let go){_CLAUSE_END}",
        Act.PUT,
        is_verb=False,
    ),
    Cue(
        "take hold of|pick(?:ing)?|grab(?:bing)?|grasp(?:ing)?|take|taking|lift(?:ing)?|get|fetch"
        "|hold|grip|raise|seize|retrieve|collect",
        Act.TAKE | Act.PUT,
        Act.TAKE,
    ),
    # "Leave the cup on the plate" may mean "do not move it", so only "leave it" is here.
    Cue(
        "put(?:ting)?|place|placing|set(?:ting)?|drop(?:ping)?|move|moving|lay|stick|deposit|bring"
        "|transfer|position|carry|store|stow|pop|stack|rest|relocate|shift|return|load|leave it"
        "|tuck|slip|deliver|transport|goes|belongs|(?:should|must|needs to|has to) go",
        Act.PUT,
        Act.PUT,
    ),
    Cue("i want|i need|i'd like|i would like", _ANY_ACT, Act.PUT, is_verb=False),
    Cue("close|closed|closing|shut(?:ting)?|push(?:ing)?", Act.CLOSE, Act.CLOSE),
    Cue("open(?:ed|ing)?|pull(?:ing)?", Act.OPEN, Act.OPEN),
    Cue("slide|sliding", Act.CLOSE | Act.OPEN, Act.CLOSE | Act.OPEN),
    Cue("out", Act.OPEN, is_verb=False),
    Cue("into|onto|to", Act.PUT, Act.PUT, is_verb=False, leads_to_place=True),
    Cue("in", Act.PUT | Act.CLOSE, is_verb=False, leads_to_place=True),
    Cue("inside of|inside|on|upon|atop|there", Act.PUT, is_verb=False, leads_to_place=True),
    Cue("down|over", Act.PUT, is_verb=False),
)

POLITE_QUESTION = "(?:can|could|would|will) you(?: mind)?"
COURTESY = f"{POLITE_QUESTION}|i(?: want| need|'d like| would like) you to"
# Words that change nothing about a plan. Those about order are judged separately.
FILLER = (
    f"{COURTESY}|your (?:task|job) is to"
    "|go ahead|thank you|for me|as well|all the way|(?:from|off) the table|let's"
    "|(?:after|before) (?:that|this|you)|followed by|(?:when|once) (?:that's |you're )?done"
    "|please|pls|kindly|thanks|hey|hi|hello|robot|ok|okay|now|just|carefully|gently|slowly|fully"
    "|completely|and|then|next|finally|lastly|afterwards?|also|too|again|both|but first|first"
    "|second|third|(?<!the )right(?= (?:on|onto|in|into|next) )|directly"
    "|after|before|the|a|an|that|this|my|it|up|back|[,.?]"
)

ARTICLES = _set("the a an my")
DETERMINERS = ARTICLES | _set("that this")
# A name may contain these but not begin or end with one.
CONNECTIVES = DETERMINERS | _set("of on in at to from off out with inside between next and")
# A place may begin with these, as its meaning would be lost without them.
RELATIONS = _set("next beside behind near under underneath below beneath above between by")
# Two colours joined by "and" describe one thing; other words so joined are two.
COLOURS = _set("red green blue yellow white black orange purple pink grey gray brown")
# Verbs that are also the names of things.
NOUNS_TOO = _set("stick set stack rest pop slide grip back first second third can robot")
NEVER_IN_NAMES = _set(
    """no not never don't dont cannot can't won't shouldn't mustn't without except instead unless
    if when whenever while until once or nor but so because than is are was were be do does did
    should must will would could may might i you we he she they me us your them those these
    what where which who why how all every each everything something anything nothing somewhere
    anywhere here away alone twice times later tomorrow yesterday upside leave using
    minute minutes seconds hour hours"""
)
# Things that a push shuts. A jar or a bottle would need a twist.
CLOSABLE = _set(
    "drawer door lid hatch flap gate cabinet cupboard microwave oven fridge locker dishwasher"
)
