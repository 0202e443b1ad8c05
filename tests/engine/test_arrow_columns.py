import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import docterm
from docterm import compat
from docterm.batches.arrow_text import first_not_utf8
from docterm.batches.containers import as_list, chunks, take_rows
from docterm.batches.strings import Strings

EDGE_BYTES = b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
pieces = st.one_of(
    st.lists(st.sampled_from(EDGE_BYTES), max_size=4).map(bytes),
    st.text().map(str.encode),
    st.integers(55, 66).map(lambda count: b"a" * count),
)


def unchecked(rows):
    return pa.array(rows, pa.binary()).view(pa.string())


def is_utf8(row):
    return row.decode(errors="ignore").encode() == row


@given(st.lists(st.lists(pieces, max_size=3).map(b"".join), max_size=4))
def test_utf8_is_checked_as_python_checks_it(rows):
    expected = next((number for number, row in enumerate(rows) if not is_utf8(row)), None)
    assert first_not_utf8(Strings.from_bytes(rows)) == expected


def test_every_start_of_a_character_is_checked():
    for first in EDGE_BYTES:
        for second in EDGE_BYTES:
            for rest in (b"", b"\x80", b"\x80\x80"):
                row = b"a" * 62 + bytes([first, second]) + rest
                assert (first_not_utf8(Strings.from_bytes([row])) is None) == is_utf8(row)


@pytest.mark.parametrize("kind", [docterm.TfidfVectorizer, compat.TfidfVectorizer])
@pytest.mark.parametrize("bad", [[b"caf\xe9"], [b"stray \x80"], [b"cut \xc3", b"\xa9 in two"]])
def test_invalid_utf8_is_an_error_that_names_the_row(kind, bad):
    column = pa.chunked_array([pa.array(["fine", "très"]), unchecked([b"fine", *bad])])
    with pytest.raises(ValueError, match=r"row 3 .* not valid UTF-8"):
        kind().fit(column)


def test_invalid_utf8_in_a_list_of_tokens_names_its_row():
    column = pa.ListArray.from_arrays([0, 2, 2, 3], unchecked([b"a", b"b", b"\xff"]))
    with pytest.raises(ValueError, match="row 2 "):
        docterm.CountVectorizer().fit(column)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
@pytest.mark.parametrize("rows", [[], [0, 1, 4], [4, 0, 2, 2, 3, 1]])
def test_rows_are_taken_from_each_chunk(kind, rows):
    parts = [["left out", "a", None], [], ["more than twelve bytes", "é", "d"]]
    column = pa.chunked_array([pa.array(part, kind) for part in parts]).slice(1)
    assert as_list(take_rows(column, np.array(rows, int))) == [column[r].as_py() for r in rows]


def test_a_column_past_two_gibibytes_is_never_joined():
    """Its chunks share one buffer, so it takes little memory."""
    chunk = pa.array(["first", "x" * 2**24, "last"])
    column = pa.chunked_array([chunk] * 200)
    before = pa.default_memory_pool().max_memory()
    assert as_list(take_rows(column, np.array([599, 0, 302]))) == ["last", "first", "last"]
    assert sum(map(len, chunks(column))) == 600
    assert pa.default_memory_pool().max_memory() - before < 2**27
