"""Finding the names of actions in text."""

import re
from collections import Counter
from collections.abc import Sequence

_WRAPPING = " \t\r\n\"'`*_.!"


class Names:
    """A name may be written in another case, or with spaces for underscores, unless that makes it unclear.

    Attributes:
        pattern: A regular expression for any of them, as a whole word or number.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: action for action, name in enumerate(names)}
        alike = Counter(map(_plain, names))
        self._loose = {_plain(name): action for action, name in enumerate(names) if alike[_plain(name)] == 1}
        self._count = len(names)

        def pattern(name: str) -> str:
            if len(name) == 1 or _plain(name) not in self._loose:  # The article "a" is not the action "A".
                return re.escape(name)
            return f"(?i:{'[ _]'.join(map(re.escape, re.split('[ _]', name)))})"

        longest_first = "|".join(pattern(name) for name in sorted(names, key=len, reverse=True) if name)
        self.pattern = (
            rf"(?<![^\W_])(?<!\S-)(?<!\d[./])(?<!-(?=\d))(?:{longest_first})(?![^\W_]|[-/'.]\d|['-]\w|%)"
        )

    def __len__(self) -> int:
        return self._count

    def index(self, name: str) -> int | None:
        """The action that has this name."""
        return self._exact.get(name, self._loose.get(_plain(name)))

    def exactly(self, text: str) -> int | None:
        """The action whose name is all that the text holds."""
        action = self.index(text.strip())
        return (
            self.index(text.rstrip(_WRAPPING).lstrip(_WRAPPING.replace(".", "")))
            if action is None
            else action
        )


def _plain(name: str) -> str:
    return name.casefold().replace("_", " ")
