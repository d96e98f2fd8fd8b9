"""How many matches to play side by side: enough to fill the vector units, and few enough for the cache."""

from ce_envs.engine.options import Options

VECTOR_LANES = 32
_FEWEST_LANES = 12
_NEAR_CACHE_FLOATS, _FAR_CACHE_FLOATS = 2**17, 2**21


def floats_per_lane(options: Options, state_size: int) -> int:
    """What a round of one match touches: its agents' `state_size`, its tables and its regret sums."""
    return state_size + options.players * (options.profiles + 2 * max(options.action_counts) ** 2)


def lanes_that_fit(floats: int, matches: int) -> int:
    """At least `VECTOR_LANES`; or 1, where these matches are faster one at a time."""
    if matches < _FEWEST_LANES or floats * VECTOR_LANES > _FAR_CACHE_FLOATS:
        return 1
    return max(_NEAR_CACHE_FLOATS // floats, VECTOR_LANES)
