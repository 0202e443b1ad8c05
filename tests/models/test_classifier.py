import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import topical_corpus
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as sklearn_text
from sklearn.model_selection import GridSearchCV

import docterm
from docterm import HashingVectorizer, TextClassifier, TfidfVectorizer
from docterm.model.scores.metrics import calibration_error
from docterm.runtime import limits

TEXTS, LABELS = topical_corpus(600)
NEW, TRUTH = topical_corpus(3000, seed=1)
TINY = ["great film", "loved it, great", "awful film", "hated it, awful"]


@pytest.fixture(scope="module")
def model():
    return TextClassifier().fit(TEXTS, LABELS)


def test_it_learns_and_its_probabilities_are_calibrated(model):
    probabilities, predicted = model.predict_proba(NEW), model.predict(NEW)
    assert model.score(NEW, TRUTH) > 0.85
    np.testing.assert_allclose(probabilities.sum(1), 1)
    assert (model.classes_[probabilities.argmax(1)] == predicted).all()
    assert (model.classes_[model.decision_function(NEW).argmax(1)] == predicted).all()
    assert calibration_error(probabilities.max(1), predicted == np.array(TRUTH)) < 0.05


def test_empty_text_gibberish_and_another_language_are_not_confident(model):
    table = model.classify(
        ["", None, " \u200b\n", "t0qq t0zz t0ww", "Где моя карта", "t0w1 t0w2 t0w3"], 0.6
    )
    assert table["prediction"].to_pylist() == [None] * 5 + ["class 0"]
    assert table["coverage"].to_pylist() == [0] * 5 + [1]
    assert max(table["confidence"].to_pylist()[:5]) < 0.45
    assert model.classify(["", "?"])["prediction"].is_null().to_pylist() == [True, False]
    assert model.predict([""])[0] in model.classes_


def test_no_texts_give_no_rows(model):
    assert (len(model.predict([])), len(model.classify([]))) == (0, 0)
    assert model.predict_proba([]).shape == model.decision_function([]).shape == (0, 3)


@pytest.mark.usefixtures("tiny_batches")
def test_the_model_is_the_same_for_any_thread_count():
    texts, labels = topical_corpus(200, classes=11)
    first, *others = (TextClassifier(n_jobs=n).fit(texts, labels) for n in (1, 2, 5))
    for other in others:
        np.testing.assert_array_equal(other.coef_, first.coef_)
        np.testing.assert_array_equal(other.predict_proba(texts), first.predict_proba(texts))


@pytest.mark.parametrize("labels", [[1, 1, 0, 0], [True, True, False, False], ["b", "b", "a", "c"]])
@pytest.mark.parametrize("column", [list, iter, np.array, pd.Series, pl.Series, pa.array])
def test_labels_keep_their_type_and_one_example_is_enough(labels, column):
    predicted = TextClassifier().fit(column(TINY), column(labels)).predict(column(TINY)).tolist()
    assert predicted == labels
    assert type(predicted[0]) is type(labels[0])


def test_several_labels():
    texts = [f"{one} {other}" for one, other in zip(TEXTS, np.roll(TEXTS, 100), strict=True)]
    labels = [
        sorted({one, other})
        for one, other in zip(LABELS, np.roll(LABELS, 100).tolist(), strict=True)
    ]
    model = TextClassifier().fit(texts, labels)
    one, both, none = model.predict(["t0w1 t0w2 t0w3 xw1", "t1w1 t1w2 t2w1 t2w2 xw1", "qqq"])
    assert (one, sorted(both), len(none)) == (["class 0"], ["class 1", "class 2"], 1)
    assert model.classify(["qqq"], min_confidence=0.5)["prediction"].to_pylist() == [None]
    assert model.score(texts, labels) > 0.9


def test_several_labels_may_be_none():
    labels = [[] if label == "class 0" else [label] for label in LABELS]
    assert TextClassifier().fit(TEXTS, labels).predict(["t0w1 t0w2 xw1"]) == [[]]


