import datetime

import numpy as np
import pandas as pd
import pytest
from discovery.corpora import SUBJECTS, corpus
from scipy.stats import fisher_exact

from docterm import contrast


@pytest.mark.parametrize("language", SUBJECTS)
def test_each_groups_words_are_listed_with_their_counts(language):
    texts, labels = corpus(language)
    rows = contrast(texts, labels, k=6).to_pylist()
    assert [row["group"] for row in rows] == sorted([*set(labels)] * 6)
    for row in rows:
        assert row["term"] in SUBJECTS[language][row["group"]].split()
        is_spaced = language in ("English", "Russian")
        holds = np.array([row["term"] in (text.split() if is_spaced else text) for text in texts])
        own = labels == row["group"]
        assert (row["count"], row["others"]) == (holds[own].sum(), holds[~own].sum())


def test_the_p_value_is_fishers_times_the_number_of_tests():
    texts = [f"{'red' if n < 25 else 'blue'} x{n}" for n in range(60)]
    first = contrast(texts, ["a"] * 30 + ["b"] * 30).to_pylist()[0]
    words, opening_pairs, text_edge = 2, 2, 1  # a term of one text is not tested
    exact = fisher_exact([[25, 5], [0, 30]], "greater").pvalue
    assert first["term"] == "red"
    assert first["p_value"] == pytest.approx(
        exact * (words + opening_pairs + text_edge) * 2, rel=1e-9, abs=0
    )


def test_many_groups_of_unlike_sizes_each_get_their_own_term_and_p_value():
    random = np.random.default_rng(0)
    groups = np.arange(100).repeat(random.integers(20, 90, 100))
    groups[0] = -1  # a group of one text lists nothing
    marks = np.where(random.random(len(groups)) < 0.5, groups, random.permutation(groups))
    rows = contrast([f"w{mark + 1}" for mark in marks], groups).to_pylist()
    assert [(row["group"], row["term"]) for row in rows] == [(n, f"w{n + 1}") for n in range(100)]
    tests = []
    for row in rows:
        table = pd.crosstab(groups != row["group"], marks != row["group"]).to_numpy()
        assert [row["count"], row["others"]] == table[:, 0].tolist()
        tests.append(row["p_value"] / fisher_exact(table, "greater").pvalue)
    assert tests == pytest.approx([round(tests[0])] * 100, rel=1e-9)


def test_random_groups_give_nothing_even_with_copies():
    texts = corpus()[0] * 20
    for seed in range(5):
        assert not len(contrast(texts, np.random.default_rng(seed).integers(3, size=len(texts))))


def test_each_copy_counts():
    others = corpus()[0]
    march, april = (["payment failed"] * copies + others for copies in (500, 5))
    rows = contrast(march + april, ["March"] * len(march) + ["April"] * len(april)).to_pylist()
    found = [(row["term"], row["count"], row["others"]) for row in rows if row["group"] == "March"]
    assert found == [("payment failed", 500, 5)]


def test_no_phrase_runs_across_punctuation():
    texts = [f"x{n} late, broken" for n in range(40)] + [f"x{n} New York" for n in range(40)]
    table = contrast(texts, [0] * 40 + [1] * 40)
    assert table["term"].to_pylist() == ["broken", "late", "New York"]


@pytest.mark.parametrize("kinds", [[True, False], [datetime.date(2020, 1, day) for day in (1, 2)]])
def test_groups_keep_their_type_and_missing_ones_are_left_out(kinds):
    texts, labels = corpus()
    groups = pd.Series([[*kinds, None, np.nan][label] for label in labels])
    table = contrast(texts, groups)
    assert set(table["group"].to_pylist()) == set(kinds)
    assert not set(table["term"].to_pylist()) & set(SUBJECTS["English"][2].split())


@pytest.mark.parametrize(
    ("groups", "error", "words"),
    [
        (["a"], ValueError, "2 texts and 1 groups"),
        (["a", "a"], ValueError, "two groups"),
        ([None, ""], ValueError, "two groups"),
        (["a", 1], TypeError, "one type"),
        ([["a"], ["b"]], TypeError, "single values"),
        ("column", TypeError, "each text"),
    ],
)
def test_bad_groups_are_refused(groups, error, words):
    with pytest.raises(error, match=words):
        contrast(["one", "two"], groups)


def test_a_joined_word_is_listed_whole_and_counted_whole():
    code_rows = ["Ann", "Bob", "Cy", "Di"] * 10
    own = [f"Sci-fi, C++, U.S, {owner}'s, no{at}" for at, owner in enumerate(code_rows)]
    others = ["hi-fi", *(f"plain no{at}" for at in range(39))]
    found = contrast(own + others, ["a"] * 40 + ["b"] * 40).to_pylist()
    terms = {row["term"]: (row["count"], row["others"]) for row in found if row["group"] == "a"}
    assert {term: terms.get(term) for term in ("Sci-fi", "C++", "U.S")} == dict.fromkeys(
        ("Sci-fi", "C++", "U.S"), (40, 0)
    )
    assert not {"s", "fi", "Sci"} & terms.keys()
