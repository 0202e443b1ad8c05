"""What the caller asks of the reader, and what the reader has to say in return."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field


class Notes(list[str]):
    """Things to say aloud, each once however often the data is read."""

    def __init__(self, tell: Callable[[str], None] | None = None) -> None:
        super().__init__()
        self._tell = tell
        self.warnings: list[str] = []  # those that tell of something skipped, merged or repaired

    def add(self, note: str, warn: bool = True) -> None:
        if note not in self:
            self.append(note)
            self.warnings += [note] * warn
            if self._tell:
                self._tell(note)


@dataclass(frozen=True)
class Request:
    """`names` holds the keys of the column names that the caller gave, which mark a header."""

    encoding: str | None = None
    sheet: str | int | None = None
    header: int | None = None
    names: Collection[str] = ()
    from_python: bool = False
    is_loaded: bool = False  # whether every row will be held in memory anyway
    notes: Notes = field(default_factory=Notes)

    def __post_init__(self) -> None:
        for name, kinds in (("encoding", str), ("sheet", str | int), ("header", int)):
            if not isinstance(value := getattr(self, name), kinds | None):
                raise TypeError(f"{name} cannot be {value!r}: it must be {kinds} or None.")
        if self.header is not None and self.header is not False and self.header < 1:
            raise ValueError(f"The header's row counts from 1. For none, pass {self.no_header}.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f"Unknown encoding {self.encoding!r}. Use a name such as utf-8 or cp1252."
            ) from None

    def option(self, name: str) -> str:
        """An option as the caller would write it."""
        return f"{name}=" if self.from_python else f"--{name}"

    @property
    def no_header(self) -> str:
        return "header=False" if self.from_python else "--no-header"
