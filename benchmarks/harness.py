"""What every suite shares: the data folder, the timer and the table."""

import gc
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docterm

_SUFFIXES = (".parquet", ".csv", ".jsonl", ".txt")
_MOST_RUNS = 25


@dataclass(frozen=True)
class Run:
    data: Path
    only: str
    seconds: float
    runs: int

    def files(self) -> list[Path]:
        """The data files at the top of the folder, largest first."""
        found = (path for path in self.data.iterdir() if path.suffix in _SUFFIXES)
        return sorted(found, key=lambda path: -path.stat().st_size)

    def wants(self, name: str) -> bool:
        return bool(re.search(self.only, name))

    def medians(self, *contenders: Callable[[], Any]) -> list[float]:
        """Seconds for each. They take turns, so that noise falls on all alike.

        Each runs `runs` times, and again until it has had `seconds`. Warm up first.
        """
        times: list[list[float]] = [[] for _ in contenders]
        while waiting := [index for index, own in enumerate(times) if not self._is_enough(own)]:
            for index in waiting:
                gc.collect()
                start = time.perf_counter()
                result = contenders[index]()
                times[index].append(time.perf_counter() - start)
                del result
        return [statistics.median(own) for own in times]

    def _is_enough(self, times: list[float]) -> bool:
        return len(times) >= self.runs and (sum(times) >= self.seconds or len(times) >= _MOST_RUNS)


def texts_of(path: Path) -> list[str]:
    return [text or "" for text in docterm.read(path)["text"].to_pylist()]


def header(*names: str) -> None:
    row(*names)
    print("|---" + "|--:" * (len(names) - 1) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.{2 if seconds < 10 * size else 0}f} {unit}"
    return f"{seconds * 1e6:.0f} µs"


def ratio(peer: float, ours: float) -> str:
    return f"{peer / ours:.1f}×"
