"""`fit_transform` through each kind of input, at several sizes, and on awkward text."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.feature_extraction import text as sklearn_text

import docterm
from benchmarks.harness import Run, duration, header, ratio, row, texts_of

FORMS: dict[str, Callable[[list[str]], Any]] = {
    "list": list,
    "pandas": pd.Series,
    "Polars": pl.Series,
    "Arrow": pa.array,
    "generator": list,
    "token lists": lambda texts: [text.split() for text in texts],
}
_USUAL_DOCUMENTS = 5000


def main(run: Run) -> None:
    texts = texts_of(run.files()[0])
    header("Input", "scikit-learn", "docterm", "Ratio")
    for count in (10, _USUAL_DOCUMENTS, 10 * _USUAL_DOCUMENTS):
        sample = (texts * (count // len(texts) + 1))[:count]
        for form, make in FORMS.items():
            if run.wants(name := f"{form}, {count:,} documents"):
                _compare(run, name, form, make(sample))
    words = " ".join(texts[:_USUAL_DOCUMENTS]).split()
    awkward = {
        "one 100 MB document": lambda: [
            (" ".join(texts) * (10**8 // sum(map(len, texts)) + 1))[: 10**8]
        ],
        "a million three-word documents": lambda: [
            " ".join(words[start : start + 3])
            for start in (3 * n % len(words) for n in range(10**6))
        ],
        "three million distinct tokens": lambda: [
            " ".join(f"id{n * 2654435761 % 2**32:x}" for n in range(at, at + 100))
            for at in range(0, 3 * 10**6, 100)
        ],
    }
    for name, make in awkward.items():
        if run.wants(name):
            _compare(run, name, "list", make())


def _compare(run: Run, name: str, form: str, documents: Any) -> None:
    def theirs() -> Any:
        options = {"analyzer": list} if form == "token lists" else {}
        plain = documents.to_pylist() if form == "Arrow" else documents
        return sklearn_text.TfidfVectorizer(**options).fit_transform(plain)

    def ours() -> Any:
        given = (text for text in documents) if form == "generator" else documents
        return docterm.TfidfVectorizer().fit_transform(given)

    ours()
    peer, own = run.medians(theirs, ours)
    row(name, duration(peer), duration(own), ratio(peer, own))
