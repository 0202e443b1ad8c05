"""What format 1 saved keeps its results, and the word rules that it was made with."""

import lzma
import pickle
import pickletools
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import docterm
from docterm import Index

FORMAT_1 = Path(__file__).with_name("format_1")
DOCUMENTS = ["환불을 받고 싶어요", "كِتَاب café open", "closed café"]
QUERIES = ["closed café 환불을", "환불 كتاب"]


@pytest.fixture(scope="module")
def pickled():
    return pickle.loads(lzma.decompress((FORMAT_1 / "pickles.xz").read_bytes()))


def test_an_old_index_keeps_its_results(pickled):
    again = pickle.loads(pickle.dumps(pickled["bm25"]))
    for index in (pickled["bm25"], again, docterm.load(FORMAT_1 / "korean.docterm")):
        hits = index.search(QUERIES)
        assert (hits.query.tolist(), hits.document.tolist()) == ([0, 0, 0], [2, 0, 1])
        assert_allclose(hits.score, [0.73459893, 0.42414238, 0.20324481], rtol=1e-6)
        assert index.names is None
    assert_allclose(pickled["lsa"].search(QUERIES).score, [0.86768, 0.86768, 0.49712], rtol=1e-4)
    assert pickled["unfitted"].fit(["cats", "dogs"]).search("cat").document.tolist() == [0]


def test_an_old_vectoriser_keeps_its_words(pickled):
    assert pickled["vectoriser"].build_analyzer()(DOCUMENTS[0]) == DOCUMENTS[0].split()


def test_an_old_hashing_vectoriser_keeps_its_columns(pickled):
    for hashing in (pickled["hashing"], pickle.loads(pickle.dumps(pickled["hashing"]))):
        assert hashing.transform(DOCUMENTS).indices.tolist() == [18, 50, 58, 8, 20, 57, 8, 40]


def test_a_new_index_has_the_new_rules():
    assert sorted(Index().fit(DOCUMENTS).search(QUERIES[1]).document) == [0, 1]


@pytest.mark.parametrize("scoring", ["bm25", "cosine", "lsa"])
def test_a_pickle_names_no_class_but_the_index(scoring):
    index = Index(scoring, n_jobs=1, preprocessor=str.strip).fit(DOCUMENTS)
    data = pickle.dumps(index)
    named = {str(value) for _, value, _ in pickletools.genops(data)}
    assert {name for name in named if name.startswith("docterm.")} == {"docterm.similarity.index"}
    again = pickle.loads(data)
    assert again.settings.n_jobs == 1
    assert_allclose(again.search(QUERIES).score, index.search(QUERIES).score)


def test_an_unfitted_index_keeps_its_options():
    index = pickle.loads(pickle.dumps(Index("cosine", vocabulary=["café"])))
    assert index.fit(DOCUMENTS).search("closed café").document.tolist() == [1, 2]
