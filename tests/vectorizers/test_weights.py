import math

import bm25s
import numpy as np
import pytest
from gensim.matutils import Sparse2Corpus, corpus2dense
from gensim.models import TfidfModel
from samples import PETS, assert_same_matrix, zipf_corpus
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from docterm import CountVectorizer, HashingVectorizer, TfidfTransformer, TfidfVectorizer, preview


def test_offset_idf_keeps_negative_weights():
    vectorizer = TfidfVectorizer(idf="offset", norm=None)
    first = vectorizer.fit_transform(PETS).toarray()[0]
    assert " ".join(vectorizer.get_feature_names_out()) == "cat chased dog log mat on sat the"
    assert first.round(3).tolist() == [0, 0, 0, 0, 0.405, 0, 0, -0.575]
    assert vectorizer.fit_transform(["the"] * 10_000)[0, 0] == pytest.approx(-0.0001, rel=1e-3)


def test_relative_tf_with_log1p_idf():
    titles = ["a b c d e f", "cat b c d", "cat cat cat d e f g h i j k l m"]
    vectorizer = TfidfVectorizer(tf="relative", idf="log1p", log_base=10, norm=None)
    cat = vectorizer.fit_transform(titles).toarray()[:, vectorizer.vocabulary_["cat"]]
    assert cat.round(4).tolist() == [0, 0.0995, 0.0918]


def test_word_order_shows_only_with_bigrams():
    pair = ["the dog bit the man", "the man bit the dog"]
    assert np.array_equal(*TfidfVectorizer().fit_transform(pair).toarray())
    assert not np.array_equal(*TfidfVectorizer(ngram_range=(1, 2)).fit_transform(pair).toarray())


def test_the_dot_product_is_the_cosine_and_a_zero_row_stays_zero():
    unit = TfidfVectorizer().fit_transform(PETS).toarray()
    a, b, _ = TfidfVectorizer(norm=None).fit_transform(PETS).toarray()
    assert unit[0] @ unit[1] == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
    assert not TfidfVectorizer(idf="plain").fit(PETS).transform(["the", "fox", ""]).toarray().any()


def test_a_large_matrix_stays_sparse():
    words = [f"w{number}" for number in range(200_000)]
    lines = [" ".join(words[start : start + 50]) for start in range(0, 200_000, 50)]
    vectorizer = TfidfVectorizer()
    matrix = vectorizer.fit_transform((lines * 38)[:150_000])
    assert "150,000 × 200,000" in str(preview(matrix, vectorizer))
    assert "90.6 MB sparse, 240.0 GB if dense" in str(preview(matrix, vectorizer))


TF = {
    "count": lambda c, log: c,
    "binary": lambda c, log: 1 + 0 * c,
    "log": lambda c, log: 1 + log(np.maximum(c, 1)),
    "relative": lambda c, log: c / c.sum(1, keepdims=True),
    "augmented": lambda c, log: 0.5 + 0.5 * c / c.max(1, keepdims=True),
    "bm25": lambda c, log: (
        c / (c + 1.2 * (0.25 + 0.75 * c.sum(1, keepdims=True) / c.sum(1).mean()))
    ),
}
IDF = {
    "smooth": lambda n, df, log: log((1 + n) / (1 + df)) + 1,
    "plain": lambda n, df, log: log(n / df),
    "offset": lambda n, df, log: log(n / (1 + df)),
    "log1p": lambda n, df, log: log(1 + n / df),
    "spark": lambda n, df, log: log((n + 1) / (df + 1)),
    "probabilistic": lambda n, df, log: log(np.maximum((n - df) / df, 1)),
    "bm25": lambda n, df, log: log(1 + (n - df + 0.5) / (df + 0.5)),
}


