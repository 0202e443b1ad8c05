"""Where training rows live. All training is written against this, for one machine or many."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TypeVar

from docterm.model.solver import warn_not_converged
from docterm.runtime.arrays import Array
from docterm.runtime.threads import thread_count

Result = TypeVar("Result")


class Shards(Protocol):
    """A value for each share of the rows."""

    is_remote: ClassVar[bool]

    def __len__(self) -> int: ...

    def map(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        """`function(shard, *arguments)` for each, brought to this process."""

    def then(self, function: Callable[..., Any], *arguments: Any) -> Shards:
        """The same, with the results left where the shards are."""

    def threads(self, n_jobs: int | None) -> int | None:
        """How many threads one shard's work may take, when the user asked for `n_jobs`."""

    def drivers(self, n_jobs: int | None) -> int:
        """How many threads of this process may hand out work."""

    def solve(self, outputs: Array, terms: Array, df: Array, tolerance: float, seed: int) -> None:
        """For shards that are `Problem`s: fill in the weights in `terms`."""


@dataclass(frozen=True)
class Here:
    """One shard, in this process."""

    is_remote: ClassVar[bool] = False

    shard: Any

    def __len__(self) -> int:
        return 1

    def map(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        return [function(self.shard, *arguments)]

    def then(self, function: Callable[..., Any], *arguments: Any) -> Here:
        return Here(function(self.shard, *arguments))

    def threads(self, n_jobs: int | None) -> int | None:
        return n_jobs

    def drivers(self, n_jobs: int | None) -> int:
        return thread_count(n_jobs)

    def solve(self, outputs: Array, terms: Array, df: Array, tolerance: float, seed: int) -> None:
        if not self.shard.descent(outputs, terms).run(self.shard.rows, tolerance, seed):
            warn_not_converged()


def total(shards: Shards, function: Callable[..., Any], *arguments: Any) -> Any:
    first, *others = shards.map(function, *arguments)
    return sum(others, first)
