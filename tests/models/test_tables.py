import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import topical_corpus

import docterm
from docterm import TextClassifier, TextRegressor
from docterm.model.blocks.inputs import Inputs


def orders(rows, seed):
    """The target needs every column."""
    random = np.random.default_rng(seed)
    texts, labels = topical_corpus(rows, 2, seed, noise=0.6)
    plan, age = random.choice(["Free", "Pro", "Team"], rows), random.uniform(0, 100, rows)
    value = 10 * (np.array(labels) == "class 1") + 10 * (plan == "Pro") + abs(age - 50) / 3
    table = pd.DataFrame({"text": texts, "plan": plan, "age": age})
    return table.mask(random.random(table.shape) < 0.02), value


TABLE, VALUES = orders(1200, 0)
NEW, TRUTH = orders(600, 1)
FORMS = [pd.DataFrame.copy, pl.from_pandas, pa.Table.from_pandas, lambda t: t.to_dict("list")]


@pytest.fixture(scope="module")
def model():
    return TextRegressor().fit(TABLE, VALUES)


@pytest.mark.parametrize("form", FORMS)
def test_every_column_is_used_in_any_kind_of_table(model, form):
    assert model.score(NEW, TRUTH) > 0.85
    other = TextRegressor().fit(form(TABLE), VALUES)
    shuffled = form(NEW.assign(extra=1)[["extra", "age", "text", "plan"]])
    np.testing.assert_allclose(other.predict(shuffled), model.predict(NEW))


def test_cells_as_a_file_has_them_give_the_same_answers(model):
    written = NEW.assign(plan=NEW.plan.str.upper() + " ", age=[f"{age}" for age in NEW.age])
    np.testing.assert_allclose(model.predict(written), model.predict(NEW))


def test_a_classifier_on_a_table_saves_and_is_calibrated(tmp_path):
    TextClassifier().fit(TABLE, VALUES > 17).save(tmp_path / "model")
    model = docterm.load(tmp_path / "model")
    assert model.score(NEW, TRUTH > 17) > 0.85
    assert model.predict_proba(NEW).max(1).mean() == pytest.approx(
        model.score(NEW, TRUTH > 17), abs=0.04
    )
    assert model.classify({"text": [""], "plan": ["Pro"], "age": [99]})[
        "prediction"
    ].to_pylist() == [True]


@pytest.mark.parametrize(
    "row",
    [
        {"text": "t1w1 xw2", "plan": "Pro", "age": 3},
        {"text": None, "plan": "never seen", "age": 1e9},
        {"text": "?", "plan": None, "age": None},
    ],
)
def test_words_and_cells_add_up(model, row):
    for given in (row, pd.Series(row), pd.DataFrame([row]), pa.Table.from_pylist([row])):
        found = model.explain(given)
        parts = [*found.words, *found.cells]
        assert found.bias + sum(part.weight for part in parts) == pytest.approx(found.score)
        assert found.score == pytest.approx(model.predict(pd.DataFrame([row]))[0])
        assert [cell.column for cell in found.cells] == ["plan", "age"]
        assert {word.column for word in found.words} <= {"text"}
    assert (found.cells[0].weight == 0) == (row["plan"] == "never seen")


def test_a_columns_kind_comes_from_its_type_and_contents():
    rows = range(200)
    table = {
        "text": topical_corpus(200)[0],
        "name": [f"Maker {row:x}" for row in rows],
        "chinese": [f"这个手机的电池一点都不耐用而且屏幕很差{'啊' * (row % 5)}" for row in rows],
        "country": ["New Zealand", "Peru"] * 100,
        "flag": [True, False] * 100,
        "postcode": ["01234", "90210"] * 100,
        "price": [f"${row},000.50" if row else "N/A" for row in rows],
        "day": [dt.date(2024, 1, 1) + dt.timedelta(row) for row in rows],
        "moment": np.arange(200).astype("M8[D]").astype("M8[ns]"),
        "nothing": [None] * 200,
    }
    kinds = ["text"] * 3 + ["category"] * 3 + ["number"] * 3 + ["category"]
    assert list(Inputs.of(table).kinds.values()) == kinds
    assert TextRegressor().fit(table, list(rows)).score(table, list(rows)) > 0.95


def test_a_table_needs_no_text():
    model = TextRegressor().fit(TABLE[["plan", "age"]], VALUES)
    assert 0.4 < model.score(NEW, TRUTH) < 0.7
    assert model.top_terms() == {"higher": [], "lower": []}


def test_a_table_of_few_different_rows_keeps_its_categories():
    table = pd.DataFrame({"shop": pd.Categorical([10, 20, 30] * 100)})
    assert Inputs.of(table).kinds == {"shop": "category"}
    model = TextRegressor().fit(table, [1, 9, 2] * 100)
    np.testing.assert_allclose(model.predict({"shop": [10, 20, 30]}), [1, 9, 2], atol=0.2)


@pytest.mark.parametrize(
    ("cell", "message"), [(5, "row 0 has type int"), (["a"], "'text' holds a list")]
)
def test_a_stray_cell_does_not_turn_texts_into_categories(cell, message):
    with pytest.raises(TypeError, match=message):
        TextRegressor().fit(TABLE.assign(text=[cell, *TABLE.text[1:]]), VALUES)


def test_one_column_of_texts_is_plain_texts():
    model = TextRegressor().fit(TABLE[["text"]], VALUES)
    np.testing.assert_array_equal(model.predict(NEW[["text"]]), model.predict(NEW.text.tolist()))
    assert model.explain({"text": "t1w1"}) == model.explain("t1w1")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (NEW.drop(columns="age"), "no column 'age'"),
        (["a text"], "fitted on a table"),
        (NEW[:3].assign(age=[1, 2, "old"]), "'age' in row 2 is 'old'"),
    ],
)
def test_a_table_that_does_not_suit_the_model(model, given, message):
    with pytest.raises(ValueError, match=message):
        model.predict(given)
