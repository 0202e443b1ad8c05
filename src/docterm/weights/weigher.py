"""Turn rows of counts into weights, in place: tf, then idf, then the norm."""

import math
from typing import Any

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import prefetch, signed, unsigned
from docterm.runtime.jit import inline, summing_kernel
from docterm.weights.options import NORMS, TF_SCHEMES, WeightOptions

_COUNT, _BINARY, _LOG, _RELATIVE, _AUGMENTED, _BM25 = range(len(TF_SCHEMES))
_NO_NORM, _L1, _L2 = range(len(NORMS))
_TABLED_COUNTS = 1024


class Weigher:
    def __init__(
        self, options: WeightOptions, idf: Array | None, average_length: float, dtype: Any
    ) -> None:
        scheme = TF_SCHEMES.index(options.tf_scheme)
        counts = np.arange(_TABLED_COUNTS if scheme == _LOG else 0, dtype=dtype)
        self._settings = (
            np.empty(0, dtype) if idf is None else np.require(idf, dtype, ("C", "W")),
            scheme,
            options.log(np.maximum(counts, 1)) + 1,
            float(options.log(math.e)),
            float(options.k1 * (1 - options.b)),
            float(options.k1 * options.b / (average_length or 1)),
            NORMS.index(options.norm),
        )

    def __call__(self, indptr: Array, indices: Array, data: Array) -> None:
        _weigh(indptr, indices, data, *self._settings)


@summing_kernel
def _weigh(
    indptr: Array,
    indices: Array,
    data: Array,
    idf: Array,
    scheme: int,
    logs: Array,
    log_scale: float,
    bm25_base: float,
    bm25_slope: float,
    norm: int,
) -> None:
    last = signed(indptr[-1]) - 1
    for row in range(len(indptr) - 1):
        start, end = unsigned(indptr[row]), unsigned(indptr[row + 1])
        if scheme != _COUNT:
            _term_frequencies(data, start, end, scheme, logs, log_scale, bm25_base, bm25_slope)
        if len(idf):
            for at in range(start, end):
                prefetch(idf, indices[unsigned(min(signed(at) + 48, last))])
                data[at] *= idf[unsigned(indices[at])]
        if norm != _NO_NORM:
            length = 0.0
            for at in range(start, end):
                length += data[at] * data[at] if norm == _L2 else abs(data[at])
            if length > 0:
                length = math.sqrt(length) if norm == _L2 else length
                for at in range(start, end):
                    data[at] /= length


@inline
def _term_frequencies(
    data: Array,
    start: int,
    end: int,
    scheme: int,
    logs: Array,
    log_scale: float,
    bm25_base: float,
    bm25_slope: float,
) -> None:
    total = largest = 0.0
    if scheme >= _RELATIVE:
        for at in range(start, end):
            total += data[at]
            largest = data[at] if data[at] > largest else largest
    for at in range(start, end):
        count = data[at]
        if scheme == _BINARY:
            data[at] = 1
        elif scheme == _LOG:
            whole = unsigned(count)
            is_tabled = 0 < count < _TABLED_COUNTS and whole == count
            data[at] = logs[whole] if is_tabled else 1 + math.log(count) * log_scale
        elif scheme == _RELATIVE:
            data[at] = count / total
        elif scheme == _AUGMENTED:
            data[at] = 0.5 + 0.5 * count / largest
        else:
            data[at] = count / (count + bm25_base + bm25_slope * total)
