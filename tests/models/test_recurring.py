"""Rows count as they come: how often a text recurs is part of the data."""

import pickle

import numpy as np
import pytest
from numpy.random import default_rng
from shapes import CODES, NAMES, coded, merchants, topical
from sklearn.metrics import f1_score

import docterm
from docterm import TextClassifier, TextRegressor
from docterm.evaluation import splitting

LONG = " ".join(NAMES[:40]) + " error {} " + " ".join(NAMES[40:60])
TEXTS, LABELS = topical(default_rng(0))
NEW, TRUTH = topical(default_rng(1), 3000)


@pytest.mark.parametrize("sentence", ["payment failed with error {}", LONG], ids=["short", "long"])
@pytest.mark.parametrize("tickets", [0, 600])
def test_messages_that_differ_in_a_code_are_told_apart(sentence, tickets):
    texts, labels = coded(default_rng(0), sentence=sentence)
    model = TextClassifier().fit(texts + TEXTS[:tickets], [*labels, *LABELS[:tickets]])
    stored = pickle.dumps(model)
    table = pickle.loads(stored).classify(texts)
    assert table["prediction"].to_pylist() == labels.tolist()
    assert min(table["confidence"].to_pylist()) > 0.9
    assert not any(f"error {code}".encode() in stored for code in CODES)


def test_a_menu_has_its_prices():
    prices = np.tile(np.geomspace(2.5, 65, 12), 100)
    dishes = [f"{name} with rice" for name in NAMES[:12]] * 100
    assert TextRegressor().fit(dishes, prices).score(dishes, prices) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_a_common_answer_has_its_own_mean(seed):
    values = default_rng(seed).normal(np.repeat([50, 10], 500), 3)
    model = TextRegressor(seed=seed).fit(["ok"] * 500 + TEXTS[:500], values)
    assert model.predict(["ok"])[0] == pytest.approx(50, abs=1)
    assert model.predict(NEW).mean() == pytest.approx(10, abs=2)


def test_a_text_with_two_labels_gets_their_shares():
    texts, labels = topical(default_rng(0), shares=(0.5, 0.5))
    model = TextClassifier().fit(texts + ["ok"] * 5000, [*labels, *[0] * 1500, *[1] * 3500])
    assert model.predict_proba(["ok"])[0, 1] == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_confidence_suits_both_repeats_and_new_names(seed):
    model = TextClassifier(seed=seed).fit(*merchants(default_rng(seed)))
    texts, truth = merchants(default_rng(9))
    confidence = model.predict_proba(texts).max(1)
    assert confidence.mean() == pytest.approx(model.score(texts, truth), abs=0.03)
    unseen = [f"CARD PAYMENT {name.upper()} LTD" for name in NAMES[2000:2500]]
    assert model.predict_proba(unseen).max(1).mean() < 0.3


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_class_of_merchants_is_found_whatever_the_seed(seed):
    model = TextClassifier(seed=seed).fit(*merchants(default_rng(0), shares=(0.92, 0.08)))
    texts, truth = merchants(default_rng(9), shares=(0.92, 0.08))
    assert f1_score(truth, model.predict(texts)) > 0.97


def test_among_many_rows_a_name_of_a_few_rows_is_still_learned():
    texts, labels = merchants(default_rng(0), 16_000, names=8000)
    few = np.flatnonzero(
        np.unique(texts, return_counts=True)[1][np.unique(texts, False, True)[1]] == 2
    )
    assert TextClassifier().fit(texts, labels).score(np.array(texts)[few], labels[few]) > 0.99


def test_a_category_decides_where_the_text_is_always_the_same():
    kinds = default_rng(0).integers(3, size=1200)
    table = {
        "text": ["see attached"] * 600 + TEXTS,
        "form": [NAMES[k] for k in kinds[:600]] + [None] * 600,
    }
    model = TextClassifier().fit(table, [*kinds[:600], *LABELS])
    assert model.predict({"text": ["see attached"] * 3, "form": NAMES[:3]}).tolist() == [0, 1, 2]


