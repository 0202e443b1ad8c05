"""Compile the commands' kernels ahead of time, by running each job on made-up rows."""

import random
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from docterm.counts.statistics import TermStatistics
from docterm.files.writers import table_writer
from docterm.jobs.contrast import contrast_file
from docterm.jobs.data_file import DataFile
from docterm.jobs.duplicates import duplicates_file
from docterm.jobs.evaluating import evaluate_file
from docterm.jobs.explaining import explain_texts
from docterm.jobs.glossary import documented
from docterm.jobs.keywords import keywords_file
from docterm.jobs.matching import match_files
from docterm.jobs.predicting import predict_file
from docterm.jobs.searching import search_file
from docterm.jobs.topics import topics_file
from docterm.jobs.training import train_file
from docterm.jobs.vectorizing import vectorize_file
from docterm.runtime.jit import on_compile
from docterm.runtime.kernel_cache import cache_folder
from docterm.runtime.listener import SILENT, Listener
from docterm.similarity.index import Index
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

_WORDS = "card Lost isn't 3.50 naïve cafe\u0301 Straße 退款 บัตร 🙂 refund, late! running the"
_ROWS = 400
# The solver has a kernel for each width of a block of classes, and many classes stay sparse.
_CLASS_COUNTS = (2, 3, 6, 130)
_VECTORIZERS: list[dict[str, Any]] = [
    {},
    {"ngram_range": (1, 2), "min_df": 2, "dtype": "float32", "tf": "log"},
    {"stop_words": "english", "stem": "english", "strip_accents": "unicode", "tf": "bm25"},
    {"analyzer": "char", "ngram_range": (2, 3)},
    {"analyzer": "char_wb", "ngram_range": (2, 3), "n_features": 64},
    {"use_idf": False, "norm": None, "dtype": "int64", "token_pattern": r"\w+"},
    {"use_idf": False, "norm": None, "dtype": "int32", "tf": "binary"},
]
_INDEXES: list[dict[str, Any]] = [
    {"scoring": scoring, "dtype": dtype}
    for scoring in ("bm25", "lsa")
    for dtype in ("float64", "float32")
]


@documented
def warm_up(listener: Listener = SILENT) -> bool:
    """Compile every kernel that a command may need, and return whether any was not yet cached."""
    compiled: list[None] = []
    with tempfile.TemporaryDirectory() as folder, on_compile(lambda: compiled.append(None)):
        for name, job in _jobs(Path(folder)):
            listener.stage(f"Preparing {name}")
            job()
            if compiled:
                _check_cache_is_writable()
    return bool(compiled)


def _check_cache_is_writable() -> None:
    if folder := cache_folder():
        with suppress(OSError), tempfile.TemporaryFile(dir=folder):
            return
    raise ValueError(
        f"Some kernels are not compiled yet, and cannot be kept in {folder or 'a home folder'}. "
        "Set DOCTERM_CACHE_DIR to a folder that you can write to."
    )


def _jobs(folder: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    path, saved = folder / "rows.parquet", folder / "saved.docterm"
    with table_writer(path) as write:
        write(_made_up_rows())
    data = DataFile(path, "text")
    for options in _VECTORIZERS:
        job = partial(vectorize_file, data, folder / "matrix.npz")
        yield "vectorize", partial(job, options, save_to=saved)
        yield "vectorize", partial(job, vectorizer=saved)
        yield "keywords", partial(keywords_file, data, None, options)
    yield "the library", _use_the_library
    labels = (*map("of_{}".format, _CLASS_COUNTS), "several")
    models: list[tuple[DataFile, dict[str, Any]]] = [
        *((DataFile(path, "text", label), {}) for label in labels),
        (data, {"target": "number"}),
        (DataFile(path, "text", "of_2"), {"with_columns": ["of_3", "number"]}),
    ]
    for labelled, options in models:
        yield "train", partial(train_file, labelled, saved, **options, report=folder / "page.html")
        yield "evaluate", partial(evaluate_file, saved, labelled, target=options.get("target"))
        yield "predict", partial(predict_file, saved, data, None)
        yield (
            "explain",
            partial(explain_texts, saved, data if "with_columns" in options else [_WORDS]),
        )
    for options in _INDEXES:
        yield "search", partial(search_file, data, [_WORDS], None, options, save_to=saved)
        yield "search", partial(search_file, DataFile(saved), [_WORDS])
    yield "duplicates", partial(duplicates_file, data, None)
    yield "duplicates", partial(duplicates_file, data, None, drop=True, min_score=0.9)
    yield "duplicates", partial(duplicates_file, data, None, by="spelling")
    yield "match", partial(match_files, data, data, None)
    yield "topics", partial(topics_file, data, report=folder / "page.html")
    yield "contrast", partial(contrast_file, DataFile(path, "text", "of_2"), None)


def _use_the_library() -> None:
    """What only Python calls reach, or only a file with millions of terms."""
    texts = _WORDS.split()
    vectorizer = Vectorizer.create(Settings.of(rules="sklearn"))
    _ = vectorizer.count(texts) + vectorizer.count(texts)
    TermStatistics.of_matrix(vectorizer.fit_transform(texts)[1])
    for options in _INDEXES[:2]:
        Index(**options).fit(texts).explain(texts[0], 0)


def _made_up_rows() -> pa.Table:
    choose, words, rows = random.Random(0).choices, _WORDS.split(), range(_ROWS)
    labels = {f"of_{n}": [f"c{row % n}" for row in rows] for n in _CLASS_COUNTS}
    texts = [
        " ".join([*choose(words, k=12), *(f"{name}{own[row]}" for name, own in labels.items())])
        + f" n{row}"
        for row in rows[2:]
    ]
    texts = [f"{texts[0]} again", texts[1], *texts]
    several = [[f"a{row % 2}", f"b{row % 3}"] for row in rows]
    numbers = [row % 6 + row / _ROWS for row in rows]
    return pa.table({"text": texts, **labels, "several": several, "number": numbers})
