"""How large a game may be. Everything that builds a game asks here before it allocates anything."""

import math
from collections.abc import Sequence

from ce_envs.errors import GameError

MAX_PAYOFFS = 50_000_000  # 400 MB of float64
MAX_PLAYERS = 24
MAX_NESTING = MAX_PLAYERS + 1
MAX_FILE_BYTES = 2_000_000_000

MAX_CROWD = 100_000
"""The most players of a game without a table."""
MAX_ACTIONS = 2_000_000
"""The most for its players times the most actions that any of them has."""
MAX_NUMBERS = 20_000_000
"""The most numbers in its costs, its matrices, or its payoffs by count vectors."""
MAX_ROUTE_STEPS = 10_000_000
"""The most for the total length of its routes."""
MAX_STEPS = 20_000_000_000
"""The most multiplications for one set of its payoff vectors, which is several seconds' worth."""
MAX_DEGREE = 20
"""The highest power of the load in a routing game's costs."""

MAX_NETWORK_BYTES = 50_000_000
MAX_NETWORK_LINES = 500_000
MAX_ROUTES = 100
MAX_SEARCH = 2_000_000_000
"""The most pairs of zones times routes times links, which is what the search for routes grows with."""


def check_players(players: int) -> None:
    """Refuse a game without players, or with too many."""
    if not 1 <= players <= MAX_PLAYERS:
        raise GameError(f"a game must have 1 to {MAX_PLAYERS} players, got {players:,}")


def check_size(num_actions: Sequence[int]) -> int:
    """The number of action profiles, if a table of them is within the limits."""
    check_players(len(num_actions))
    if min(num_actions) < 1:
        raise GameError(f"every player needs at least one action, got {shape_text(num_actions)}")
    if max(num_actions) > MAX_PAYOFFS:
        raise GameError(f"the game is too large: a player has more than {MAX_PAYOFFS:,} actions")
    profiles = math.prod(num_actions)
    if (payoffs := len(num_actions) * profiles) > MAX_PAYOFFS:
        raise GameError(
            f"the game is too large: {shape_text(num_actions)} actions need {payoffs:.3g} payoffs, "
            f"and the limit is {MAX_PAYOFFS:,}"
        )
    return profiles


def fits_table(num_actions: Sequence[int]) -> bool:
    """Whether a table of these action profiles is within the limits."""
    return len(num_actions) <= MAX_PLAYERS and len(num_actions) * math.prod(num_actions) <= MAX_PAYOFFS


def check_table(num_actions: Sequence[int]) -> None:
    """Refuse a job that needs the table of a game that is too large for one."""
    if not fits_table(num_actions):
        raise GameError(
            f"this needs a table of payoffs, and a game of {crowd_text(num_actions)} is too large for one: "
            f"a table has at most {MAX_PLAYERS} players and {MAX_PAYOFFS:,} payoffs"
        )


def check_crowd(players: int, most_actions: int = 1) -> None:
    """Refuse a game without a table if it has no players, or too many players or actions."""
    if not 1 <= players <= MAX_CROWD:
        raise GameError(f"a game must have 1 to {MAX_CROWD:,} players, got {players:,}")
    check_numbers("its payoff vectors", players * most_actions, MAX_ACTIONS)


def check_numbers(what: str, count: int, limit: int = MAX_NUMBERS) -> None:
    """Refuse a game without a table if a part of it takes too many numbers."""
    if count > limit:
        raise GameError(
            f"the game is too large: {what} need {_count_text(count)} numbers, and the limit is {limit:,}"
        )


def check_steps(steps: int) -> None:
    """Refuse a game without a table if its payoff vectors take too long."""
    if steps > MAX_STEPS:
        raise GameError(
            f"the game is too large: its payoff vectors take {_count_text(steps)} multiplications, "
            f"and the limit is {MAX_STEPS:,}"
        )


def _count_text(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"about 1e{round(math.log10(count))}"


def crowd_text(num_actions: Sequence[int]) -> str:
    """The size of a game as in `1,000 players with 2 to 5 actions`."""
    least, most = min(num_actions), max(num_actions)
    players = f"{len(num_actions):,} player{'s' * (len(num_actions) != 1)}"
    return f"{players} with {f'{least:,} to ' * (least < most)}{most:,} action{'s' * (most != 1)}"


def shape_text(num_actions: Sequence[int]) -> str:
    """The numbers of actions as in `4x3`."""
    return "x".join(map(str, num_actions))
