import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import topical_corpus
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from docterm import TfidfVectorizer, evaluate

TEXTS, LABELS = topical_corpus(450, noise=0.9)
RANDOM = np.random.default_rng(0)
CODES = np.array([int(label[-1]) for label in LABELS])
NOISE = [" ".join(f"n{word}" for word in RANDOM.integers(300, size=30)) for _ in TEXTS]
TABLE = {
    "text": TEXTS,
    "hint": RANDOM.normal(CODES, 0.7).tolist(),
    "colour": RANDOM.choice(["red", "green", "blue"], 450).tolist(),
}


def test_what_each_column_adds():
    text, hint, colour = evaluate(pd.DataFrame(TABLE), LABELS).columns
    assert (text.adds.is_real, hint.adds.is_real, colour.adds.is_real) == (True, True, False)
    assert not any(column.gives_away for column in (text, hint, colour))


@pytest.mark.parametrize(
    "leak",
    [
        [f"desk {code}" for code in CODES],
        (10 * CODES + RANDOM.random(450)).tolist(),
        [f"T{RANDOM.integers(10**6)}-{'abc'[code] * 2}" for code in CODES],
        [f"T{RANDOM.integers(10**6)}{code}" for code in CODES],
        [f"{NOISE[row]} sent to {'abc'[c]}desk {NOISE[row - 1]}" for row, c in enumerate(CODES)],
    ],
    ids=["category", "number", "suffix", "last digit", "long note"],
)
@pytest.mark.parametrize("labels", [LABELS, CODES + RANDOM.random(450) / 10], ids=["classes", "y"])
def test_a_column_that_gives_the_answer_away_is_named(leak, labels):
    found = evaluate(TABLE | {"closed_by": leak}, labels)
    assert [column.name for column in found.columns if column.gives_away] == ["closed_by"]
    assert "'closed_by' gives the answer away" in repr(found)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_users_model_gets_the_table_in_its_own_type(form):
    seen = []

    class Guess:
        def __init__(self, X, y):
            seen.append((type(X), X.shape))

        def predict(self, X):
            return [f"class {np.clip(round(hint), 0, 2)}" for hint in np.asarray(X["hint"])]

    assert evaluate(form(TABLE), LABELS, lambda X, y: Guess(X, y)).accuracy > 0.6
    assert seen == [(type(form(TABLE)), (360, 3))] * 5


@pytest.mark.parametrize("names", [["text"], ["text", "hint"]])
def test_a_column_transformer(names):
    columns = make_column_transformer((TfidfVectorizer(), "text"), remainder="passthrough")
    frame = pd.DataFrame(TABLE, index=range(450, 0, -1))[names]
    assert evaluate(frame, LABELS, make_pipeline(columns, LogisticRegression())).accuracy > 0.5


@pytest.mark.parametrize(
    "form",
    ["{}", "TCK-{}", "Agent {:x} Smith", "{} of the lot that came by post", "13-08-{} 02:51"],
)
def test_copies_of_a_text_stay_together_whatever_their_other_cells(form):
    other = [form.format(row) for row in range(1100, 2000)]
    found = evaluate({"text": TEXTS * 2, "other": other}, LABELS * 2)
    folds = found.predictions["fold"].to_pylist()
    assert (folds[:450], found.duplicates.rows) == (folds[450:], 450)


def test_the_users_model_may_take_cells_that_docterms_cannot():
    frame = pd.DataFrame(TABLE | {"age": [*map(str, range(449)), "old"]})
    columns = make_column_transformer((TfidfVectorizer(), "text"))
    assert evaluate(frame, LABELS, make_pipeline(columns, LogisticRegression())).accuracy > 0.5


def test_a_test_table_with_its_label_column():
    frame = pd.DataFrame(TABLE)
    found = evaluate(frame[::2], LABELS[::2], test=frame.assign(label=LABELS)[1::2])
    assert (len(found.rows), found.duplicates.test_overlap) == (225, 0)
    assert found.accuracy > 0.6
