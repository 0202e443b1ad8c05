"""The cache of compiled kernels, on a copy of the package with one small kernel added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import docterm

CALLEE = "from docterm.runtime.jit import inline\n@inline\ndef value(): return {}\n"
CALLER = """
from docterm.callee import value
from docterm.runtime.jit import kernel, on_compile
@kernel
def answer(): return value()
def main():
    compiled = []
    with on_compile(lambda: compiled.append(1)):
        print(answer(), "compiled" if compiled else "loaded")
"""


@pytest.fixture
def package(tmp_path):
    shutil.copytree(Path(docterm.__file__).parent, tmp_path / "docterm")
    (tmp_path / "docterm/caller.py").write_text(CALLER)
    (tmp_path / "docterm/callee.py").write_text(CALLEE.format(1))
    return tmp_path


def start(package, cache):
    command = [sys.executable, "-B", "-c", "import docterm.caller as c; c.main()"]
    environment = os.environ | {"DOCTERM_CACHE_DIR": str(cache)}
    return subprocess.Popen(
        command, cwd=package, env=environment, stdout=subprocess.PIPE, text=True
    )


def test_processes_share_a_cache_that_never_holds_stale_code(package):
    together = [start(package, package / "cache") for _ in range(2)]
    assert [process.communicate()[0].split()[0] for process in together] == ["1", "1"]
    assert start(package, package / "cache").communicate()[0] == "1 loaded\n"
    (package / "docterm/callee.py").write_text(CALLEE.format(2))
    assert start(package, package / "cache").communicate()[0] == "2 compiled\n"


def test_without_a_writable_cache_kernels_are_compiled_each_time(package):
    (package / "file").touch()
    assert start(package, package / "file/cache").communicate()[0] == "1 compiled\n"
    assert not list(package.rglob("*.nbc"))
