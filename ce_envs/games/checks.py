"""What makes payoffs and labels those of a game."""

import difflib
import numbers
import reprlib
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from ce_envs.arrays import Floats, as_floats
from ce_envs.errors import GameError, InputError, check_integer
from ce_envs.games.limits import check_size


def real_array(name: str, values: object) -> Floats:
    """The values as float64, or a `GameError` that calls them `name`."""
    try:
        return as_floats(name, values)
    except InputError as error:
        raise GameError(str(error)) from None


def check_layout(shape: tuple[int, ...]) -> None:
    """Refuse a shape that is not (players, n_1, ..., n_m), and name the constructor that takes it."""
    if len(shape) < 2 or shape[0] != len(shape) - 1:
        hint = ""
        if len(shape) == 2:
            hint = "; for one matrix, use symmetric_game or zero_sum_game from ce_envs.games"
        elif len(shape) > 2 and shape[-1] == len(shape) - 1:
            hint = "; for a table of payoff pairs, use ce_envs.games.from_pairs"
        raise GameError(f"payoffs must have shape (players, n_1, ..., n_players), got {shape}{hint}")
    check_size(shape[1:])


def checked_payoffs(values: object) -> Floats:
    """Finite payoffs of shape (players, n_1, ..., n_m), within the size limits."""
    if isinstance(values, np.ndarray):  # A broadcast view is small until it is converted.
        check_layout(values.shape)
    payoffs = real_array("payoffs", values)
    if not isinstance(values, np.ndarray):
        check_layout(payoffs.shape)
    if not (finite := np.isfinite(payoffs)).all():
        place = [int(index) for index in np.unravel_index(finite.argmin(), payoffs.shape)]
        raise GameError(f"payoffs must be finite, but payoffs{place} is {payoffs[tuple(place)]}")
    return payoffs


def checked_text(what: str, text: object) -> str:
    """Text that can be saved as UTF-8."""
    if not isinstance(text, str):
        raise GameError(f"{what} must be text, got {type(text).__name__}")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise GameError(f"{what} must be valid Unicode") from None
    return str(text)


def checked_items(what: str, items: object, count: int | None = None) -> tuple[Any, ...]:
    """The items of anything that has an order and is not text. There must be `count`, if that is given."""
    if isinstance(items, str | bytes | Set | Mapping) or not isinstance(items, Iterable):
        raise GameError(f"{what} must be a list, got {type(items).__name__}")
    if len(listed := tuple(items)) != count and count is not None:
        raise GameError(f"expected {count} {what}, found {len(listed)}")
    return listed


def checked_labels(what: str, labels: object, count: int) -> tuple[str, ...]:
    """Labels as text. Numbers are welcome, since bids and prices are actions."""
    return tuple(
        checked_text(what, str(label) if isinstance(label, numbers.Real) else label)
        for label in checked_items(what, labels, count)
    )


def checked_action_names(actions: object, num_actions: Sequence[int]) -> tuple[tuple[str, ...], ...]:
    """Each player's action names. A list that a crowd shares is checked, and kept, once."""
    lists = checked_items("lists of action names", actions, len(num_actions))
    known: dict[tuple[int, int], tuple[str, ...]] = {}
    for seat, (names, count) in enumerate(zip(lists, num_actions, strict=True)):
        if (id(names), count) not in known:
            known[id(names), count] = checked_labels(f"action names for player {seat}", names, count)
    return tuple(known[id(names), count] for names, count in zip(lists, num_actions, strict=True))


def checked_count(what: str, count: object) -> int:
    """A whole number of at least 1."""
    try:
        return check_integer(what, count, 1)
    except InputError as error:
        raise GameError(str(error)) from None


def checked_flag(what: str, flag: object) -> bool:
    """True or false, and nothing that merely counts as one of them."""
    if not isinstance(flag, bool | np.bool_):
        raise GameError(f"{what} must be true or false, got {reprlib.repr(flag)}")
    return bool(flag)


def checked_rows(**rows: object) -> dict[str, Floats]:
    """Lists of numbers that are equally long, and not empty."""
    arrays = {name: real_array(name, row) for name, row in rows.items()}
    first = next(iter(arrays.values()))
    for name, array in arrays.items():
        if array.ndim != 1 or not array.size or array.shape != first.shape:
            raise GameError(
                f"{name} must be a list of {first.size or 'some'} numbers, got shape {array.shape}"
            )
    return arrays


def checked_order(order: object, count: int) -> list[int]:
    """A permutation of that many actions."""
    given = real_array("order", order)
    if given.shape != (count,) or sorted(given.tolist()) != list(range(count)):
        raise GameError(f"order must list each of the actions 0 to {count - 1} once")
    return list(map(int, given.tolist()))


def check_keys(document: Mapping[str, object], known: Sequence[str]) -> None:
    """Refuse a key of a file that is a typo of a missing one. Other keys are the user's own."""
    missing = [key for key in known if key not in document]
    for key in sorted(document.keys() - known):
        if meant := difflib.get_close_matches(key, missing, n=1, cutoff=0.85):
            raise GameError(f"unknown key {key!r}; did you mean {meant[0]!r}?")
