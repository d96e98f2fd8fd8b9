"""The text of TNTP files: a road network's links, and the trips between its zones."""

import math
import re
import reprlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ce_envs.errors import GameError
from ce_envs.games.formats.numerals import parse_number
from ce_envs.games.limits import MAX_CROWD, MAX_DEGREE, MAX_NETWORK_LINES

_COLUMNS = ("initnode", "termnode", "capacity", "length", "freeflowtime", "b", "power", "speed", "toll")
_NEEDED = 7
_MOST_COLUMNS = 100
_METADATA = re.compile(r"<([^<>]*)>(.*)")
_TRIP = re.compile(
    r"origin[\s:]*([^\s;,:]+)[\s;,:]*|([^\s;,:]+)\s*:\s*([^\s;:]*[^\s;:,])[\s;,]*", re.IGNORECASE
)
_HEADING = re.compile("init|term|from|tail", re.IGNORECASE)
_DATA = re.compile(r"[\d.+-]+[\s,;:\"]+[\d.+-]|origin\b", re.IGNORECASE)
_TOTAL_ROUNDING = 1e-4


class Link(NamedTuple):
    """A one-way road, which costs `free_cost + weight * load**power`."""

    start: int
    end: int
    free_cost: float
    weight: float
    power: int


class Network(NamedTuple):
    """Routes may begin or end at the nodes under `first_through_node`, but not pass through them."""

    links: list[Link]
    first_through_node: int


class _Lines:
    """Gives a file's lines of data, and keeps what it passes on the way. An error names the present line."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines, self._place = lines, ""
        self.metadata: dict[str, str] = {}
        self.comment = ""

    def __iter__(self) -> Iterator[str]:
        is_title = True
        for number, text in enumerate(self._lines, 1):
            self._place = f"line {number}: "
            if number > MAX_NETWORK_LINES:
                raise GameError(f"the file is too large: the limit is {MAX_NETWORK_LINES:,} lines")
            line, *comment = re.split("[~#]", text, maxsplit=1)
            line = line.strip().strip(';,"').strip()
            if not line:
                self.comment = comment[0] if comment else self.comment
            elif tag := _METADATA.match(line):
                self.metadata[" ".join(tag[1].upper().split())] = tag[2].strip('\t ;,"')
                is_title = False
            elif _HEADING.match(line) or (is_title and not _DATA.match(line)):
                self.comment = line
            else:
                is_title = False
                yield line
        self._place = ""

    def __enter__(self) -> "_Lines":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, GameError):
            raise GameError(f"{self._place}{error}") from None

    def number(self, key: str) -> float | None:
        """The number that the metadata give for a key."""
        return _number(f"<{key}>", self.metadata[key]) if key in self.metadata else None


def read_network(text: Iterable[str]) -> Network:
    """The links in the lines of a network file."""
    links: list[Link] = []
    with _Lines(text) as lines:
        for line in lines:
            if not links:
                places = _places(lines.comment)
                factors = [lines.number(f"{key} FACTOR") or 0.0 for key in ("TOLL", "DISTANCE")]
            if line[:6].lower() == "origin":
                raise GameError("this is a file of trips; give the network first, and the trips second")
            links.append(_link(_fields(line), places, *factors))
        if not links:
            raise GameError("the file has no links")
        if (declared := lines.number("NUMBER OF LINKS")) not in (None, len(links)):
            raise GameError(f"<NUMBER OF LINKS> is {declared:.15g}, but the file has {len(links)}")
        return Network(links, _node("<FIRST THRU NODE>", lines.metadata.get("FIRST THRU NODE", "0")))


def read_trips(text: Iterable[str]) -> dict[tuple[int, int], float]:
    """The demand from each origin to each other destination that has any, in the lines of a trips file."""
    trips: dict[tuple[int, int], float] = {}
    origin, total, within_zones = None, 0.0, 0.0
    with _Lines(text) as lines:
        for line in lines:
            for entry in _entries(line):
                if entry[1]:
                    origin = _node("the origin", entry[1])
                    continue
                if origin is None:
                    raise GameError("a line such as 'Origin 1' must come before the first destination")
                destination, demand = _node("a destination", entry[2]), _amount("a demand", entry[3])
                if destination == origin:
                    within_zones += demand
                elif (origin, destination) in trips:
                    raise GameError(f"the trips from {origin} to {destination} are given twice")
                elif demand:
                    trips[origin, destination], total = demand, total + demand
                if len(trips) > MAX_CROWD:
                    raise GameError(
                        f"the game is too large: more than {MAX_CROWD:,} pairs of zones have trips"
                    )
        if not trips:
            raise GameError("the file has no trips between different zones")
        declared = lines.number("TOTAL OD FLOW")
        sums = (total, total + within_zones)
        if declared and not any(math.isclose(declared, each, rel_tol=_TOTAL_ROUNDING) for each in sums):
            raise GameError(
                f"<TOTAL OD FLOW> is {declared:.10g}, but the trips sum to {sums[1]:.10g}; "
                "if no trips are missing, correct or remove that line"
            )
    return trips


def _entries(line: str) -> Iterator[re.Match[str]]:
    place = 0
    while place < len(line):
        if not (entry := _TRIP.match(line, place)):
            found = reprlib.repr(line[place : place + 80])
            raise GameError(
                f"expected 'Origin 1' or 'destination : demand;', as in a file of trips, found {found}"
            )
        yield entry
        place = entry.end()


def _fields(line: str) -> list[str]:
    """Commas separate only where nothing else does, since they may also be decimal marks."""
    fields = line.replace(";", " ").split(maxsplit=_MOST_COLUMNS)
    if len(fields) < _NEEDED or fields[0].endswith(","):
        return [field.strip() for field in line.split(",", _MOST_COLUMNS)] if "," in line else fields
    return fields


def _places(heading: str) -> dict[str, int]:
    """Each column's place: by the heading if that has the usual names, and otherwise in the usual order."""
    text = re.sub(r"\(.*?\)", "", heading[:1000].lower())  # Units may follow the names.
    cells = re.split(r"[\t,;]" if re.search(r"\w *[\t,;] *\w", text) else " ", text)
    names = [name for cell in cells if (name := re.sub("[^a-z]", "", cell))]
    listed = names if set(_COLUMNS[:_NEEDED]) <= set(names) else _COLUMNS
    return {name: place for place, name in enumerate(listed)}


