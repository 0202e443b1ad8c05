"""Many strings in two arrays, as Arrow lays them out."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from docterm.runtime.arrays import Array
from docterm.storage.model_file import State, checked_array, require

_WORTH_ARROW = 32  # for fewer strings, Arrow's call costs more than it saves
_WORTH_DECODING_BY_ARROW = 200
# Lone surrogates are legal in `str`, so they pass through as three bytes each.
_ERRORS = "surrogatepass"


@dataclass(slots=True)
class Strings:
    """String `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`."""

    data: Array
    offsets: Array

    @staticmethod
    def from_list(strings: Sequence[str]) -> Strings:
        if len(strings) >= _WORTH_ARROW:
            import pyarrow as pa

            with suppress(UnicodeError, pa.ArrowException):
                array = pa.array(strings, pa.large_string())
                if not array.null_count:
                    return Strings.from_arrow(array)
        return Strings.encode(strings)

    @staticmethod
    def encode(strings: Sequence[str]) -> Strings:
        """As `from_list`, but for few strings, or any with lone surrogates, which Arrow refuses."""
        return Strings.from_bytes([str.encode(string, "utf-8", _ERRORS) for string in strings])

    @staticmethod
    def from_joined(text: str, terminator: str) -> Strings:
        """The strings that each end with this ASCII character."""
        encoded, mark = text.encode("utf-8", _ERRORS), terminator.encode()
        ends = np.flatnonzero(np.frombuffer(encoded, np.uint8) == mark[0])
        offsets = np.append(0, ends - np.arange(len(ends)))
        return Strings(np.frombuffer(encoded.translate(None, mark), np.uint8), offsets)

    @staticmethod
    def from_bytes(encoded: Sequence[bytes]) -> Strings:
        offsets = np.array([0, *accumulate(map(len, encoded))], np.int64)
        return Strings(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    @staticmethod
    def from_arrow(array: Any) -> Strings:
        """View an Arrow string array without copying its text. A null is an empty string."""
        import pyarrow as pa

        if array.type not in (pa.string(), pa.large_string()):
            if pa.types.is_dictionary(array.type):
                array = array.dictionary.cast(pa.large_string()).take(array.indices)
            array = array.cast(pa.large_string())
        if array.null_count:
            array = array.fill_null("")
        if not len(array):
            return Strings.from_list([])
        _, offset_buffer, data_buffer = array.buffers()
        width = np.dtype(np.int32 if array.type == pa.string() else np.int64)
        offsets = np.frombuffer(offset_buffer, width, len(array) + 1, array.offset * width.itemsize)
        data = np.frombuffer(data_buffer or b"", np.uint8)
        data.flags.writeable = False  # one array type, so that kernels compile once
        strings = Strings(data, offsets.astype(np.int64))
        if not strings.is_well_formed():
            raise ValueError("The Arrow column has offsets outside its data. Rebuild the column.")
        return strings

    @staticmethod
    def from_state(state: State) -> Strings:
        data = checked_array(state, "data", np.uint8, None)
        lengths = checked_array(state, "lengths", np.uint32, None)
        strings = Strings(data, offsets_of(lengths))
        require(strings.is_well_formed(), "string lengths")
        str(data.data, "utf-8", _ERRORS)
        starts = strings.offsets[strings.offsets < len(data)]
        require(not ((data[starts] & 0xC0) == 0x80).any(), "string lengths")  # inside a character
        return strings

    @staticmethod
    def concatenate(parts: Sequence[Strings], padding: int = 0) -> Strings:
        """`padding` bytes follow the text."""
        texts = [part.text for part in parts]
        offsets = np.zeros(sum(map(len, parts)) + 1, np.int64)
        row = 0
        for part in parts:
            own = offsets[row : row + len(part) + 1]
            np.add(part.offsets, own[0] - part.offsets[0], out=own)
            row += len(part)
        return Strings(np.concatenate([*texts, np.zeros(padding, np.uint8)]), offsets)

    def __reduce__(self) -> tuple[Any, ...]:
        # The bytes around the text may be other strings, or whatever memory held before.
        return Strings, (self.text, self.offsets - self.offsets[0])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Strings):
            return NotImplemented
        return np.array_equal(self.lengths, other.lengths) and np.array_equal(self.text, other.text)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: slice) -> Strings:
        start, stop, _ = rows.indices(len(self))
        return Strings(self.data, self.offsets[start : stop + 1])

    @property
    def text(self) -> Array:
        return self.data[self.offsets[0] : self.offsets[-1]]

    @property
    def lengths(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def is_well_formed(self) -> bool:
        in_range = self.offsets[0] >= 0 and self.offsets[-1] <= len(self.data)
        return bool(in_range and (self.offsets[1:] >= self.offsets[:-1]).all())

    def to_state(self) -> State:
        return {"data": self.text, "lengths": self.lengths.astype(np.uint32)}

    def to_arrow(self) -> Any:
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers)

    def to_list(self) -> list[str]:
        if len(self) >= _WORTH_DECODING_BY_ARROW:
            import pyarrow as pa

            with suppress(UnicodeError, pa.ArrowException):
                strings: list[str] = self.to_arrow().to_numpy(zero_copy_only=False).tolist()
                return strings
        text = self.text.tobytes()
        edges = pairwise((self.offsets - self.offsets[0]).tolist())
        if text.isascii():
            decoded = text.decode()
            return [decoded[start:end] for start, end in edges]
        return [text[start:end].decode("utf-8", _ERRORS) for start, end in edges]


@dataclass(slots=True)
class TokenLists:
    """Document `i` is `tokens[rows[i]:rows[i + 1]]`."""

    tokens: Strings
    rows: Array
    folded: bool = False

    def __len__(self) -> int:
        return len(self.rows) - 1

    def __getitem__(self, documents: slice) -> TokenLists:
        start, stop, _ = documents.indices(len(self))
        rows = self.rows[start : stop + 1]
        return TokenLists(self.tokens[rows[0] : rows[-1]], rows - rows[0], self.folded)

    @property
    def offsets(self) -> Array:
        """Where each document starts, were its tokens written out with a space after each."""
        return np.asarray(self.tokens.offsets[self.rows] + self.rows)


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    """Zero, then the running total."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets
