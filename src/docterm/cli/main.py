"""The process: how it starts, and how it ends on a mistake or a signal."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any, TextIO

from docterm.runtime.text import printable

_INTERRUPTED = 130  # as a shell reports it
_FEWER_ROWS = "Use fewer rows or shorter texts, or a machine with more memory."
_FEWER_TERMS = "Keep fewer terms with --min-df or --max-features"
_WAYS_OUT = {
    "train": f"{_FEWER_ROWS} With --scheduler ADDRESS, a Dask cluster holds the features.",
    "vectorize": f"{_FEWER_TERMS}, or hash them with --n-features.",
    "keywords": f"{_FEWER_TERMS}, or lower --ngram-range.",
    "search": f"{_FEWER_TERMS}, or lower -k.",
}


def main() -> None:
    # Nearly all objects are made by imports and live to the end, so collecting is lost time.
    gc.set_threshold(1_000_000)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, to clean up
    # Arrow's own allocator keeps what it frees, so that a stream's peak creeps up with its rows.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Idle BLAS threads spin for a while after they start, on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    sys.stdout = _reopened(sys.stdout or io.TextIOWrapper(io.BytesIO()))  # None if it is closed
    sys.stderr = _reopened(sys.stderr or io.TextIOWrapper(io.BytesIO()))
    # Only Dask needs pandas, and the help does not even need PyArrow.
    if sys.argv[2:] and not any(a.startswith(("--scheduler", "--help", "-h")) for a in sys.argv):
        _hide_pandas_from_arrow()
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command and give its exit status."""
    try:
        from docterm.cli.app import app

        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                app(list(arguments), prog_name="docterm")
        except SystemExit as stop:
            sys.stdout.flush()
            return int(stop.code or 0)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        pass  # the reader has all that it wants
    except (ValueError, OSError, MemoryError) as error:
        message = _message(error, arguments[0] if arguments else "")
        print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return 1


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """As a note, since a file and a line of source mean nothing to a command's user."""
    print("Warning:", printable(message), file=sys.stderr)


def _message(error: Exception, command: str) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        from docterm.runtime.memory import NotEnoughMemoryError

        cause = error.shortage if isinstance(error, NotEnoughMemoryError) else "Out of memory."
        return f"{cause} {_WAYS_OUT.get(command, _FEWER_ROWS)}"
    return str(error)


def _reopened(stream: TextIO) -> TextIO:
    """UTF-8 unless a terminal says otherwise, and with no write left half done."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    encoding = stream.encoding if stream.isatty() else "utf-8"
    if isinstance(stream.buffer, io.FileIO):  # under PYTHONUNBUFFERED, which ignores short writes
        return open(stream.fileno(), "w", 1, encoding, "replace", closefd=False)
    stream.reconfigure(encoding=encoding, errors="replace")
    return stream


def _hide_pandas_from_arrow() -> None:
    """PyArrow imports pandas if it can, which takes longer than most commands. It looks once."""
    sys.meta_path.insert(0, finder := _WithoutPandas())
    try:
        import pyarrow

        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)


class _WithoutPandas:
    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("PyArrow has no use for pandas here.", name=name)