def _link(fields: list[str], places: dict[str, int], toll_factor: float, distance_factor: float) -> Link:
    needed = [*_COLUMNS[:_NEEDED], *["toll"] * bool(toll_factor)]
    if any(places.get(name, len(fields)) >= len(fields) for name in needed):
        raise GameError(
            "a link needs its two nodes, capacity, length, free flow time, b and power"
            f"{', and a toll' * bool(toll_factor)}; found {reprlib.repr(fields)}"
        )
    start, end, *amounts = (fields[places[name]] for name in needed)
    titles = ("the capacity", "the length", "the free flow time", "b", "the power", "the toll")
    capacity, length, time, b, power, *toll = map(_amount, titles, amounts)
    ends = _node("the first node", start), _node("the second node", end)
    free_cost = time + distance_factor * length + toll_factor * sum(toll)
    if not 0 <= free_cost < math.inf:
        raise GameError(f"the link's cost without traffic must be finite and not negative, got {free_cost:g}")
    if not time * b:
        return Link(*ends, free_cost, 0.0, 0)
    if power % 1 or power > MAX_DEGREE:
        raise GameError(f"exact expectations need a whole power from 0 to {MAX_DEGREE}, got {power:g}")
    if not capacity or power * abs(math.log10(capacity)) > 250:
        raise GameError(f"a link that congests cannot have the capacity {capacity:g}")
    return Link(*ends, free_cost, time * b / capacity**power, int(power))


def _number(what: str, text: str) -> float:
    try:
        return parse_number(text.strip('"'))
    except GameError as error:
        raise GameError(f"{what}: {error}{'; write decimals with a point' * (',' in text)}") from None


def _amount(what: str, text: str) -> float:
    if (value := _number(what, text)) < 0:
        raise GameError(f"{what} must not be negative, got {value:g}")
    return value


def _node(what: str, text: str) -> int:
    if (value := _amount(what, text)) % 1 or value > 1e15:
        raise GameError(f"{what} must be a node's number, got {value:g}")
    return int(value)
