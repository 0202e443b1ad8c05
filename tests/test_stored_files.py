"""Files that a release saved must open, with the same results, in every later one."""

import lzma
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import docterm

FORMAT_1 = Path(__file__).with_name("format_1")


def test_vectoriser():
    vectorizer = docterm.load(FORMAT_1 / "vectoriser.docterm")
    row = vectorizer.transform(["The CAFE\u0301 runs 很好"])
    terms = vectorizer.get_feature_names_out()[row.indices].tolist()
    assert terms == ["café", "run", "好", "好 很好", "很", "很好"]
    assert_allclose(row.data, [0.3325242] + [0.42176478] * 5, rtol=1e-6)


def test_transformer():
    weights = docterm.load(FORMAT_1 / "transformer.docterm").transform(np.array([[2, 1]]))
    assert_allclose(weights.data, [0.70781483, 0.70639802], rtol=1e-6)


def test_classifier():
    model = docterm.load(FORMAT_1 / "classifier.docterm")
    assert model.classes_.tolist() == ["closed", "open"]
    assert_allclose(
        model.predict_proba(["café open", "closed"])[:, 1], [0.949896, 0.039307], rtol=1e-4
    )


def test_index():
    hits = docterm.load(FORMAT_1 / "index.docterm").search(["closed café"])
    assert hits.document.tolist() == [1, 0]
    assert_allclose(hits.score, [0.93916831, 0.34314217], rtol=1e-6)


# For each kind of classifier: its pickle and its file, and what 0.1.0 made of some texts.
RELEASED = pickle.loads(lzma.decompress((FORMAT_1 / "classifiers.pickle.xz").read_bytes()))


@pytest.mark.parametrize("kind", RELEASED)
def test_released_classifiers_give_the_same_results_and_can_be_saved_again(kind, tmp_path):
    stored, path = RELEASED[kind], tmp_path / "model"
    models = [pickle.loads(stored["pickle"])]
    models.append(pickle.loads(pickle.dumps(models[0])))
    if stored["file"]:
        path.write_bytes(stored["file"])
        models.append(docterm.load(path))
        models[0].save(path)
        models.append(docterm.load(path))
    texts = stored["texts"]
    for model in models:
        assert list(model.predict(texts)) == stored["predict"]
        assert_allclose(model.predict_proba(texts), stored["proba"], rtol=1e-6)
        assert_allclose(model.decision_function(texts), stored["scores"], rtol=1e-6)
        table = model.classify(texts).to_pydict()
        assert_allclose(table["confidence"], stored["table"]["confidence"], rtol=1e-6)
        assert table["coverage"] == stored["table"]["coverage"]
        assert table["familiarity"] == [None] * len(texts)
        assert_allclose([w.weight for w in model.explain(texts[0]).words], stored["words"], 1e-5)
        assert abs(model.coef_).sum() == pytest.approx(stored["coef"], rel=1e-5)
        assert clone(model).get_params(deep=False)["threshold"] is None


def test_a_pickle_names_only_the_public_class():
    model = docterm.TextRegressor().fit(["good film", "good book", "bad film"], [5, 4, 1])
    names = {arg for _, arg, _ in pickletools.genops(pickle.dumps(model)) if isinstance(arg, str)}
    assert {name for name in names if name.startswith("docterm.")} == {type(model).__module__}


def test_a_pickle_from_a_later_release_is_refused():
    state = docterm.TextClassifier().fit(["good", "bad"], [1, 0]).__getstate__()
    state["model_"]["docterm_format"] += 1
    with pytest.raises(ValueError, match="Upgrade docterm"):
        docterm.TextClassifier().__setstate__(state)


FORMAT_2 = FORMAT_1.with_name("format_2")
MODELS = pickle.loads(lzma.decompress((FORMAT_2 / "models.pickle.xz").read_bytes()))


@pytest.mark.parametrize("kind", MODELS)
def test_models_of_format_2(kind, tmp_path):
    stored, path = MODELS[kind], tmp_path / "model"
    path.write_bytes(stored["file"])
    for model in (docterm.load(path), pickle.loads(stored["pickle"])):
        chances = getattr(model, "predict_proba", None) or model.predict_interval
        assert_allclose(chances(stored["inputs"]), stored["chances"], rtol=1e-5)
        assert model.predict(stored["inputs"]) == pytest.approx(np.array(stored["predict"]))


def test_a_format_2_file_keeps_the_threshold_that_it_used_and_can_be_given_another():
    stored = MODELS["threshold"]
    model = pickle.loads(stored["pickle"])
    used = model.threshold_
    state = model.__getstate__()
    old = state["model_"]["state"]
    del old["format"], old["schema"]
    old["columns"] = []
    old["target"]["threshold"], state["threshold"] = used, 0.001
    model.__setstate__(state)
    assert model.threshold == model.threshold_ == used
    assert_allclose(model.predict_proba(stored["inputs"]), stored["chances"], rtol=1e-5)
    model.set_params(threshold=1e-9, pos_label=model.classes_[0])
    assert set(model.predict(stored["inputs"])) == {model.classes_[0]}
