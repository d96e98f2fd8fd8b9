"""`Seating`: which agent plays each seat of each lane, and whether as a rule or from Python."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np

from ce_envs.agents.protocol import Agent, AgentLike, Seat, check_seat, close, is_live, neutral_names
from ce_envs.agents.registry import as_factory, make_agent
from ce_envs.agents.rule import SeatOf
from ce_envs.agents.rule_of import is_pattern, rule_of, suits_like_seats
from ce_envs.agents.wrappers import Population
from ce_envs.arrays import Bools, Ints
from ce_envs.engine.callers import Caller, LastActions
from ce_envs.engine.chance import derive
from ce_envs.engine.crowd import Arrival, Crowd
from ce_envs.engine.groups import IDLE, Group, SeatGroup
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


def as_sources(agents: Sequence[AgentLike], copies: bool = False) -> list[Any]:
    """Each as a factory; a live one as it is, or as its `copies`. Equal names share their factory."""
    sources: dict[object, Any] = {}
    keys = [agent if isinstance(agent, str) else id(agent) for agent in agents]
    for key, agent in zip(keys, agents, strict=True):
        if key not in sources:
            live: Any = agent
            sources[key] = (CopiesOf(live) if copies else live) if is_live(agent) else as_factory(agent)
    return [sources[key] for key in keys]


class SeatMaker:
    """Makes the `Seat` that an agent is given. All seats share what has an entry for each player."""

    def __init__(self, options: Options) -> None:
        self._options, self._firsts = options, dict[int, Seat]()
        self._boxes: dict[int, Any] = {}

    @cached_property
    def _neutral_names(self) -> tuple[tuple[str, ...], ...]:
        return tuple(map(neutral_names, self._options.action_counts))

    def __call__(self, index: int, game: Playable, key: int, rounds: int) -> Seat:
        """That seat of a game, in the episode with that key, which is planned for that many rounds."""
        if index not in self._firsts:
            self._firsts[index] = self._lasting_part(index)
        first, seat = self._firsts[index], object.__new__(Seat)
        names = self._neutral_names if self._options.neutral_names else game.actions
        vars(seat).update(  # A frozen class's own constructor would take a tenth of a reset.
            vars(first),
            rounds=rounds,
            payoff_range=tuple(game.payoff_ranges[index].tolist()),
            seed=seat_seed(key, index),
            action_names=names[index],
            all_action_names=names if first.action_counts else None,
            default_scale=game.default_scale,
        )
        return seat

    def _lasting_part(self, index: int) -> Seat:
        """The seat, with only what is the same in every episode filled in."""
        options = self._options
        counts = None if options.levels[index] == BANDIT else options.action_counts
        layout, width = options.layout(index)._replace(action_counts=counts), options.widths[index]
        if width not in self._boxes:  # Making a space takes ten times as long as copying one.
            self._boxes[width] = layout.space(width)
        return Seat(
            num_actions=options.action_counts[index],
            num_players=options.players,
            index=index,
            rounds=0,
            payoff_range=(0.0, 0.0),
            feedback=options.feedback[index],
            observation_space=layout.mark(copy.copy(self._boxes[width])),
            seed=0,
            action_counts=counts,
            signal=options.signal is not None,
            all_action_names=(),
        )


def seat_seed(key: int, index: int) -> int:
    """A seat's `seed`, which gives nothing away of the episode's other draws."""
    return derive(key, index, bits=31)


class Seating:
    """Makes each episode's agents.

    Where a built-in agent starts many episodes, it is made once, as a pattern, and its state is copied into
    a column of a group. Any other agent is made for its lane and changes in place as it plays: as a group
    of one if it is a rule, and otherwise through a `Caller`.

    In a game without a table, like seats share a pattern, and their columns are those of a `Crowd`. Agents
    that are to play `in_place` are then made only when `live_agents` is asked for them.

    Attributes:
        agents: The agents that play in place, by (seat, lane).
        groups: The rules that play.
        callers: The agents that are asked in Python.
        awake: Those of them that are not `paused`.
        acting: The seats whose action, and not their strategy, is what an adversary sees.
    """

    def __init__(self, options: Options, arrays: Arrays, moves: Moves, in_place: bool) -> None:
        self._options, self._arrays, self._moves, self._in_place = options, arrays, moves, in_place
        self.acting = options.outside if options.realised else []
        self.make_seat = SeatMaker(options)
        self.agents: dict[tuple[int, int], Agent] = {}
        self.groups: list[Group] = []
        self.callers: list[Caller] = []
        self.awake: list[Caller] = []
        self.crowd = Crowd()
        self._unmade: dict[int, tuple[AgentLike, SeatOf]] = {}
        self._last_actions = None if options.loads is None else LastActions(arrays)
        self._players: dict[tuple[int, int], SeatGroup | Caller] = {}
        self._shared: dict[tuple[Any, ...], SeatGroup] = {}
        self._patterns: dict[tuple[Any, ...], tuple[Any, Rule | None]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Patterns are kept by their factories' ids, which a copy's factories could have in another order."""
        return {**vars(self), "_patterns": {}}

    def fill(
        self, line_ups: LineUp | Sequence[LineUp], lanes: Ints, games: Sequence[Playable], rounds: int
    ) -> None:
        """Seat fresh agents in those lanes, from one line-up or one for each. They plan for `rounds`."""
        leaving = np.zeros(self._arrays.state.lanes, bool)
        leaving[lanes] = True
        for place in [place for place in self.agents if leaving[place[1]]]:
            self._players.pop(place, None)
            close(self.agents.pop(place))
        for group in self._shared.values():
            group.vacate(leaving)
        self.crowd.vacate(leaving)

        keys, arrivals = self._arrays.state.keys.tolist(), []

        def seat_of(seat: int, lane: int) -> Seat:
            return self.make_seat(seat, games[lane], keys[lane], rounds)

        for seat, member, own_lanes in self._members(line_ups, lanes, games):
            own_seat = partial(seat_of, seat)
            if (pattern := self._crowd_pattern(member, seat, own_seat, own_lanes, rounds)) is not None:
                arrivals.append(Arrival(pattern, seat, own_lanes))
                if self._in_place:
                    self._unmade[seat] = member, own_seat
            elif (pattern := self._pattern(member, seat, own_seat, own_lanes, games, rounds)) is None:
                self._seat_in_place(member, own_seat, own_lanes, games)
            else:
                self._seat_copies(pattern, not isinstance(member, CopiesOf), seat, own_seat, own_lanes, games)
        if self._options.loads is not None:
            self.crowd.admit(arrivals, seat_of)
            self._gather_into_crowd()
        self._list_players()

    def _members(
        self, line_ups: LineUp | Sequence[LineUp], lanes: Ints, games: Sequence[Playable]
    ) -> Iterator[tuple[int, Any, Ints]]:
        """Each seat with each agent or factory that plays there, and lanes whose games have one scale."""
        scales = {games[lane].default_scale for lane in lanes.tolist()}
        for seat, source, source_lanes in self._sources(line_ups, lanes):
            for member, own in self._draw_members(source, seat, source_lanes):
                for scale in sorted(scales):
                    alike = own if len(scales) == 1 else own[[games[b].default_scale == scale for b in own]]
                    if len(alike):
                        yield seat, member, alike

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
        self.awake = [caller for caller in self.callers if not resting[caller.lane]]
        try:
            yield
        finally:
            self.awake = self.callers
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

    def _pattern(
        self, factory: Any, index: int, seat_of: SeatOf, lanes: Ints, games: Sequence[Playable], rounds: int
    ) -> Rule | None:
        """The single-lane rule that this factory's agents all start from, if there is one."""
        first = int(lanes[0])
        if isinstance(factory, CopiesOf):
            seat = seat_of(first)
            one_game = len({id(games[lane]) for lane in lanes.tolist()}) == 1
            rule = rule_of(factory.agent, seat) if one_game else None
            if rule is not None:
                check_seat(factory.agent, seat)
            return rule
        if self._in_place or not is_pattern(factory):
            return None
        return self._kept_pattern(
            factory, (index, rounds, games[first].default_scale), lambda: seat_of(first)
        )

    def _crowd_pattern(
        self, factory: Any, seat: int, seat_of: SeatOf, lanes: Ints, rounds: int
    ) -> Rule | None:
        """In a game without a table, the pattern that this seat shares with those like it, if any."""
        options = self._options
        if options.loads is None or not is_pattern(factory):
            return None
        likeness = options.action_counts[seat], options.feedback[seat], rounds
        rule = self._kept_pattern(factory, likeness, lambda: seat_of(int(lanes[0])))
        return rule if rule is not None and suits_like_seats(rule) else None

    def _kept_pattern(
        self, factory: Any, setting: tuple[Any, ...], make_seat: Callable[[], Seat]
    ) -> Rule | None:
        key = id(factory), *setting  # The factory is kept too, so that its id stays its own.
        if key not in self._patterns:
            seat = make_seat()
            agent = make_agent(factory, seat)
            self._patterns[key] = factory, rule_of(agent, seat)
            close(agent)
        return self._patterns[key][1]

    def _seat_copies(
        self, pattern: Rule, fresh: bool, seat: int, seat_of: SeatOf, lanes: Ints, games: Sequence[Playable]
    ) -> None:
        key = seat, pattern.layout
        if (group := self._shared.get(key)) is None:
            group = self._shared[key] = SeatGroup(seat, pattern, acting=self.acting)
        columns = group.admit(pattern, lanes, self._arrays.state.lanes)
        if fresh:
            group.rule.start(columns, lambda column: seat_of(group.lanes.item(column)))
        group.inform(columns, games, self._arrays)

    def _seat_in_place(
        self, source: AgentLike, seat_of: SeatOf, lanes: Ints, games: Sequence[Playable]
    ) -> None:
        for lane in lanes.tolist():
            seat = seat_of(lane)
            agent = self.agents[seat.index, lane] = make_agent(source, seat)
            if (rule := rule_of(agent, seat)) is None:
                caller = Caller(
                    agent, seat.index, lane, self._options, self._arrays, self._moves, self._last_actions
                )
                self._players[seat.index, lane] = caller
            else:
                group = self._players[seat.index, lane] = SeatGroup(seat.index, rule, [lane], self.acting)
                group.inform(np.zeros(1, np.int64), games, self._arrays)

    def _gather_into_crowd(self) -> None:
        """Move the rules that play in place into columns, unless anything could see them fall behind."""
        groups = [player for player in self._players.values() if isinstance(player, SeatGroup)]
        if not self._in_place or len(groups) < len(self._players):  # An agent in Python may watch them.
            return
        uses = Counter(id(group.rule) for group in groups)
        movers = [group for group in groups if uses[id(group.rule)] == 1 and suits_like_seats(group.rule)]
        self.crowd.admit([Arrival(group.rule, group.seat, group.lanes) for group in movers], None)
        self.crowd.link({group.seat: group.rule for group in movers})
        for group in movers:
            del self._players[group.seat, 0]

    def _list_players(self) -> None:
        players = [self._players[place] for place in sorted(self._players)]
        self.awake = self.callers = [player for player in players if isinstance(player, Caller)]
        shared = [*self._shared.values(), *self.crowd.groups]
        self.groups = [group for group in shared if not group.is_idle]
        self.groups += [player for player in players if isinstance(player, Group)]
        self.groups.sort(key=lambda group: group.turn)

    def gave_actions(self) -> Bools:
        """[lane, seat]: whether the agent there has answered with actions instead of probabilities."""
        gave = np.zeros(self._arrays.outcome.actions.shape, bool)
        for group in self.groups:
            if group.rule.gives_actions:
                playing = group.lanes != IDLE
                gave[group.lanes[playing], group.seats[playing]] = True
        for caller in self.callers:
            gave[caller.lane, caller.seat] = caller.gave_actions
        return gave

    def live_agents(self) -> tuple[Agent, ...]:
        """The agents of a single lane that play in place, in seat order."""
        rules: dict[int, Any] = {}
        for index, (factory, seat_of) in self._unmade.items():
            seat = seat_of(0)
            agent = self.agents[index, 0] = make_agent(factory, seat)
            rules[index] = rule_of(agent, seat)
        self._unmade.clear()
        self.crowd.link(rules)
        return tuple(self.agents[seat, 0] for seat in range(self._options.players))

    def close(self) -> None:
        """Close every agent, even if one of them raises."""
        self.crowd.update_agents()
        with ExitStack() as stack:
            for agent in self.agents.values():
                stack.callback(close, agent)
