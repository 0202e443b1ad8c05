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


@dataclass(frozen=True)
class Run:
    data: Path
    only: str
    seconds: float

    def files(self) -> list[Path]:
        """The data files at the top of the folder, largest first."""
        found = (path for path in self.data.iterdir() if path.suffix in _SUFFIXES)
        return sorted(found, key=lambda path: -path.stat().st_size)

    def wants(self, name: str) -> bool:
        return bool(re.search(self.only, name))

    def medians(self, *contenders: Callable[[], Any]) -> list[float]:
        """Seconds for each. They take turns, so that noise falls on all alike.

        Each runs at least once, and again until it has had `seconds`. Warm up first if a single
        run can take that long.
        """
        times: list[list[float]] = [[] for _ in contenders]
        while waiting := [
            i for i, own in enumerate(times) if sum(own) < self.seconds and len(own) < 25
        ]:
            for index in waiting:
                gc.collect()
                start = time.perf_counter()
                result = contenders[index]()
                times[index].append(time.perf_counter() - start)
                del result
        return [statistics.median(own) for own in times]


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
