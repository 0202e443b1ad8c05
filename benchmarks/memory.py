"""A whole process's peak above its text, for word 1-2-grams, with the library's imports."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Run, header, ratio, row


def main(run: Run) -> None:
    header("Library", "Matrix", "Peak above the text", "Ratio")
    path = next(path for path in run.files() if path.suffix == ".parquet")
    _measure_apart("docterm", path)  # so that no measured process compiles
    peaks = []
    for module in ("sklearn.feature_extraction.text", "docterm", "docterm.compat"):
        matrix, peak = _measure_apart(module, path)
        peaks.append(peak)
        row(module, f"{matrix / 1e6:.0f} MB", f"{peak / 1e6:.0f} MB", ratio(peaks[0], peak))


def status_bytes(field: str) -> int:
    """A figure of this process from Linux, such as VmHWM, its peak resident memory."""
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _measure_apart(module: str, path: Path) -> tuple[int, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, module, path).result()


def _measure(module: str, path: Path) -> tuple[int, int]:
    import pandas as pd

    texts = pd.read_parquet(path).text.tolist()
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = status_bytes("VmRSS")
    matrix = import_module(module).TfidfVectorizer(ngram_range=(1, 2)).fit_transform(texts)
    return matrix.data.nbytes + matrix.indices.nbytes, status_bytes("VmHWM") - before
