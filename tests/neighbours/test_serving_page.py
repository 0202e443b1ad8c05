"""The page's `py` blocks, which `test_docs.py` leaves out since they need more packages."""

import re
import shutil
from pathlib import Path

from numpy.testing import assert_array_equal

import docterm

ROOT = Path(__file__).parents[2]


def test_the_mlflow_and_onnx_examples_run(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    docterm.train_file(docterm.DataFile("examples/tickets.csv"), "tickets.docterm")
    page, names = (ROOT / "docs" / "serving.md").read_text("utf-8"), {}
    for code in re.findall(r"^```py\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        exec(code, names)
    texts = names["tickets"]["text"].to_pylist()
    assert names["whole"].classify(texts) == names["model"].classify(texts)
    assert_array_equal(names["served"].predict(texts), names["model"].predict(texts))
