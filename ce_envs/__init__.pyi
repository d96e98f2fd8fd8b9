from . import games, plots
from . import sb3 as sb3
from .agents.learning import LearnerAgent
from .agents.pretraining import Pretraining
from .agents.protocol import Agent, Feedback, Seat
from .agents.registry import AgentSpec, list_agents, register_agent
from .agents.trained.torch_agent import TorchAgent
from .agents.wrappers import Deviate, Population, freeze
from .benchmark.leaderboard.board import Leaderboard, leaderboard
from .benchmark.replay import replay
from .benchmark.results import Results
from .benchmark.runner import evaluate, evaluate_all
from .benchmark.store import load_results
from .benchmark.suite import Scenario, Suite
from .benchmark.suites import get_suite
from .envs.aec import env
from .envs.parallel import parallel_env
from .envs.regret import RegretWrapper
from .envs.vector import vector_env
from .errors import CeEnvsError, GameError, InputError, MissingExtraError, SolverError, StateError
from .games import Game, list_games, load_game
from .games.changing import Drift, Schedule
from .games.random_games import RandomGames
from .jax import jax_env
from .language.agent import TextAgent
from .learners import (
    BMOMWU,
    MWU,
    OMWU,
    SLOMWU,
    Blackwell,
    BlumMansour,
    LogBarrierOFTRL,
    PredictiveRegretMatchingPlus,
    StoltzLugosi,
    SwitchingSLOMWU,
    TreeOMWU,
    bm_theorem_step,
    rooted_trees,
    sl_theorem_step,
    stationary_distribution,
    tree_formula,
)
from .match.batch import play_batch
from .match.play import play
from .match.training_loop import TrainingLoop
from .metrics.gaps import best_deviation, cce_gap, ce_gap, is_correlated_equilibrium, phi_gap, regret_tables
from .metrics.report import Report
from .metrics.smoothness import finite_differences, smoothness_bound
from .solvers.commitment import stackelberg, stackelberg_excess
from .solvers.equilibria import (
    ce_distance,
    correlated_equilibrium,
    expected_payoffs,
    nearest_equilibrium,
    payoff_polygon,
    phi_equilibrium,
)
from .studies.cross_play import Tournament
from .studies.loading import load_study
from .studies.memory_one_values import memory_one_strategy, memory_one_values
from .studies.ratings.equilibria import ce_rating, nash_averaging
from .studies.ratings.evolution import alpha_rank
from .studies.ratings.results import Ratings
from .studies.ratings.summary import rate
from .studies.results import Sweep
from .studies.sweeps import sweep
from .studies.tournaments import tournament

__version__: str
__all__ = [
    "BMOMWU",
    "MWU",
    "OMWU",
    "SLOMWU",
    "Agent",
    "AgentSpec",
    "Blackwell",
    "BlumMansour",
    "CeEnvsError",
    "Deviate",
    "Drift",
    "Feedback",
    "Game",
    "GameError",
    "InputError",
    "Leaderboard",
    "LearnerAgent",
    "LogBarrierOFTRL",
    "MissingExtraError",
    "Population",
    "PredictiveRegretMatchingPlus",
    "Pretraining",
    "RandomGames",
    "Ratings",
    "RegretWrapper",
    "Report",
    "Results",
    "Scenario",
    "Schedule",
    "Seat",
    "SolverError",
    "StateError",
    "StoltzLugosi",
    "Suite",
    "Sweep",
    "SwitchingSLOMWU",
    "TextAgent",
    "TorchAgent",
    "Tournament",
    "TrainingLoop",
    "TreeOMWU",
    "alpha_rank",
    "best_deviation",
    "bm_theorem_step",
    "cce_gap",
    "ce_distance",
    "ce_gap",
    "ce_rating",
    "correlated_equilibrium",
    "env",
    "evaluate",
    "evaluate_all",
    "expected_payoffs",
    "finite_differences",
    "freeze",
    "games",
    "get_suite",
    "is_correlated_equilibrium",
    "jax_env",
    "leaderboard",
    "list_agents",
    "list_games",
    "load_game",
    "load_results",
    "load_study",
    "memory_one_strategy",
    "memory_one_values",
    "nash_averaging",
    "nearest_equilibrium",
    "parallel_env",
    "payoff_polygon",
    "phi_equilibrium",
    "phi_gap",
    "play",
    "play_batch",
    "plots",
    "rate",
    "register_agent",
    "regret_tables",
    "replay",
    "rooted_trees",
    "sl_theorem_step",
    "smoothness_bound",
    "stackelberg",
    "stackelberg_excess",
    "stationary_distribution",
    "sweep",
    "tournament",
    "tree_formula",
    "vector_env",
]
