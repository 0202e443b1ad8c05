"""Compile the commands' kernels ahead of time, by running each job on made-up rows."""

import random
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from docterm.files.writers import table_writer
from docterm.inputs.data_file import DataFile
from docterm.jobs.duplicates import duplicates_file
from docterm.jobs.explaining import explain_texts
from docterm.jobs.keywords import keywords_file
from docterm.jobs.matching import match_files
from docterm.jobs.predicting import predict_file
from docterm.jobs.searching import search_file
from docterm.jobs.training import train_file
from docterm.jobs.vectorizing import vectorize_file
from docterm.runtime.jit import on_compile
from docterm.runtime.listener import SILENT, Listener

_WORDS = "card Lost isn't 3.50 naïve cafe\u0301 Straße 退款 บัตร 🙂 refund, late! running the"
_ROWS = 120
_CLASS_COUNTS = (2, 3, 6)  # the solver has a kernel for each width of a block of classes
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


def warm_up(listener: Listener = SILENT) -> bool:
    """Whether anything had to be compiled."""
    compiled: list[None] = []
    with tempfile.TemporaryDirectory() as folder, on_compile(lambda: compiled.append(None)):
        for name, job in _jobs(Path(folder)):
            listener.stage(f"Preparing {name}")
            job()
    return bool(compiled)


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
    for label in (*map("of_{}".format, _CLASS_COUNTS), "several"):
        yield "train", partial(train_file, DataFile(path, "text", label), saved)
        yield "predict", partial(predict_file, saved, data, None)
        yield "explain", partial(explain_texts, saved, [_WORDS])
    for options in _INDEXES:
        yield "search", partial(search_file, data, [_WORDS], None, options, save_to=saved)
        yield "search", partial(search_file, DataFile(saved), [_WORDS])
    yield "duplicates", partial(duplicates_file, data, None)
    yield "match", partial(match_files, data, data, None)


def _made_up_rows() -> pa.Table:
    choose, words = random.Random(0).choices, _WORDS.split()
    texts = [" ".join(choose(words, k=12)) + f" n{row % 50}" for row in range(_ROWS - 2)]
    texts += [f"{texts[0]} again", texts[1]]
    labels = {f"of_{n}": [str(row % n) for row in range(_ROWS)] for n in _CLASS_COUNTS}
    several = [[f"a{row % 2}", f"b{row % 3}"] for row in range(_ROWS)]
    return pa.table({"text": texts, **labels, "several": several})
