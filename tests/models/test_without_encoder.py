import subprocess
import sys

import pytest

from docterm import TextClassifier


def test_a_missing_extra_gets_the_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ValueError, match=r"docterm\[encoder\]"):
        TextClassifier(encoder="any").fit(["good", "bad"], [1, 0])


def test_the_core_never_asks_for_pytorch():
    program = """
import sys

class Watcher:
    def find_spec(self, name, *_):
        assert name not in ("torch", "sentence_transformers"), name

sys.meta_path.insert(0, Watcher())
import docterm
docterm.TextClassifier().fit(["good", "bad"], [1, 0]).explain("good")
"""
    subprocess.run([sys.executable, "-c", program], check=True)
