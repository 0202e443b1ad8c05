"""A forked process answers as its parent does. The time limits only end a hang."""

import json
import multiprocessing
import pickle
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import pytest
import torch

import docterm

ROOT = Path(__file__).parents[2]
NAME = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["I was charged twice", "My parcel has not come"]
PATIENCE = 120


@pytest.fixture(scope="module")
def model():
    torch.set_num_threads(2)  # one thread would start no team, and nothing would hang
    tickets = docterm.read(ROOT / "examples" / "tickets.csv")
    return docterm.TextClassifier(encoder=NAME).fit(tickets["text"], tickets["label"])


def in_a_fork(function):
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(function()))
    child.start()
    try:
        return answers.get(timeout=PATIENCE)
    finally:
        child.kill()
        child.join()


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.predict_proba(TEXTS),
        lambda model: [word.weight for word in model.explain(TEXTS[0]).words],
        lambda model: pickle.loads(pickle.dumps(model)).predict_proba(TEXTS),
    ],
    ids=["predict", "explain", "open another"],
)
def test_a_fork_after_training_and_predicting(model, use):
    expected = use(model)
    assert in_a_fork(lambda: use(model)) == pytest.approx(expected, abs=1e-4)
    assert torch.get_num_threads() == 2


def test_a_fork_while_another_thread_holds_the_encoder(model):
    expected, lock = model.predict(TEXTS).tolist(), model.model_.blocks[-1].encoder._lock
    with ThreadPoolExecutor(1) as other:
        other.submit(lock.acquire).result()
        try:
            assert in_a_fork(lambda: model.predict(TEXTS).tolist()) == expected
        finally:
            other.submit(lock.release)


def test_the_manuals_service_answers_with_preload(model, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "serving.md").read_text("utf-8")
    (tmp_path / "app.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    model.save(tmp_path / "tickets.docterm")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with socket.create_server(("127.0.0.1", 0)) as listening:
        address, number = listening.getsockname(), listening.fileno()
        command = [sys.executable, "-m", "gunicorn", "--preload", "--bind", f"fd://{number}"]
        command += ["--no-control-socket", "app:app"]  # that socket would be in the home folder
        server = subprocess.Popen(command, cwd=tmp_path, pass_fds=[number])
    try:
        connection = HTTPConnection(*address, timeout=PATIENCE)
        connection.request("POST", "/", json.dumps(TEXTS))
        answers = json.load(connection.getresponse())
    finally:
        server.terminate()
        server.wait()
    assert [answer["prediction"] for answer in answers] == model.predict(TEXTS).tolist()
