import pickle

import numpy as np
import pytest
from samples import topical_corpus
from shapes import prices
from sklearn.model_selection import cross_val_score

import docterm
from docterm import TextRegressor
from docterm.model.targets.quantity import as_numbers


def priced(rows, seed):
    """Each word of the first topic adds 100, and each of the last takes 100 off."""
    texts, _ = topical_corpus(rows, seed=seed, noise=0.7)
    texts = np.random.default_rng(seed).permutation(texts).tolist()
    means = np.array([1000 + 100 * (text.count("t0w") - text.count("t2w")) for text in texts])
    return texts, means + np.random.default_rng(seed).normal(0, 1, rows) * means / 10


TEXTS, PRICES = priced(2000, 0)
NEW, TRUTH = priced(3000, 1)


@pytest.fixture(scope="module")
def model():
    return TextRegressor().fit(TEXTS, PRICES)


def test_it_learns_in_any_units(model):
    assert model.score(NEW, TRUTH) > 0.8
    other = TextRegressor().fit(TEXTS, PRICES * -1e-6 + 3)
    np.testing.assert_allclose((other.predict(NEW) - 3) * -1e6, model.predict(NEW), rtol=0.01)
    assert cross_val_score(TextRegressor(), TEXTS, PRICES, cv=2).min() > 0.75


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_intervals_cover_as_they_say_and_widen_with_the_errors(model, level):
    low, high = model.predict_interval(NEW, level)
    assert ((low <= TRUTH) & (high >= TRUTH)).mean() == pytest.approx(level, abs=0.035)
    assert np.corrcoef(high - low, model.predict(NEW))[0, 1] > 0.5


@pytest.mark.parametrize("text", [NEW[0], "t0w1!", "?", " ", ""])
def test_an_explanation_adds_up_to_the_prediction(model, text):
    found = model.explain(text)
    assert found.score == found.label == pytest.approx(model.predict([text])[0])
    assert found.bias + sum(word.weight for word in found.words) == pytest.approx(found.score)


def test_top_terms_go_both_ways(model):
    top = model.top_terms(3)
    assert {term[:2] for term, _ in top["higher"]} == {"t0"}
    assert {term[:2] for term, _ in top["lower"]} == {"t2"}
    assert model.coef_.shape == model.get_feature_names_out().shape


def test_it_saves_and_pickles(model, tmp_path):
    model.save(tmp_path / "model")
    for twin in (docterm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(twin.predict_interval(NEW), model.predict_interval(NEW))


def test_a_constant_target_and_a_single_row():
    assert TextRegressor().fit(TEXTS[:50], [7] * 50).predict(NEW[:3]) == pytest.approx(7)
    assert TextRegressor().fit(["one row"], [7]).predict(["row", ""]) == pytest.approx(7)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (
            ["$1,200.50", "-$5", "$-5", "(3.50)", "£ 7", "12 EUR", "1e3"],
            [1200.5, -5, -5, -3.5, 7, 12, 1e3],
        ),
        (["1.200,50 €", "3,5", "1 000"], [1200.5, 3.5, 1000]),
        (["1,200", "15", "₹1,20,000", "1'000.5", "45%", ".5"], [1200, 15, 120000, 1000.5, 45, 0.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        ([1, True, "2.5", np.float32(4)], [1, 1, 2.5, 4]),
    ],
)
def test_numbers_as_people_write_them(cells, numbers):
    assert as_numbers(cells).tolist() == numbers


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "ask us"], "row 2 is 'ask us'"),
        (["1.5", "2.25", "2,5"], "row 2 is '2,5'"),
        (["1", "3-4"], "row 1 is '3-4'"),
        ([1.0, np.inf], "row 1 is 'inf'"),
        ([1, None, "n/a"], "missing in 2 rows, first in row 1"),
        (np.ones((3, 2)), "several columns"),
    ],
)
def test_a_cell_that_is_no_number_is_an_error_with_its_row(cells, message):
    with pytest.raises(ValueError, match=message):
        TextRegressor().fit(TEXTS[: len(cells)], cells)


@pytest.mark.parametrize("sign", [1, -1])
def test_skewed_prices_stay_in_range_and_their_intervals_follow_their_size(sign):
    (texts, values), (new, truth) = (prices(np.random.default_rng(seed)) for seed in (0, 1))
    model = TextRegressor().fit(texts, sign * values)
    predicted, (low, high) = (
        sign * model.predict(new),
        np.sort(sign * np.array(model.predict_interval(new)), 0),
    )
    assert values.min() <= predicted.min() <= predicted.max() <= values.max()
    assert low.min() > 0
    assert ((low <= truth) & (truth <= high)).mean() == pytest.approx(0.9, abs=0.05)
    assert np.median((high - low)[truth < 10]) < np.median((high - low)[truth > 300]) / 5


def test_stars_stay_from_one_to_five_and_their_explanations_add_up():
    model = TextRegressor().fit(TEXTS, np.clip(np.round((PRICES - 1000) / 200 + 3), 1, 5))
    texts = [" ".join(f"t{topic}w{word}" for word in range(1, 13)) for topic in (0, 2)]
    assert model.predict(texts).tolist() == [5, 1]
    assert np.ptp(model.predict_interval(NEW)) == 4
    for found, stars in zip(map(model.explain, texts), (5, 1), strict=True):
        assert (
            found.score == stars == pytest.approx(found.bias + sum(w.weight for w in found.words))
        )
        assert found.bias == pytest.approx(model.intercept_)


def test_a_level_that_the_rows_cannot_show_says_how_many_it_needs(model):
    small = TextRegressor().fit(TEXTS[:50], PRICES[:50])
    assert len(small.predict_interval(NEW, 0.95)[0]) == len(NEW)
    with pytest.raises(ValueError, match="199 rows, and this model has 50"):
        small.predict_interval(NEW, 0.99)
    with pytest.raises(ValueError, match=r"0\.998 or less"):
        model.predict_interval(NEW, 1)
    assert docterm.evaluate(TEXTS[:12], PRICES[:12]).predictions["low"].null_count == 12


@pytest.mark.parametrize("size", [1e35, 1e300, 1e-300])
def test_targets_of_any_size(model, size):
    other = TextRegressor().fit(TEXTS, PRICES * size)
    np.testing.assert_allclose(other.predict(NEW) / size, model.predict(NEW), rtol=0.01)
    assert np.isfinite(
        [*other.predict_interval(NEW[:1])[1], other.explain(NEW[0]).bias, *other.coef_]
    ).all()
