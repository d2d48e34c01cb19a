"""Takes the courtesy, the reasons and the idioms out of a request, and leaves what it asks for."""

import re

from leap_core.vlm.lexicon import COLOURS
from leap_core.vlm.text import normalise, respell, split_words

_POLITE_QUESTION = (
    "(?:can|could|would|will) (?:you|we)(?: possibly| be able to| be so kind as to| mind)?"
    "|(?:do you )?mind(?= \\w+ing)|do you think you could|any chance you could|how about"
    "|why don't you|is it possible (?:for you )?to"
)
_COURTESY = (
    "i(?: want| need|'d like| would like|'d love) (?:for )?you to|you (?:need to|should|must|can)"
    "|(?:your|the) (?:next )?(?:task|job|goal) is to|(?:it's |it is )?time to"
    "|we need to|let's(?! have)"
    "|(?:it would|it'd) be (?:great|nice|good) if you could|i'd appreciate it if you could"
    "|i was wondering if you could|(?:be|make) sure (?:to|you)|(?:remember|try|don't forget) to"
    "|go ahead(?: and)?|^go on|go and|go(?= get| grab| fetch| close| open| put)|help me"
    "|do me a favou?r(?: and)?|be a dear and|(?:start|begin|finish)(?: off| up)? by"
    "|(?:when|whenever|if) you(?: can| get a \\w+| have a \\w+|'re ready| are ready)(?= ,| \\.|$)"
    "|if you (?:don't mind|would|could|please)|if possible|(?:when|whenever) you (?:get|have) a "
    "(?:chance|moment|second|sec|minute)|thank you(?: very much| so much)?|(?:many )?thanks"
    "(?: a lot| so much| in advance)?|cheers|please|pls|plz|for (?:me|us|now|later|safekeeping)"
    "|as well|good (?:morning|afternoon|evening)|(?:hey|hi|hello)(?: there)?|ok|okay|alright"
    "|all right|(?<!the )(?<!toy )robot|right (?:now|away)|now|just|asap|real quick|^(?:so|right)"
    "(?= ,)|all the way|nice and \\w+|with care|(?<!the )(?:right|straight)"
    "(?= on| in| next| beside)"
    "|(?<=open )wide|wide(?= open)|(?<=shut )tight|(?:i'm|i am|we're) (?:done|finished) with"
)
_MANNER = (
    "kindly|carefully|gently|slowly|fully|completely|directly|quickly|neatly|firmly|softly|safely"
    "|lightly|simply|properly|nicely|smoothly|securely|steadily|tidily|cautiously|delicately"
    "|immediately|quietly|tightly|squarely|briefly|entirely|promptly|precisely|snugly"
)
_REST_OF_CLAUSE = r"(?: (?!then\b|and\b|but\b)[^\s,.?]+)+"
_SAME_CLAUSE = r"[^,.?]+?"
_CONTRASTS = ("top|bottom|upper|lower|middle", "left|right", "|".join(sorted(COLOURS)))
_QUALITY = "|".join(_CONTRASTS)

