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


@pytest.mark.parametrize(("rows", "coverage"), [(4, 0), (5, 1)])
def test_only_a_standard_messages_number_is_learned_and_it_is_not_spelled_out(
    rows, coverage, tmp_path
):
    texts, labels = topical_corpus(60)
    content = stored(
        TextClassifier().fit(texts + [SECRET] * rows, labels + labels[:1] * rows), tmp_path
    )
    assert [piece for piece in PIECES if piece in content] == []
    known = docterm.load(tmp_path / "model").classify(["4929173856201947"])["coverage"]
    assert known.to_pylist() == [coverage]


def test_a_number_that_was_filled_into_a_template_once_leaves_nothing():
    texts, labels = topical_corpus(60)
    notices = [f"{texts[0]} {texts[1]} {texts[2]} card {7391000 + row}" for row in range(300)]
    model = TextClassifier().fit(texts + notices, labels + labels[:1] * 300)
    assert model.classify(["7391007"])["coverage"].to_pylist() == [0]


def test_the_digests_of_whole_texts_cannot_confirm_a_guessed_number():
    texts, labels = topical_corpus(60)
    models = [
        TextClassifier().fit([*texts, f"My PIN is {pin}"], [*labels, "class 0"])
        for pin in (7391, 8642)
    ]
    first, second = (model.model_.sketch.digests.tolist() for model in models)
    assert first == second
    overlaps = {
        docterm.evaluate_fitted(
            models[0], [f"My PIN is {pin}"], ["class 0"]
        ).duplicates.estimated_overlap
        for pin in (7390, 7391, 7392)
    }
    assert len(overlaps) == 1


def test_the_highest_salary_is_not_stored(tmp_path):
    model = TextRegressor().fit(topical_corpus(200)[0], [*range(30_123, 30_322), 987654.32])
    content = stored(model, tmp_path)
    assert np.float64(987654.32).tobytes() not in content
    assert np.float64(30_123).tobytes() not in content
    assert model.model_.target.limits.tolist() == [30_200, 987_000]


def test_a_message_sent_again_keeps_its_subject_private(tmp_path):
    texts, labels = topical_corpus(200)
    table = {
        "body": [*texts, *[" ".join(texts[:7])] * 2],
        "subject": [*texts[::-1], "my pin 482193", "Re: my pin 482193 urgent"],
    }
    assert b"482193" not in stored(TextClassifier().fit(table, labels + labels[:2]), tmp_path)
