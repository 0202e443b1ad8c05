import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import bm25s
import numpy as np
import pytest
from samples import PETS, zipf_corpus

import docterm
from docterm import Index
from docterm.storage.model_file import read_model, write_model

every_scoring = pytest.mark.parametrize("scoring", ["bm25", "cosine", "lsa"])
CORPUS = zipf_corpus(400)
QUERIES = zipf_corpus(50, words=4, seed=1)


def as_lists(hits):
    return hits.query.tolist(), hits.document.tolist(), hits.score.tolist()


def as_dense(hits):
    scores = np.zeros((len(QUERIES), len(CORPUS)))
    scores[hits.query, hits.document] = hits.score
    return scores


def test_bm25_scores_are_those_of_bm25s():
    peer = bm25s.BM25(k1=1.2, b=0.75, method="lucene")
    peer.index([text.split() for text in CORPUS], show_progress=False)
    expected = [peer.get_scores(query.split()) for query in QUERIES]
    hits = Index(k1=1.2).fit(CORPUS).search(QUERIES, k=10**9)
    np.testing.assert_allclose(as_dense(hits), expected, rtol=1e-5)


def test_cosine_scores_are_those_of_the_vectoriser():
    vectorizer = docterm.TfidfVectorizer(ngram_range=(1, 2)).fit(CORPUS)
    expected = vectorizer.transform(QUERIES) @ vectorizer.transform(CORPUS).T
    hits = Index("cosine", ngram_range=(1, 2)).fit(CORPUS).search(QUERIES, k=400)
    np.testing.assert_allclose(as_dense(hits), expected.toarray())


@every_scoring
def test_hits_are_ordered_and_a_small_k_keeps_the_best(scoring):
    index = Index(scoring).fit(CORPUS + CORPUS[:50])
    every, best = index.search(QUERIES, k=1000), index.search(QUERIES, k=3)
    order = np.lexsort((every.document, -every.score, every.query))
    np.testing.assert_array_equal(order, np.arange(len(every)))
    is_best = order - np.searchsorted(every.query, every.query) < 3
    assert as_lists(best) == as_lists(every.take(is_best))


@every_scoring
def test_unknown_words_give_no_hits(scoring):
    index = Index(scoring).fit([*PETS, "", None])
    assert set(index.search(["zebra", "cat", "", None]).query) == {1}
    assert len(index.search("zebra")) == len(index.search([])) == 0
    assert as_lists(index.search("cat")) == as_lists(index.search(["cat"]))


@pytest.mark.parametrize("scoring", ["cosine", "lsa"])
def test_a_document_has_a_cosine_of_one_with_itself(scoring):
    hits = Index(scoring).fit(CORPUS).search(CORPUS, k=1, min_score=1)
    assert hits.score.tolist() == [1] * len(CORPUS)


def test_lsa_finds_a_synonym():
    documents = [
        "car engine repair",
        "automobile engine repair",
        "car wheels engine",
        "automobile",
        "banana apple fruit",
        "apple fruit juice",
    ]
    assert set(Index("lsa").fit(documents).search("car").document) == {0, 1, 2, 3}
    assert set(Index("cosine").fit(documents).search("car").document) == {0, 2}


@pytest.mark.parametrize("documents", [["one"], ["one", "one"], ["one two", ""]])
def test_lsa_takes_tiny_corpora(documents):
    assert Index("lsa", dimensions=50).fit(documents).search("one").score[0] == 1


@every_scoring
@pytest.mark.parametrize("options", [{}, {"n_features": 2**22}])
def test_explanations_add_up(scoring, options):
    index = Index(scoring, **options).fit(PETS)
    hits = index.search("cat mat zebra")
    table = index.explain("cat mat zebra", hits.document[0]).to_pydict()
    assert set(table["term"]) == {"mat", "cat"}
    assert sum(table["score"]) == pytest.approx(hits.score[0], rel=1e-5)
    assert sum(table["share"]) == pytest.approx(1)
    assert len(index.explain("zebra", 0)) == 0


@every_scoring
@pytest.mark.parametrize(
    "options", [{"min_df": 2, "stem": "english"}, {"n_features": 2**21, "dtype": np.float32}]
)
def test_saving_and_pickling_keep_the_hits(scoring, options, tmp_path):
    index = Index(scoring, **options).fit(CORPUS)
    expected = as_lists(index.search(QUERIES))
    index.save(tmp_path / "index")
    loaded = docterm.load(tmp_path / "index")
    assert loaded.texts is None
    assert as_lists(loaded.search(QUERIES)) == expected
    assert as_lists(pickle.loads(pickle.dumps(index)).search(QUERIES)) == expected


def test_texts_are_saved_only_on_request(tmp_path):
    index, path = Index().fit(PETS), tmp_path / "index"
    index.save(path)
    assert PETS[0].encode() not in path.read_bytes()
    index.save(path, texts=PETS)
    assert docterm.load(path).texts == PETS
    with pytest.raises(ValueError, match="2 texts for 3"):
        index.save(path, texts=PETS[:2])


@pytest.mark.parametrize(
    ("scoring", "name", "change"),
    [
        ("bm25", "rows", lambda rows: rows + 1),
        ("bm25", "rows", np.zeros_like),
        ("bm25", "lengths", lambda lengths: lengths + 1),
        ("bm25", "lengths", lambda lengths: lengths[:-1]),
        ("bm25", "weights", lambda weights: weights * np.nan),
        ("bm25", "kept_columns", lambda _: np.array([3, 1])),
        ("lsa", "terms", lambda terms: terms[:-1]),
        ("lsa", "documents", lambda documents: documents[:, :-1]),
    ],
)
def test_an_inconsistent_file_is_refused(scoring, name, change, tmp_path):
    path = tmp_path / "index"
    Index(scoring).fit(PETS).save(path)
    state = read_model(path, {"index": dict})
    state["scorer"][name] = change(state["scorer"][name])
    write_model(path, "index", state)
    with pytest.raises(ValueError, match="not a valid model"):
        docterm.load(path)


def test_threads_can_share_an_index():
    index = Index().fit(CORPUS)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: as_lists(index.search(QUERIES)), range(40)))
    assert found == [as_lists(index.search(QUERIES))] * 40


def test_search_imports_no_scikit_learn(tmp_path):
    Index("lsa").fit(PETS).save(tmp_path / "index")
    script = (
        "import sys, docterm; docterm.load(sys.argv[1]).search('cat');"
        "docterm.Index().fit(['cat']).search('cat'); assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "index"], check=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Index("jaccard"), "not known"),
        (lambda: Index("cosine", norm=None), "unit length"),
        (lambda: Index(dimensions=5), "no effect"),
        (lambda: Index(dtype=np.float16), "dtype"),
        (lambda: Index().search("cat"), "not fitted"),
        (lambda: Index().fit(PETS).search("cat", k=0), "k=0"),
        (lambda: Index().fit(PETS).explain("cat", 3), "document=3"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
