"""The manual's web service, run as in its image: warmed up, then copied for a user with no home."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docterm.jobs import warmup
from docterm.jobs.data_file import DataFile
from docterm.jobs.training import train_file
from docterm.runtime.jit import kernel
from docterm.runtime.kernel_cache import cache_folder

ROOT = Path(__file__).parents[2]
SERVE = """
import http.client, json, pwd, sys, threading
from wsgiref.simple_server import make_server

pwd.getpwuid = lambda uid: {}[uid]
from docterm.runtime.jit import on_compile

compiled = []
with on_compile(lambda: compiled.append(1)):
    from app import app

    server = make_server("127.0.0.1", 0, app)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    answers = []
    for body in json.load(sys.stdin):
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request("POST", "/", json.dumps(body))
        response = connection.getresponse()
        answers.append([response.status, json.load(response)])
print(json.dumps([len(compiled), answers]))
"""


def test_a_warmed_service_compiles_nothing(tmp_path):
    page = (ROOT / "docs/serving.md").read_text("utf-8")
    (tmp_path / "app.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    train_file(DataFile(ROOT / "examples/tickets.csv"), tmp_path / "tickets.docterm")
    warmup.warm_up()
    kernels = shutil.copytree(cache_folder(), tmp_path / "kernels", copy_function=shutil.copy)

    environment = {name: value for name, value in os.environ.items() if name != "HOME"}
    varied = [f"cafe\u0301 退款 🙂 Привет n{number} " * 20 for number in range(900)]
    service = subprocess.run(
        [sys.executable, "-c", SERVE],
        input=json.dumps([["I was charged twice on my invoice"], [*varied, "", None], "a text"]),
        cwd=tmp_path,
        env=environment | {"DOCTERM_CACHE_DIR": str(kernels)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    compiled, (one, many, mistaken) = json.loads(service.stdout)
    assert compiled == 0
    assert (one[0], one[1][0]["prediction"]) == (200, "billing")
    assert (many[0], len(many[1]), mistaken[0]) == (200, 902, 400)


def test_warming_up_fails_if_nothing_can_be_kept(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DOCTERM_CACHE_DIR", str(tmp_path / "file/cache"))
    monkeypatch.setattr(warmup, "_jobs", lambda _: [("a new kernel", kernel(lambda: 1))])
    with pytest.raises(ValueError, match="Set DOCTERM_CACHE_DIR"):
        warmup.warm_up()
