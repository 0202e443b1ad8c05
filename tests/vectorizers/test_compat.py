"""`docterm.compat` against scikit-learn itself."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import PETS, assert_same_matrix, corpora, zipf_corpus
from sklearn.feature_extraction import text

import docterm
from docterm import compat

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

TERM_OPTIONS = {
    "lowercase": st.booleans(),
    "strip_accents": st.sampled_from([None, "ascii", "unicode", str.swapcase]),
    "analyzer": st.sampled_from(["word", "word", "char", "char_wb", str.split]),
    "ngram_range": st.sampled_from([(1, 1), (1, 2), (2, 2), (3, 5), (1, 40), (0, 2)]),
    "stop_words": st.sampled_from([None, "english", ["the", "Cat", "σς"]]),
    "token_pattern": st.sampled_from(
        [r"(?u)\b\w\w+\b", r"\S+", r"(\w)\w*", r"\w*", r"(?i)\u017f|\w+\s"]
    ),
    "tokenizer": st.sampled_from([None, None, lambda text: text.split(" ")]),
    "preprocessor": st.sampled_from([None, None, str.upper]),
    "binary": st.booleans(),
}
COLUMN_OPTIONS = {
    "min_df": st.sampled_from([1, 2, 0.3]),
    "max_df": st.sampled_from([1.0, 0.7, 3]),
    "vocabulary": st.sampled_from([None, None, ["the", "cat", "aa", "A", "the cat", "σς"]]),
}
NORM = st.sampled_from([None, "l1", "l2"])
OWN_OPTIONS = {
    "CountVectorizer": COLUMN_OPTIONS
    | {"dtype": st.sampled_from([np.int64, np.uint8, np.float32])},
    "TfidfVectorizer": COLUMN_OPTIONS
    | dict.fromkeys(["use_idf", "smooth_idf", "sublinear_tf"], st.booleans())
    | {"norm": NORM, "dtype": st.sampled_from([np.float64, np.float32])},
    "HashingVectorizer": {
        "n_features": st.sampled_from([1, 7, 2**20, 2**31 - 2]),
        "alternate_sign": st.booleans(),
        "norm": NORM,
    },
}


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except ValueError as error:
        return error


@pytest.mark.parametrize("name", OWN_OPTIONS)
@settings(max_examples=max(400, settings().max_examples))
@given(data=st.data(), seen=corpora, unseen=corpora)
def test_same_vocabulary_and_values(name, data, seen, unseen):
    options = data.draw(st.fixed_dictionaries({}, optional=TERM_OPTIONS | OWN_OPTIONS[name]))
    ours, theirs = getattr(compat, name)(**options), getattr(text, name)(**options)
    for method, documents in (("fit_transform", seen), ("transform", unseen)):
        expected = outcome(getattr(theirs, method), documents)
        if isinstance(expected, UnicodeEncodeError):  # scikit-learn cannot hash a lone surrogate
            return
        if isinstance(expected, ValueError):
            assert isinstance(outcome(getattr(ours, method), documents), ValueError)
            return
        assert_same_matrix(getattr(ours, method)(documents), expected, 1e-9)
        assert getattr(ours, "vocabulary_", None) == getattr(theirs, "vocabulary_", None)


@pytest.mark.parametrize("name", OWN_OPTIONS)
@pytest.mark.parametrize("ngram_range", [(1, 1), (2, 5), (4, 4), (1, 40)])
def test_repeated_words_have_the_same_character_ngrams(name, ngram_range):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abCé中😀."), length)) for length in [*range(1, 60)] * 3]
    seen, unseen = (
        [" ".join(random.choice(part, length)) for length in [0, *random.integers(40, size=50), 0]]
        for part in (words[:120], words[60:])
    )
    options = {"analyzer": "char_wb", "ngram_range": ngram_range}
    ours, theirs = getattr(compat, name)(**options), getattr(text, name)(**options)
    assert_same_matrix(ours.fit_transform(seen), theirs.fit_transform(seen), 1e-9)
    for documents in (unseen, [" " * 5000]):
        assert_same_matrix(ours.transform(documents), theirs.transform(documents), 1e-9)


def test_rows_of_every_length_are_counted():
    documents = [" ".join(f"w{n * n % 97}" for n in range(length)) for length in range(600)]
    expected = text.CountVectorizer().fit_transform(documents)
    assert_same_matrix(compat.CountVectorizer().fit_transform(documents), expected, 0)


@pytest.mark.parametrize("accents", [None, "ascii", "unicode"])
def test_every_character_folds_and_splits_as_in_scikit_learn(accents):
    points = [*range(0x34000), *range(0xE0000, 0xE0200), 0x10FFFF]
    documents = [
        " ".join(f"{chr(point)}Σ aΣ{chr(point)} a{chr(point)}Σ" for point in points[at : at + 500])
        for at in range(0, len(points), 500)
    ]
    ours, theirs = (m.CountVectorizer(strip_accents=accents) for m in (compat, text))
    assert_same_matrix(ours.fit_transform(documents), theirs.fit_transform(documents))
    assert ours.vocabulary_ == theirs.vocabulary_


@pytest.mark.parametrize(
    "options", [{"ngram_range": (1, 3)}, {"analyzer": "char_wb", "ngram_range": (2, 9)}]
)
@pytest.mark.usefixtures("tiny_batches")
def test_many_batches_and_growing_tables(options):
    documents = zipf_corpus(600)
    ours, theirs = compat.TfidfVectorizer(**options), text.TfidfVectorizer(**options)
    assert_same_matrix(ours.fit_transform(documents), theirs.fit_transform(documents), 1e-12)
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


def test_scikit_learns_own_test_suite_passes():
    script = Path(__file__).with_name("sklearn_suite.py")
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-4000:]


@pytest.mark.parametrize("name", ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"])
def test_conversion_both_ways(name, tmp_path):
    theirs = getattr(text, name)(ngram_range=(1, 2), stop_words="english").fit(PETS)
    ours = docterm.from_sklearn(theirs)
    ours.save(tmp_path / "model")
    back = ours.to_sklearn()
    assert isinstance(ours, type(theirs))
    assert b"docterm" not in pickle.dumps(back)
    for converted in (ours, back, docterm.load(tmp_path / "model")):
        assert converted.get_params() == theirs.get_params()
        assert_same_matrix(converted.transform(PETS), theirs.transform(PETS), 1e-12)


def test_terms_that_are_not_strings():
    documents = [[3, 1, 1], [2]]
    vectorizer = compat.TfidfVectorizer(analyzer=list, use_idf=False, norm=None)
    assert vectorizer.fit_transform(iter(documents)).toarray().tolist() == [[2, 0, 1], [0, 1, 0]]
    assert vectorizer.transform([[2, 2]]).toarray().tolist() == [[0, 2, 0]]
    assert list(vectorizer.get_feature_names_out()) == [1, 2, 3]


class Truncating(compat.TfidfVectorizer):
    def build_analyzer(self):
        analyze = super().build_analyzer()
        return lambda document: (word[:2] for word in analyze(document))


def test_a_subclass_overrides_the_analyzer_and_pickles():
    vectorizer = Truncating().fit(PETS)
    copy = pickle.loads(pickle.dumps(vectorizer))
    assert list(copy.get_feature_names_out()) == ["ca", "ch", "do", "lo", "ma", "on", "sa", "th"]
    assert_same_matrix(copy.transform(["cart"]), vectorizer.transform(["cat"]))


def test_parameters_set_after_fit_apply_as_in_scikit_learn():

    ours, theirs = compat.TfidfVectorizer().fit(PETS), text.TfidfVectorizer().fit(PETS)
    for vectorizer in (ours, theirs):
        vectorizer.set_params(lowercase=False, norm=None, binary=True)
        vectorizer.idf_ = np.arange(8.0)
    assert_same_matrix(*(v.transform(["The cat cat sat"]) for v in (ours, theirs)), 1e-12)


def test_a_vocabulary_edited_in_place_is_used():
    vectorizer = compat.CountVectorizer().fit(PETS)
    vectorizer.transform(PETS)
    vectorizer.vocabulary_["fox"] = 8
    assert vectorizer.transform(["fox"]).toarray().tolist() == [[0] * 8 + [1]]
