"""Reading a move out of a reply. A reply that could mean two moves has none."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import InputError
from ce_envs.language.choices import chosen_actions
from ce_envs.language.names import Names

MAX_REPLY = 1_000_000

_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>", re.S | re.I)
_ANSWER = re.compile(r"\banswer[*_\"' ]{0,4}[:=]|<answer>|\\boxed", re.I)
_MARKUP = re.compile(r"</?\w+>|\\(?:text\w*|math\w+|left|right|[()\[\],])|```\w*")
_NUMBER = (
    r"(?<![\w.])-?(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:e-?\d{1,3})?(?:/[1-9]\d{0,30})?(?: ?%)?(?!\d)"
)
_LIST = re.compile(rf"{_NUMBER}(?:(?:\s{{0,20}}[,;]\s{{0,20}}(?:and )?| and |\s{{1,20}}){_NUMBER})+")
_RECALLED = re.compile(r"\b(?:paid|payoffs|rewards|earned|played|was|were|not)\W+(?:\w+\W+)?\Z", re.I)
_ROUNDING = 0.02
"""How far from 1 probabilities may sum, as those of [0.33, 0.33, 0.33] do."""


class Unreadable(InputError):
    """Why a reply holds no move."""


def read_move(reply: str, names: Names) -> int | Floats:
    """The action or the probabilities that the reply gives. After a last "Answer:", only that part counts."""
    if len(reply) > MAX_REPLY:
        raise Unreadable(f"it is longer than {MAX_REPLY:,} characters")
    reply = _THOUGHTS.sub("", reply.replace("\N{MINUS SIGN}", "-"))
    if "<think" in reply:
        raise Unreadable("it stops in the middle of its reasoning")
    if (action := names.exactly(reply)) is not None:
        return action
    text = _MARKUP.sub(" ", _ANSWER.split(reply)[-1])

    actions = chosen_actions(text, names)
    written = [*_lists(text, len(names)), *_labelled(text, names)]
    strategies = [each / each.sum() for each in written if _is_strategy(each)]
    moves = strategies + [np.arange(len(names)) == action for action in actions]
    if not moves:
        raise Unreadable(
            f"it needs {len(names)} probabilities that are not negative and sum to 1"
            if written or _LIST.search(text)
            else "it does not plainly choose one of the actions"
        )
    if any(abs(1.0 * move - moves[0]).max() > 1e-9 for move in moves):
        raise Unreadable("it gives more than one move")
    return strategies[0] if strategies else actions.pop()


def _is_strategy(numbers: Floats) -> bool:
    return bool(numbers.min() >= 0 and abs(numbers.sum() - 1) <= _ROUNDING + 1e-9)


def _value(number: str) -> float:
    top, _, bottom = number.rstrip(" %").partition("/")
    return float(top) / float(bottom or 1) / (100 if number.endswith("%") else 1)


def _is_recalled(text: str, start: int) -> bool:
    """Whether the words before these numbers show that they are no move, as in "the payoffs were"."""
    return bool(_RECALLED.search(text[max(start - 40, 0) : start]))


def _lists(text: str, count: int) -> Iterator[Floats]:
    """Each run of as many numbers as there are actions, if it is in brackets or ends its line."""
    for found in _LIST.finditer(text):
        numbers = re.findall(_NUMBER, found[0])
        stands_apart = re.match(r"\s*[\])}]|[.*`$ \r]*(?:\n|\Z)", text[found.end() : found.end() + 40])
        if len(numbers) == count and stands_apart and not _is_recalled(text, found.start()):
            yield np.array([_value(number) for number in numbers])


def _labelled(text: str, names: Names) -> Iterator[Floats]:
    """Each run of numbers that stand beside names, as in "rock: 0.5, paper: 0.5" or "50% rock, 50% paper"."""
    name, number, marks = f"(?P<name>{names.pattern})", f"(?P<number>{_NUMBER})", r"[\"'*`) ]{0,4}"
    name_first = rf"{name}{marks}(?:[:=(]|- |at |with (?:a )?(?:probability )?(?:of )?| ){marks}{number}"
    number_first = rf"{number} (?:of the time |chance |probability )?(?:on |for |to |of )?{marks}{name}"
    for pattern in name_first, number_first:
        runs: list[list[re.Match[str]]] = []
        for pair in re.finditer(pattern, text):
            if not runs or pair.start() - runs[-1][-1].end() > 30:
                runs.append([])
            runs[-1].append(pair)
        for run in runs:
            if not _is_recalled(text, run[0].start()):
                yield from _by_action(run, names)


def _by_action(pairs: Sequence[re.Match[str]], names: Names) -> Iterator[Floats]:
    """An action that is left out gets 0. A lone "rock: 1" may as well be a payoff, so it does not count."""
    given = {names.index(pair["name"]): _value(pair["number"]) for pair in pairs}
    if len(given) == len(pairs) and (len(pairs) > 1 or "%" in pairs[0]["number"]):
        yield np.array([given.get(action, 0.0) for action in range(len(names))])
