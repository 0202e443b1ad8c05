"""Each command as a whole process, beside the scikit-learn script that it replaces."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import psutil
import pyarrow.parquet as pq

import docterm
from benchmarks.harness import Run, duration, header, ratio, row
from docterm.files.writers import table_writer

_SMALL_ROWS = 100
_QUERY = "the best of the year"
_READ = """
import sys, pickle, numpy, pandas, scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer
rows = pandas.read_parquet("rows.parquet")
"""
# The least that does each job. `train` fits once here, where docterm also refits on all rows.
_SCRIPTS = {
    "vectorize": """
vectorizer = TfidfVectorizer()
scipy.sparse.save_npz("theirs.npz", vectorizer.fit_transform(rows.text), compressed=False)
open("theirs.txt", "w", encoding="utf-8").write("\\n".join(vectorizer.get_feature_names_out()))
""",
    "train": """
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
seen, held_out = train_test_split(rows, test_size=0.2, random_state=0)
model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LinearSVC())
print(model.fit(seen.text, seen.label).score(held_out.text, held_out.label))
pickle.dump(model, open("theirs.pickle", "wb"))
""",
    "predict": """
rows["prediction"] = pickle.load(open("theirs.pickle", "rb")).predict(rows.text)
rows.to_csv("theirs.csv")
""",
    "evaluate": """
print(pickle.load(open("theirs.pickle", "rb")).score(rows.text, rows.label))
""",
    "search": f"""
vectorizer = TfidfVectorizer()
scores = vectorizer.fit_transform(rows.text) @ vectorizer.transform([{_QUERY!r}]).T
print(rows.text[numpy.argsort(-scores.toarray().ravel())[:10]])
""",
}
_COMMANDS = {
    "vectorize": ["rows.parquet", "-o", "ours.npz"],
    "train": ["rows.parquet", "-o", "ours.docterm"],
    "predict": ["ours.docterm", "rows.parquet", "-o", "ours.csv"],
    "evaluate": ["ours.docterm", "rows.parquet"],
    "explain": ["ours.docterm", _QUERY],
    "keywords": ["rows.parquet", "-o", "ours.csv"],
    "search": ["rows.parquet", _QUERY],
    "duplicates": ["rows.parquet", "-o", "ours.csv"],
    "match": ["few.parquet", "rows.parquet", "-o", "ours.csv"],
}
_NEED_A_MODEL = ("predict", "evaluate", "explain")


def main(run: Run) -> None:
    largest = run.files()[0]
    table = docterm.read(largest).drop_null()
    few = table.take(list(range(0, len(table), max(1, len(table) // _SMALL_ROWS))))
    header("Command", "Data", "docterm", "scikit-learn", "Ratio")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if run.wants("--help"):
            peer = [sys.executable, "-c", "import sklearn.feature_extraction.text"]
            _compare(run, folder, ("--help", "beside the import alone"), _docterm("--help"), peer)
        pq.write_table(few, folder / "few.parquet")
        for data, rows in ((f"{len(few)} rows", few), (largest.stem, table)):
            pq.write_table(rows, folder / "rows.parquet")
            _time_commands(run, folder, data)
        if run.wants("memory"):
            _peak_memory(folder, table, largest.stem)
        if run.wants("files"):
            _time_files(run, folder, table)


def _time_files(run: Run, folder: Path, table) -> None:
    """Reading and writing in this process, beside pandas. Workbooks are slow, so they get less."""
    import pandas as pd

    print()
    header("Format", "Rows", "Read", "pandas", "Write", "pandas")
    for suffix, name, options in (
        ("csv", "csv", {}),
        ("jsonl", "json", {"orient": "records", "lines": True}),
        ("parquet", "parquet", {}),
        ("xlsx", "excel", {}),
    ):
        rows, path = table[:5000] if suffix == "xlsx" else table, folder / f"file.{suffix}"
        theirs = getattr(rows.to_pandas(), f"to_{name}")
        writes = run.medians(
            partial(_write, rows, path), partial(theirs, folder / f"theirs.{suffix}", **options)
        )
        reads = run.medians(
            partial(docterm.read, path), partial(getattr(pd, f"read_{name}"), path, **options)
        )
        row(suffix, f"{len(rows):,}", *map(duration, reads + writes))


def _write(table, path: Path) -> None:
    with table_writer(path) as write:
        write(table)


def _time_commands(run: Run, folder: Path, data: str) -> None:
    for stale in ("ours.docterm", "theirs.pickle"):
        (folder / stale).unlink(missing_ok=True)
    for command, arguments in _COMMANDS.items():
        if not run.wants(f"{command} {data}"):
            continue
        if command in _NEED_A_MODEL and not (folder / "ours.docterm").exists():
            _execute(folder, _docterm("train", *_COMMANDS["train"]))
            _execute(folder, _script("train"))
        ours = _docterm(command, *arguments)
        _execute(folder, ours)  # compiles whatever is not cached yet
        _compare(run, folder, (command, data), ours, command in _SCRIPTS and _script(command))


def _compare(run: Run, folder: Path, names: tuple[str, str], ours: list, theirs: list) -> None:
    times = run.medians(*(partial(_execute, folder, each) for each in (ours, theirs) if each))
    peer = (duration(times[1]), ratio(times[1], times[0])) if theirs else ("", "")
    row(*names, duration(times[0]), *peer)


def _peak_memory(folder: Path, table, data: str) -> None:
    with pq.ParquetWriter(folder / "tenfold.parquet", table.schema) as writer:
        for _ in range(10):
            writer.write_table(table)
    _execute(folder, _docterm("train", "few.parquet", "-o", "ours.docterm"))
    print()
    header("Peak memory", data, "ten times the rows", "Ratio")
    for command in ("predict", "vectorize", "keywords"):
        peaks = [
            peak_and_output(
                folder, _docterm(command, *(a.replace("rows", name) for a in _COMMANDS[command]))
            )[0]
            for name in ("rows", "tenfold")
        ]
        row(command, *(f"{peak / 1e6:.0f} MB" for peak in peaks), f"{peaks[1] / peaks[0]:.2f}×")


def peak_and_output(folder: Path, command: list, **options) -> tuple[int, bytes]:
    """Sampled, because a child's own high-water mark starts from its parent's."""
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
    )
    peak = 0
    while True:
        try:
            assert process.wait(0.005) == 0, process.stderr.read().decode()
            return peak, process.stdout.read()
        except psutil.TimeoutExpired:
            peak = max(peak, process.memory_info().rss)


def _docterm(*arguments: str) -> list:
    return [sys.executable, "-m", "docterm", *arguments]


def _script(command: str) -> list:
    return [sys.executable, "-c", _READ + _SCRIPTS[command]]


def _execute(folder: Path, command: list) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
