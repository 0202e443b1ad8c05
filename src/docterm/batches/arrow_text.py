"""Arrow takes a column's bytes on trust, and its offsets may have only 32 bits."""

from typing import Any

import numpy as np

from docterm.batches.strings import Strings, offsets_of
from docterm.runtime.arrays import Array
from docterm.runtime.jit import inline, kernel
from docterm.runtime.masks import BLOCK, range_mask

_BEHIND = 3  # a character has up to this many bytes before its last
_VIEW = np.dtype("V16")
_MOST_NARROW_BYTES = 2**31 - 1


def first_not_utf8(strings: Strings) -> int | None:
    """Arrow's own check would add a third to the time that Cyrillic text takes."""
    text = strings.text
    padded = np.concatenate([np.zeros(_BEHIND, np.uint8), text, np.zeros(2 * BLOCK, np.uint8)])
    starts_inside = (padded[strings.offsets + (_BEHIND - strings.offsets[0])] & 0xC0) == 0x80
    if _is_utf8(padded) and not starts_inside.any():
        return None
    encoded = (strings[row : row + 1].text.tobytes() for row in range(len(strings)))
    return next(
        row for row, own in enumerate(encoded) if own != own.decode(errors="replace").encode()
    )


def take_from_chunks(column: Any, rows: Array) -> Any:
    """As `column.take(rows)`, which would first join all the chunks, and fail past 2 GiB."""
    import pyarrow as pa

    rows = np.asarray(rows, np.int64)
    firsts = offsets_of([len(chunk) for chunk in column.chunks])
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(column):
        raise IndexError(f"A row is out of range for a column of {len(column):,}.")
    chunk_of = np.searchsorted(firsts, rows, "right") - 1
    order = np.argsort(chunk_of, kind="stable")
    bounds = np.searchsorted(chunk_of[order], np.arange(len(firsts)))
    parts = [
        _take_wide(column.chunk(number), rows[order[bounds[number] : bounds[number + 1]]] - first)
        for number, first in enumerate(firsts[:-1].tolist())
        if bounds[number] < bounds[number + 1]
    ]
    if not parts:
        return column.slice(0, 0)
    if (order[1:] < order[:-1]).any():
        parts = [pa.concat_arrays(parts).take(np.argsort(order))]
    taken = pa.chunked_array(parts)
    is_narrow = column.type in (pa.string(), pa.list_(pa.string()))
    return taken.cast(column.type) if is_narrow and taken.nbytes <= _MOST_NARROW_BYTES else taken


def _take_wide(chunk: Any, rows: Array) -> Any:
    """With 64-bit offsets. Widening them leaves the text where it is."""
    import pyarrow as pa

    if chunk.type == pa.string_view():  # Arrow cannot take from views, and a cast copies them all
        _, views, *texts = chunk.buffers()
        own = np.frombuffer(views, _VIEW, len(chunk), chunk.offset * _VIEW.itemsize)[rows]
        is_valid = chunk.is_valid().take(rows).buffers()[1] if chunk.null_count else None
        buffers = [is_valid, pa.py_buffer(own.view(np.uint8)), *texts]
        return pa.Array.from_buffers(chunk.type, len(rows), buffers).cast(pa.large_string())
    if chunk.type == pa.string():
        chunk = chunk.cast(pa.large_string())
    elif chunk.type == pa.list_(pa.string()):
        chunk = chunk.cast(pa.large_list(pa.large_string()))
    elif "string_view" in str(chunk.type):  # in Polars' lists and structs
        chunk = pa.array(chunk.to_pylist())
    return chunk.take(rows)


@kernel
def _is_utf8(padded: Array) -> bool:
    faults = 0
    for at in range(_BEHIND, len(padded) - BLOCK + 1, BLOCK):
        if range_mask(padded, at - _BEHIND, 0x80, 0xFF) | range_mask(padded, at, 0x80, 0xFF):
            must_continue = (
                range_mask(padded, at - 1, 0xC0, 0xFF)
                | range_mask(padded, at - 2, 0xE0, 0xFF)
                | range_mask(padded, at - 3, 0xF0, 0xFF)
            )
            faults |= must_continue ^ range_mask(padded, at, 0x80, 0xBF)
            faults |= range_mask(padded, at, 0xC0, 0xC1) | range_mask(padded, at, 0xF5, 0xFF)
            faults |= _follows(padded, at, 0xE0, 0x80, 0x9F)  # written longer than it need be
            faults |= _follows(padded, at, 0xF0, 0x80, 0x8F)  # likewise
            faults |= _follows(padded, at, 0xED, 0xA0, 0xBF)  # a surrogate
            faults |= _follows(padded, at, 0xF4, 0x90, 0xBF)  # past the last code point
    return faults == 0


@inline
def _follows(data: Array, at: int, lead: int, low: int, high: int) -> int:
    mask: int = range_mask(data, at - 1, lead, lead) & range_mask(data, at, low, high)
    return mask
