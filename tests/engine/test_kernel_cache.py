"""The cache of compiled kernels, on a copy of the package with one small kernel added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import docterm

CALLEE = "from docterm.runtime.jit import inline\n@inline\ndef value(): return {}\n"
NO_PASSWD_ENTRY = "import pwd; pwd.getpwuid = lambda uid: {}[uid]"
# File modes would not stop a test that runs as root.
NO_WRITING = """
import os, sys
def refuse(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise PermissionError
sys.addaudithook(refuse)
"""
CALLER = """
from docterm.callee import value
from docterm.runtime.jit import kernel, on_compile
@kernel
def answer(): return max(value(), 0)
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


def start(package, cache, before="", **variables):
    command = [sys.executable, "-B", "-c", f"{before}\nimport docterm.caller as c; c.main()"]
    unset = ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"DOCTERM_CACHE_DIR": str(cache), **variables}
    return subprocess.Popen(
        command, cwd=package, env=environment, stdout=subprocess.PIPE, text=True
    )


def run(*arguments, **variables):
    return start(*arguments, **variables).communicate()[0].strip()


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


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_file_is_compiled_again_and_replaced(package, kept):
    run(package, package / "cache")
    (file,) = package.rglob("*.nbc")
    os.truncate(file, int(file.stat().st_size * kept))
    assert run(package, package / "cache") == "1 compiled"
    assert run(package, package / "cache") == "1 loaded"


def test_a_cache_built_into_an_image_is_used(package, tmp_path_factory):
    """The files have moved and have new times, and the user has no home and may not write."""
    portable = {"NUMBA_CPU_NAME": "generic"}
    assert run(package, package / "cache", **portable) == "1 compiled"
    image = tmp_path_factory.mktemp("image") / "app"
    shutil.copytree(package, image, copy_function=shutil.copy)
    assert run(image, image / "cache", NO_PASSWD_ENTRY + NO_WRITING, **portable) == "1 loaded"
    assert run(image, image / "cache", NO_WRITING) == "1 compiled"  # for another processor


def test_a_user_with_no_home_needs_no_cache(package):
    assert run(package, "", NO_PASSWD_ENTRY) == "1 compiled"
    assert not list(package.rglob("*.nbc"))


def test_kernels_compile_even_if_another_project_disables_numba(package):
    assert run(package, package / "cache", NUMBA_DISABLE_JIT="1") == "1 compiled"
    assert run(package, package / "cache", NUMBA_DISABLE_JIT="1") == "1 loaded"


def test_if_numbas_private_classes_change_kernels_are_compiled_again(package):
    run(package, package / "cache")
    change = "from numba.core.compiler import CompileResult as C; del C._rebuild, C._reduce"
    assert run(package, package / "cache", change) == "1 compiled"
