"""Work on rows wherever they are: in this process, or in shards on a cluster's workers.

Only the inputs and their features are ever remote. Whatever else a row has, such as its label or
its fold, is an array in this process, and each shard is sent its own part of that.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from docterm.runtime.arrays import Array

if TYPE_CHECKING:
    from docterm.model.solver import Descent

Result = TypeVar("Result")


class Remote(ABC):
    """Stands in for the `Inputs` or `Packed` rows that a cluster holds."""

    @property
    @abstractmethod
    def shard_count(self) -> int: ...

    @abstractmethod
    def take(self, rows: Array) -> Remote:
        """`rows` are rising."""

    @abstractmethod
    def map(self, function: Callable[..., Result], *by_row: Array) -> list[Result]: ...

    @abstractmethod
    def apply(self, function: Callable[[Any], Any]) -> Remote: ...

    @abstractmethod
    def descend(self, descent: Descent, tolerance: float, seed: int) -> bool:
        """As `descent.run` does on rows in this process."""


def map_shards(rows: Any, function: Callable[..., Result], *by_row: Array) -> list[Result]:
    """`function(shard, *its part of each array)` for each shard, brought to this process."""
    return rows.map(function, *by_row) if isinstance(rows, Remote) else [function(rows, *by_row)]


def sum_shards(rows: Any, function: Callable[..., Any], *by_row: Array) -> Any:
    first, *others = map_shards(rows, function, *by_row)
    return sum(others, first)


def apply_to_shards(rows: Any, function: Callable[[Any], Any]) -> Any:
    """`function(shard)` for each shard, left where the shard is."""
    return rows.apply(function) if isinstance(rows, Remote) else function(rows)


def fetch(rows: Any, places: Array) -> Any:
    """A few of the rows, in this process."""
    taken = rows.take(places)
    if not isinstance(taken, Remote):
        return taken
    parts = taken.map(_compact)
    return type(parts[0]).concatenate(parts)


def descend(rows: Any, descent: Descent, tolerance: float, seed: int) -> bool:
    """Run the solver, and say whether it converged."""
    if isinstance(rows, Remote):
        return rows.descend(descent, tolerance, seed)
    return descent.run(rows, tolerance, seed)


def is_whole(rows: Any) -> bool:
    return not isinstance(rows, Remote) or rows.shard_count == 1


def _compact(shard: Any) -> Any:
    return shard.compact()
