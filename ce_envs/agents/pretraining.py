"""`Pretraining`: how an agent says that it does not start from nothing."""

from dataclasses import dataclass

from ce_envs.errors import InputError, check_integer


@dataclass(frozen=True)
class Pretraining:
    """What an agent learned from before its match, which puts it in the leaderboard's pretrained division.

    Give one to the agent's class or factory as the attribute `pretraining`. If the training depends on the
    track, the attribute may be a function from the feedback level to one of these.

    Attributes:
        suite: The suite that it trained on, or a few words for other games.
        rounds: How many rounds it trained for, over all copies of the environment; `None` if not known.
    """

    suite: str
    rounds: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.suite, str) or not self.suite:
            raise InputError(f"name the suite or the games that the agent trained on, got {self.suite!r}")
        if self.rounds is not None:
            object.__setattr__(self, "rounds", check_integer("the rounds of training", self.rounds, 0, 2**62))

    def __str__(self) -> str:
        return f"pretrained on {self.suite}" + ("" if self.rounds is None else f" for {self.rounds:,} rounds")


def pretraining_of(agent: object, depth: int = 3) -> Pretraining | None:
    """What a live agent declares, or else an agent that it holds as an attribute."""
    declared = getattr(agent, "pretraining", None)
    if isinstance(declared, Pretraining):
        return declared
    # Only an attribute's class is asked, because a dictionary of settings may raise for any unknown name.
    held = [each for each in getattr(agent, "__dict__", {}).values() if depth and hasattr(type(each), "act")]
    return next(filter(None, (pretraining_of(each, depth - 1) for each in held)), None)
