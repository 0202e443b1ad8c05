import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from samples import corpora, zipf_corpus

from docterm import duplicates
from docterm.similarity.related import related_texts

OPPOSITES = [
    ["balance -50", "balance +50", "balance 50", "balance (50)", "balance ±50"],
    ["service :)", "service :(", "service ;)", "service", "service :-/", "service ^_^"],
    ["C++", "C#", "C", "C--"],
    ["$5", "£5", "€5", "5%", "5", ".5", "5'", '5"', "5²", "-$5", "5$"],
    ["x > 5", "x < 5", "x >= 5", "x = 5", "x != 5", "x ≠ 5", "x - 5", "x * 5", "x / 5"],
    ["group O-", "group O+", "group O"],
    ["余额-50", "余额+50", "余额50", "余额−50"],
    ["a + b c", "a b + c"],
    ["спасибо)", "спасибо(", "спасибо"],
]


@pytest.mark.parametrize("texts", OPPOSITES)
def test_signs_tell_texts_apart(texts):
    assert related_texts(texts).copies.tolist() == list(range(len(texts)))
    assert duplicates(texts).tolist() == list(range(len(texts)))


@pytest.mark.parametrize(
    "texts",
    [
        ["x > 5", "X>5", " x  >\n5. "],
        ["Great :)", "great:)", "GREAT! :)"],
        ['He said: "no, thanks"...', "he said no thanks", "He said “no thanks”!"],
        ["＄5", "$ 5"],
    ],
)
def test_case_spacing_and_sentence_punctuation_do_not(texts):
    assert not related_texts(texts).copies.any()


def test_groups_and_fingerprints_ignore_signs():
    related = related_texts(["balance -50", "other", "Balance +50!"])
    assert related.groups.tolist() == [0, 1, 0]
    assert related.fingerprints[0] == related.fingerprints[2] != related.fingerprints[1]


def test_fingerprints_never_change():
    """Saved models hold sketches of them."""
    found = related_texts(["Where is my card? It has been 12 days.", "我喜欢茶", "?!"]).fingerprints
    assert found.tolist() == [14568075996384841611, 351683104866574863, 7668246374317425308]


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_near_copies_are_grouped_and_nothing_else(n_jobs, tiny_batches):
    texts = zipf_corpus(200, words=30)
    related = related_texts(pa.array([*texts, *(f"Fwd: {text}" for text in texts)]), n_jobs)
    assert related.groups.tolist() == [*range(200)] * 2
    assert related.copies.tolist() == [*range(400)]


def test_a_crowd_of_similar_texts_is_not_a_group():
    crowd = [f"your order {n} has been shipped and will arrive very soon now" for n in range(300)]
    assert related_texts(crowd).groups.max() >= 295


@given(corpora)
def test_copies_lie_within_one_group(texts):
    copies, groups, fingerprints = related_texts(texts * 2)
    np.testing.assert_array_equal(copies[: len(texts)], copies[len(texts) :])
    assert len(set(zip(copies, groups, fingerprints, strict=True))) == len(set(copies))
    assert list(dict.fromkeys(groups)) == list(range(groups.max() + 1))


def test_no_texts_and_empty_texts():
    assert [len(each) for each in related_texts([])] == [0, 0, 0]
    assert related_texts(["", None, " "]).groups.tolist() == [0, 0, 0]
