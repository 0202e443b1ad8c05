import numpy as np
import pytest
from hypothesis import given, settings
from samples import corpora, topical_corpus, zipf_corpus

from docterm import TextClassifier
from docterm.counts.tally import move_places
from docterm.model.blocks import counting, packed
from docterm.model.blocks.counting import count_terms
from docterm.model.blocks.packed import Packed
from docterm.terms.table import MISSING
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

LOG_COUNTS = {"tf": "log", "use_idf": False, "norm": None}


def assert_as_the_vectoriser_counts(texts, tolerance=1e-6, **options):
    vectorizer = Vectorizer.create(Settings.of(**LOG_COUNTS, **options))
    statistics, pieces = count_terms(vectorizer.analyzer, texts, options.get("min_df", 1), 2)
    width = len(statistics)
    rows = Packed.of([pieces], [0, width], len(texts), 2)
    fitted, expected = vectorizer.fit_transform(texts)
    assert statistics.terms.to_list() == fitted.vocabulary.names
    ours = rows.to_matrix(width).to_scipy().toarray()
    np.testing.assert_allclose(ours, expected.to_scipy().toarray(), rtol=tolerance)


@settings(max_examples=40)
@given(corpora)
def test_training_rows_are_the_vectorisers(texts):
    assert_as_the_vectoriser_counts([*texts, "a b"], ngram_range=(1, 2), punctuation=True)
    assert_as_the_vectoriser_counts([*texts, "a b"], 0.01, ngram_range=(1, 4), analyzer="char_wb")


@pytest.mark.usefixtures("tiny_batches")
@pytest.mark.parametrize("min_df", [1, 2])
@pytest.mark.parametrize("narrow_columns", [packed.NARROW_COLUMNS, 30])
def test_many_tables_and_wide_entries(monkeypatch, min_df, narrow_columns):
    monkeypatch.setattr(counting, "_MOST_TERMS", 100)
    monkeypatch.setattr(packed, "NARROW_COLUMNS", narrow_columns)
    assert_as_the_vectoriser_counts(zipf_corpus(100), ngram_range=(1, 2), min_df=min_df)


@pytest.mark.usefixtures("tiny_batches")
@pytest.mark.parametrize("most_terms", [100, counting._MOST_TERMS])
@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_terms_may_move_or_go_after_any_threads_counted_them(monkeypatch, most_terms, n_jobs):
    monkeypatch.setattr(counting, "_MOST_TERMS", most_terms)
    texts = zipf_corpus(100)
    vectorizer = Vectorizer.create(Settings.of(**LOG_COUNTS, ngram_range=(1, 2), min_df=2))
    fitted, expected = vectorizer.fit_transform(texts)
    statistics, pieces = count_terms(vectorizer.analyzer, texts, 2, n_jobs)
    assert statistics.df.tolist() == fitted.fitted.statistics.df.tolist()
    kept, places = np.arange(fitted.width)[::-2], np.full(fitted.width, MISSING)
    places[kept] = np.arange(len(kept))
    move_places({piece.tally for piece in pieces}, places, 1)
    rows = Packed.of([pieces], [0, len(kept)], len(texts), n_jobs)
    ours = rows.to_matrix(len(kept)).to_scipy().toarray()
    np.testing.assert_allclose(ours, expected.to_scipy().toarray()[:, kept], rtol=1e-6)


def test_a_large_count_is_within_a_percent():
    assert_as_the_vectoriser_counts([" ".join(["go"] * n) for n in (128, 129, 5000, 200_000)], 0.01)


def test_feature_names_go_with_the_coefficients():
    model = TextClassifier().fit(*topical_corpus(300))
    names = model.get_feature_names_out()
    assert len(set(names)) == len(names) == model.coef_.shape[1]
    for name in ("t2w1", "[ t2]"):
        assert model.coef_[:, names.tolist().index(name)].argmax() == 2
