"""Games in normal form: `Game`, its constructors, the catalogue and the file formats."""

from ce_envs.games.catalogue.logit import PricingGame
from ce_envs.games.catalogue.registry import GameInfo, game_info, list_games, list_tags
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.compact.congestion import CongestionGame, congestion_game
from ce_envs.games.constructors import (
    bimatrix_game,
    from_function,
    from_openspiel,
    from_pairs,
    symmetric_game,
    zero_sum_game,
)
from ce_envs.games.game import Game
from ce_envs.games.limits import MAX_PAYOFFS, MAX_PLAYERS
from ce_envs.games.loading import GameLike, as_game, load_game
from ce_envs.games.specs import format_spec, parse_spec

__all__ = [
    "MAX_PAYOFFS",
    "MAX_PLAYERS",
    "CompactGame",
    "CongestionGame",
    "Game",
    "GameInfo",
    "GameLike",
    "PricingGame",
    "as_game",
    "bimatrix_game",
    "congestion_game",
    "format_spec",
    "from_function",
    "from_openspiel",
    "from_pairs",
    "game_info",
    "list_games",
    "list_tags",
    "load_game",
    "parse_spec",
    "symmetric_game",
    "zero_sum_game",
]
