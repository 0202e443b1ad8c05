"""A pipeline converts with `docterm.compat`'s classes wherever it does with scikit-learn's."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession
from skl2onnx import to_onnx
from skl2onnx.common.data_types import StringTensorType
from skl2onnx.common.exceptions import MissingShapeCalculator
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction import text
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

import docterm
from docterm import compat

TICKETS = pd.read_csv(Path(__file__).parents[2] / "examples" / "tickets.csv")
# Plain words, which ONNX's tokeniser splits as scikit-learn does.
TEXTS = TICKETS["text"].str.findall("[A-Za-z]{2,}").str.join(" ").to_numpy(object)
TYPES = [("text", StringTensorType([None, 1]))]
FEATURES = {
    "tfidf": lambda m: m.TfidfVectorizer(),
    "pairs": lambda m: m.TfidfVectorizer(ngram_range=(1, 2), min_df=2, norm="l1"),
    "no idf": lambda m: m.TfidfVectorizer(use_idf=False, lowercase=False),
    "stop words": lambda m: m.TfidfVectorizer(stop_words="english"),
    "own vocabulary": lambda m: m.TfidfVectorizer(vocabulary=["password", "charged", "app"]),
    "binary": lambda m: m.CountVectorizer(binary=True),
    "two steps": lambda m: make_pipeline(m.CountVectorizer(), m.TfidfTransformer()),
    "union": lambda m: make_union(m.CountVectorizer(), m.TfidfVectorizer(max_df=0.1)),
    "sublinear": lambda m: m.TfidfVectorizer(sublinear_tf=True),
    "characters": lambda m: m.TfidfVectorizer(analyzer="char", ngram_range=(1, 2)),
}


def fitted(features, inputs=TEXTS):
    return make_pipeline(features, LogisticRegression()).fit(inputs, TICKETS["label"])


def in_onnx(model, module, **more):
    own = {"locale": "C.UTF-8"} | more  # the default locale is not on every machine
    options = {module.CountVectorizer: own, module.TfidfVectorizer: own}
    graph = to_onnx(model, initial_types=TYPES, options=options)
    session = InferenceSession(graph.SerializeToString(), providers=["CPUExecutionProvider"])
    return pd.DataFrame(session.run(None, {"text": TEXTS[:, None]})[1]).to_numpy()


@pytest.mark.filterwarnings("ignore:The conversion of CountVectorizer may not work")
@pytest.mark.parametrize("name", FEATURES)
def test_onnx_gives_the_results_of_scikit_learns_pipeline(name):
    ours, theirs = (fitted(FEATURES[name](module)) for module in (compat, text))
    found = in_onnx(ours, compat)
    assert_allclose(found, in_onnx(theirs, text), atol=1e-6)
    if name != "sublinear":  # there skl2onnx itself departs from scikit-learn
        assert_allclose(found, theirs.predict_proba(TEXTS), atol=1e-5)


def test_a_search_over_a_table():
    def search(module):
        columns = make_column_transformer((module.TfidfVectorizer(), "text"))
        pipeline = make_pipeline(columns, LogisticRegression())
        grid = GridSearchCV(pipeline, {"logisticregression__C": [1, 10]}, cv=2)
        return grid.fit(pd.DataFrame({"text": TEXTS}), TICKETS["label"])

    assert_allclose(in_onnx(search(compat), compat), in_onnx(search(text), text), atol=1e-6)


def test_the_converters_options_apply():
    ours, theirs = (fitted(module.TfidfVectorizer()) for module in (compat, text))
    found = in_onnx(ours, compat, separators=["e"])
    assert_allclose(found, in_onnx(theirs, text, separators=["e"]), atol=1e-6)
    assert not np.allclose(found, in_onnx(ours, compat), atol=1e-3)


def test_a_loaded_vectoriser_converts(tmp_path):
    model = fitted(compat.TfidfVectorizer())
    model[0].save(tmp_path / "words")
    loaded = make_pipeline(docterm.load(tmp_path / "words"), model[1])
    assert_array_equal(in_onnx(loaded, compat), in_onnx(model, compat))


@pytest.mark.parametrize("module", [compat, text])
def test_what_skl2onnx_refuses_stays_refused(module):
    class Own(module.TfidfVectorizer):
        def build_tokenizer(self):
            return str.split

    for features in (Own(), module.HashingVectorizer(n_features=64)):
        with pytest.raises(MissingShapeCalculator):
            in_onnx(fitted(features), module)
    with pytest.raises(NotImplementedError):
        in_onnx(fitted(module.TfidfVectorizer(analyzer="char_wb")), module)


@pytest.mark.parametrize(
    "imports",
    [
        "import skl2onnx, docterm.compat",
        "import docterm.compat; assert 'skl2onnx' not in sys.modules; import skl2onnx",
    ],
)
def test_the_first_conversion_works_in_either_order_of_imports(imports):
    program = f"""
import sys
{imports}
import numpy as np
texts = np.array(["red fox", "red hen"])
words = docterm.compat.TfidfVectorizer().fit(texts)
graph = skl2onnx.to_onnx(words, texts, options={{id(words): {{"tokenexp": "[a-z]+"}}}}).graph
assert any(each.s == b"[a-z]+" for node in graph.node for each in node.attribute)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
