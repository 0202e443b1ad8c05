"""Read and write UTF-8 inside kernels."""

from docterm.runtime.arrays import Array
from docterm.runtime.intrinsics import signed
from docterm.runtime.jit import inline

CODE_POINTS = 0x110000
_REPLACEMENT = 0xFFFD


@inline
def decode(data: Array, at: int, end: int) -> tuple[int, int]:
    """The code point at `at`, and where the next starts. Bad bytes never lead past `end`."""
    lead = signed(data[at])
    if lead < 0x80:
        return lead, at + 1
    if 0xC2 <= lead < 0xE0 and at + 2 <= end:
        return (lead & 0x1F) << 6 | data[at + 1] & 0x3F, at + 2
    if 0xE0 <= lead < 0xF0 and at + 3 <= end:
        return (lead & 0x0F) << 12 | (data[at + 1] & 0x3F) << 6 | data[at + 2] & 0x3F, at + 3
    if lead >= 0xF0 and at + 4 <= end:
        high = (lead & 0x07) << 18 | (data[at + 1] & 0x3F) << 12
        point = high | (data[at + 2] & 0x3F) << 6 | data[at + 3] & 0x3F
        if point < CODE_POINTS:
            return point, at + 4
    return _REPLACEMENT, at + 1


@inline
def encode(point: int, data: Array, at: int) -> int:
    """Write a code point, and return where the next starts."""
    if point < 0x80:
        data[at] = point
        return at + 1
    if point < 0x800:
        data[at] = 0xC0 | point >> 6
        at += 1
    else:
        if point < 0x10000:
            data[at] = 0xE0 | point >> 12
        else:
            data[at] = 0xF0 | point >> 18
            at += 1
            data[at] = 0x80 | point >> 12 & 0x3F
        data[at + 1] = 0x80 | point >> 6 & 0x3F
        at += 2
    data[at] = 0x80 | point & 0x3F
    return at + 1
