"""Inverse document frequencies, each a function of N, df and a logarithm."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from docterm.runtime.arrays import Array

Log: TypeAlias = Callable[[Any], Any]


def smooth(n: int, df: Array, log: Log) -> Any:
    return log((1 + n) / (1 + df)) + 1


def unsmoothed(n: int, df: Array, log: Log) -> Any:
    """What scikit-learn's `smooth_idf=False` means."""
    return plain(n, df, log) + 1


def root(n: int, df: Array, log: Log) -> Any:
    """Milder than `smooth`, for a classifier that learns which terms matter."""
    return np.sqrt(smooth(n, df, log))


def plain(n: int, df: Array, log: Log) -> Any:
    return log(n / _seen(df))


def offset(n: int, df: Array, log: Log) -> Any:
    return log(n / (1 + df))


def log1p(n: int, df: Array, log: Log) -> Any:
    return log(1 + n / _seen(df))


def spark(n: int, df: Array, log: Log) -> Any:
    return log((n + 1) / (df + 1))


def probabilistic(n: int, df: Array, log: Log) -> Any:
    """Floored at zero, as in SMART: a term in every document would weigh minus infinity."""
    return log(np.maximum((n - df) / _seen(df), 1))


def bm25(n: int, df: Array, log: Log) -> Any:
    return log(1 + (n - df + 0.5) / (df + 0.5))


def _seen(df: Array) -> Any:
    """A given term or a bucket may be in no document. It then weighs as if it were in one."""
    return np.maximum(df, 1)


FORMULAS = {
    formula.__name__: formula
    for formula in (smooth, unsmoothed, root, plain, offset, log1p, spark, probabilistic, bm25)
}
