"""How a job tells its caller what it is doing."""

from collections.abc import Sequence


class Listener:
    """Ignores everything. The command line overrides it with notes and progress bars."""

    def note(self, message: str) -> None:
        """Something was decided, repaired, left out or written."""

    def stage(self, description: str, rows: int | None = None) -> None:
        """A step begins. `rows` is how many it will get through, if that is known."""

    def advance(self, rows: int) -> None:
        """The step got through this many more rows."""


SILENT = Listener()


def first_few(names: Sequence[object], most: int = 5) -> str:
    return ", ".join(map(repr, names[:most])) + " and more" * (len(names) > most)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
