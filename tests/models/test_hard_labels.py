"""The labels that people really have: rare, many, one-hot, repeated."""

import enum
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import topical_corpus
from scipy import sparse
from shapes import topical
from sklearn.metrics import f1_score, get_scorer, precision_recall_curve
from sklearn.model_selection import GridSearchCV, cross_val_score

import docterm
from docterm import TextClassifier
from docterm.model import constants

TEXTS, LABELS = topical_corpus(600)
NEW, TRUTH = topical_corpus(1500, seed=1)
ONE_HOT = (np.array(LABELS)[:, None] == np.unique(LABELS)).astype(int)


def rare_corpus(rows, seed):
    """One row in 33 is positive, and only somewhat likelier to hold the telling words."""
    random = np.random.default_rng(seed)
    is_rare = random.random(rows) < 0.03
    words = np.where(
        random.random((rows, 10)) < np.where(is_rare, 0.2, 0.04)[:, None],
        random.integers(0, 20, (rows, 10)),
        random.integers(20, 400, (rows, 10)),
    )
    return [" ".join(WORDS[w] for w in row) for row in words], is_rare


WORDS = ["".join(w) for w in np.random.default_rng(0).choice(list("abcdefghijklmnop"), (6000, 7))]
RARE, NEW_RARE = rare_corpus(6000, 0), rare_corpus(12000, 1)


@pytest.mark.parametrize("names", [("no", "yes"), ("usual", "odd")])
def test_a_rare_class_is_found_nearly_as_well_as_by_the_best_cut(names, tmp_path):
    model = TextClassifier().fit(RARE[0], np.array(names)[RARE[1].astype(int)])
    model.save(tmp_path / "model")
    model, (texts, truth) = docterm.load(tmp_path / "model"), NEW_RARE
    texts = [*texts, "", "qqq", WORDS[0]]
    predicted, rare = model.predict(texts) == names[1], model.classes_.tolist().index(names[1])
    scores, chances = model.decision_function(texts), model.predict_proba(texts)[:, rare]
    np.testing.assert_array_equal(model.classes_[(scores > 0).astype(int)] == names[1], predicted)
    np.testing.assert_array_equal(chances >= model.threshold_, predicted)
    precision, recall, _ = precision_recall_curve(truth, chances[:-3])
    best = (2 * precision * recall / (precision + recall + 1e-9)).max()
    assert f1_score(truth, predicted[:-3]) > best - 0.04
    assert chances[:-3].mean() == pytest.approx(truth.mean(), abs=0.01)
    assert chances[-3:-1] == pytest.approx(0.03, abs=0.01)
    explanation = model.explain(texts[predicted.argmax()])
    assert explanation.label == names[1]
    assert explanation.bias + sum(w.weight for w in explanation.words) == pytest.approx(
        explanation.score
    )


def test_a_given_threshold_and_class_weights_trade_precision_for_recall():
    def found(**options):
        model = TextClassifier(**options).fit(*RARE)
        predicted = model.predict(NEW_RARE[0])
        if "threshold" in options:
            chances = model.predict_proba(NEW_RARE[0])[:, 1]
            np.testing.assert_array_equal(chances >= options["threshold"], predicted)
        return predicted.sum()

    assert found(threshold=0.03) > found() > found(threshold=0.6)
    assert found(class_weight="balanced") > found()


def test_a_rare_class_with_no_signal_is_not_given_to_every_text():
    labels = np.random.default_rng(0).random(600) < 0.1
    assert TextClassifier().fit(TEXTS, labels).predict(NEW).mean() < 0.3


@pytest.mark.parametrize(("threshold", "message"), [(0.3, "two classes"), (1, "between 0 and 1")])
def test_a_threshold_that_cannot_apply(threshold, message):
    with pytest.raises(ValueError, match=message):
        TextClassifier(threshold=threshold).fit(TEXTS, LABELS)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.ndarray.tolist,
        sparse.csr_matrix,
        lambda y: y.astype(bool),
        lambda y: pd.DataFrame(y, columns=list("zab")),
        lambda y: pl.DataFrame(y, schema=list("zab")),
        lambda y: pa.table(dict(zip("zab", y.T, strict=True))),
    ],
)
def test_indicator_labels_are_multi_label(form, tmp_path):
    TextClassifier().fit(TEXTS, form(ONE_HOT)).save(tmp_path / "model")
    model = docterm.load(tmp_path / "model")
    assert model.classes_.tolist() in ([0, 1, 2], list("zab"))
    assert model.predict(["t0w1 t0w2", "t2w1 t2w2"]).tolist() == [[1, 0, 0], [0, 0, 1]]
    assert model.score(TEXTS, form(ONE_HOT)) == model.score(TEXTS, ONE_HOT) > 0.95


