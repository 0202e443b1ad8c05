from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import assert_same_matrix, zipf_corpus

from docterm import CountVectorizer, TfidfVectorizer
from docterm.batches.strings import Strings
from docterm.counts import matrix, tally
from docterm.runtime import memory, threads
from docterm.terms import stems
from docterm.terms.spans import Spans

# Long shared prefixes and NULs, at every length around the 7-byte keys and the 12-byte slots.
terms = st.tuples(st.integers(0, 30), st.text("\x00aé", max_size=3)).map(
    lambda p: "a" * p[0] + p[1]
)


@given(st.lists(st.lists(terms, min_size=1, max_size=120), min_size=1, max_size=4))
def test_added_statistics_match_a_plain_count(documents):
    vectorizer = TfidfVectorizer(analyzer=list, idf=lambda n, df: df, norm=None)
    for document in documents:
        vectorizer.partial_fit([document])
    df = Counter(term for document in documents for term in set(document))
    assert list(vectorizer.get_feature_names_out()) == sorted(df)
    assert vectorizer.idf_.tolist() == [df[term] for term in sorted(df)]


@pytest.mark.parametrize(
    "options",
    [
        {"ngram_range": (1, 2), "min_df": 2, "max_features": 900},
        {"analyzer": "char_wb", "ngram_range": (2, 4), "tf": "bm25"},
        {"n_features": 64, "sublinear_tf": True},
        {"stem": "english", "stop_words": ["w1é"]},
    ],
)
def test_the_result_is_the_same_for_any_threads_and_batches(options, request, monkeypatch):
    documents = zipf_corpus(300)
    expected = TfidfVectorizer(**options, n_jobs=1).fit_transform(documents)
    request.getfixturevalue("tiny_batches")
    monkeypatch.setattr(tally, "_MOST_TALLIED_TERMS", 50)
    monkeypatch.setattr(stems, "_MOST_REMEMBERED", 50)
    for n_jobs in (1, 2, 5):
        vectorizer = TfidfVectorizer(**options, n_jobs=n_jobs)
        assert_same_matrix(vectorizer.fit_transform(documents), expected)
        assert_same_matrix(vectorizer.fit(iter(documents)).transform(documents), expected)


def test_indices_widen_past_the_32_bit_limit(monkeypatch):
    documents = zipf_corpus(20)
    narrow = TfidfVectorizer().fit_transform(documents)
    monkeypatch.setattr(matrix, "LARGEST_SHORT_INDEX", narrow.nnz - 1)
    wide = TfidfVectorizer().fit_transform(documents)
    assert (narrow.indices.dtype, wide.indices.dtype, wide.indptr.dtype) == (
        np.int32,
        np.int64,
        np.int64,
    )
    assert_same_matrix(wide, narrow)


def test_a_job_too_large_for_memory_names_the_ways_out(monkeypatch):
    monkeypatch.setattr(memory, "_WORTH_CHECKING", 1000)
    monkeypatch.setattr(memory, "available_memory", lambda: 10_000)
    with pytest.raises(MemoryError, match=r"min_df.*n_features.*shards.*cluster"):
        CountVectorizer().fit_transform(zipf_corpus(100))


@given(
    st.lists(st.lists(terms, max_size=200), min_size=1, max_size=5),
    st.integers(1, 4),
    st.integers(0, 2),
)
def test_any_number_of_tallies_add_up(documents, n_jobs, closed):
    tallies, ids = [tally.Tally(None) for _ in documents], []
    for own, document in zip(tallies, documents, strict=True):
        ids.append(own.ids(Spans.of(Strings.encode(document))))
        own.add(ids[-1], np.array([0, len(document)]))
    for own in tallies[:closed]:
        own.close()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "_WORTH_THREADS", 1)
        total = tally.Tally.add_up(tallies, n_jobs)
        in_order = total.take(total.term_order(None, n_jobs), n_jobs)
    for own, own_ids, document in zip(tallies, ids, documents, strict=True):
        assert np.array(total.terms.to_list(), object)[own.places[own_ids]].tolist() == document
    counts = Counter(term for document in documents for term in document)
    assert in_order.terms.to_list() == sorted(counts)
    assert in_order.totals.tolist() == [counts[term] for term in sorted(counts)]
    assert in_order.df.tolist() == [sum(t in each for each in documents) for t in sorted(counts)]


def test_terms_that_fit_pruned_still_count_when_documents_are_added():
    documents = zipf_corpus(300)
    whole = CountVectorizer(min_df=3, ngram_range=(1, 2)).fit(documents)
    parts = CountVectorizer(min_df=3, ngram_range=(1, 2)).fit(documents[:100])
    parts.merge(CountVectorizer(min_df=3, ngram_range=(1, 2)).fit(documents[100:]))
    assert (parts.vocabulary_, parts.pruned_) == (whole.vocabulary_, whole.pruned_)


def test_a_large_vocabulary_may_hold_lone_surrogates():
    words = [f"w{number}" for number in range(500)] + ["\ud800"]
    names = CountVectorizer(analyzer=list).fit([words]).get_feature_names_out()
    assert names.tolist() == sorted(words)
