"""`Seating`: which agent plays each seat of each lane, and whether as a rule or from Python."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ce_envs.agents.protocol import Agent, AgentLike, Seat, check_seat, close
from ce_envs.agents.registry import make_agent
from ce_envs.agents.rule import SeatOf
from ce_envs.agents.rule_of import is_pattern, rule_of
from ce_envs.agents.wrappers import Population
from ce_envs.arrays import Ints
from ce_envs.engine.callers import Caller
from ce_envs.engine.chance import derive
from ce_envs.engine.groups import IDLE, Group
from ce_envs.engine.lanes import LineUp
from ce_envs.engine.moves import Moves
from ce_envs.engine.observations import BANDIT
from ce_envs.engine.options import Options
from ce_envs.engine.state import Arrays
from ce_envs.games.changing import Playable
from ce_envs.learners.rules.base import Rule


class CopiesOf:
    """A factory whose agents all start as a live agent was when it was given."""

    def __init__(self, agent: Agent) -> None:
        self.agent = copy.deepcopy(agent)

    def __call__(self, seat: Seat) -> Agent:
        """A fresh copy."""
        return copy.deepcopy(self.agent)


class SeatMaker:
    """Makes the `Seat` that an agent is given."""

    def __init__(self, options: Options) -> None:
        self._options, self._spaces = options, dict[int, Any]()

    def __call__(self, index: int, game: Playable, key: int, rounds: int) -> Seat:
        """That seat of a game, in the episode with that key, which is planned for that many rounds."""
        options = self._options
        counts = None if options.levels[index] == BANDIT else options.action_counts
        if index not in self._spaces:
            self._spaces[index] = (
                options.layout(index)._replace(action_counts=counts).space(options.widths[index])
            )
        low, high = game.payoff_ranges[index].tolist()
        names = None if options.neutral_names else game.actions
        return Seat(
            num_actions=options.action_counts[index],
            num_players=options.players,
            index=index,
            rounds=rounds,
            payoff_range=(low, high),
            feedback=options.feedback[index],
            observation_space=self._spaces[index],
            seed=seat_seed(key, index),
            action_counts=counts,
            signal=options.signal is not None,
            action_names=names[index] if names else (),
            all_action_names=names if counts else None,
        )


def seat_seed(key: int, index: int) -> int:
    """A seat's `seed`, which gives nothing away of the episode's other draws."""
    return derive(key, index, bits=31)


class Seating:
    """Makes each episode's agents.

    Where a built-in agent starts many episodes, it is made once, as a pattern, and its state is copied into
    a column of a group. Any other agent is made for its lane and changes in place as it plays: as a group
    of one if it is a rule, and otherwise through a `Caller`.

    Attributes:
        agents: The agents that play in place, by (seat, lane).
        groups: The rules that play.
        callers: The agents that are asked in Python.
    """

    def __init__(self, options: Options, arrays: Arrays, moves: Moves, in_place: bool) -> None:
        self._options, self._arrays, self._moves, self._in_place = options, arrays, moves, in_place
        self._acting = options.outside if options.realised else []
        self.make_seat = SeatMaker(options)
        self.agents: dict[tuple[int, int], Agent] = {}
        self.groups: list[Group] = []
        self.callers: list[Caller] = []
        self._players: dict[tuple[int, int], Group | Caller] = {}
        self._shared: dict[tuple[Any, ...], Group] = {}
        self._patterns: dict[tuple[Any, ...], tuple[Any, Rule | None]] = {}

    def fill(
        self, line_ups: LineUp | Sequence[LineUp], lanes: Ints, games: Sequence[Playable], rounds: int
    ) -> None:
        """Seat fresh agents in those lanes, from one line-up or one for each. They plan for `rounds`."""
        leaving = np.zeros(self._arrays.state.lanes, bool)
        leaving[lanes] = True
        for place in [place for place in self.agents if leaving[place[1]]]:
            del self._players[place]
            close(self.agents.pop(place))
        for group in self._shared.values():
            group.vacate(leaving)

        keys = self._arrays.state.keys
        for seat, source, source_lanes in self._sources(line_ups, lanes):

            def seat_of(lane: int, seat: int = seat) -> Seat:
                return self.make_seat(seat, games[lane], int(keys[lane]), rounds)

            for member, own_lanes in self._draw_members(source, seat, source_lanes):
                pattern = self._pattern(member, seat_of(int(own_lanes[0])), games, own_lanes)
                if pattern is None:
                    self._seat_in_place(member, seat_of, own_lanes, games)
                else:
                    fresh = not isinstance(member, CopiesOf)
                    self._seat_copies(pattern, fresh, seat, seat_of, own_lanes, games)
        self._list_players()

    def _sources(self, line_ups: LineUp | Sequence[LineUp], lanes: Ints) -> list[tuple[int, Any, Ints]]:
        """Each seat with each of its sources and that source's lanes. A smaller game lacks the last seats."""
        if isinstance(line_ups, Mapping):
            sources = [(seat, source, lanes) for seat, source in line_ups.items()]
        else:
            shared: dict[tuple[int, int], tuple[Any, list[int]]] = {}
            for lane, line_up in zip(lanes.tolist(), line_ups, strict=True):
                for seat, source in line_up.items():
                    shared.setdefault((seat, id(source)), (source, []))[1].append(lane)
            sources = [(seat, source, np.array(own)) for (seat, _), (source, own) in shared.items()]
        return [each for each in sources if each[0] < self._options.players]

    @contextmanager
    def paused(self, lanes: Ints) -> Iterator[None]:
        """Leave the agents in those lanes as they are, whatever is played meanwhile."""
        resting, strategies = np.zeros(self._arrays.state.lanes + 1, bool), self._arrays.state.strategies
        resting[lanes] = True  # The spare last entry is for `IDLE`.
        places = [(group.rule.state, resting[group.lanes]) for group in self.groups]
        saved = [(array, which, array[..., which]) for array, which in [*places, (strategies, lanes)]]
        everyone = self.callers[:]
        self.callers[:] = [caller for caller in everyone if not resting[caller.lane]]
        try:
            yield
        finally:
            self.callers[:] = everyone
            for array, which, values in saved:
                array[..., which] = values

    def forget_patterns(self) -> None:
        """Let go of the factories that have played so far."""
        self._patterns.clear()

    def _draw_members(self, source: Any, seat: int, lanes: Ints) -> list[tuple[Any, Ints]]:
        """The factories that play in those lanes, each with its own lanes."""
        if type(source) is not Population:
            return [(source, lanes)]
        members, drawn = {}, defaultdict(list)
        for lane, key in zip(lanes.tolist(), self._arrays.state.keys[lanes].tolist(), strict=True):
            member: Any = source
            while type(member) is Population:
                member = member.draw(seat_seed(key, seat))
            members[id(member)] = member
            drawn[id(member)].append(lane)
        return [(members[identity], np.array(own)) for identity, own in drawn.items()]

    def _pattern(self, factory: Any, seat: Seat, games: Sequence[Playable], lanes: Ints) -> Rule | None:
        """The single-lane rule that this factory's agents all start from, if there is one."""
        if isinstance(factory, CopiesOf):
            one_game = len({id(games[lane]) for lane in lanes.tolist()}) == 1
            rule = rule_of(factory.agent, seat) if one_game else None
            if rule is not None:
                check_seat(factory.agent, seat)
            return rule
        if self._in_place or not is_pattern(factory):
            return None
        key = id(factory), seat.index, seat.rounds  # The factory is kept too, so that its id stays its own.
        if key not in self._patterns:
            agent = make_agent(factory, seat)
            self._patterns[key] = factory, rule_of(agent, seat)
            close(agent)
        return self._patterns[key][1]

    def _seat_copies(
        self, pattern: Rule, fresh: bool, seat: int, seat_of: SeatOf, lanes: Ints, games: Sequence[Playable]
    ) -> None:
        key = seat, pattern.layout
        if key not in self._shared:
            self._shared[key] = Group(seat, pattern, acting=self._acting)
        group = self._shared[key]
        columns = group.admit(pattern, lanes, self._arrays.state.lanes)
        if fresh:
            group.rule.start(columns, lambda column: seat_of(int(group.lanes[column])))
        group.inform(columns, games, self._arrays)

    def _seat_in_place(
        self, source: AgentLike, seat_of: SeatOf, lanes: Ints, games: Sequence[Playable]
    ) -> None:
        for lane in lanes.tolist():
            seat = seat_of(lane)
            agent = self.agents[seat.index, lane] = make_agent(source, seat)
            if (rule := rule_of(agent, seat)) is None:
                caller = Caller(agent, seat.index, lane, self._options, self._arrays, self._moves)
                self._players[seat.index, lane] = caller
            else:
                group = self._players[seat.index, lane] = Group(seat.index, rule, [lane], self._acting)
                group.inform(np.zeros(1, np.int64), games, self._arrays)

    def _list_players(self) -> None:
        players = [self._players[place] for place in sorted(self._players)]
        self.callers = [player for player in players if isinstance(player, Caller)]
        self.groups = [group for group in self._shared.values() if group.lanes.max() != IDLE]
        self.groups += [player for player in players if isinstance(player, Group)]
        self.groups.sort(key=lambda group: group.turn)

    def gave_actions(self, seat: int, lane: int = 0) -> bool:
        """Whether an agent that plays in place has answered with actions instead of probabilities."""
        player = self._players[seat, lane]
        return player.gave_actions if isinstance(player, Caller) else bool(player.rule.gives_actions)

    def close(self) -> None:
        """Close every agent, even if one of them raises."""
        with ExitStack() as stack:
            for agent in self.agents.values():
                stack.callback(close, agent)
