"""What only a real process shows: imports, pipes, encodings, signals and clusters."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from scipy import sparse

import docterm

DOCTERM = [sys.executable, "-m", "docterm"]
LIST_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from docterm.cli.main import main
main()
"""


def modules_after(line):
    command = [sys.executable, "-c", LIST_MODULES, *line.split()]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


@pytest.fixture
def long_file():
    header, rows = Path("tickets.csv").read_text("utf-8").split("\n", 1)
    Path("long.csv").write_text(f"{header}\n{rows * 2000}", "utf-8")


def test_help_imports_nothing_heavy():
    assert not modules_after("--help") & {"numba", "numpy", "pyarrow"}


def test_training_imports_neither_scikit_learn_nor_pandas():
    line = "train tickets.csv --report report.html --predictions held.parquet -o out.docterm"
    assert not modules_after(line) & {"sklearn", "pandas"}


def test_version(cli):
    assert cli("--version").out == f"docterm {docterm.__version__}\n"


def test_standard_input_and_redirected_output_are_utf8():
    result = subprocess.run(
        [*DOCTERM, "explain", "model.docterm", "-"],
        input="refund 退款 please\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        check=True,
    )
    assert "refund 退款 please".encode() in result.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_short_write_is_an_error_even_if_output_is_unbuffered(cli):
    cli("predict model.docterm tickets.csv")  # so that no kernel is written under the limit
    line = f"ulimit -f 4; {shlex.join(DOCTERM)} predict model.docterm tickets.csv > out.csv"
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    result = subprocess.run(line, shell=True, capture_output=True, env=environment)
    assert result.returncode == 1
    assert b"File too large" in result.stderr


def test_an_internal_type_error_is_not_shown_as_a_mistake(cli, monkeypatch):
    monkeypatch.setattr("docterm.jobs.reading.open_dataset", len)
    with pytest.raises(TypeError):
        cli("predict model.docterm tickets.csv")


def test_a_python_warning_is_shown_as_a_note(cli, monkeypatch):
    monkeypatch.setattr("docterm.model.guided.descend", lambda *_: False)
    told = cli("train tickets.csv").err
    assert "Warning: The solver did not converge." in told
    assert ".py" not in told


def test_advice_on_memory_names_only_the_commands_own_options(cli, monkeypatch):
    monkeypatch.setattr("docterm.runtime.memory._WORTH_CHECKING", 0)
    monkeypatch.setattr("docterm.runtime.memory.available_memory", lambda: 0)
    for line in ("train tickets.csv", "vectorize tickets.csv -o X.npz", "search tickets.csv a"):
        told = cli(line, status=1).err.rpartition("Error: ")[2]
        advised = re.findall(r"--[a-z-]+", told)
        assert "more memory" in told
        assert advised
        assert set(advised) <= set(re.findall(r"--[a-z-]+", cli(f"{line.split()[0]} --help").out))


def test_a_closed_pipe_is_quiet(long_file):
    command = [*DOCTERM, "predict", "model.docterm", "long.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        complaints = process.stderr.read().lower()
    assert b"error" not in complaints
    assert b"pipe" not in complaints


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_old_output_whole(folder, long_file, number):
    Path("out.csv").write_text("old")
    with subprocess.Popen(
        [*DOCTERM, "predict", "model.docterm", "long.csv", "-o", "out.csv"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job's is off
    ) as process:
        while process.poll() is None and not any(p.stat().st_size for p in folder.glob(".*.part")):
            time.sleep(0.005)
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert Path("out.csv").read_text() == "old"
    assert not list(folder.glob(".*"))


def test_a_cluster_gives_the_same_results(cli):
    distributed = pytest.importorskip("distributed")
    local = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1"}
    with distributed.LocalCluster(**local, dashboard_address=None) as cluster:
        there = f"--scheduler {cluster.scheduler_address}"
        predict = "predict model.docterm tickets.csv"
        assert cli(f"{predict} {there}").out == cli(predict).out
        cli("vectorize tickets.csv --min-df 2 -o here.npz")
        cli(f"vectorize tickets.csv --min-df 2 -o there.npz {there}")
        assert (sparse.load_npz("here.npz") != sparse.load_npz("there.npz")).nnz == 0
        assert cli(f"train tickets.csv --test tickets.csv --json {there}").json["accuracy"] > 0.95
