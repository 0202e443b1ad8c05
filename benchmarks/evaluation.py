"""What evaluating costs, whether its intervals hold, and how many wrong labels it finds."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.metrics import f1_score

import docterm
from benchmarks.harness import Run, duration, header, ratio, row

_TIMED = ("trec", "sst2", "tweet_emotion", "ag_news_7600", "banking77", "imdb")
_DRAWN = (("sst2", 200), ("banking77", 300), ("trec", 300), ("tweet_emotion", 1000))
_DRAWS = 40
_CHANGED = 0.05
_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_COMMAND = [sys.executable, "-m", "docterm"]


def main(run: Run) -> None:
    """Rows: `speed SET`, `intervals SET`, `suspects SET`, `loops`, `encoder` and `gigabyte`."""
    files = {path.stem: path for path in run.files()}

    def wanted(part: str, name: str) -> bool:
        return name in files and run.wants(f"{part} {name}")

    header("Set", "Fit", "Evaluate", "× fit")
    for name in _TIMED:
        if wanted("speed", name):
            _speed(run, name, *_rows(files[name]))
    print()
    header("Draws from", "Rows", "Accuracy held", "Its width", "Macro-F1 held")
    for name, size in _DRAWN:
        if wanted("intervals", name):
            row(name, size, *_coverage(*_rows(files[name]), size))
    print()
    header("Figure", "Measured")
    for name in ("banking77", "trec", "ag_news_7600"):
        if wanted("suspects", name):
            row(f"{name}: changed labels in the top 5%", _suspects(*_rows(files[name])))
    if wanted("loops", "trec"):
        row("two loops at once, over the same with one BLAS thread", _loops(files["trec"]))
    if wanted("encoder", "banking77") and importlib.util.find_spec("sentence_transformers"):
        row("train --encoder on banking77, over encoding once", _encoder(files["banking77"]))
    if wanted("gigabyte", "imdb"):
        row("peak of train on 1 GB of reviews", _gigabyte(files["imdb"]))


def _rows(path: Path) -> tuple[list[str], list[Any]]:
    table = pq.read_table(path, filters=[("split", "=", "train")])
    return table["text"].to_pylist(), table["label"].to_pylist()


def _speed(run: Run, name: str, texts: list[str], labels: list[Any]) -> None:
    repr(docterm.evaluate(texts[::10], labels[::10]))
    fit, whole = run.medians(
        lambda: docterm.TextClassifier().fit(texts, labels),
        lambda: repr(docterm.evaluate(texts, labels)),
    )
    row(name, duration(fit), duration(whole), ratio(whole, fit))


def _coverage(texts: list[str], labels: list[Any], size: int) -> tuple[str, ...]:
    """Each draw's intervals against its final model's score on up to 4,000 other rows."""
    X, y = np.array(texts, object), np.array(labels, object)
    accuracies, f1s, widths = [], [], []
    for seed in range(_DRAWS):
        drawn, rest = np.split(
            np.random.default_rng(seed).permutation(len(X))[: size + 4000], [size]
        )
        result = docterm.evaluate(X[drawn], y[drawn])
        predicted = docterm.TextClassifier().fit(X[drawn], y[drawn]).predict(X[rest])
        low, high = result.accuracy_interval
        accuracies.append(low <= np.mean(predicted == y[rest]) <= high)
        widths.append(high - low)
        if interval := result.macro_f1_interval:
            f1s.append(
                interval.low <= f1_score(y[rest], predicted, average="macro") <= interval.high
            )
    held = (f"{sum(each)} of {len(each)}" if each else "no interval" for each in (accuracies, f1s))
    return next(held), f"{100 * np.mean(widths):.1f}", next(held)


def _suspects(texts: list[str], labels: list[Any]) -> str:
    """The mean of three draws, each of which moves a label to another class at random."""
    classes, codes = np.unique(labels, return_inverse=True)
    count, shares = round(_CHANGED * len(codes)), []
    for seed in range(3):
        random, given = np.random.default_rng(seed), codes.copy()
        changed = random.choice(len(codes), count, replace=False)
        given[changed] = (codes[changed] + random.integers(1, len(classes), count)) % len(classes)
        shares.append(np.isin(docterm.suspects(texts, given)["row"][:count], changed).mean())
    return f"{np.mean(shares):.1%}"


def _loops(path: Path) -> str:
    code = (
        f"import docterm; rows = docterm.read({str(path)!r})\n"
        "for _ in range(10): docterm.evaluate(rows['text'], rows['label'])"
    )

    def seconds(**variables: str) -> float:
        environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"}
        start = time.perf_counter()
        loops = [
            subprocess.Popen([sys.executable, "-c", code], env=environment | variables)
            for _ in range(2)
        ]
        assert [loop.wait() for loop in loops] == [0, 0]
        return time.perf_counter() - start

    return ratio(seconds(), seconds(OPENBLAS_NUM_THREADS="1"))


def _encoder(path: Path) -> str:
    """Both are whole processes, so both import PyTorch and open the model."""
    code = (
        "import docterm; from sentence_transformers import SentenceTransformer\n"
        f"SentenceTransformer({_ENCODER!r}).encode(docterm.read({str(path)!r})['text'].to_pylist())"
    )
    once = _finished([sys.executable, "-c", code])[0]
    whole = _finished([*_COMMAND, "train", str(path), "--encoder", _ENCODER])[0]
    return f"{duration(whole)} over {duration(once)}: {whole / once:.2f}×"


def _gigabyte(path: Path) -> str:
    """Each text is the halves of two reviews of one class, so that none is a copy."""
    table, random, written = pq.read_table(path), np.random.default_rng(0), 0
    texts, labels = table["text"].to_pylist(), np.array(table["label"].to_pylist())
    with tempfile.TemporaryDirectory() as folder:
        big = Path(folder, "big.parquet")
        with pq.ParquetWriter(big, pa.schema({"text": pa.string(), "label": pa.string()})) as file:
            while written < 1e9:
                for label in np.unique(labels):
                    pairs = random.choice(np.flatnonzero(labels == label), (5000, 2)).tolist()
                    mixed = [
                        texts[a][: len(texts[a]) // 2] + texts[b][len(texts[b]) // 2 :]
                        for a, b in pairs
                    ]
                    file.write_table(pa.table({"text": mixed, "label": [str(label)] * len(mixed)}))
                    written += sum(map(len, mixed))
        seconds, peak = _finished([*_COMMAND, "train", str(big), "-o", f"{folder}/big.docterm"])
    return f"{peak / 1e9:.1f} GB in {duration(seconds)}"


def _finished(command: list[str]) -> tuple[float, int]:
    """Its seconds, and its peak in bytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, 1024 * usage.ru_maxrss
