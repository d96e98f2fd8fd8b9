"""What the leaderboard's words mean, for a reader who has not seen the manual."""

from ce_envs.agents.registry import REGISTRY
from ce_envs.benchmark.suites import SUITES, VERSION
from ce_envs.runs.store import Record

TRACKS = {
    "full": "After each round the agent sees what every one of its actions would have earned.",
    "actions": "After each round the agent sees its own reward and the other players' actions.",
    "bandit": "After each round the agent sees only its own action and reward.",
}
CLASSES = {
    "oblivious": "These opponents follow a plan of their own, whatever the agent does.",
    "learning": "These opponents learn, and seek their own payoff.",
    "adversarial": "These opponents know the game, see the agent's strategy, and want it to do badly.",
    "self_play": "Copies of the agent take every seat. They could collude, so this is kept apart.",
    "reactive": "These opponents answer what the agent does, so having no regret can mean earning little.",
}
DIVISIONS = {
    "online": "The agent starts each run from nothing.",
    "pretrained": "The agent trained on other games first. Its row says on which, and for how long.",
}
_SUITES = {
    "standard": "The suite for published numbers. Some of its families of games are held out from tuning.",
    "quick": "A small suite for a first look. It ranks agents much as standard does.",
    "tune": "The suite on which to choose settings and to train.",
    "long": "Long runs, which show how regret grows.",
    "text": "A few short runs, for language models and other agents that pay for each move.",
    "crowd": "One agent among 20 to 200 learners, in games that are too large for a table.",
}


def title(word: str) -> str:
    """A class or a division as a heading."""
    return word.replace("_", "-").capitalize()


def describe_suite(header: Record) -> str:
    """What the suite of an entry is for."""
    if header["suite"] not in SUITES:
        return "A suite of its author's own."
    if header["suite_version"] != VERSION:
        return "Another version of a built-in suite. Its scores do not compare with the present one's."
    return _SUITES[header["suite"]]


def describe_agent(row: Record) -> str:
    """What a published row's agent is; or nothing, as a name of the user's could mean anything."""
    entry = REGISTRY.get((row["published_as"] or "").partition(":")[0])
    return "" if entry is None else entry.summary
