"""Each feature through each interface, on some rows and on ten times as many."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import docterm
from benchmarks.harness import Run, duration, header, row
from docterm.cluster.scheduling import connect

_ROWS, _PARTITIONS, _QUERIES = (5_000, 50_000), 4, 200
FORMS: dict[str, Callable[[list[Any]], Any]] = {
    "list": list,
    "Arrow": pa.array,
    "pandas": pd.Series,
    "Polars": pl.Series,
}
COMMANDS = {
    "fit_transform": "vectorize rows.parquet -o out.npz",
    "transform": "vectorize rows.parquet -o out.npz --vectorizer words.docterm",
    "fit a number": "train rows.parquet --target number",
    "classify": "predict model.docterm rows.parquet -o out.parquet",
    "predict a number": "predict number.docterm rows.parquet -o out.parquet",
    "evaluate": "train rows.parquet",
    "topics": "topics rows.parquet -k 10",
    "contrast": "contrast rows.parquet --label label -o out.parquet",
    "keywords": "keywords rows.parquet -o out.parquet",
    "duplicates": "duplicates rows.parquet -o out.parquet",
    "search": "search rows.parquet thanks",
    "match": "match few.parquet rows.parquet -o out.parquet",
}
ON_DASK = ("fit_transform", "transform", "fit", "fit a number", "predict", "predict a number")


def main(run: Run) -> None:
    """On the smallest labelled set that has enough rows. A row's first label is its class."""
    tables = (docterm.read(path).drop_null() for path in reversed(run.files()))
    table = next(t for t in tables if "label" in t.column_names and len(t) >= _ROWS[-1])
    table = table.take(np.random.default_rng(0).permutation(len(table)))
    header("Feature", "Rows", *FORMS, "command", "Dask")
    with tempfile.TemporaryDirectory() as folder, connect("local"):
        for rows in _ROWS:
            _time_all(run, Path(folder), table[:rows])


def _time_all(run: Run, folder: Path, table: pa.Table) -> None:
    texts, given = table["text"].to_pylist(), table["label"].to_pylist()
    labels = [label[0] if isinstance(label, list) else label for label in given]
    numbers = np.unique(labels, return_inverse=True)[1] + np.log1p(list(map(len, texts)))
    columns = {"text": texts, "label": labels, "number": numbers.tolist()}
    pq.write_table(pa.table(columns), folder / "rows.parquet")
    pq.write_table(table[:_QUERIES], folder / "few.parquet")
    inputs = [{name: make(own) for name, own in columns.items()} for make in FORMS.values()]
    frame = dd.from_pandas(pd.DataFrame(columns), npartitions=_PARTITIONS).persist()
    for name, feature in _features(folder, columns).items():
        if not run.wants(name):
            continue
        calls = {form: partial(feature, own) for form, own in zip(FORMS, inputs, strict=True)}
        if name in COMMANDS:
            calls["command"] = partial(_command, folder, COMMANDS[name])
        if name in ON_DASK:
            calls["Dask"] = partial(_computed, feature, frame)
        for call in calls.values():
            call()
        times = dict(zip(calls, map(duration, run.medians(*calls.values())), strict=True))
        row(name, f"{len(texts):,}", *(times.get(n, "") for n in (*FORMS, "command", "Dask")))


def _features(folder: Path, columns: dict[str, Any]) -> dict[str, Callable[[Any], Any]]:
    texts, few = columns["text"], columns["text"][:_QUERIES]
    words = docterm.TfidfVectorizer().fit(texts)
    model = docterm.TextClassifier().fit(texts, columns["label"])
    number = docterm.TextRegressor().fit(texts, columns["number"])
    for name, fitted in (("words", words), ("model", model), ("number", number)):
        fitted.save(folder / f"{name}.docterm")
    return {
        "fit_transform": lambda c: docterm.TfidfVectorizer().fit_transform(c["text"]),
        "transform": lambda c: words.transform(c["text"]),
        "fit": lambda c: docterm.TextClassifier().fit(c["text"], c["label"]),
        "fit a number": lambda c: docterm.TextRegressor().fit(c["text"], c["number"]),
        "predict": lambda c: model.predict(c["text"]),
        "classify": lambda c: model.classify(c["text"]),
        "predict a number": lambda c: number.predict(c["text"]),
        "evaluate": lambda c: docterm.evaluate(c["text"], c["label"]),
        "topics": lambda c: docterm.topics(c["text"], 10),
        "contrast": lambda c: docterm.contrast(c["text"], c["label"]),
        "keywords": lambda c: words.keywords(c["text"]),
        "duplicates": lambda c: docterm.duplicates(c["text"]),
        "search": lambda c: docterm.Index().fit(c["text"]).search(few),
        "match": lambda c: docterm.match(few, c["text"]),
    }


def _computed(feature: Callable[[Any], Any], frame: Any) -> Any:
    result = feature(frame)
    return result.compute() if hasattr(result, "compute") else result


def _command(folder: Path, arguments: str) -> None:
    command = [sys.executable, "-m", "docterm", *arguments.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