@pytest.mark.parametrize("ending", ["", " ref {}"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_flood_of_one_text_costs_under_a_point(ending, classes):
    (texts, labels), new = (topical(default_rng(s), 3000, (1 / classes,) * classes) for s in (0, 1))
    flood = [f"{texts[0]} {texts[1]}{ending.format(number)}" for number in range(20_000)]
    flooded = TextClassifier().fit(texts + flood, [*labels, *[labels[0]] * len(flood)])
    assert flooded.score(*new) > TextClassifier().fit(texts, labels).score(*new) - 0.01


@pytest.mark.parametrize("ending", ["", "!"])
@pytest.mark.parametrize("seed", range(3))
def test_copies_give_little_confidence_in_random_labels(ending, seed):
    labels = default_rng(seed).integers(2, size=600).tolist()
    model = TextClassifier().fit(TEXTS + [text + ending for text in TEXTS], labels * 2)
    assert model.predict_proba(NEW).max(1).mean() < 0.66


def test_equal_rows_are_one_weighted_row():
    counts = default_rng(0).integers(1, 5, 600)
    repeated = TextClassifier().fit(np.repeat(TEXTS, counts), LABELS.repeat(counts))
    weighted = TextClassifier().fit(TEXTS, LABELS, counts)
    assert np.corrcoef(repeated.coef_.ravel(), weighted.coef_.ravel())[0, 1] > 0.99


def test_an_evaluation_gives_both_scores_and_says_which_is_which():
    found = docterm.evaluate(*merchants(default_rng(0), 1200, names=100))
    assert found.accuracy < 0.35 < 0.95 < found.duplicates.score_with_repeats
    assert found.to_dict()["duplicates"]["score_with_repeats"] > 0.95
    for shown in (repr(found), docterm.render_report(found)):
        assert ("on texts never seen" in shown, "on rows as they come" in shown) == (True, True)
        assert "not clearly better" not in shown
    assert docterm.evaluate(TEXTS, LABELS).duplicates.score_with_repeats is None


def test_a_model_that_works_neither_way_is_called_so():
    found = docterm.evaluate(TEXTS[:60] * 10, default_rng(0).integers(2, size=600))
    assert "not clearly better" in repr(found)


def test_near_copies_of_one_text_are_scored_row_by_row_and_it_is_said():
    found = docterm.evaluate(*coded(default_rng(0), sentence=LONG))
    assert found.accuracy == found.duplicates.score_with_repeats == 1
    assert "600 test rows repeat a training text" in repr(found)


def test_the_users_groups_stay_whole_when_texts_are_split():
    texts, labels = merchants(default_rng(0), 600, names=50)
    found = docterm.evaluate(texts, labels, groups=texts)
    assert found.duplicates.score_with_repeats == found.accuracy < 0.4


def test_signs_make_different_texts_in_an_evaluation_as_in_duplicates():
    texts = [f"balance {sign}{number}" for number in range(50) for sign in "+-"]
    found = docterm.evaluate(texts, [0, 1] * 50)
    assert (found.duplicates.rows, len(set(docterm.duplicates(texts)))) == (0, 100)


def test_the_copies_of_a_text_show_its_wrong_labels():
    random = default_rng(0)
    labels, wrong = np.tile(random.integers(3, size=100), 30), random.choice(3000, 30, False)
    labels[wrong] = (labels[wrong] + 1) % 3
    assert set(docterm.suspects(TEXTS[:100] * 30, labels)["row"][:30].to_pylist()) == set(wrong)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_flood_does_not_make_the_other_class_one_to_hunt_for(class_weight):
    texts, labels = topical(default_rng(0), shares=(0.5, 0.5))
    model = TextClassifier(class_weight=class_weight).fit(
        texts + ["ok"] * 6000, [*labels, *[0] * 6000]
    )
    assert model.threshold_ is None


def test_a_flood_leaves_the_intervals_of_other_texts_alone():
    values, truth = (default_rng(0).normal(10 * each, 4) for each in (LABELS, TRUTH))
    model = TextRegressor().fit(TEXTS + ["house red"] * 5000, [*values, *[10] * 5000])
    low, high = model.predict_interval(NEW)
    assert ((low <= truth) & (truth <= high)).mean() == pytest.approx(0.9, abs=0.04)


def test_confidence_in_a_whole_set_suits_repeats():
    sets = [
        [tag for tag in "abcde" if default_rng([n, ord(tag)]).random() < 0.4] or ["a"]
        for n in range(40)
    ]
    (texts, labels), (new, truth) = (
        merchants(default_rng(s), 3000, (1 / 40,) * 40, 500) for s in (0, 1)
    )
    model = TextClassifier().fit(texts, [sets[label] for label in labels])
    right = model.score(new, [sets[label] for label in truth])
    assert np.mean(model.classify(new)["confidence"]) == pytest.approx(right, abs=0.04)


def test_standard_messages_have_top_terms_among_many_other_texts():
    model = TextClassifier().fit(TEXTS + ["monthly paycheck"] * 9, [*LABELS, *[3] * 9])
    assert "paycheck" in " ".join(term for term, _ in model.top_terms()[3])


def test_equal_rows_of_a_table_with_no_text_are_no_copies():
    table = {"shop": ["north", "south", "west"] * 100, "open": [True] * 300}
    assert docterm.evaluate(table, [1.5, 9, 2] * 100).r2 > 0.99


def test_a_constant_target_has_no_score_either_way():
    assert docterm.evaluate(TEXTS[:20] * 3, [1.5] * 60).duplicates.score_with_repeats is None


@pytest.mark.parametrize("most_rows", [100, 20_000], ids=["hold-out", "folds"])
@pytest.mark.parametrize("form", [int, lambda label: [label, 9], lambda label: label + 0.5])
def test_only_the_rows_that_have_a_copy_are_scored_again(form, most_rows, monkeypatch):
    monkeypatch.setattr(splitting, "MOST_ROWS_FOR_FOLDS", most_rows)
    labels = list(map(form, default_rng(0).integers(3, size=600).tolist()))
    found = docterm.evaluate(TEXTS + TEXTS[:200] * 3, labels + labels[:200] * 3)
    again, is_alone = found.with_repeats, (found.rows >= 200) & (found.rows < 600)
    assert again.predictions["row"] == found.predictions["row"]
    first, second = (each.predictions["prediction"].filter(is_alone) for each in (found, again))
    assert first == second
    assert again.take(np.flatnonzero(~is_alone)).score.value > 0.6
