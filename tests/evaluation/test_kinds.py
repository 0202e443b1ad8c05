import json

import numpy as np
import pandas as pd
import pytest
from samples import topical_corpus
from scipy.stats import spearmanr
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import docterm
from docterm import TfidfVectorizer, evaluate
from docterm.evaluation.protocol import evaluate_fitted

TEXTS, TOPICS = topical_corpus(900, classes=15, noise=0.9)
FLAGS = ["fraud" if topic == "class 3" else "usual" for topic in TOPICS]
PRICES = np.random.default_rng(0).normal([int(topic[6:]) for topic in TOPICS])


@pytest.fixture(scope="module")
def rare():
    return evaluate(TEXTS, FLAGS)


@pytest.fixture(scope="module")
def numeric():
    return evaluate(TEXTS, PRICES)


def test_the_rarer_classs_scores_agree_with_scikit_learns(rare):
    table = rare.predictions.to_pandas()
    has, given = table.label == "fraud", table.prediction == "fraud"
    chance = table.confidence.where(given, 1 - table.confidence)
    expected = {
        "precision": metrics.precision_score(has, given),
        "recall": metrics.recall_score(has, given),
        "f1": metrics.f1_score(has, given),
        "average_precision": metrics.average_precision_score(has, chance),
        "roc_auc": metrics.roc_auc_score(has, chance),
    }
    assert {name: rare.to_dict()[name] for name in expected} == pytest.approx(expected, abs=1e-3)
    assert repr(rare).startswith("Precision")
    assert (rare.score.name, rare.score.verdict) == ("average precision", "clearly better")


def test_random_rare_labels_are_no_better_than_chance():
    found = evaluate(TEXTS, np.random.default_rng(0).permutation(FLAGS))
    assert "not clearly better than ranking the rows at random" in repr(found)


def test_a_rival_that_never_gives_the_rare_class_loses(rare):
    gap = rare.compare({"row": range(900), "prediction": ["usual"] * 900})
    assert (gap.metric, gap.difference, gap.is_real) == ("F1", pytest.approx(rare.f1), True)
    assert gap.interval.low < gap.difference < gap.interval.high


def test_a_pipeline_with_no_probabilities_is_ranked_by_its_scores():
    found = evaluate(TEXTS, FLAGS, make_pipeline(TfidfVectorizer(), LinearSVC()))
    assert found.roc_auc > (1 + found.recall) / 2 + 0.05  # more than its answers alone could give


def test_even_classes_lead_with_accuracy():
    found = evaluate(*topical_corpus(200, classes=2))
    assert repr(found).startswith("Accuracy")
    assert found.roc_auc > 0.8


def test_a_test_set_without_the_rare_class():
    found = evaluate(TEXTS, FLAGS, test=(TEXTS[:20], FLAGS[:20]))
    assert found.rare_class == "fraud"
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["average_precision"] is None


def test_the_numeric_scores_agree_with_scikit_learns(numeric):
    table = numeric.predictions.to_pandas()
    pair = table.label, table.prediction
    assert table.label.tolist() == PRICES.tolist()
    assert numeric.r2 == pytest.approx(metrics.r2_score(*pair))
    assert numeric.mae == pytest.approx(metrics.mean_absolute_error(*pair))
    assert numeric.rmse == pytest.approx(metrics.root_mean_squared_error(*pair))
    assert numeric.spearman == pytest.approx(spearmanr(*pair).statistic)
    assert numeric.interval_coverage == pytest.approx(0.9, abs=0.04)
    assert numeric.mistakes[0].row == abs(table.label - table.prediction).argmax()


def test_a_regressor_makes_whole_numbers_a_quantity():
    points = PRICES.round().astype(int)
    assert evaluate(TEXTS, points, docterm.TextRegressor()).r2 > 0.3
    other = evaluate(TEXTS, points, make_pipeline(TfidfVectorizer(), Ridge()))
    assert (other.r2 > 0.2, other.interval_coverage) == (True, None)
    fitted = docterm.TextRegressor().fit(TEXTS[::2], [f"${p + 9:,.2f}" for p in PRICES[::2]])
    assert evaluate_fitted(fitted, TEXTS[1::2], PRICES[1::2] + 9).r2 > 0.2


def test_a_frame_of_one_column_of_fractions_is_a_number(numeric):
    assert evaluate(TEXTS, pd.DataFrame({"price": PRICES})).r2 == numeric.r2


def test_numbers_are_compared_by_r2(numeric):
    gap = numeric.compare({"row": range(900), "prediction": [PRICES.mean()] * 900})
    assert (gap.difference, gap.is_real) == (pytest.approx(numeric.r2), True)
    assert not numeric.compare(numeric).is_real
