"""Peak memory above the text, for word 1-2-grams, each library in a process of its own."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Run, header, ratio, row, texts_of


def main(run: Run) -> None:
    header("Library", "Matrix", "Peak above the text", "Ratio")
    peaks = []
    for module in ("sklearn.feature_extraction.text", "docterm", "docterm.compat"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            matrix, peak = process.submit(_measure, module, run.files()[0]).result()
        peaks.append(peak)
        row(module, f"{matrix / 1e6:.0f} MB", f"{peak / 1e6:.0f} MB", ratio(peaks[0], peak))


def status_bytes(field: str) -> int:
    """A figure of this process from Linux, such as VmHWM, its peak resident memory."""
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def _measure(module: str, path: Path) -> tuple[int, int]:
    texts = texts_of(path)
    vectorizer = import_module(module).TfidfVectorizer(ngram_range=(1, 2))
    vectorizer.fit_transform(texts[:100])
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = status_bytes("VmRSS")
    matrix = vectorizer.fit_transform(texts)
    return matrix.data.nbytes + matrix.indices.nbytes, status_bytes("VmHWM") - before
