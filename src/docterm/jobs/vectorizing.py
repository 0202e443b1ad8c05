"""Turn a file into a sparse matrix on disk, in memory that does not follow its rows."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from docterm.cluster.scheduling import Threads, workers
from docterm.counts.columns import Vocabulary
from docterm.counts.matrix import Matrix
from docterm.files.matrices import write_npz, write_parquet, write_terms
from docterm.files.paths import check_model_name, check_outputs, check_suffix
from docterm.files.shards import (
    TERMS_FILE,
    check_shard_folder,
    replacing_folder,
    shard_name,
    shards,
)
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.jobs.reading import Reader
from docterm.runtime.checks import check_choice, check_count
from docterm.runtime.listener import SILENT, Listener
from docterm.storage.atomic import PathLike, atomic_write
from docterm.vectorize.saving import describe, load_vectorizer, save_vectorizer
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer


@dataclass
class MatrixSummary:
    output: str
    terms_file: str | None  # None if the terms are hashed
    columns: int
    pruned: dict[str, int] = field(default_factory=dict)
    documents: int = 0
    entries: int = 0
    empty_rows: int = 0
    shards: int | None = None

    def counting(self, blocks: Iterable[Matrix]) -> Iterator[Matrix]:
        for block in blocks:
            yield block
            self.documents += block.height
            self.entries += len(block.data)
            self.empty_rows += int(np.count_nonzero(np.diff(block.indptr) == 0))


@documented
def vectorize_file(
    data: DataFile,
    output: PathLike,
    options: Mapping[str, Any] | None = None,
    *,
    vectorizer: PathLike | None = None,
    save_to: PathLike | None = None,
    shard_rows: int | None = None,
    format: str | None = None,
    scheduler: str | None = None,
    listener: Listener = SILENT,
) -> MatrixSummary:
    """Fit with `TfidfVectorizer`'s `options`, or use a saved `vectorizer`.

    With `shard_rows`, `output` is a folder. `format` is "npz" or "parquet".
    """
    path = Path(output)
    check_choice("--format", format, (None, "npz", "parquet"))
    format = format or ("parquet" if path.suffix.lower() == ".parquet" else "npz")
    engine = starting_vectorizer(vectorizer, options or {})
    reader = Reader(data, listener)
    inputs = [*reader.paths, vectorizer]
    check_model_name(save_to)
    if shard_rows is None:
        check_suffix(path, "the matrix", [f".{format}"])
        terms_path = path.with_suffix(".terms.txt")
        check_outputs([path, terms_path, save_to], inputs)
    else:
        check_count("--shard-rows", shard_rows)
        terms_path = path / TERMS_FILE
        check_shard_folder(path, [*inputs, save_to])
        check_outputs([save_to], inputs)

    # No file takes its place until the stack unwinds, when all of them are complete.
    with workers(scheduler, listener) as pool, ExitStack() as stack:
        engine = fitted_on(engine, reader, pool)
        columns = engine.fitted.columns
        terms_name = str(terms_path) if isinstance(columns, Vocabulary) else None
        summary = MatrixSummary(str(path), terms_name, engine.width, engine.fitted.pruned)
        blocks = summary.counting(pool.transform(engine, reader.texts("Writing the matrix")))
        folder = None if shard_rows is None else stack.enter_context(replacing_folder(path))
        if isinstance(columns, Vocabulary):
            file = stack.enter_context(atomic_write(folder / TERMS_FILE if folder else terms_path))
            write_terms(file, columns.terms)
            file.flush()
        if folder and shard_rows:
            for number, shard in enumerate(shards(blocks, shard_rows)):
                with (folder / shard_name(number, format)).open("wb") as file:
                    _write(file, shard, engine, format, number * shard_rows, folder)
                summary.shards = number + 1
        else:
            file = stack.enter_context(atomic_write(path))
            _write(file, blocks, engine, format, 0, path.absolute().parent)
        if save_to is not None:
            _save(engine, save_to)
            listener.note(f"Saved the vectoriser to {save_to}.")
    if terms_name is None:
        terms_path.unlink(missing_ok=True)  # an earlier run's terms do not name these columns
    return summary


def starting_vectorizer(saved: PathLike | None, options: Mapping[str, Any]) -> Vectorizer:
    if saved is None:
        return Vectorizer.create(Settings.of(**options))
    refuse_options(options, "vectoriser")
    return load_vectorizer(saved)


def refuse_options(options: Mapping[str, Any], saved_kind: str) -> None:
    if options:
        raise ValueError(
            f"A saved {saved_kind} keeps the options that it was fitted with, so "
            f"{', '.join(options)} cannot be set. Fit a new one to change them."
        )


def fitted_on(vectorizer: Vectorizer, reader: Reader, pool: Threads) -> Vectorizer:
    """A loaded vectoriser is returned as it is, and so is one that only hashes."""
    needs_no_fit = vectorizer.fixed_columns and not vectorizer.settings.weights.needs_statistics
    if vectorizer.given is not None or needs_no_fit:
        return vectorizer
    fitted = vectorizer.plus(pool.count(vectorizer, reader.texts("Counting terms")))
    fitted.check_not_empty()
    return fitted.without_pruned_terms()


def _write(
    file: BinaryIO,
    blocks: Iterable[Matrix],
    vectorizer: Vectorizer,
    format: str,
    first_row: int,
    scratch: Path,
) -> None:
    if format == "npz":
        write_npz(file, blocks, vectorizer.width, vectorizer.settings.dtype, scratch)
    else:
        write_parquet(file, blocks, vectorizer.width, vectorizer.settings.dtype, first_row)


def _save(vectorizer: Vectorizer, path: PathLike) -> None:
    """`docterm.load` opens it as a `TfidfVectorizer` with the options that are not defaults."""
    options, defaults = vectorizer.settings.to_options(), type(vectorizer.settings)().to_options()
    changed = {name: v for name, v in options.items() if repr(v) != repr(defaults[name])}
    save_vectorizer(vectorizer, path, describe("TfidfVectorizer", changed))
