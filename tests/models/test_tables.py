import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from samples import topical_corpus
from shapes import NAMES

import docterm
from docterm import TextClassifier, TextRegressor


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


def test_the_named_text_is_learned_from_though_it_looks_like_ids():
    table = {"text": [f"E{row % 2}-{row * 7919}" for row in range(200)], "n": np.zeros(200)}
    model = TextClassifier().fit(table, np.arange(200) % 2)
    assert model.kinds_["text"] == "text"
    assert model.score(table, np.arange(200) % 2) == 1


@pytest.mark.parametrize("count", [15, 400])
def test_the_names_in_a_long_template_are_learned_beside_noise(count):
    form = "Direct debit payment to {} was taken from your account with the usual reference as "
    form += "agreed under the mandate"
    random, names = np.random.default_rng(0), np.tile(np.arange(count), 1200 // count)
    texts = [form.format(NAMES[name]) for name in names]
    first, again = ({"text": texts, "note": random.choice(NAMES[-300:], 1200)} for _ in range(2))
    assert TextClassifier().fit(first, names % 3).score(again, names % 3) > 0.97


def test_a_few_set_phrases_do_not_displace_a_shorter_text():
    accounts = ["Joint current account", "Business credit card"] * 150
    table = {"account": accounts, "payee": [f"{NAMES[n % 100]} ltd" for n in range(300)]}
    assert TextClassifier().fit(table, [0, 1] * 150).kinds_ == {
        "account": "category",
        "payee": "text",
    }


def test_phrases_that_recur_are_the_text_beside_a_column_of_addresses():
    mail = [f"{name}@example.com" for name in topical_corpus(200)[0]]
    table = {"a": [m.replace(" ", "") for m in mail], "b": ["card lost", "late parcel"] * 100}
    assert TextClassifier().fit(table, [0, 1] * 100).model_.schema.main == ("b",)


@pytest.mark.parametrize(("written", "read"), [("NA", None), ("None", np.nan), ("1.10", 1.1)])
def test_a_category_matches_what_pandas_makes_of_it(written, read):
    texts = topical_corpus(200)[0]
    model = TextClassifier().fit({"text": texts, "c": [written, "other"] * 100}, [0, 1] * 100)
    scores = model.decision_function({"text": ["a"] * 3, "c": [written, read, "unseen"]})
    assert scores[0] == scores[1] != scores[2]


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "boolean"])
def test_a_nullable_column_may_have_gaps(dtype):
    table = pd.DataFrame({"text": topical_corpus(90)[0], "c": pd.array([0, 1, None] * 30, dtype)})
    assert TextClassifier().fit(table, [0, 1, 2] * 30).score(table, [0, 1, 2] * 30) == 1


def test_a_model_of_texts_refuses_a_lone_column_of_numbers():
    model = TextClassifier().fit(*topical_corpus(60))
    with pytest.raises(ValueError, match="no column 'text'"):
        model.predict(pd.DataFrame({"price": [1.5, 2.5]}))


def test_a_polars_column_of_lists_is_refused_by_name():
    texts, labels = topical_corpus(60)
    with pytest.raises(TypeError, match="'tags' holds a list"):
        TextClassifier().fit(pl.DataFrame({"text": texts, "tags": [["a"]] * 60}), labels)


