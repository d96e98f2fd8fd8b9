"""Games in normal form: `Game`, its constructors, the catalogue and the file formats."""

from ce_envs.games.catalogue.logit import PricingGame
from ce_envs.games.catalogue.registry import GameInfo, game_info, list_games, list_tags
from ce_envs.games.compact.anonymous import AnonymousGame, anonymous_game
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.compact.congestion import CongestionGame, congestion_game
from ce_envs.games.compact.count_distribution import CountDistribution
from ce_envs.games.compact.polymatrix import PolymatrixGame, polymatrix_game
from ce_envs.games.compact.routing import RoutingGame, routing_game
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
from ce_envs.games.loading import GameLike, as_game, as_tabular, load_game
from ce_envs.games.roads import read_tntp
from ce_envs.games.specs import format_spec, parse_spec

__all__ = [
    "MAX_PAYOFFS",
    "MAX_PLAYERS",
    "AnonymousGame",
    "CompactGame",
    "CongestionGame",
    "CountDistribution",
    "Game",
    "GameInfo",
    "GameLike",
    "PolymatrixGame",
    "PricingGame",
    "RoutingGame",
    "anonymous_game",
    "as_game",
    "as_tabular",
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
    "polymatrix_game",
    "read_tntp",
    "routing_game",
    "symmetric_game",
    "zero_sum_game",
]
