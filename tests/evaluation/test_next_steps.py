"""The learning curve and the suspect labels."""

import numpy as np
import pytest
from samples import topical_corpus
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from docterm import TfidfVectorizer, evaluate
from docterm.evaluation import splitting
from docterm.evaluation.curve import learning_curve, summary_of
from docterm.evaluation.suspects import suspects

TEXTS, LABELS = topical_corpus(300, noise=0.4)
WRONG = [5, 150, 290]


def test_the_curve_doubles_up_to_the_evaluations_own_score():
    labels = np.arange(400) % 4
    words = np.random.default_rng(0).permutation(400).reshape(4, 100)
    texts = [
        " ".join(map("w{}".format, np.random.default_rng(row).choice(words[label], 2)))
        for row, label in enumerate(labels)
    ]
    curve = learning_curve(texts, labels)
    assert curve.column_names == ["rows", "score", "low", "high"]
    assert curve["rows"].to_pylist() == [20, 40, 80, 160, 320]
    first, *_, last = curve.to_pylist()
    assert last["score"] == evaluate(texts, labels).accuracy
    assert first["high"] < last["low"] < last["score"]
    assert "from 160 to 320 rows" in summary_of(curve)


def test_copies_leak_into_no_point_of_the_curve():
    labels = np.random.default_rng(0).integers(2, size=300).tolist()
    curve = learning_curve(TEXTS * 2, labels * 2)
    assert max(curve["score"].to_pylist()) < 0.6
    assert "should still help" not in summary_of(curve)


def test_the_curve_stops_where_the_model_needs_more_rows():
    pipeline = make_pipeline(TfidfVectorizer(min_df=40), LogisticRegression())
    assert learning_curve(TEXTS, LABELS, pipeline)["rows"][0].as_py() > 40


def test_too_few_rows_give_one_point():
    curve = learning_curve(TEXTS[::30], LABELS[::30])
    assert (len(curve), "too few rows" in summary_of(curve)) == (1, True)


@pytest.mark.parametrize("head", [None, LogisticRegression(C=10), LinearSVC()])
def test_wrong_classes_come_first_at_any_size(monkeypatch, head):
    monkeypatch.setattr(splitting, "MOST_ROWS_FOR_FOLDS", 100)
    monkeypatch.setattr(splitting, "_MOST_SCORES_AT_ONCE", 50)
    given = [LABELS[row - 100] if row in WRONG else label for row, label in enumerate(LABELS)]
    found = suspects(TEXTS, given, head and make_pipeline(TfidfVectorizer(), head)).to_pandas()
    assert list(found) == ["row", "label", "suggestion", "probability"]
    assert sorted(found.row) == list(range(300))
    assert sorted(found.row[:3]) == WRONG
    assert found.probability.is_monotonic_increasing
    assert found.label.tolist() == [given[row] for row in found.row]
    assert found.suggestion[:3].tolist() == [LABELS[row] for row in found.row[:3]]


def test_wrong_sets_come_first():
    given = [[label, LABELS[row - 100]][: 1 + (row in WRONG)] for row, label in enumerate(LABELS)]
    found = suspects(TEXTS, given)[:3].to_pydict()
    assert sorted(found["row"]) == WRONG
    assert found["suggestion"] == [[LABELS[row]] for row in found["row"]]


def test_wrong_numbers_come_first():
    given = np.array([int(label[-1]) + 0.5 for label in LABELS])
    given[WRONG] += 4
    found = suspects(TEXTS, given)[:3].to_pydict()
    assert sorted(found["row"]) == WRONG
    assert found["probability"] == pytest.approx([1 / 300, 2 / 300, 3 / 300])
