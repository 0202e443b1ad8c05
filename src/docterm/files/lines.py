"""Read one document a line, with or without fastText's `__label__` marks."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import STRING_LIST, is_filled, strings
from docterm.files.decoding import blocks
from docterm.files.sources import Source
from docterm.files.tables import TableStream, string_schema

# A label is a whole token, as in fastText. Many files put a comma after it.
_LABEL = re.compile(r"(?<!\S)__label__(\S+?)(?:\s*,)?(?:\s+|$)", re.ASCII)
_PLAIN_LABEL = re.compile(r"(?:^| )__label__[^\s,;]+,?(?:\s|$)", re.ASCII)


def open_lines(source: Source) -> TableStream:
    source.note("read as one document a line.", warn=False)
    schema = string_schema(["text"])
    return TableStream(
        source,
        schema,
        lambda: (pa.Table.from_arrays([lines], schema=schema) for lines in _lines(source)),
    )


def is_fasttext(head: str) -> bool:
    """Whether the lines have labels that are not just cells of a table."""
    lines = re.split(r"[\r\n]+", head.strip(), maxsplit=100)[:100]
    if _LABEL.search(lines[0]):  # so there is no header, and a tab is a space as in fastText
        return any(_PLAIN_LABEL.search(line.replace("\t", " ")) for line in lines)
    marked = ["__label__" in line and bool(_PLAIN_LABEL.search(line)) for line in lines]
    return 2 * sum(marked) > len(marked)


def open_fasttext(source: Source) -> TableStream:
    # The schema is fixed before the first batch, and any line may be the first with two labels.
    is_multilabel = any(
        pc.match_substring_regex(lines, r"(^|\s)__label__\S.*\s__label__\S").true_count
        for lines in _lines(source)
    )
    label_type = STRING_LIST if is_multilabel else pa.string()
    schema = pa.schema([("text", pa.string()), ("label", label_type)])

    def tables() -> Iterator[pa.Table]:
        for lines in _lines(source):
            pieces = [_LABEL.split(line) for line in lines.to_pylist()]
            texts = strings(["".join(piece[::2]).rstrip() for piece in pieces])
            if is_multilabel:
                labels = pa.array([piece[1::2] or None for piece in pieces], STRING_LIST)
            else:
                labels = strings([piece[1] if len(piece) > 1 else None for piece in pieces])
            yield pa.Table.from_arrays([texts, labels], schema=schema)

    return TableStream(source, schema, tables)


def _lines(source: Source) -> Iterator[pa.Array]:
    blank = 0
    for block in blocks(source):
        text = block.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n").decode()
        lines = pc.utf8_rtrim_whitespace(pc.split_pattern(strings([text]), "\n").flatten())
        kept = lines.filter(is_filled(lines))
        blank += len(lines) - len(kept)
        yield kept
    if blank:
        source.note(f"skipped {blank:,} blank line(s).")