def test_class_weight_and_sample_weight_shift_the_predictions(model):
    usual = (model.predict(NEW) == "class 0").sum()
    by_class = TextClassifier(class_weight={"class 0": 0.02}).fit(TEXTS, LABELS)
    by_row = TextClassifier().fit(TEXTS, LABELS, np.where(np.array(LABELS) == "class 0", 0.02, 1))
    np.testing.assert_array_equal(by_class.coef_, by_row.coef_)
    assert (by_class.predict(NEW) == "class 0").sum() < usual
    balanced = TextClassifier(class_weight="balanced").fit(TEXTS, LABELS)
    np.testing.assert_array_equal(balanced.coef_, model.coef_)


def test_a_row_of_weight_zero_leaves_no_trace(model):
    weighted = TextClassifier().fit([*TEXTS, "secret"], [*LABELS, "class 0"], [1] * 600 + [0])
    np.testing.assert_array_equal(weighted.coef_, model.coef_)


@pytest.mark.parametrize(
    "vectorizer",
    [
        None,
        TfidfVectorizer(stem="english", min_df=2),
        TfidfVectorizer(analyzer="char", ngram_range=(2, 4)),
        TfidfVectorizer(vocabulary=["t0w1", "t1w1", "t2w1", "t0w2", "t1w2", "t2w2"]),
        HashingVectorizer(n_features=4096, alternate_sign=True),
        [sklearn_text.TfidfVectorizer(), docterm.CountVectorizer(token_pattern=r"t\d")],
    ],
)
def test_any_vectoriser_trains_explains_and_saves(vectorizer, tmp_path):
    model = TextClassifier(vectorizer, class_weight={"class 1": 1.5}).fit(TEXTS, LABELS)
    assert model.score(NEW, TRUTH) > 0.6
    assert model.top_terms(1)["class 2"][0][0].startswith("t2")
    explanation = model.explain("xw1 T1w1, t1w2!")
    assert explanation.bias + sum(w.weight for w in explanation.words) == pytest.approx(
        explanation.score
    )
    model.save(tmp_path / "model")
    loaded = docterm.load(tmp_path / "model")
    for twin in (loaded, pickle.loads(pickle.dumps(model)), clone(loaded).fit(TEXTS, LABELS)):
        np.testing.assert_array_equal(twin.predict_proba(NEW[:50]), model.predict_proba(NEW[:50]))


def test_a_fitted_vectoriser_is_fitted_again_and_left_alone():
    vectorizer = TfidfVectorizer().fit(["leaked"])
    model = TextClassifier(vectorizer).fit(TINY, [1, 1, 0, 0])
    assert model.classify(["leaked"])["coverage"].to_pylist() == [0]
    assert vectorizer.vocabulary_ == {"leaked": 0}


def test_in_a_grid_search():
    search = GridSearchCV(TextClassifier(), {"C": [0.5, 1]}, cv=2, scoring="neg_log_loss")
    assert search.fit(TEXTS, LABELS).score(NEW, TRUTH) > -0.4


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (TINY, ["a"] * 4, "only one class, 'a'"),
        (TINY, [0, 1], "4 texts and 2 labels"),
        (TINY, ["a", "b", None, " "], "missing in 2 rows, first in row 2"),
        (TINY, [0, 1, 1, np.nan], "first in row 3"),
        (TINY, 2 * np.eye(4), "each cell must be 0 or 1"),
        (TEXTS[:50], range(50), "50 of the 50 labels are distinct"),
        (TEXTS, [row % 21 for row in range(600)], "the limit is 20"),
        ("one text", [0, 1], "Pass a list"),
        (["", None], [0, 1], "no words"),
    ],
)
def test_bad_input_gets_the_cause(texts, labels, message, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CLASSES", 20)
    with pytest.raises(ValueError, match=message):
        TextClassifier().fit(texts, labels)


def test_mixed_label_types_and_use_before_fit():
    with pytest.raises(TypeError, match="only strings, or only numbers"):
        TextClassifier().fit(TINY, [1, "1", 0, 0])
    with pytest.raises(NotFittedError):
        TextClassifier().predict(TINY)


def test_a_seed_may_be_numpys(model):
    np.testing.assert_array_equal(
        TextClassifier(seed=np.int64(0)).fit(TEXTS, LABELS).coef_, model.coef_
    )


def test_the_weights_cannot_be_written_to(model):
    for weights in (
        model.coef_,
        model.intercept_,
        docterm.TextRegressor().fit(TINY, range(4)).coef_,
    ):
        with pytest.raises(ValueError, match="read-only"):
            weights[:] = 0
