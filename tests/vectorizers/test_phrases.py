from itertools import combinations

import numpy as np
import pytest

from docterm import TfidfVectorizer
from docterm.inspection.phrases import Ngrams, Passages, readable_phrases
from docterm.terms.analyzer import Analyzer
from docterm.terms.options import TermOptions
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

CHINESE = ["火龙果", "客户服务", "快递员", "质量", "包装", "价格", "退款", "屏幕", "电池", "颜色"]
THAI = ["พนักงาน", "อร่อย", "น้ำแข็ง", "ราคา", "บริการ", "โทรศัพท์", "สะอาด", "ห้อง", "ชอบ", "เดินทาง"]
REVIEWS = [
    "The bass doesn't work half the time. Speakers, cables: fine",
    "Charging takes hours, and the charger overheats",
    "the speakers work",
]


def run_together(words, texts=300):
    rng = np.random.default_rng(0)
    return ["".join(rng.choice(words, 4, replace=False)) for _ in range(texts)]


def phrases(terms, analyzer, source=None, k=10):
    return [each for each, _ in readable_phrases([(t, 0) for t in terms], k, analyzer, source)]


def test_phrases_share_no_word_and_hold_no_punctuation():
    ranked = [("not good", 5), ("good", 4), ("bad !", 3), ("\n why", 3), ("bad", 2), ("dull", 1)]
    assert readable_phrases(ranked, 2, Analyzer(TermOptions())) == [("not good", 5), ("bad", 2)]


def test_texts_restore_the_spelling():
    analyzer = Analyzer(TermOptions(stem="english", stop_words="english", ngram_range=(1, 2)))
    texts = ["Charging the iPhone failed. Batteries die", "my iPhone failed, batteries too", None]
    found = phrases(["fail batteri", "charg iphon", "batteri"], analyzer, Passages(analyzer, texts))
    assert found == ["Charging the iPhone", "batteries"]


@pytest.mark.parametrize("words", [CHINESE, THAI])
@pytest.mark.parametrize("has_texts", [True, False])
def test_fragments_become_whole_words(words, has_texts):
    texts, analyzer = run_together(words), Analyzer(TermOptions())
    letters = Vectorizer.create(Settings.of(analyzer="char_wb", ngram_range=(1, 4))).fit(texts)
    source = Passages(analyzer, texts) if has_texts else Ngrams(letters)
    fragments = [term for word in words[:3] for term in analyzer(word)[:1:-2]]
    assert phrases(fragments, analyzer, source) == words[:3]


def test_a_fragment_does_not_grow_into_a_whole_stock_sentence():
    analyzer, sentence = Analyzer(TermOptions()), "".join(CHINESE)
    (phrase,) = phrases(["包装"], analyzer, Passages(analyzer, [sentence, f"好 {sentence}"]))
    assert len(phrase) == 10
    assert phrase in sentence


@pytest.mark.parametrize("more", [{}, {"stop_words": "english", "stem": "english"}])
@pytest.mark.parametrize("columns", [{}, {"n_features": 2**16}])
def test_keywords_stood_in_the_text_and_do_not_overlap(more, columns):
    vectorizer = TfidfVectorizer(ngram_range=(1, 3), **more, **columns).fit(REVIEWS)
    for text, found in zip(REVIEWS, vectorizer.keywords(REVIEWS, 20), strict=True):
        assert found
        assert all(phrase in text.lower() for phrase, _ in found)
        assert [weight for _, weight in found] == sorted((w for _, w in found), reverse=True)
        for (one, _), (other, _) in combinations(found, 2):
            assert not set(one.split()) & set(other.split())


def test_keywords_are_not_stems_and_cross_no_punctuation():
    stems = TfidfVectorizer(stem="english").fit(REVIEWS)
    assert [phrase for phrase, _ in stems.keywords(["Charging cables"])[0]] == [
        "cables",
        "charging",
    ]
    pairs = TfidfVectorizer(ngram_range=(2, 2)).fit(["red, green e-mail. Blue"])
    assert [phrase for phrase, _ in pairs.keywords(["red, green. E-mail"])[0]] == ["e-mail"]


def test_keywords_of_token_lists():
    vectorizer = TfidfVectorizer(ngram_range=(2, 2)).fit([["c++", "code", "runs"]])
    assert vectorizer.keywords([["c++", "code", "runs"], []]) == [
        [("c++ code", pytest.approx(0.5**0.5))],
        [],
    ]


@pytest.mark.parametrize("words", [CHINESE, THAI])
def test_keywords_are_whole_words_in_unspaced_scripts(words):
    texts = run_together(words)
    found = [each for row in TfidfVectorizer().fit(texts).keywords(texts, 3) for each, _ in row]
    assert np.isin(found, words).mean() > 0.8