@pytest.mark.parametrize("base", [math.e, 2, 10])
@pytest.mark.parametrize("idf", IDF)
@pytest.mark.parametrize("tf", TF)
def test_every_formula(tf, idf, base):
    def log(values):
        return np.log(values) / math.log(base)

    documents = [*zipf_corpus(12, words=8), "w1é " * 3000]
    counts = CountVectorizer().fit_transform(documents)
    dense, options = counts.toarray(), {"tf": tf, "idf": idf, "log_base": base, "norm": None}
    expected = (dense > 0) * TF[tf](dense, log) * IDF[idf](13, (dense > 0).sum(0), log)
    weights = TfidfVectorizer(**options).fit_transform(documents)
    np.testing.assert_allclose(weights.toarray(), expected, atol=1e-12)
    assert_same_matrix(TfidfTransformer(**options).fit_transform(counts), weights, 1e-12)


def test_an_idf_function_may_take_arrays_or_single_numbers():
    expected = TfidfVectorizer(idf="plain").fit(PETS).idf_
    for function in (lambda n, df: np.log(n / df), lambda n, df: math.log(n / df)):
        np.testing.assert_allclose(TfidfVectorizer(idf=function).fit(PETS).idf_, expected)


def test_a_term_in_no_document_has_a_finite_weight():
    vectorizer = TfidfVectorizer(vocabulary=["cat", "fox"], idf="plain").fit(PETS)
    assert vectorizer.transform(["fox"]).toarray().tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("smart", "tf", "idf"),
    [(None, "count", "plain"), ("lpc", "log", "probabilistic"), ("afc", "augmented", "plain")],
)
def test_gensims_weights(smart, tf, idf):
    documents = zipf_corpus(30)
    counts = CountVectorizer().fit_transform(documents)
    corpus = list(Sparse2Corpus(counts, documents_columns=False))
    with np.errstate(divide="ignore"):
        theirs = corpus2dense(TfidfModel(corpus, smartirs=smart)[corpus], counts.shape[1]).T
    ours = TfidfVectorizer(tf=tf, idf=idf, log_base=2).fit_transform(documents)
    np.testing.assert_allclose(ours.toarray(), theirs, atol=1e-6)


def test_lucenes_bm25_as_bm25s_computes_it():
    documents = [line.split()[: 5 + row] for row, line in enumerate(zipf_corpus(30))]
    theirs = bm25s.BM25(k1=1.2, b=0.75, method="lucene")
    theirs.index(documents, show_progress=False)
    vectorizer = TfidfVectorizer(tf="bm25", idf="bm25", norm=None)
    weights = vectorizer.fit_transform(documents).toarray()
    query = sorted(set(documents[9]))
    scores = weights[:, [vectorizer.vocabulary_[word] for word in query]].sum(1)
    np.testing.assert_allclose(scores, theirs.get_scores(query), rtol=1e-5)


def test_hashing_is_unsigned_so_that_its_counts_can_be_weighted():
    counts = HashingVectorizer(n_features=16, norm=None).transform(zipf_corpus(20))
    weights = TfidfVectorizer(n_features=16, sublinear_tf=True).fit_transform(zipf_corpus(20))
    assert counts.sum() == 20 * 30
    assert_same_matrix(weights, TfidfTransformer(sublinear_tf=True).fit_transform(counts), 1e-12)
    with pytest.raises(ValueError, match="negative counts"):
        TfidfTransformer(sublinear_tf=True).fit(-counts)


def test_the_transformer_leaves_its_input_alone_and_refuses_bad_indices():
    counts = sparse.csr_array(([1.0, 0.0, 2.0, 1.0], [2, 1, 0, 2], [0, 4]), shape=(1, 3))
    assert TfidfTransformer(norm=None).fit_transform(counts).toarray().tolist() == [[2, 0, 2]]
    assert counts.data.tolist() == [1, 0, 2, 1]
    counts.indices[0] = 10**9
    with pytest.raises(ValueError, match="out of range"):
        TfidfTransformer().fit(counts)


@parametrize_with_checks([TfidfTransformer()])
def test_the_transformer_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)
