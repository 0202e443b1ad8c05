"""Time docterm and its peers side by side on a folder of data, and print the ratios."""

import argparse
import os
import warnings
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Run

SUITES = (
    "vectorising",
    "interfaces",
    "memory",
    "training",
    "prediction",
    "features",
    "models",
    "ablation",
    "encoders",
    "evaluation",
    "similarity",
    "topics",
    "commands",
    "cluster",
    "streaming",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of files that docterm.read can read")
    parser.add_argument("suites", nargs="*", metavar="suite", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    parser.add_argument("--seconds", type=float, default=3, help="repeat each timing for this long")
    parser.add_argument("--runs", type=int, default=3, help="repeat it at least this many times")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is called {unknown.pop()}")

    warnings.simplefilter("ignore")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # commands are timed as users run them
    for suite in arguments.suites or SUITES:
        print(f"\n## {suite}\n", flush=True)
        import_module(f"benchmarks.{suite}").main(
            Run(arguments.data, arguments.only, arguments.seconds, arguments.runs)
        )


if __name__ == "__main__":
    main()