def test_the_kinds_are_kept_and_can_be_overruled(tmp_path):
    rows = range(200)
    table = {
        "text": topical_corpus(200)[0],
        "zip": [10115 + row % 4 for row in rows],
        "price": [f"{row}.000,50 €" if row else "N/A" for row in rows],
        "moment": np.arange(200).astype("M8[D]").astype("M8[ns]"),
        "ref": [f"T-{row}" for row in rows],
    }
    kinds = {"text": "text", "zip": "category", "price": "number", "moment": "date", "ref": "id"}
    assert TextRegressor().fit(table, list(rows)).kinds_ == kinds | {"zip": "number"}
    model = TextRegressor(kinds={"zip": "category"}).fit(table, list(rows))
    assert model.score(table, list(rows)) > 0.95
    model.save(tmp_path / "model")
    del table["ref"]
    for twin in (docterm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert (twin.kinds_, twin.kinds) == (kinds, {"zip": "category"})
        np.testing.assert_array_equal(twin.predict(table), model.predict(table))


@pytest.mark.parametrize(
    ("kinds", "error", "message"),
    [
        ({"zip": "category"}, ValueError, "kinds names 'zip'"),
        ({"age": "integer"}, ValueError, "cannot be of the kind"),
        ({"plan": "number"}, ValueError, "'plan' in row 0"),
        (["age"], TypeError, "must be a dict"),
    ],
)
def test_kinds_that_cannot_be_meant(kinds, error, message):
    with pytest.raises(error, match=message):
        TextRegressor(kinds=kinds).fit(TABLE, VALUES)


@pytest.mark.parametrize("name", ["text", "Description", "item"])
def test_short_repeated_texts_stay_the_text_beside_a_column_of_noise(name):
    texts = [f"{word} {'abcdefghij'[row % 10] * 3}" for row, word in enumerate(["tea", "ale"] * 99)]
    table = {name: texts, "noise": np.random.default_rng(0).random(198)}
    model = TextClassifier().fit(table, ["hot", "cold"] * 99)
    assert model.kinds_ == {name: "text", "noise": "number"}
    new = {name: ["green tea", "pale ale"], "noise": [0.5, 0.5]}
    assert model.predict(new).tolist() == ["hot", "cold"]


def test_a_rows_answer_never_depends_on_its_batch():
    prices = [f"{row * 40},5" for row in range(100)]
    table = {"text": ["a sale"] * 100, "price": prices}
    model = TextRegressor().fit(table, np.arange(100) * 40)

    def predict(*cells):
        return model.predict({"text": ["a sale"] * len(cells), "price": cells})[0]

    assert predict("2,500") == predict("2,500", "3,5") == predict(2.5) < 200
    assert predict("2.500") == predict("2.500", "3,5") == predict(2500) > 2000
    with pytest.raises(ValueError, match=r"row 1 is '3\.5', which is not a number such as 1"):
        predict("2,500", "3.5")


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        ([True, False], [1, 0]),
        (["TRUE", "FALSE"], [1.0, 0.0]),
        (["yes", "no"], [True, False]),
        ([1, 0], ["true", "false"]),
        (["02134", "90210"], [2134, 90210]),
        ([dt.timedelta(hours=1), dt.timedelta(3)], ["0 days 01:00:00", "3 days 00:00:00"]),
        (["25.12.2024", "01.02.2020"], pd.to_datetime(["2024-12-25", "2020-02-01"])),
    ],
)
def test_cells_match_however_a_program_has_spelled_them(trained, later):
    model = TextClassifier().fit({"text": ["a row"] * 100, "x": trained * 50}, ["a", "b"] * 50)
    assert model.predict({"text": ["a row"] * 2, "x": later}).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([2**70, 5] * 50, dtype=pl.Int128),
        pl.Series([b"red", b"green"] * 50),
        pl.Series([dt.time(9), dt.time(17, 30)] * 50),
        pd.Series(pd.PeriodIndex(["2024Q1", "2024Q3"] * 50, freq="Q")),
        pc.run_end_encode(pa.array(["red", "green"] * 50)),
    ],
    ids=["int128", "binary", "time", "period", "run-end"],
)
def test_columns_of_rarer_types(column):
    table = {"text": ["a row"] * 100, "x": column}
    assert TextClassifier().fit(table, ["a", "b"] * 50).score(table, ["a", "b"] * 50) == 1


def test_a_lazy_frame_is_refused_with_the_fix():
    with pytest.raises(TypeError, match="collect"):
        TextRegressor().fit(pl.from_pandas(TABLE).lazy(), VALUES)


def test_an_error_counts_the_rows_of_weight_zero():
    table = {"text": ["a row"] * 30, "age": [*map(str, range(29)), "old"]}
    with pytest.raises(ValueError, match="row 29 is 'old'"):
        TextRegressor().fit(table, range(30), sample_weight=[0] * 5 + [1] * 25)


def test_a_table_needs_no_text():
    model = TextRegressor().fit(TABLE[["plan", "age"]], VALUES)
    assert 0.4 < model.score(NEW, TRUTH) < 0.7
    assert model.top_terms() == {"higher": [], "lower": []}


def test_a_table_of_few_different_rows_keeps_its_categories():
    table = pd.DataFrame({"shop": pd.Categorical([10, 20, 30] * 100)})
    model = TextRegressor().fit(table, [1, 9, 2] * 100)
    assert model.kinds_ == {"shop": "category"}
    np.testing.assert_allclose(model.predict({"shop": [10, 20, 30]}), [1, 9, 2], atol=0.2)


def test_a_number_among_texts_is_a_text_and_a_list_is_an_error():
    model = TextRegressor().fit(TABLE.assign(text=[404, *TABLE.text[1:]]), VALUES)
    assert model.explain({"text": 404, "plan": "Pro", "age": 1}).text == "404"
    with pytest.raises(TypeError, match="'text' holds a list"):
        TextRegressor().fit(TABLE.assign(text=[["a"], *TABLE.text[1:]]), VALUES)


def test_one_column_of_texts_is_plain_texts():
    model = TextRegressor().fit(TABLE[["text"]], VALUES)
    np.testing.assert_array_equal(model.predict(NEW[["text"]]), model.predict(NEW.text.tolist()))
    np.testing.assert_array_equal(model.predict(NEW), model.predict(NEW.text))
    assert model.kinds_ == {"text": "text"}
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