def test_random_one_hot_labels_score_at_chance():
    labels = np.random.default_rng(0).permutation(ONE_HOT).tolist()
    assert cross_val_score(TextClassifier(), TEXTS, labels, cv=3).mean() == pytest.approx(
        1 / 3, abs=0.07
    )


@pytest.mark.parametrize("scoring", ["f1_micro", "roc_auc", "average_precision"])
@pytest.mark.parametrize("columns", [2, 3])
def test_indicator_labels_in_a_grid_search(scoring, columns):
    order = np.random.default_rng(0).permutation(600)
    search = GridSearchCV(TextClassifier(), {"C": [1]}, cv=2, scoring=scoring, error_score="raise")
    assert search.fit(np.array(TEXTS)[order], ONE_HOT[order, :columns]).best_score_ > 0.75


def test_a_frame_of_labels_is_blamed_for_its_own_faults():
    assert TextClassifier().fit(TEXTS, pd.DataFrame({"y": LABELS})).score(NEW, TRUTH) > 0.85
    with pytest.raises(ValueError, match="column 'b' has 'class 0' in row 0"):
        TextClassifier().fit(TEXTS, pd.DataFrame({"a": 1, "b": LABELS}))


def test_thousands_of_classes_keep_their_one_telling_word(tmp_path):
    random, classes = np.random.default_rng(0), 2000

    def texts(copies):
        fillers = random.integers(5000, 5200, (classes * copies, 6))
        return [
            " ".join([WORDS[row % classes], *(WORDS[w] for w in own)])
            for row, own in enumerate(fillers)
        ]

    labels = np.arange(classes)
    model = TextClassifier().fit(texts(4), np.tile(labels, 4))
    model.save(tmp_path / "model")
    loaded, new = docterm.load(tmp_path / "model"), texts(1)
    assert loaded.score(new, labels) > 0.95
    np.testing.assert_array_equal(loaded.decision_function(new), model.decision_function(new))
    assert (tmp_path / "model").stat().st_size < model.coef_.nbytes / 100
    assert loaded.top_terms(1)[7][0][0] == loaded.explain(new[7]).heaviest(1)[0].text == WORDS[7]


@pytest.mark.parametrize("classes", [20, 140])
def test_many_weights_are_rounded_and_saved_exactly(tmp_path, monkeypatch, classes):
    texts, labels = topical_corpus(1500, classes=classes, noise=0.6)
    monkeypatch.setattr(constants, "MOST_EXACT_WEIGHTS", 0)
    model = TextClassifier().fit(texts, labels)
    monkeypatch.setattr(constants, "LEVELS_OF_ONE_TEXT", 127)
    finer = TextClassifier().fit(texts, labels)
    model.save(tmp_path / "model")
    assert {own.values.itemsize for own in model.model_.weights} == {1}
    assert 0 < abs(model.decision_function(texts) - finer.decision_function(texts)).mean() < 0.03
    loaded = docterm.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.coef_, model.coef_)
    np.testing.assert_array_equal(loaded.decision_function(texts), model.decision_function(texts))


def test_texts_that_say_little_are_not_confident_or_familiar():
    tickets = docterm.read("examples/tickets.csv")
    model = TextClassifier().fit(tickets["text"], tickets["label"])
    table = model.classify(["the", "I love my cat", "I was charged twice"]).to_pydict()
    assert max(table["confidence"][:2]) < 0.6 < table["confidence"][2]
    assert table["familiarity"][1] < 0.3 < table["familiarity"][2]


def test_familiarity_is_uniform_on_texts_like_the_training_texts():
    model = TextClassifier().fit(TEXTS, LABELS)
    quartiles = np.quantile(model.classify(NEW)["familiarity"], [0.25, 0.5, 0.75])
    np.testing.assert_allclose(quartiles, [0.25, 0.5, 0.75], atol=0.08)


def test_a_class_whose_rows_weigh_nothing_is_listed_and_never_predicted():
    model = TextClassifier().fit(TEXTS, LABELS, np.array(LABELS) != "class 1")
    assert model.classes_.tolist() == ["class 0", "class 1", "class 2"]
    assert "class 1" not in model.predict([*NEW, "", "qqq"])


