"""Read and write UTF-8 inside kernels."""

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import load_word, signed, unsigned
from docterm.runtime.jit import inline

CODE_POINTS = 0x110000
FIRST_LEAD, FIRST_LONG_LEAD = 0xC0, 0xE0  # of a character of two bytes or more; three or more
_REPLACEMENT = 0xFFFD
_PAYLOAD = 0x3F  # the six bits of a code point that a continuation byte carries

# The characters of two bytes, and those bytes as `two_bytes_at` reads them.
TWO_BYTE_POINTS = np.arange(0x80, 0x800)
TWO_BYTES = (0xC0 | (TWO_BYTE_POINTS >> 6)) | ((0x80 | (TWO_BYTE_POINTS & _PAYLOAD)) << 8)


@inline
def two_bytes_at(data: Array, at: int) -> np.uint64:
    pair: np.uint64 = load_word(data, at) & unsigned(0xFFFF)
    return pair


@inline
def is_continuation(byte: int) -> bool:
    return (byte & 0xC0) == 0x80


@inline
def decode(data: Array, at: int, end: int) -> tuple[int, int]:
    """The code point at `at`, and where the next starts. Bad bytes never lead past `end`."""
    lead = signed(data[unsigned(at)])
    if lead < 0x80:
        return lead, at + 1
    if 0xC2 <= lead < 0xE0 and at + 2 <= end:
        second = _payload(data, at + 1)
        if second <= _PAYLOAD:
            return ((lead & 0x1F) << 6) | second, at + 2
    elif 0xE0 <= lead < 0xF0 and at + 3 <= end:
        second, third = _payload(data, at + 1), _payload(data, at + 2)
        if (second | third) <= _PAYLOAD:
            return ((lead & 0x0F) << 12) | (second << 6) | third, at + 3
    elif lead >= 0xF0 and at + 4 <= end:
        second, third = _payload(data, at + 1), _payload(data, at + 2)
        fourth = _payload(data, at + 3)
        point = ((lead & 0x0F) << 18) | (second << 12) | (third << 6) | fourth
        if (second | third | fourth) <= _PAYLOAD and point < CODE_POINTS:
            return point, at + 4
    return _REPLACEMENT, at + 1


@inline
def _payload(data: Array, at: int) -> int:
    """A continuation byte's six bits. Any other byte gives more than `_PAYLOAD`."""
    payload: int = signed(data[unsigned(at)]) ^ 0x80
    return payload


@inline
def encode(point: int, data: Array, at: int) -> int:
    """Write a code point, and return where the next starts."""
    if point < 0x80:
        data[at] = point
        return at + 1
    if point < 0x800:
        data[at] = 0xC0 | (point >> 6)
        at += 1
    else:
        if point < 0x10000:
            data[at] = 0xE0 | (point >> 12)
        else:
            data[at] = 0xF0 | (point >> 18)
            at += 1
            data[at] = 0x80 | ((point >> 12) & _PAYLOAD)
        data[at + 1] = 0x80 | ((point >> 6) & _PAYLOAD)
        at += 2
    data[at] = 0x80 | (point & _PAYLOAD)
    return at + 1
