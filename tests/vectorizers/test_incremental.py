import copy
import pickle

import pytest
from samples import PETS, assert_same_matrix, zipf_corpus

from docterm import CountVectorizer, TfidfTransformer, TfidfVectorizer, compat

DOCUMENTS = zipf_corpus(90)
PRUNED = {"min_df": 3, "max_df": 0.5, "max_features": 40, "ngram_range": (1, 2)}


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (TfidfVectorizer, PRUNED | {"tf": "bm25"}),
        (TfidfVectorizer, {"n_features": 32}),
        (TfidfVectorizer, {"vocabulary": ["w2éé", "w1é"]}),
        (CountVectorizer, PRUNED),
        (compat.TfidfVectorizer, PRUNED),
    ],
)
def test_partial_fit_and_merge_equal_one_fit(kind, options):
    whole, stepwise, merged = kind(**options).fit(DOCUMENTS), kind(**options), kind(**options)
    for part in (DOCUMENTS[:1], [], DOCUMENTS[1:50], DOCUMENTS[50:]):
        stepwise.partial_fit(part)
        merged.merge(pickle.loads(pickle.dumps(kind(**options).partial_fit(part))))
    resumed = copy.deepcopy(kind(**options).fit(DOCUMENTS[:60])).partial_fit(DOCUMENTS[60:])
    for vectorizer in (stepwise, merged, resumed):
        assert_same_matrix(vectorizer.transform(DOCUMENTS), whole.transform(DOCUMENTS))
        assert vectorizer.pruned_ == whole.pruned_


def test_an_empty_vocabulary_is_an_error_only_when_used():
    vectorizer = TfidfVectorizer(min_df=2).partial_fit(["fox"])
    with pytest.raises(ValueError, match="min_df=2 removed 1"):
        vectorizer.transform(["fox"])
    assert vectorizer.partial_fit(["fox"]).vocabulary_ == {"fox": 0}


def test_documents_counted_in_other_ways_are_refused_and_nothing_is_lost():
    vectorizer = CountVectorizer().fit(PETS)
    with pytest.raises(ValueError, match="ngram_range"):
        vectorizer.merge(CountVectorizer(ngram_range=(1, 2)).fit(PETS))
    with pytest.raises(TypeError):
        vectorizer.partial_fit(["fox", 7])
    with pytest.raises(ValueError, match="lowercase"):
        vectorizer.set_params(lowercase=False).partial_fit(PETS)
    assert len(vectorizer.vocabulary_) == 8


def test_the_transformer_adds_rows():
    counts = CountVectorizer().fit_transform(DOCUMENTS)
    stepwise = TfidfTransformer(tf="bm25").partial_fit(counts[:9]).partial_fit(counts[9:])
    assert_same_matrix(
        stepwise.transform(counts), TfidfTransformer(tf="bm25").fit_transform(counts)
    )
