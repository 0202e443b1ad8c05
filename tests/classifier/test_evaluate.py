import json
import pickle

import numpy as np
import pandas as pd
import pytest
from samples import topical_corpus
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from docterm import TextClassifier, TfidfVectorizer, evaluate
from docterm.evaluation import protocol
from docterm.evaluation.metrics import accuracy_interval

TEXTS, LABELS = topical_corpus(300)


@pytest.fixture(scope="module")
def result():
    return evaluate(TEXTS, LABELS)


def test_the_figures_agree_with_scikit_learns(result):
    table = result.predictions.to_pandas()
    assert list(table) == ["row", "fold", "label", "prediction", "confidence"]
    assert (table.row.tolist(), table.label.tolist()) == (list(range(300)), LABELS)
    assert (pd.crosstab(table.fold, table.label) == 20).all(axis=None)
    pair = table.label, table.prediction
    assert result.accuracy == metrics.accuracy_score(*pair)
    assert result.macro_f1 == pytest.approx(metrics.f1_score(*pair, average="macro"))
    assert result.per_class["recall"].to_pylist() == list(metrics.recall_score(*pair, average=None))
    np.testing.assert_array_equal(result.confusion_matrix, metrics.confusion_matrix(*pair))
    assert result.majority_accuracy == pytest.approx(1 / 3)
    assert result.macro_f1_interval.low < result.macro_f1 < result.macro_f1_interval.high
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["documents"] == 300


def test_the_interval_is_wilsons_and_copies_do_not_narrow_it():
    is_right = np.arange(100) < 80
    assert accuracy_interval(is_right, np.arange(100)) == pytest.approx((0.7112, 0.8666), abs=1e-4)
    doubled = accuracy_interval(np.tile(is_right, 2), np.tile(np.arange(100), 2))
    assert doubled == pytest.approx((0.7112, 0.8666), abs=1e-4)


def test_a_held_out_word_leaves_no_trace_in_its_folds_model():
    texts, models = [*TEXTS[:-1], f"{TEXTS[-1]} zanzibar"], []

    def fit(seen, labels):
        models.append(TextClassifier().fit(seen, labels))
        return models[-1]

    fold = evaluate(texts, LABELS, fit).predictions["fold"][-1].as_py()
    assert [b"zanzibar" in pickle.dumps(m) for m in models] == [f != fold for f in range(5)]
    changed = evaluate([*TEXTS[:-1], f"{TEXTS[-1]} timbuktu"], LABELS).predictions.to_pandas()[:-1]
    original = evaluate(texts, LABELS).predictions.to_pandas()[:-1]
    assert changed[changed.fold == fold].equals(original[original.fold == fold])


def test_random_labels_on_doubled_documents_score_at_chance():
    labels = np.random.default_rng(0).integers(2, size=300).tolist()
    found = evaluate(TEXTS + [f" {text.upper()}!" for text in TEXTS], labels * 2)
    folds = found.predictions["fold"].to_pylist()
    assert folds[:300] == folds[300:]
    assert found.accuracy == pytest.approx(0.5, abs=0.08)
    assert (found.duplicates.rows, found.duplicates.conflicting_groups) == (300, 0)


def test_near_copies_and_groups_share_a_fold():
    long = " ".join(TEXTS[:9])
    groups = [row // 10 for row in range(300)] + [0, 29]
    found = evaluate(
        [*TEXTS, long, f"{long} thanks"], [*LABELS, "class 0", "class 1"], groups=groups
    )
    table = found.predictions.to_pandas().assign(group=groups)
    assert table.groupby("group").fold.nunique().max() == 1
    assert table.fold[0] == table.fold[299]
    assert found.duplicates.conflicting_groups == 1


def test_large_data_gets_one_hold_out(monkeypatch):
    monkeypatch.setattr(protocol, "MOST_ROWS_FOR_FOLDS", 100)
    found = evaluate(TEXTS, LABELS)
    assert found.per_class["support"].to_pylist() == [20, 20, 20]
    assert found.documents == 300


def test_overlap_with_a_test_set_is_reported_with_the_score_without_it():
    fresh, truth = topical_corpus(90, seed=1)
    found = evaluate(TEXTS, LABELS, test=(fresh + TEXTS[:30], truth + LABELS[:30]))
    alone = evaluate(TEXTS, LABELS, test=pd.DataFrame({"text": fresh, "label": truth}))
    assert (found.duplicates.test_overlap, alone.duplicates.test_overlap) == (30, 0)
    assert found.duplicates.accuracy_without_overlap == alone.accuracy < found.accuracy


def test_a_wrong_label_is_the_most_confident_mistake():
    found = evaluate([*TEXTS, "t0w1 t0w2 t0w3 t0w4 t0w1"], [*LABELS, "class 1"])
    first = found.mistakes[0]
    assert (first.row, first.label, first.prediction) == (300, "class 1", "class 0")
    assert first.explanation.label == "class 0"


def test_any_pipeline_and_a_class_with_one_example():
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    assert evaluate(TEXTS, LABELS, pipeline).accuracy > 0.7
    assert not hasattr(pipeline[-1], "coef_")
    assert evaluate(TEXTS[:10], [True] * 9 + [False]).accuracy == 0.9


def test_several_labels():
    labels = [
        [label, "odd"] if "w1 " in text else [label]
        for text, label in zip(TEXTS, LABELS, strict=True)
    ]
    found = evaluate(TEXTS, labels)
    binarizer = MultiLabelBinarizer().fit(labels)
    pair = [
        binarizer.transform(found.predictions[name].to_pylist()) for name in ("label", "prediction")
    ]
    assert found.micro_f1 == pytest.approx(metrics.f1_score(*pair, average="micro"))
    np.testing.assert_array_equal(
        found.confusion_matrix, metrics.multilabel_confusion_matrix(*pair)
    )
    assert found.compare({"row": range(300), "prediction": labels}).other_accuracy == 1


def test_compare_joins_on_row(result):
    perfect = pd.DataFrame({"row": range(300), "prediction": map(str.upper, LABELS)})[::-1]
    gap = result.compare(perfect)
    assert gap.difference == pytest.approx(result.accuracy - 1)
    assert result.compare(perfect.assign(prediction="class 0")).interval.low > 0.5
    assert not result.compare(result).is_real
    with pytest.raises(ValueError, match="1 of the 300 are missing"):
        result.compare(perfect[1:])
    with pytest.raises(ValueError, match="Map them"):
        result.compare(perfect.assign(prediction="LABEL_0"))


def test_texts_that_fill_in_one_template_can_still_be_split():
    template = " ".join(f"form{number}" for number in range(400))
    found = evaluate([f"{template} {text}" for text in TEXTS[::3] * 2], LABELS[::3] * 2)
    folds = found.predictions["fold"].to_pylist()
    assert (folds[:100], folds.count(0)) == (folds[100:], 40)
