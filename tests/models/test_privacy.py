"""What only one text holds cannot be read from a saved or pickled model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from samples import topical_corpus

import docterm
from docterm import TextClassifier, TextRegressor

SECRET = "I am Zbigniew Przybylski, my card is 4929173856201947 and the password is quokkajump"
PIECES = [b"zbigniew", b"przybylski", b"4929173856201947", b"quokkajump", b"zbig", b"quok", b"7385"]


def stored(model, tmp_path):
    model.save(tmp_path / "model")
    return (tmp_path / "model").read_bytes() + pickle.dumps(model)


@pytest.mark.parametrize("rows", [6, 300, 15_500])
@pytest.mark.parametrize("again", [[], [SECRET], [SECRET.upper() + "!"], [f"Fwd: {SECRET}"] * 2])
def test_one_texts_words_are_not_spelled_out(rows, again, tmp_path):
    texts, labels = topical_corpus(rows)
    model = TextClassifier().fit([*texts, SECRET, *again], labels + labels[: 1 + len(again)])
    content = stored(model, tmp_path)
    assert b"xw1" in content
    assert [piece for piece in PIECES if piece in content] == []


def test_a_word_of_one_text_still_counts_but_a_number_leaves_nothing(tmp_path):
    texts, labels = topical_corpus(60)
    stored(TextClassifier().fit([*texts, SECRET], [*labels, "class 2"]), tmp_path)
    model = docterm.load(tmp_path / "model")
    assert model.predict(["quokkajump"])[0] == "class 2"
    assert model.classify(["quokkajump", "4929173856201947"])["coverage"].to_pylist() == [1, 0]


def test_a_tables_one_off_cells_are_not_spelled_out(tmp_path):
    texts, _ = topical_corpus(200)
    table = pd.DataFrame(
        {
            "text": [*texts, SECRET, SECRET],
            "subject": [f"about {text[:20]}" for text in texts] + ["first note", "second try"],
            "town": ["Leeds", "York"] * 100 + ["Llanfairpwll", "York"],
            "paid": [*range(200), 98765.4321, 0],
        }
    )
    content = stored(TextRegressor().fit(table, np.arange(202) % 5), tmp_path)
    assert b"leeds" in content
    secrets = [*PIECES, b"llanfairpwll", np.float64(98765.4321).tobytes()]
    assert [piece for piece in secrets if piece in content] == []


def test_words_of_one_text_are_listed_only_until_the_model_is_saved():
    model = TextClassifier().fit(["good film"] * 40 + ["bad film"] * 40, [1] * 40 + [0] * 40)
    assert "good" in model.top_terms()[1][0][0]
    assert "good" not in str(pickle.loads(pickle.dumps(model)).top_terms())


def test_losing_the_numbers_that_tell_the_texts_apart_is_said():
    with pytest.warns(UserWarning, match="told apart by their numbers"):
        TextClassifier().fit(["error 404"] * 20 + ["error 500"] * 20, [1] * 20 + [0] * 20)
