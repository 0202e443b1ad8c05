"""Memory that really goes back to the system when it is freed.

The C allocator keeps freed arrays of a batch's size for later, so a matrix would be built beside
the space of all the batches that it came from.
"""

import ctypes
import mmap
import threading
from contextlib import suppress

import numpy as np

from docterm.runtime.arrays import Array

_SLAB_BYTES = 8 * 2**20
_ALIGNMENT = 64
_WORTH_RELEASING = 2**20


class Shelf:
    """Keeps batches' arrays side by side in slabs, each freed with its last array.

    A slab takes large pages, so filling it also costs far fewer page faults.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept = 0
        self._room = np.empty(0, np.uint8)

    def keep(self, array: Array) -> Array:
        """A vector equal to `array`. A small corpus's stay where they are."""
        with self._lock:
            self._kept += (size := array.nbytes)
            if self._kept < _SLAB_BYTES or size > _SLAB_BYTES // 2:
                return array
            if size > len(self._room):
                self._room = _new_slab()
            own, self._room = self._room[:size], self._room[size + (-size % _ALIGNMENT) :]
        copy = own.view(array.dtype)
        copy[:] = array
        return copy


def release_freed_memory(terms: int) -> None:
    """After a step over many terms, have the allocator give back what it is keeping."""
    if terms >= _WORTH_RELEASING:
        with suppress(AttributeError, OSError, TypeError):  # only glibc has it, or needs it
            ctypes.CDLL(None).malloc_trim(0)


def _new_slab() -> Array:
    try:
        pages = mmap.mmap(-1, _SLAB_BYTES, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError(f"No memory is left for the batches ({error}).") from None
    with suppress(AttributeError, OSError):  # only Linux has large pages on request
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)
