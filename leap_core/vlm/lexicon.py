"""The English that may stand between names in a request, and what it commits a plan to.

None of this makes a plan. It bounds what the model may call a name, and it is the evidence against
which the model's plan is checked. The phrases are regular expressions over space-separated words
and punctuation. A verb that is not here is refused, since "smash" parses as well as "stash" does.
"""

from dataclasses import dataclass
from enum import Flag, auto


class Act(Flag):
    """What a step does."""

    TAKE = auto()
    PUT = auto()
    INSERT = auto()
    POUR = auto()
    CLOSE = auto()
    OPEN = auto()
    PRESS = auto()
    TURN = auto()


NO_ACT = Act(0)
ANY_ACT = ~NO_ACT
WITH_TARGET = Act.PUT | Act.INSERT | Act.POUR
PLACING = Act.PUT | Act.INSERT
_SLIDING = Act.CLOSE | Act.OPEN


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


def _verbs(verbs: str, asks: Act, also_fits: Act = NO_ACT) -> Cue:
    """A cue for some verbs, with their forms in -ing and -ed."""
    forms = (
        f"{verb[:-1]}(?:e|ed|ing)" if verb.endswith("e") else f"{verb}(?:{verb[-1]}?(?:ed|ing))?"
        for verb in verbs.split()
    )
    return Cue("|".join(forms), asks | also_fits, asks)


TAKE_VERBS = "pick grab grasp take fetch hold grip seize retrieve collect snag snatch scoop clasp"
PUT_VERBS = """put place set drop move lay deposit bring transfer position carry store stow pop
    stack rest relocate shift return load tuck deliver transport stash stand sit park plop plonk
    plunk pack perch settle situate reposition shuttle ferry convey nestle pile send toss chuck
    tidy"""
INSERT_VERBS = "insert slot plug fit feed wedge sheathe thread"
POUR_VERBS = "pour tip empty decant drain tilt"
PRESS_VERBS = "press tap hit click depress poke punch"
TURN_VERBS = "turn twist rotate spin crank swivel dial switch"

_CLAUSE_END = r"(?= [,.?]| and| then|$)"

# The first that matches is taken.
CUES = (
    Cue(
        "(?:(?:put|set|place|lay) it (?:down|there)|(?:leave|drop) it there|release(?: it)?"
        f"|let it go|let go(?: of it)?){_CLAUSE_END}",
        PLACING,
        is_verb=False,
    ),
    Cue("(?:take|get|grab) (?:a )?hold of|reach for|taken|hoist|pluck", ANY_ACT, Act.TAKE),
    _verbs(f"get {TAKE_VERBS}", Act.TAKE, ANY_ACT),
    _verbs("lift raise", Act.TAKE | Act.OPEN, WITH_TARGET),
    _verbs(PUT_VERBS, Act.PUT, Act.INSERT),
    # "Leave the cup on the plate" may mean "do not move it", so only "leave it" is here.
    Cue("leave it|goes|go|belongs?|brought|laid|carried", PLACING, Act.PUT),
    _verbs("stick slip file guide", PLACING),
    _verbs(INSERT_VERBS, Act.INSERT, Act.PUT),
    _verbs(POUR_VERBS, Act.POUR),
    _verbs("dump", Act.POUR | Act.PUT),
    Cue("lower(?:ing)?(?= the| it| a | that| this| my)", PLACING | Act.CLOSE, PLACING | Act.CLOSE),
    _verbs(PRESS_VERBS, Act.PRESS, Act.CLOSE),
    _verbs(TURN_VERBS, Act.TURN, _SLIDING),
    Cue(
        "i want|i need|i'd like|i would like|(?:should|must|needs to|has to) (?:be|go)|needs",
        ANY_ACT,
        Act.PUT,
        is_verb=False,
    ),
    _verbs("close shut", Act.CLOSE),
    _verbs("open reopen", Act.OPEN),
    _verbs("push", Act.CLOSE | Act.PRESS | Act.INSERT, Act.OPEN),
    _verbs("shove nudge", Act.CLOSE),
    _verbs("pull tug draw yank extend", Act.OPEN, Act.CLOSE),
    _verbs("slide", _SLIDING | Act.INSERT),
    _verbs("swing flip ease roll", NO_ACT, _SLIDING),
    Cue("out", Act.OPEN | Act.POUR, is_verb=False),
    Cue("into|onto|to", WITH_TARGET, Act.PUT, is_verb=False, leads_to_place=True),
    Cue("in", WITH_TARGET | Act.CLOSE | Act.PRESS, is_verb=False, leads_to_place=True),
    Cue("on", WITH_TARGET | Act.TURN | Act.PRESS, is_verb=False, leads_to_place=True),
    Cue(
        "inside(?: of)?|within|upon|atop|over|there",
        WITH_TARGET,
        is_verb=False,
        leads_to_place=True,
    ),
    Cue("down", PLACING | Act.PRESS | Act.CLOSE, is_verb=False),
    Cue("across|away", WITH_TARGET, is_verb=False),
    Cue("off", Act.TURN, is_verb=False),
)

# Words that change nothing about a step. Those about order are judged separately.
FILLER = (
    "(?:from|off) the table|(?:after|before) (?:that|this|you)|followed by"
    "|and|then|next|finally|lastly|last|afterwards?|also|too|again|both|but first|first"
    "|second|third|after|before|the|a|an|that|this|my|it|up|back|[,.?]"
)

ARTICLES = _set("the a an my")
DETERMINERS = ARTICLES | _set("that this")
# A name may contain these but not begin or end with one.
CONNECTIVES = DETERMINERS | _set("of on in at to from off out with inside between next and")
# A place may begin with these, as its meaning would be lost without them.
RELATIONS = _set(
    "next beside behind near under underneath below beneath above between by alongside"
)
# Two colours joined by "and" describe one thing; other words so joined are two.
COLOURS = _set("red green blue yellow white black orange purple pink grey gray brown")
# Verbs that are also the names of things.
NOUNS_TOO = _set(
    """stick set stack rest pop slide grip back first second third can slot plug tap switch dial
    stand pack pile file guide tip scoop crank wedge thread drain punch roll press perch empty"""
)
NEVER_IN_NAMES = _set(
    """no not never don't dont cannot can't won't shouldn't mustn't without except instead unless
    if when whenever while until once or nor but so because than is are was were be do does did
    should must will would could may might i you we he she they me us your them those these
    what where which who why how all every each everything something anything nothing somewhere
    anywhere here away alone twice times later tomorrow yesterday upside leave using
    minute minutes seconds hour hours halfway partway slightly partly partially only already
    clockwise anticlockwise counterclockwise counter-clockwise degrees bit"""
)
