import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from docterm.cli.main import run
from docterm.files import dataset

EXAMPLES = Path(__file__).parents[2] / "examples"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.docterm"
    assert run(["train", str(EXAMPLES / "tickets.csv"), "-o", str(path)]) == 0
    return path


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, trained):
    """Each test runs in a folder with the examples and a model trained on them."""
    for path in (*EXAMPLES.glob("*.csv"), trained):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(capsys):
    def call(line, *more, status=0):
        capsys.readouterr()
        outcome = Outcome(run([*line.split(), *more]), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return call


@pytest.fixture
def tiny_reads(monkeypatch, tiny_batches):
    """Make the examples span many of the reader's batches."""
    whole = dataset.Dataset.batches

    def batches(self):
        for batch in whole(self):
            for at in range(0, len(batch.text), 7):
                rows = slice(at, at + 7)
                yield dataset.DataRows(
                    batch.table[rows], batch.first_row + at, batch.text[rows], None
                )

    monkeypatch.setattr(dataset.Dataset, "batches", batches)
