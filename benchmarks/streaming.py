"""`docterm vectorize` on 5 GB of text whose vocabulary keeps growing, under a 2 GB memory cap."""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import docterm
from benchmarks.commands import peak_and_output
from benchmarks.harness import Run, duration, header, row

_TEXT_BYTES = 5 * 10**9
_MEMORY_CAP = 2 * 10**9
_TEXT_BYTES_PER_NEW_WORD = 500
WORK = {"min_df=2": ["--min-df", "2"], "hashing": ["--n-features", str(2**20)], "every term": []}


def main(run: Run) -> None:
    header("Options", "Rows", "Terms seen", "Columns", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_corpus(docterm.read(run.files()[0])["text"].drop_null(), folder / "rows.parquet")
        for work in filter(run.wants, WORK):
            command = [sys.executable, "-m", "docterm", "vectorize", "rows.parquet", "-o", "shards"]
            command += ["--shard-rows", "200000", "--dtype", "float32", "--json", *WORK[work]]
            start = time.perf_counter()
            peak, output = peak_and_output(folder, command, preexec_fn=_cap_memory)
            seconds, found = time.perf_counter() - start, json.loads(output)
            seen = (
                "" if work == "hashing" else f"{found['columns'] + sum(found['pruned'].values()):,}"
            )
            sizes = f"{found['documents']:,}", seen, f"{found['columns']:,}"
            row(work, *sizes, duration(seconds), f"{peak / 1e6:.0f} MB")


def _cap_memory() -> None:
    """This caps all writable memory, touched or not, so it is stricter than a container's limit."""
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))


def _write_corpus(texts: pa.ChunkedArray, path: Path) -> None:
    """The texts over and over, each time with words that have not occurred before."""
    random, written = np.random.default_rng(0), 0
    new_words = max(round(texts.nbytes / len(texts) / _TEXT_BYTES_PER_NEW_WORD), 1)
    with pq.ParquetWriter(path, pa.schema({"text": pa.string()}), use_dictionary=False) as writer:
        while written < _TEXT_BYTES:
            words = (
                pa.array(each).cast("string")
                for each in random.integers(10**12, size=(new_words, len(texts)))
            )
            rows = pc.binary_join_element_wise(texts, *words, " ")
            writer.write_table(pa.table({"text": rows}), row_group_size=10_000)
            written += rows.nbytes
