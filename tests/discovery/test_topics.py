import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from discovery.corpora import SUBJECTS, corpus
from hypothesis import given, settings
from samples import corpora
from sklearn.metrics import adjusted_rand_score

from docterm import topics


@pytest.mark.parametrize("language", SUBJECTS)
def test_subjects_are_found_and_named_with_no_options(language):
    texts, labels = corpus(language)
    found = topics(texts)
    assert adjusted_rand_score(labels, found.topic) > 0.97
    for row in found.table.to_pylist():
        own = np.flatnonzero(found.topic == row["topic"])
        assert row["size"] == len(own)
        assert set(row["terms"][:4]) <= set(SUBJECTS[language][labels[own[0]]].split())
        assert len(set(row["examples"]) & {texts[at] for at in own}) == 5


@pytest.mark.parametrize("k", [1, 2, 7, 60])
def test_k_topics_are_numbered_by_size(k):
    found = topics(corpus()[0], k)
    assert found.table["topic"].to_pylist() == list(range(k))
    assert found.table["size"].to_pylist() == sorted(np.bincount(found.topic), reverse=True)
    assert len(set(found.names)) == k


def test_the_result_depends_only_on_the_texts_and_the_seed():
    texts = corpus()[0]
    expected = topics(texts, 9, n_jobs=1)
    for column in (pa.array(texts), pd.Series(texts), iter(texts), np.array(texts)):
        assert topics(column, 9, n_jobs=3).table == expected.table
    assert topics(texts, 9, seed=1).table != expected.table


def test_copies_share_a_topic_and_do_not_sway_the_others():
    texts, labels = corpus()
    found = topics([*texts, *[texts[0].upper() + "!"] * 5000]).topic
    assert adjusted_rand_score(labels, found[: len(texts)]) > 0.97
    assert set(found[len(texts) :]) == {found[0]} == {0}


@pytest.mark.parametrize("k", [None, 4])
def test_copies_do_not_swamp_a_topic_that_they_do_not_fit(k):
    texts, labels = corpus()
    found = topics([*texts, *texts, *["No comment", "Nothing to say", "Don't know"] * 60], k)
    assert adjusted_rand_score(labels, found.topic[: len(texts)]) > 0.97
    assert set(found.topic[2 * len(texts) :]) == {-1}
    assert found.table["size"].to_pylist() == [160] * 4


def test_a_non_answer_joins_no_topic_through_one_text_that_has_its_word():
    texts, _ = corpus()
    found = topics([f"{texts[0]} okay", *texts[1:], *["okay"] * 200], 4)
    assert set(found.topic[len(texts) :]) == {-1}


def test_texts_beyond_the_sample_are_placed_too(monkeypatch):
    monkeypatch.setattr("docterm.discovery.topics._MOST_LEARNED", 100)
    texts, labels = corpus()
    found = topics([*texts, "zzzz", ""], 4).topic
    assert adjusted_rand_score(labels, found[:-2]) > 0.97
    assert found[-2:].tolist() == [-1, -1]


def test_a_text_that_often_repeats_is_always_learned_from(monkeypatch):
    monkeypatch.setattr("docterm.discovery.topics._MOST_LEARNED", 20)
    assert topics([*corpus()[0], *["zzzz"] * 5000], 20).topic[-1] == 0


def test_empty_and_unrelated_texts_have_no_topic():
    assert topics([*corpus()[0], None, " ", "?!", "zzzz"]).topic[-4:].tolist() == [-1] * 4
    for texts in ([], [""], ["one", "other"]):
        found = topics(texts)
        assert found.topic.tolist() == [-1] * len(texts)
        assert found.table.column_names == ["topic", "size", "terms", "examples"]


def test_texts_that_share_only_the_start_of_a_word():
    assert not topics([f"item{n}" for n in range(2000)]).topic.any()


def test_a_few_texts_that_repeat_are_topics():
    found = topics(["pear"] * 3 + ["apple"] * 5)
    assert found.topic.tolist() == [1] * 3 + [0] * 5
    assert found.names == ["0_apple", "1_pear"]


def test_phrases_are_whole_and_keep_their_capitals():
    texts = [f"Flights to New York {word}" for word in ("today", "cheap", "late", "full")]
    texts += [f"{word} sci-fi, aliens" for word in ("Good", "Dull", "Long", "Loud")]
    first, second = (set(terms[:3]) for terms in topics(texts, 2).table["terms"].to_pylist())
    assert {"New York", "sci-fi"} <= first | second


def test_a_topic_is_not_named_by_two_forms_of_a_word():
    terms = topics(["my card", "the card", "two cards", "Cards!"], 1).table["terms"].to_pylist()
    assert terms == [["card", "two"]]


@given(corpora)
@settings(max_examples=30, deadline=None)
def test_any_texts_give_a_consistent_result(texts):
    found = topics(texts + texts[::2])
    assert found.table["size"].to_pylist() == np.bincount(found.topic[found.topic >= 0]).tolist()


def test_it_displays_as_text():
    found = topics(["<b>cat</b> \x1b[2J dog", "<b>cat</b> dog bird"], 1)
    assert repr(found).startswith("1 topic in 2 texts")
    assert "&lt;b&gt;cat" in found._repr_html_()
    assert "\x1b" not in repr(found) + found._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((["a", "b"], 3), ValueError, "more than the 2 texts"),
        ((["a"], 0), ValueError, "k=0"),
        ((["a"], 1.5), TypeError, "whole number"),
        (("one text",), TypeError, "string"),
        ((["a", 5],), TypeError, "row 1"),
    ],
)
def test_bad_input_is_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        topics(*arguments)
