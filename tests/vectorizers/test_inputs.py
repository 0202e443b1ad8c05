import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import assert_same_matrix

from docterm import CountVectorizer, HashingVectorizer, TfidfVectorizer
from docterm.batches.containers import chunks
from docterm.batches.documents import from_arrow
from docterm.runtime import limits

TEXTS = ["Red fox", None, "café fox", ""] * 20
FILLED = [text or "" for text in TEXTS]
TOKENS = [text and text.split() for text in FILLED]
TOKENS = [tokens or None for tokens in TOKENS]


@pytest.mark.parametrize(
    "make",
    [
        lambda: tuple(TEXTS),
        lambda: iter(TEXTS),
        lambda: [text or float("nan") for text in TEXTS],
        lambda: [text and text.encode() for text in TEXTS],
        lambda: np.array(FILLED),
        lambda: np.array(FILLED)[:, None].view(np.matrix),
        lambda: np.array(TEXTS, object).reshape(-1, 1),
        lambda: np.array(FILLED, np.dtypes.StringDType()),
        lambda: pd.Series(TEXTS, index=range(80, 0, -1)),
        lambda: pd.Series(TEXTS, index=["columns", *map(str, range(79))]),
        lambda: pd.Series(TEXTS, dtype=object),
        lambda: pd.Series(TEXTS, dtype="string[python]"),
        lambda: pd.Series(TEXTS, dtype="category"),
        lambda: pd.Series(TEXTS, dtype=pd.ArrowDtype(pa.string())),
        lambda: pd.DataFrame({"review": TEXTS}),
        lambda: pl.Series(TEXTS),
        lambda: pl.Series(TEXTS, dtype=pl.Categorical),
        lambda: pl.DataFrame({"review": TEXTS}),
        lambda: pa.array(["cut off", *TEXTS])[1:],
        lambda: pa.chunked_array([[text] for text in TEXTS] + [[]], pa.large_string()),
        lambda: pa.array(TEXTS).dictionary_encode(),
        lambda: pa.table({"review": TEXTS}),
        lambda: TOKENS,
        lambda: pd.Series(TOKENS),
        lambda: pl.Series(TOKENS),
        lambda: pa.array([["cut"], *TOKENS])[1:],
    ],
)
@pytest.mark.usefixtures("tiny_batches")
def test_every_input_form_gives_the_same_matrix(make):
    vectorizer = TfidfVectorizer(ngram_range=(1, 2))
    expected = vectorizer.fit_transform(FILLED)
    assert_same_matrix(vectorizer.fit_transform(make()), expected)
    assert_same_matrix(vectorizer.transform(make()), expected)


def test_arrow_text_is_not_copied():
    column = pa.array(FILLED, pa.large_string())
    for documents in (column, pd.Series(column, dtype=pd.ArrowDtype(pa.large_string()))):
        assert from_arrow(next(chunks(documents))).data.ctypes.data == column.buffers()[2].address


def test_files_and_encodings(tmp_path):
    (tmp_path / "a").write_bytes("Café".encode("latin-1"))
    by_name = CountVectorizer(input="filename", encoding="latin-1").fit([tmp_path / "a"])
    by_file = CountVectorizer(input="file", decode_error="ignore").fit([io.BytesIO(b"caf\xe9")])
    assert (by_name.vocabulary_, by_file.vocabulary_) == ({"café": 0}, {"caf": 0})
    assert by_name.set_params(input="content").transform(["café"]).nnz == 1


@pytest.mark.parametrize(
    ("documents", "error", "message"),
    [
        ("one text", ValueError, r"Pass a list"),
        (["red fox"] * 99 + [7], TypeError, r"row 99 has type int"),
        (pa.array([1, 2]), TypeError, r"row 0 has type int"),
        ([["red"], ["fox", 2.5]], TypeError, r"row 1 has type float"),
        (["red", ["fox"]], TypeError, r"row 1 has type list"),
        ({"a": "red fox"}, TypeError, r"mapping"),
        (None, TypeError, r"NoneType"),
        (pd.DataFrame({"title": ["a"], "body": ["b"]}), ValueError, r"'title', 'body'"),
        (np.array([["a", "b"]]), ValueError, r"shape \(1, 2\)"),
        ([], ValueError, r"no documents"),
        (["?!"], ValueError, r"0 terms in the 1 document: no words"),
    ],
)
@pytest.mark.usefixtures("tiny_batches")
def test_bad_documents_get_the_cause(documents, error, message):
    with pytest.raises(error, match=message):
        TfidfVectorizer().fit(documents)


def test_a_number_is_not_passed_to_a_tokenizer():
    with pytest.raises(TypeError, match="row 1 has type int"):
        TfidfVectorizer(tokenizer=str.split).fit(["red fox", 7])


def test_an_iterator_that_was_already_read():
    documents = iter(FILLED)
    with pytest.raises(ValueError, match="already read"):
        TfidfVectorizer().fit(documents).transform(documents)


def test_no_documents_give_no_rows():
    assert HashingVectorizer(n_features=8).transform([]).shape == (0, 8)


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 100)
    with pytest.raises(ValueError, match="row 1 has 101 bytes"):
        TfidfVectorizer().fit(["short", "x" * 101])
