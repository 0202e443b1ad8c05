import subprocess
import sys

import pytest

import docterm
from docterm import TextClassifier, TextRegressor


def test_a_missing_extra_gets_the_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ValueError, match=r"docterm\[encoder\]"):
        TextClassifier(encoder="any").fit(["good", "bad"], [1, 0])


def test_a_prompt_needs_an_encoder_and_must_be_text():
    with pytest.raises(ValueError, match="Pass encoder too"):
        TextRegressor(encoder_prompt="query: ").fit(["good", "bad"], [1, 0])
    with pytest.raises(ValueError, match="Add --encoder"):
        docterm.train_file(docterm.DataFile("any.csv"), encoder_prompt="query: ")
    with pytest.raises(TypeError, match="must be a string"):
        TextClassifier(encoder="any", encoder_prompt=1).fit(["good", "bad"], [1, 0])


@pytest.mark.parametrize("kind", [TextClassifier, docterm.TfidfVectorizer])
def test_only_a_model_with_an_encoder_can_be_told_where_it_is(kind, tmp_path):
    kind().fit(["good", "bad"], [1, 0]).save(tmp_path / "model")
    with pytest.raises(ValueError, match="uses no encoder"):
        docterm.load(tmp_path / "model", encoder=tmp_path)
    with pytest.raises(TypeError, match="must be the folder"):
        docterm.load(tmp_path / "model", encoder=True)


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
