import json
import pickle
import tracemalloc
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import topical_corpus
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from docterm import TextClassifier, TfidfVectorizer, evaluate
from docterm.evaluation import splitting
from docterm.evaluation.protocol import evaluate_fitted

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


def test_a_held_out_word_leaves_no_trace_in_its_folds_model():
    texts = [*TEXTS[:-1], f"{TEXTS[-1]} zanzibar"]
    fold = evaluate(texts, LABELS).predictions["fold"][-1].as_py()
    changed = evaluate([*TEXTS[:-1], f"{TEXTS[-1]} timbuktu"], LABELS).predictions.to_pandas()[:-1]
    original = evaluate(texts, LABELS).predictions.to_pandas()[:-1]
    pair = (table[table.fold == fold] for table in (changed, original))
    pd.testing.assert_frame_equal(*pair, atol=1e-4)  # the order of the columns changes the rounding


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
    monkeypatch.setattr(splitting, "MOST_ROWS_FOR_FOLDS", 100)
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
    with pytest.raises(ValueError, match="differ in length"):
        result.compare({"row": range(300), "prediction": LABELS[:5]})
    with pytest.raises(ValueError, match="Map them"):
        result.compare(perfect.assign(prediction="LABEL_0"))


def test_texts_that_fill_in_one_template_can_still_be_split():
    template = " ".join(f"form{number}" for number in range(400))
    found = evaluate([f"{template} {text}" for text in TEXTS[::3] * 2], LABELS[::3] * 2)
    folds = found.predictions["fold"].to_pylist()
    assert (folds[:100], folds.count(0)) == (folds[100:], 40)


def test_sharing_the_split_text_gives_what_fitting_each_fold_anew_does(result):
    anew = evaluate(TEXTS, LABELS, lambda texts, labels: TextClassifier().fit(texts, labels))
    assert np.mean(anew.predicted.codes == result.predicted.codes) > 0.98


def test_a_subclass_is_asked_for_its_own_predictions():
    class Contrary(TextClassifier):
        def predict(self, X):
            return np.array(["class 2"] * len(X))

    assert evaluate(TEXTS, LABELS, Contrary()).accuracy == pytest.approx(1 / 3)
    fitted = Contrary().fit(TEXTS, LABELS)
    assert evaluate_fitted(fitted, TEXTS, LABELS).accuracy == pytest.approx(1 / 3)


def test_the_empty_set_can_be_the_majority():
    labels = [[] if row % 5 < 2 else [label] for row, label in enumerate(LABELS)]
    found = evaluate(TEXTS, labels)
    assert found.majority_accuracy == 0.4
    assert found.baseline_micro_f1 == pytest.approx(2 * 180 / (900 + 180))  # all three labels


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, pd.DataFrame])
@pytest.mark.parametrize("own", [False, True])
def test_random_indicator_labels_score_at_chance(form, own):
    matrix = np.eye(3, dtype=int)[np.random.default_rng(0).integers(3, size=300)]
    pipeline = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(C=100)))
    found = evaluate(TEXTS, form(matrix), pipeline if own else None)
    assert (found.is_multi_label, found.classes.tolist()) == (True, [0, 1, 2])
    assert found.per_class["support"].to_pylist() == matrix.sum(0).tolist()
    assert 0.05 < found.accuracy < 0.45
    assert found.compare({"row": range(300), "prediction": matrix}).other_accuracy == 1
    assert found.compare(found).difference == 0


def test_a_pipelines_columns_keep_the_names_of_a_frame_of_labels():
    frame = pd.get_dummies(pd.Series(LABELS)).set_axis(["z", "a", "m"], axis=1)
    pipeline = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(C=100)))
    found = evaluate(TEXTS, frame, pipeline)
    assert found.classes.tolist() == ["z", "a", "m"]
    assert found.micro_f1 > 0.6


class Size(str, Enum):  # noqa: UP042 (the form that users have)
    SMALL, MEDIUM, LARGE = "small", "medium", "large"


@pytest.mark.parametrize("names", [["Mb", "MB", "kB"], list(Size), ["a\ud800", "a\ud801", "b"]])
def test_awkward_labels_survive_in_every_result(names):
    labels = [names[int(label[-1])] for label in LABELS]
    found = evaluate(TEXTS, labels)
    assert len(set(found.per_class["label"].to_pylist())) == 3
    assert found.compare(found.predictions).difference == 0
    assert found.compare({"row": range(300), "prediction": labels}).other_accuracy == 1
    json.dumps(found.to_dict()).encode()
    (repr(found) + found._repr_html_()).encode()


def test_compare_takes_a_polars_frame(result):
    assert result.compare(pl.from_arrow(result.predictions)).p_value == 1


def test_five_rows_against_none_could_be_chance(result):
    table = result.predictions.to_pandas()
    table.loc[np.flatnonzero(result.is_right)[:5], "prediction"] = "other"
    gap = result.compare(table)
    assert (gap.p_value, gap.is_real) == (pytest.approx(0.0625), False)


def test_a_huge_mistake_is_explained_in_bounded_memory():
    huge = "t0w1 t0w2 t0w3 " * 150_000
    model = TextClassifier().fit(TEXTS, LABELS)
    tracemalloc.start()
    [mistake] = evaluate_fitted(model, [huge], ["class 1"]).mistakes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (mistake.text, mistake.explanation.label) == (huge, "class 0")
    assert len(mistake.explanation.words) < 20_000
    assert peak < 200 * len(huge)


def test_a_fitted_model_estimates_its_overlap():
    model = TextClassifier().fit(TEXTS, LABELS)
    fresh, truth = topical_corpus(90, seed=1)
    found = evaluate_fitted(model, fresh + TEXTS[::3], truth + LABELS[::3])
    assert found.duplicates.estimated_overlap == pytest.approx(100, abs=30)
    assert "overlap" in repr(found)
    assert "overlap" not in repr(evaluate_fitted(model, fresh, truth))


def test_classes_that_are_ratings_get_their_mean_absolute_error(result):
    found = evaluate(TEXTS, [{"0": "1", "1": "2", "2": "10"}[label[-1]] for label in LABELS])
    pair = (np.array(found.predictions[name].to_pylist(), int) for name in ("label", "prediction"))
    assert found.mae == pytest.approx(metrics.mean_absolute_error(*pair))
    assert result.mae is None


def test_a_result_is_displayed_and_pickled(result):
    assert f"{result.accuracy:.1%}" in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    with pytest.raises(AttributeError, match=r"no 'r2'.*accuracy"):
        _ = result.r2


def test_texts_that_differ_only_in_numbers_are_not_taken_for_training_rows():
    lines, labels = (
        [f"{['tesco', 'shell'][row % 2]} {row + 4000}" for row in range(600)],
        [0, 1] * 150,
    )
    found = evaluate_fitted(TextClassifier().fit(lines[:300], labels), lines[300:], labels)
    assert found.duplicates.estimated_overlap is None