def test_enums_and_lone_surrogates_as_labels():
    Mood = enum.Enum("Mood", {"GOOD": "good", "BAD": "bad"}, type=str)
    texts, moods = ["great film", "awful film"], [Mood.GOOD, Mood.BAD]
    assert TextClassifier().fit(texts, moods).predict(texts).tolist() == moods
    model = TextClassifier().fit(texts, ["a\ud800", "b"])
    assert model.predict(texts).tolist() == ["a\ud800", "b"]
    assert model.classify(texts)["prediction"].to_pylist() == ["a\\ud800", "b"]


def test_a_continuous_target_is_sent_to_the_regressor():
    with pytest.raises(ValueError, match="TextRegressor"):
        TextClassifier().fit(TEXTS, np.arange(600) % 77 / 7)
    assert len(TextClassifier().fit(TEXTS, np.arange(600) % 9 / 2).classes_) == 9


def test_many_rows_of_a_few_texts_keep_the_words_that_tell_them_apart():
    texts, labels = [f"please help with {word}" for word in WORDS[:400]], np.arange(400) % 2
    assert TextClassifier().fit(texts * 40, np.tile(labels, 40)).score(texts, labels) == 1


@pytest.mark.parametrize(
    ("shares", "within"), [((0.7, 0.3), 0.025), ((0.3, 0.7), 0.025), ((0.6, 0.3, 0.1), 0.06)]
)
def test_with_no_signal_the_probabilities_are_the_classes_shares(shares, within):
    labels = np.random.default_rng(0).permutation(
        np.repeat(range(len(shares)), np.multiply(shares, 600).astype(int))
    )
    model = TextClassifier().fit(TEXTS, labels)
    chances = model.predict_proba(NEW)
    assert chances.mean(0) == pytest.approx(shares, abs=within)
    np.testing.assert_array_equal(chances.argmax(1), model.predict(NEW))


EVEN = topical_corpus(400, classes=2, noise=0.9)


@pytest.mark.parametrize("pos_label", [None, "class 0", "class 1"])
def test_a_threshold_is_about_one_class_in_every_fold(pos_label):
    texts, labels = EVEN[0][:-1], EVEN[1][:-1]
    found = docterm.evaluate(texts, labels, TextClassifier(threshold=0.9, pos_label=pos_label))
    table = found.predictions.to_pandas()
    assert found.rare_class == (pos_label or "class 1")
    assert (table.prediction == found.rare_class).groupby(table.fold).mean().max() < 0.45


@pytest.mark.parametrize("rows", [EVEN, RARE], ids=["even", "rare"])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_threshold_can_be_changed_after_fit(rows, positive, tmp_path):
    model = TextClassifier().fit(*rows)
    texts, usual = rows[0][::7], model.predict(rows[0][::7])
    options = {"threshold": 0.01, "pos_label": model.classes_[positive]}
    model.set_params(**options).save(tmp_path / "model")
    refitted = TextClassifier(**options).fit(*rows)
    for twin in (docterm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)), refitted):
        is_given = twin.predict(texts) == options["pos_label"]
        assert twin.threshold == twin.threshold_ == 0.01
        np.testing.assert_array_equal(is_given, twin.predict_proba(texts)[:, positive] >= 0.01)
        np.testing.assert_array_equal(is_given, (twin.decision_function(texts) > 0) == positive)
        np.testing.assert_array_equal(twin.predict(texts), model.predict(texts))
    assert (model.predict(texts) != usual).any()
    np.testing.assert_array_equal(model.set_params(threshold=None).predict(texts), usual)


@pytest.mark.parametrize(
    ("rows", "message"), [(EVEN, "not one of"), ((TEXTS, LABELS), "3 classes")]
)
def test_a_pos_label_that_cannot_apply(rows, message):
    with pytest.raises(ValueError, match=message):
        TextClassifier(pos_label="spam").fit(*rows)


def test_a_frame_of_two_labels_in_a_scorer():
    frame = pd.DataFrame(ONE_HOT[:, :2], columns=["urgent", "billing"])
    model = TextClassifier().fit(TEXTS, frame)
    assert model.classes_.tolist() == ["urgent", "billing"]
    assert get_scorer("average_precision")(model, TEXTS, frame) > 0.95


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.7, 0.3)])
def test_a_small_clear_class_survives_beside_large_noisy_ones(shares):
    texts, labels = topical(np.random.default_rng(0), 3000, shares, signal=0.03)
    away = [f"out of office until {word}" for word in WORDS[:20]]
    model = TextClassifier().fit(texts + away[:10], [*labels, *[2] * 10])
    assert model.predict(away[10:]).tolist() == [2] * 10