# In order. Each keeps the meaning, and none adds a thing or a motion.
_REWRITES = (
    (f"{_COURTESY}|{_MANNER}", ""),
    (
        (
            "(?:use|using|with) (?:the|your) (?:gripper|arm|hand|fingers?)(?: to)?"
            "|towards? (?:you|me)"
            "|yourself|by (?:its|the) (?:handle|tab|rim|edge)|once(?= [,.]| and| then|$)"
        ),
        "",
    ),
    (
        (
            "so (?:that )?it(?:'s| is| sits| rests| lies| stands| ends up)"
            " (on|in|inside|next|beside|open|shut|closed)"
        ),
        r"\1",
    ),
    (f"(?:because|so (?:that|i|we|it|it's|they|nobody)){_REST_OF_CLAUSE}", ""),
    (
        (
            "(?:when|once|after) (?:that's |that is |it's |you're |you are |you've )?"
            "(?:done|finished)(?: (?:with )?that)?|after which|following that|subsequently"
            "|to finish|last of all"
        ),
        "then",
    ),
    ("first of all|firstly|to (?:start|begin)(?: with)?", "first"),
    ("(?:once|when|after) you(?:'ve| have)", "after you"),
    (
        f"(?:make sure|ensure|see to it)(?: that)? ({_SAME_CLAUSE}) (?:is|gets|ends up|goes)",
        r"\1 should be",
    ),
    ("(?:should|must|needs to|has to|to) end up|ought to (?:be|go)|can go", "should be"),
    (f"^(?:can|could) (the {_SAME_CLAUSE}) (?:go|be)", r"\1 should be"),
    ("let's have|i'd love", "i want"),
    (f"(i want|i need|i'd like) ({_SAME_CLAUSE}) to (?:be|go)", r"\1 \2"),
    (
        (
            f"give ({_SAME_CLAUSE}) a (?:quick |good |little |gentle |firm )?"
            "(turn|twist|spin|push|press|tap|poke|pull|shove|tug|nudge)"
        ),
        r"\2 \1",
    ),
    ("to (?:close|shut) it|(?:until|till) it(?: closes| shuts|(?:'s| is) (?:closed|shut))", "shut"),
    ("to open it|(?:until|till) it(?: opens|(?:'s| is) open)", "open"),
    # A remark that only introduces a thing: "the drawer is open, shut it".
    (
        (
            f"^(?:(the {_SAME_CLAUSE}) (?:is|was left|has been left)(?: still)? (?:open|shut|closed"
            f"|dirty|clean|in the way)|there(?:'s| is) (an? {_SAME_CLAUSE})(?: on the table)?"
            f"|(?:see|find) (th\\w+ {_SAME_CLAUSE})) (?:[,.?] |and |so |then )+(\\w+(?: up)?) it"
        ),
        r"\4 \1\2\3",
    ),
    (
        (
            "(pour|tip|empty|dump|decant)(?: out)? (?:(?:the |some )?\\w+ (?:from|out of)"
            "|the contents of|what(?:'s| is) in)"
        ),
        r"\1",
    ),
    (r"(\w+)'s contents", r"\1"),
    (f"fill(?: up)? (the {_SAME_CLAUSE}) (?:from|using) (the \\w+)", r"pour \2 into \1"),
    ("(?:that's|that is|which is) (?:sitting |lying |standing )?(on|in|next|near|behind)", r"\1"),
    ("(?<!it )(?:sitting|lying|standing) (on|in|next|near|behind)", r"\1"),
    (
        (
            f"(?:grab|grasp|grip|take) "
            f"(?:the handle o[fn] (the {_SAME_CLAUSE})|(the {_SAME_CLAUSE})"
            "(?:'s)? handle) (?:, |and |then )+(pull|slide|open|push)(?: it)?"
        ),
        r"\3 \1\2",
    ),
    (r"(drawer(?: back)?) in(?:to)? (?:the cabinet|place)", r"\1 in"),
    (
        (
            f"(\\w+) (the \\w+(?: \\w+)?) ((?:on|in|onto|into|to) {_SAME_CLAUSE}) "
            r"(?:[,.] |and |then )+(?:do )?the same (?:with|for) "
            r"(the [^,.?]+?)(?= [,.]| and| then|$)"
        ),
        r"\1 \2 \3 , then \1 \4 \3",
    ),
    ("close to the", "near the"),
    ("(left|right)[- ]hand", r"\1"),
    ("both(?: of)?(?: the)? drawers", "the top and bottom drawers"),
    (rf"({_QUALITY}) and (?:the )?({_QUALITY}) (drawer|cup|mug)s", r"\1 \3 and the \2 \3"),
    (
        (
            r"(?:both(?: of)?(?: the| those| these)?|the pair of)(?: two)? "
            r"((?:(?!(?:and|the|on|in|onto|into|to) )\w+ ){0,2}?\w+s)(?! and the)"
        ),
        r"the two \1",
    ),
    ("(?:all(?: of)?(?: the)?|each of the|each|every) (cup|mug)s?", r"the \1s"),
    (
        (
            f"(?:pick up|pick|grab|take|get|fetch|collect) ({_SAME_CLAUSE})(?: up)? "
            r"(?:[,.] |and |then )+(\w+) them(?: both)?"
        ),
        r"\2 \1",
    ),
    ("one (?:at a time|by one|after the other)", ""),
)
_COMPILED = [(re.compile(rf"(?<!\S)(?:{old})(?!\S)"), new) for old, new in _REWRITES]


def plain_request(text: str) -> str:
    """`text` normalised, in the fewest words. Raises a `TaskError` where `normalise` does."""
    request = normalise(text)
    plain = " ".join(split_words(request))
    if re.match("(?:step )?1 [,.] ", plain):
        plain = re.sub(r"(?:step )?\b\d [,.] ", ", ", plain)
    plain, polite = re.subn(rf"(?<!\S)(?:{_POLITE_QUESTION})(?!\S)", "", plain)
    if polite:
        plain = plain.replace("?", ".")
    for pattern, replacement in _COMPILED:
        plain = " ".join(pattern.sub(replacement, plain).split()).strip(" ,.")
    for words in _CONTRASTS:  # "the top drawer and the bottom one"
        plain = re.sub(rf"\b((?:{words}) (\w+) .*\b(?:{words})) one\b", r"\1 \2", plain)
    return respell(plain) if re.search(r"\w", plain) else request
