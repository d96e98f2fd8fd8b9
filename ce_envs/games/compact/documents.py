"""Games without tables as the plain values of a JSON file, and back."""

import inspect
import reprlib
from typing import Any

import numpy as np

from ce_envs.errors import GameError, unknown
from ce_envs.games.checks import check_keys, checked_flag, checked_items, checked_order
from ce_envs.games.compact.adjusted import AdjustedGame
from ce_envs.games.compact.anonymous import AnonymousGame
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.compact.congestion import CongestionGame
from ce_envs.games.compact.contest import ContestGame
from ce_envs.games.compact.polymatrix import PolymatrixGame
from ce_envs.games.compact.routing import RoutingGame
from ce_envs.games.compact.sums import SumGame

_KINDS: dict[str, Any] = {
    each.kind: each
    for each in (CongestionGame, RoutingGame, PolymatrixGame, AnonymousGame, SumGame, ContestGame)
}
_NAMES = ("name", "players", "actions")


def from_document(document: dict[str, Any]) -> CompactGame:
    """The game that was saved as this. The keys are the arguments of its kind's class."""
    kind = str(document.get("kind")).strip().lower()
    if kind not in _KINDS:
        raise GameError(unknown("kind of game", document.get("kind"), _KINDS))
    parameters = {
        key: each
        for key, each in inspect.signature(_KINDS[kind]).parameters.items()
        if each.kind != each.VAR_KEYWORD
    }
    required = [key for key, each in parameters.items() if each.default is each.empty]
    if missing := [key for key in required if document.get(key) is None]:
        raise GameError(f"a {kind} game needs the key {missing[0]!r}; found {reprlib.repr(list(document))}")
    check_keys(document, [*parameters, *_NAMES, "normalized", "orders"])
    for key in parameters:  # A file's keys are read in lower case, so they cannot be names.
        if isinstance(document.get(key), dict):
            raise GameError(f"{key} must be a list, not an object")
    names = {key: document[key] for key in _NAMES if key in document}
    game: CompactGame = _KINDS[kind](**{key: document[key] for key in parameters if key in document}, **names)
    if "normalized" not in document and "orders" not in document:
        return game
    listed = checked_items("orders", document["orders"], game.num_players) if "orders" in document else ()
    orders = {seat: checked_order(order, game.num_actions[seat]) for seat, order in enumerate(listed)}
    if orders and names.get("actions") is not None:
        # The file names the actions in their new order, and the original's loads go by the old one.
        old = [[own[k] for k in np.argsort(orders[seat])] for seat, own in enumerate(game.actions)]
        game._keep_names(game.name, None, old)
    return AdjustedGame(game, checked_flag("normalized", document.get("normalized", False)), orders, **names)
