"""A `token_pattern` on the kernels finds exactly what `re` finds."""

import random
import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction import text as sklearn_text

import docterm
from docterm import compat
from docterm.terms.analyzer import Analyzer
from docterm.terms.options import TermOptions

COMMON = [
    r"(?u)\b\w+\b",
    r"[a-zA-Z]{3,}",
    r"\S+",
    r"\w+|[^\w\s]",
    r"\b[a-z]{2,15}\b",
    r"(?u)\b[^\d\W]\w+\b",
    r"\b\S+\b",
    r"\b(\w+)\b",
    r"(?i)[a-z]+|\d{1,3}",
    r"(?a)\b\w{2,}\b",
    r"[#@]?\w+(?:[-']\w+)*",
    r"[^,]+",
    r"(?s).",
]
LEFT_TO_RE = [r"\w*", r"^\w+", r"\w+$", r"\w+(?= )", r"(\w)\1", r"#(\w+)", r"(?i:a)b", r"\w++"]
LEFT_TO_RE += [r"(?:a*)+b", r"\w{900}", r"(a)|b", r"(\w)+"]
ALPHABET = "aaabbkKKſ1٣_  \n\x1c\0-',#éЖς\u0301\u0345中🙂\ud800\U000f0000"
SETS = [r"\w", r"\W", r"\d", r"\s", r"\S", ".", "a", "b", "k", "é", " ", "[ab]", "[^a]", "[a-z]"]
SETS += [r"[^\w\s]", r"[\w'-]", r"[^\d\W]", "[一-鿿]"]
REPEATS = ["", "", "+", "+", "*", "?", "{2}", "{2,}", "{1,3}", "+?", "{1,2}?"]


def analyzer_of(pattern):
    return Analyzer(TermOptions(rules="sklearn", lowercase=False, token_pattern=pattern))


def assert_as_re(analyzer, texts):
    found = analyzer.terms(analyzer.batch(texts, 0)).to_lists()
    pattern = analyzer.options.token_pattern
    assert found == [re.findall(pattern, text) for text in texts], pattern


def random_pattern(chance, depth=0):
    def piece():
        if chance.random() < 0.2:
            return chance.choice([r"\b", r"\b", r"\B"])
        is_group = not depth and chance.random() < 0.15
        body = f"(?:{random_pattern(chance, 1)})" if is_group else chance.choice(SETS)
        return body + chance.choice(REPEATS)

    sequences = range(chance.randint(1, 3))
    return "|".join("".join(piece() for _ in range(chance.randint(1, 3))) for _ in sequences)


def random_texts(chance, count):
    return ["".join(chance.choices(ALPHABET, k=chance.randrange(14))) for _ in range(count)]


@given(st.sampled_from(COMMON), st.lists(st.text(ALPHABET) | st.text(), min_size=1))
def test_common_patterns_run_on_the_kernels(pattern, texts):
    analyzer = analyzer_of(pattern)
    assert not analyzer.runs_python
    assert_as_re(analyzer, texts)


@pytest.mark.parametrize("flags", ["", "(?i)", "(?as)"])
def test_random_patterns_match_as_in_re(flags):
    chance = random.Random(flags)
    analyzers = [analyzer_of(flags + random_pattern(chance)) for _ in range(150)]
    compiled = [analyzer for analyzer in analyzers if not analyzer.runs_python]
    assert len(compiled) > 60
    for analyzer in compiled:
        assert_as_re(analyzer, random_texts(chance, 100))


@pytest.mark.parametrize("pattern", [r"\b\w+\b|[^\w\s]", r"(?i)\b[a-zα-ω]+\b", r"(?i)\b\w"])
def test_every_character_is_classed_as_in_re(pattern):
    points = [*range(0x20000), *range(0x20000, 0x110000, 97)]
    assert_as_re(analyzer_of(pattern), ["".join(map(chr, points))])


@pytest.mark.parametrize("pattern", LEFT_TO_RE)
def test_other_patterns_stay_on_re(pattern):
    analyzer = analyzer_of(pattern)
    assert analyzer.runs_python
    assert_as_re(analyzer, random_texts(random.Random(0), 50))


def test_a_compiled_pattern_keeps_its_flags():
    analyzer = analyzer_of(re.compile("[a-z]+  # letters", re.IGNORECASE | re.VERBOSE))
    assert not analyzer.runs_python
    assert analyzer("Ab1 c") == ["Ab", "c"]


@pytest.mark.parametrize("pattern", COMMON)
def test_the_vectorisers_give_the_matrix_that_re_gives(pattern):
    texts = [text.replace("\ud800", "") for text in random_texts(random.Random(1), 200)]
    options = {"ngram_range": (1, 2), "strip_accents": "unicode"}
    by_re = docterm.CountVectorizer(tokenizer=re.compile(pattern).findall, **options)
    theirs = sklearn_text.CountVectorizer(token_pattern=pattern, **options)
    for module, expected in ((docterm, by_re), (compat, theirs)):
        ours = module.CountVectorizer(token_pattern=pattern, **options)
        assert (ours.fit_transform(pa.array(texts)) != expected.fit_transform(texts)).nnz == 0
        assert ours.vocabulary_ == expected.vocabulary_
