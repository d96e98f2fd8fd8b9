"""Which actions a text chooses, as opposed to merely mentions.

"Rock lost last time" names one action and chooses none. So a name counts only among words that are known
to state a choice. Whatever else a model writes costs a second call, and never a wrong move.
"""

import re

from ce_envs.language.names import Names


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SPEAKER = _words("i i'll i'm i'd i've we we'll let let's")
_OPINION = _words("think believe")
_CHOOSING = _words("""
    : = a action again also am an answer be believe best better bet choice choose choosing chose chosen
    continue decide decided decision definitely final finally for go going good have here hmm in is it it's
    just keep like me move my next now number ok okay on one opt optimal option our pick picking play playing
    please prefer response right round safest seems select selected selecting shall should simply so stay
    stick still strategy sure switch take that the then therefore think this thus time to try turn us use want
    well will with would yes
""").union(_SPEAKER)
_AFTER_A_BARE_NAME = _words(", is seems it please again for this")
_DOUBT = _words("? if unless whether either maybe perhaps might suppose when whenever")
_NEGATION = _words("not no never don't won't can't cannot isn't wouldn't shouldn't")
_RESERVATION = _NEGATION | _words("""
    or but except last previously earlier before half mostly usually often sometimes rarely probability chance
""")
_HEARSAY = _OPINION | _words("thinks believes expect expects assume assumes know knows predict predicts")
_RETRACTION = re.compile(r"\b(?:wait|actually|instead|rather|correction|second thoughts?|scratch that|no,)")
_REASON = _words("because since as given which to so reason reasoning explanation")
_CLAUSE_START = _words(", ; so therefore thus hence but")

_LONGEST_SENTENCE = 200
_SENTENCE_END = re.compile(r"(?<=\?)|[.!](?!\d)|\n")
_NUMBERING = re.compile(r"^ *\d+[.)] +(?=\S)|(?<=\bround) #?\d+", re.I | re.M)
_ACTION = "\0"
"""Starts a word that stands for an action's name."""


def chosen_actions(text: str, names: Names) -> set[int]:
    """The actions that some sentence of the text chooses."""

    def mark(name: re.Match[str]) -> str:
        action = names.index(name[0])
        return name[0] if action is None else f" {_ACTION}{action} "

    text = text.replace(_ACTION, "").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = re.sub(r":[*\s]+", ": ", _NUMBERING.sub("", text))  # A colon's sentence goes on in the next line.
    chosen = set[int]()
    for sentence in _SENTENCE_END.split(re.sub(names.pattern, mark, text).lower()):
        if chosen and _RETRACTION.search(sentence):
            return set()
        words = re.findall(rf"{_ACTION}\d+|[^\W_]+(?:'\w+)?|[,;:=?]", sentence)
        if len(words) <= _LONGEST_SENTENCE and _DOUBT.isdisjoint(words):
            places = (place for place, word in enumerate(words) if word[0] == _ACTION)
            chosen |= {int(words[at][1:]) for at in places if _is_chosen(words[:at], words[at + 1 :])}
    return chosen


def _is_chosen(before: list[str], after: list[str]) -> bool:
    """Whether a name between these words of a sentence is a choice."""
    after = after[: next((place for place, word in enumerate(after) if word in _REASON), None)]
    if any(word in _RESERVATION or (not word[0].isalpha() and word not in ",;:") for word in after):
        return False  # Another name, a number or a reservation follows.
    clause = before[
        max((place + 1 for place, word in enumerate(before) if word in _CLAUSE_START), default=0) :
    ]
    lead_start = max((place + 1 for place, word in enumerate(clause) if word not in _CHOOSING), default=0)
    preamble, lead = clause[:lead_start], clause[lead_start:]
    if lead[-1:] == ["have"] or lead[-2:] in (["response", "to"], ["answer", "to"]):
        return False
    stated = lead[max((place + 1 for place, word in enumerate(lead) if word in _OPINION), default=0) :]
    if not _SPEAKER.isdisjoint(stated):  # "After some thought I will play rock against them."
        return (_NEGATION | _HEARSAY).isdisjoint(preamble)
    if preamble:
        return False
    if len(lead) > 1 and lead[-1] in ("is", ":", "="):  # "The best move is rock against them."
        return True
    # "Rock.", or "All in all, rock is best"; but not "They played their favourite, rock."
    if after and after[0] not in _AFTER_A_BARE_NAME:
        return False
    is_whole = bool(lead or after) or {",", *_CHOOSING}.issuperset(before)
    return is_whole and {",", *_CHOOSING}.issuperset(after)
