"""How a term gets its column: from a vocabulary, or from its hash."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from docterm.batches.strings import Strings
from docterm.counts.sorting import padded, taken
from docterm.runtime.arrays import Array
from docterm.terms.hashing import hash_terms
from docterm.terms.spans import Spans
from docterm.terms.table import TermTable


class Columns(Protocol):
    @property
    def width(self) -> int: ...

    @property
    def with_sign(self) -> bool:
        """Whether an id is twice the column, plus one if the term counts negatively."""

    def ids(self, spans: Spans) -> Array:
        """A new uint32 array of each term's column, or `MISSING`. It is safe on many threads."""

    def prepare(self) -> None:
        """Build what `ids` needs, before any thread starts."""


@dataclass
class Vocabulary:
    """Terms in column order. The table and the dict are each built when first needed."""

    terms: Strings
    with_sign = False

    def __post_init__(self) -> None:
        self.terms = Strings(padded(self.terms), self.terms.offsets)
        self.width = len(self.terms)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.terms,)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Vocabulary":
        """Only the dict can be edited."""
        twin = object.__new__(Vocabulary)
        vars(twin).update(vars(self))
        if "columns" in vars(self):
            twin.columns = memo.setdefault(id(self.columns), dict(self.columns))
        return twin

    def ids(self, spans: Spans) -> Array:
        return self.table.find(spans)

    def prepare(self) -> None:
        """Build the table now, rather than once on each thread that finds it missing."""
        _ = self.table

    def names_of(self, columns: Array) -> list[str]:
        return taken(self.terms, columns).to_list()

    @cached_property
    def names(self) -> list[str]:
        return self.terms.to_list()

    @cached_property
    def columns(self) -> dict[str, int]:
        # A dict that has had a key of another type keeps its keys' hashes beside them. A large
        # one then fills in two thirds of the time, since it need not fetch each key as it grows.
        columns: dict[Any, int] = {None: 0}
        columns.update(zip(self.names, range(self.width), strict=True))
        del columns[None]
        return columns

    @cached_property
    def table(self) -> TermTable:
        return TermTable.of(self.terms)


@dataclass(frozen=True)
class Buckets:
    width: int
    with_sign: bool = False

    def ids(self, spans: Spans) -> Array:
        return hash_terms(spans, self.width, self.with_sign)

    def prepare(self) -> None:
        """Hashing has nothing to build."""
