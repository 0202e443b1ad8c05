from itertools import combinations, pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from samples import corpora, zipf_corpus
from scipy.sparse.csgraph import connected_components

from docterm import duplicates
from docterm.similarity.near_duplicates import copies

TEMPLATE = "Dear customer, order {} has been shipped and will reach you within three working days"
CHINESE = "这家酒店的位置非常好离地铁站很近房间干净整洁服务员态度热情早餐种类丰富下次还会再来入住"
THAI = "ร้านนี้อาหารอร่อยมากพนักงานบริการดีราคาไม่แพงบรรยากาศเงียบสงบเหมาะกับการพาครอบครัวมาทานข้าว"
both = pytest.mark.parametrize("group", [copies, duplicates])


@pytest.mark.parametrize(
    "spellings",
    [
        ["Café, now!", "cafe\u0301   NOW", "ｃａｆé\nnow"],
        ["don't e-mail", "Don’t email.", "dont e mail"],
        ["我喜欢茶", "我 喜欢，茶。"],
        ["", " ", None],
        ["?!", "? !"],
    ],
)
def test_spellings_of_one_text_share_a_group(spellings):
    assert duplicates(["other", *spellings]).tolist() == [0] + [1] * len(spellings)


@pytest.mark.parametrize(
    "spellings",
    [
        ["café now", " cafe\u0301 \t now\n", "café\u00a0now", "café\r\nnow"],
        ["한", "\u1112\u1161\u11ab"],
        ["\ud800", "\ud800 "],
        ["", " ", None],
    ],
)
def test_exact_copies_differ_in_spacing_and_canonical_form(spellings):
    assert copies(["other", *spellings]).tolist() == [0] + [1] * len(spellings)


def test_exact_copies_differ_in_nothing_else():
    texts = ["x.co/aB3", "x.co/Ab3", "5 MW", "5 mW", "now here", "nowhere", "5²", "52"]
    texts += ["ok", "ok.", "ok?", "ｏｋ", "we're", "were", "a\0", "a"]
    assert copies(texts).tolist() == list(range(len(texts)))


@both
def test_different_texts_stay_apart(group):
    texts = ["?!", "...", "", "1 23", "12 3", "1.5", "15", "👍", "👎", "a to b", "b to a"]
    assert group(texts).tolist() == list(range(len(texts)))


@both
def test_any_kind_of_column(group):
    for column in (pa.array(["a", "b", "a"]), iter("aba"), [["a"], ["b"], ["a"]]):
        assert group(column).tolist() == [0, 1, 0]
    assert group([]).tolist() == []


@pytest.mark.parametrize("text", [TEMPLATE * 2, CHINESE, THAI])
def test_near_copies_share_a_group(text):
    edited = text[:17] + text[18:]
    assert duplicates([text, text[: len(text) // 3], edited]).tolist() == [0, 1, 0]
    assert copies([text, edited]).tolist() == [0, 1]


@pytest.mark.parametrize("min_score", [0.6, 0.8, 0.9, 1])
def test_groups_are_those_of_comparing_all_pairs(min_score, tiny_batches):
    rng, texts = np.random.default_rng(0), []
    for text in zipf_corpus(40, words=40):
        for _ in range(4):
            words = text.split()
            for at in rng.integers(40, size=rng.integers(7)):
                words[at] = f"x{rng.integers(1000)}"
            texts.append(" ".join(words))
    texts = rng.permutation(texts).tolist()
    sets = [{*text.split(), *pairwise(text.split())} for text in texts]
    linked = np.zeros((len(texts), len(texts)), bool)
    for (i, one), (j, other) in combinations(enumerate(sets), 2):
        linked[i, j] = len(one & other) >= min_score * (len(one) * len(other)) ** 0.5
    expected = connected_components(linked, directed=False)[1]
    for n_jobs in (1, 3):
        np.testing.assert_array_equal(duplicates(texts, min_score, n_jobs), expected)


def test_large_groups_are_whole():
    near = [f"{TEMPLATE.format(number)} of the date on this notice" for number in range(10_000)]
    assert duplicates(["same text"] * 10_000 + near).tolist() == [0] * 10_000 + [1] * 10_000


def test_short_similar_texts_do_not_chain():
    verbs, nouns = ["get", "use", "find", "block", "order"], ["card", "pin", "account", "refund"]
    texts = [f"how do I {verb} my new {noun}" for verb in verbs for noun in nouns]
    assert duplicates(texts).tolist() == list(range(len(texts)))


@given(corpora)
def test_copies_always_share_a_group(texts):
    groups, exact = duplicates(texts * 2), copies(texts * 2)
    np.testing.assert_array_equal(groups[: len(texts)], groups[len(texts) :])
    assert len(set(zip(exact, groups, strict=True))) == len(set(exact))
    assert list(dict.fromkeys(groups)) == list(range(groups.max() + 1))


@pytest.mark.parametrize("min_score", [0, 90, float("nan")])
def test_a_bad_score_is_refused(min_score):
    with pytest.raises(ValueError, match="min_score"):
        duplicates(["a"], min_score)


def test_pairs_are_found_in_a_crowd_of_similar_texts():
    crowd = [f"your order {n} has been shipped and will arrive very soon now" for n in range(5000)]
    groups = duplicates(crowd + [f"{text} thanks" for text in crowd[-500:]])
    assert groups.tolist() == [*range(5000), *range(4500, 5000)]


def test_a_template_with_two_slots_is_one_group():
    texts = [f"{TEMPLATE.format(n)} shop{n // 100} {CHINESE}" for n in range(5000)]
    assert not duplicates(texts).any()
