"""Chunks of documents become batches of strings or token lists, of a bounded size."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from docterm.batches.arrow_text import first_not_utf8
from docterm.batches.strings import Strings, TokenLists, offsets_of
from docterm.runtime import limits
from docterm.schema.cells import is_missing

Batch: TypeAlias = Strings | TokenLists

BATCH_BYTES = 2**20
_JOINER = "\0"
_TOKEN_LIST = (list, tuple, np.ndarray)


class NonTextTokenError(TypeError):
    """A token is not a string."""


def from_arrow(array: Any, first_row: int = 0) -> Batch | None:
    """The batch that an Arrow array holds, or `None` if it holds no text."""
    import pyarrow as pa

    if _is_text(array.type):
        strings = Strings.from_arrow(array)
        if (row := first_not_utf8(strings)) is not None:
            raise _not_utf8(first_row + row)
        return strings
    is_list = pa.types.is_list(array.type) or pa.types.is_large_list(array.type)
    if is_list and _is_text(array.type.value_type) and not (tokens := array.flatten()).null_count:
        lengths = array.value_lengths().fill_null(0).to_numpy()
        lists = TokenLists(Strings.from_arrow(tokens), offsets_of(lengths))
        if (token := first_not_utf8(lists.tokens)) is not None:
            raise _not_utf8(first_row + int(np.searchsorted(lists.rows, token, "right")) - 1)
        return lists
    return None


def _not_utf8(row: int) -> ValueError:
    return ValueError(
        f"The text in row {row} of the Arrow column is not valid UTF-8. Cast the column to "
        "binary, and pass its encoding, or decode_error='replace'."
    )


def from_objects(documents: list[Any], first_row: int) -> Batch:
    """Texts, or lists of tokens. A missing document is an empty one, so rows stay aligned."""
    present = next((document for document in documents if not is_missing(document)), "")
    if isinstance(present, _TOKEN_LIST):
        return token_lists(_filled(documents, _TOKEN_LIST, (), first_row), first_row)
    return Strings.from_list(texts(documents, first_row))


def texts(documents: list[Any], first_row: int) -> list[str]:
    return _filled(documents, (str,), "", first_row)


def token_lists(documents: Iterable[Any], first_row: int, folded: bool = False) -> TokenLists:
    """Each document's tokens are joined at once, so that they are freed while still in cache."""
    joined, counts, set_aside = [], [], {}
    for row, given in enumerate(documents):
        tokens = given if type(given) is list else [] if given is None else list(given)
        counts.append(len(tokens))
        if tokens:
            joined.append(_joined(tokens, first_row + row))
            if joined[-1].count(_JOINER) >= len(tokens):  # it is in a token, so it marks no ends
                joined[-1], set_aside[row] = _JOINER * (len(tokens) - 1), tokens
    rows = offsets_of(counts)
    strings = Strings.from_joined(_JOINER.join([*joined, ""]) if joined else "", _JOINER)
    if set_aside:
        every = strings.to_list()
        for row, tokens in set_aside.items():
            every[rows[row] : rows[row + 1]] = tokens
        strings = Strings.encode(every)
    return TokenLists(strings, rows, folded)


def _joined(tokens: list[Any], row: int) -> str:
    try:
        return _JOINER.join(tokens)
    except TypeError:
        kind = next(type(token).__name__ for token in tokens if not isinstance(token, str))
        raise NonTextTokenError(
            f"A token in row {row} has type {kind}. Convert tokens with str()."
        ) from None


def cut(batch: Batch, first_row: int, batch_bytes: int) -> list[Batch]:
    """Split a batch between documents into even parts of about `batch_bytes`."""
    offsets = batch.offsets
    size = offsets.item(-1) - offsets.item(0)
    if size <= 1.5 * batch_bytes and size <= limits.MAX_DOCUMENT_BYTES:
        return [batch]
    lengths = np.diff(offsets)
    if lengths.max() > limits.MAX_DOCUMENT_BYTES:
        raise ValueError(
            f"The document in row {first_row + lengths.argmax()} has {lengths.max():,} bytes; the "
            f"limit is {limits.MAX_DOCUMENT_BYTES:,}. Split it into several documents."
        )
    parts = round(size / batch_bytes)
    part_of_row = (offsets[:-1] - offsets[0]) * parts // (size + 1)
    starts = [0, *(np.flatnonzero(np.diff(part_of_row)) + 1).tolist()]
    return [batch[start:end] for start, end in zip(starts, [*starts[1:], len(batch)], strict=True)]


def _is_text(kind: Any) -> bool:
    import pyarrow as pa

    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _filled(documents: list[Any], kinds: tuple[type, ...], empty: Any, first_row: int) -> list[Any]:
    if set(map(type, documents)).issubset(kinds):
        return documents
    for row, document in enumerate(documents, first_row):
        if not isinstance(document, kinds) and not is_missing(document):
            expected = "text" if empty == "" else "a list of tokens, as other rows are"
            raise TypeError(
                f"The document in row {row} has type {type(document).__name__}, not {expected}. "
                "Convert it, or use None for a missing text."
            )
    return [document if isinstance(document, kinds) else empty for document in documents]
