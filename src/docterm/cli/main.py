"""The process: how it starts, and how it ends on a mistake or a signal."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from docterm.runtime.text import printable

_INTERRUPTED = 130  # as a shell reports it


def main() -> None:
    # Nearly all objects are made by imports and live to the end, so collecting is lost time.
    gc.set_threshold(1_000_000)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, to clean up
    # Arrow's own allocator keeps what it frees, so that a stream's peak creeps up with its rows.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Idle BLAS threads spin for a while after they start, on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    sys.stdout = sys.stdout or io.TextIOWrapper(io.BytesIO())  # None if the shell closed it
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    if not any(argument.startswith("--scheduler") for argument in sys.argv):
        sys.meta_path.insert(0, _WithoutPandas())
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
            app(list(arguments), prog_name="docterm")
        except SystemExit as stop:
            sys.stdout.flush()
            return int(stop.code or 0)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        pass  # the reader has all that it wants
    except (ValueError, TypeError, OSError, MemoryError) as error:
        print("Error:", "\n".join(map(printable, _message(error).split("\n"))), file=sys.stderr)
    return 1


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        from docterm.runtime.memory import WAYS_OUT, NotEnoughMemoryError

        if not isinstance(error, NotEnoughMemoryError):
            return f"Out of memory. {WAYS_OUT}"
    return str(error)


class _WithoutPandas:
    """PyArrow imports pandas wherever it can, which takes longer than most commands do.

    Only Dask needs it here.
    """

    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The command line does not use pandas.", name=name)
