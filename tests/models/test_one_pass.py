"""Scores from the one pass are those of the blocks' own matrices."""

import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import samples
from hypothesis import given
from samples import topical_corpus

import docterm
from docterm import TextClassifier, TfidfVectorizer
from docterm.model import constants
from docterm.model.scorers import ROOM, TextScorer

AWKWARD = [
    "It's 3.50, isn't it?!",
    "我喝茶 ก้ำกา",
    "한국어 👍🏽🇫🇷",
    "e\u0301 ﬁn İ",
    "a  b\tc_d",
    "ΣΑΣ ж",
]


def by_matrices(estimator, texts):
    model = estimator.model_
    parts = (
        block.features(block.batch(texts, 0)).to_scipy().astype(float) @ weights.to_scipy()
        for block, weights in zip(model.blocks, model.weights, strict=True)
    )
    return sum(part.toarray() for part in parts) + model.intercepts


@pytest.fixture(scope="module")
def model():
    choose = random.Random(0).choices
    texts = ["".join(choose([*AWKWARD, *"".join(AWKWARD)], k=8)) for _ in range(300)]
    fitted = TextClassifier().fit(texts, [n % 3 for n in range(300)])
    assert isinstance(fitted.model_._only_scorer, TextScorer)
    return fitted


@given(samples.corpora)
def test_any_texts_score_as_their_matrices_do_alone_or_together(model, texts):
    scores, words = model.decision_function(texts), model.model_.blocks[0]
    np.testing.assert_allclose(scores, by_matrices(model, texts), atol=1e-6)
    np.testing.assert_array_equal(scores, [model.decision_function([t])[0] for t in texts])
    total, known, _ = words.lexicon.tally(words.batch(texts, 0))
    table = model.classify(texts)
    np.testing.assert_array_equal(table["coverage"], known / np.maximum(total, 1))
    assert table.to_pylist() == [model.classify([text]).to_pylist()[0] for text in texts]


@pytest.mark.parametrize("piece", ["!", "a ", "茶", "ﷺ", "a!", "\u0301", "x"])
@pytest.mark.parametrize("size", [4000, ROOM // 4 - 30, ROOM - 3, ROOM + 3])
def test_texts_that_fill_the_buffers_or_pass_them(model, piece, size):
    texts = [AWKWARD[0], piece * (size // len(piece.encode())), "", AWKWARD[1]]
    scores = model.decision_function(texts)
    np.testing.assert_allclose(scores, by_matrices(model, texts), atol=1e-6)
    np.testing.assert_array_equal(model.decision_function(texts[1:2]), scores[1:2])
    alone = model.classify(texts[1:2]).to_pylist()
    assert model.classify(texts).to_pylist()[1:2] == alone


def test_more_words_and_rows_than_are_kept(model):
    texts = [f"it{n} is{n * 7} {AWKWARD[n % 6]}" for n in range(60_000)] + [""] * 70_000
    model = pickle.loads(pickle.dumps(model)).set_params(n_jobs=1)
    np.testing.assert_allclose(model.decision_function(texts), by_matrices(model, texts), atol=1e-6)


@pytest.mark.parametrize("most_exact", [0, 2**30])
@pytest.mark.parametrize("classes", [2, 16, 17, 33, 65, 140])
def test_any_number_of_classes(monkeypatch, classes, most_exact):
    monkeypatch.setattr(constants, "MOST_EXACT_WEIGHTS", most_exact)
    texts, labels = topical_corpus(600, classes)
    model = TextClassifier().fit(texts, labels)
    texts = [*texts[::9], " ".join(texts)]
    np.testing.assert_allclose(model.model_.scores(texts), by_matrices(model, texts), atol=1e-5)
    explained = model.explain(texts[0])
    parts = explained.bias + sum(word.weight for word in explained.words)
    assert parts == pytest.approx(explained.score, abs=1e-5)


def test_a_users_own_words_and_characters_keep_their_options():
    own = [TfidfVectorizer(stem="english"), TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3))]
    texts, labels = topical_corpus(90)
    model = TextClassifier(own).fit(texts, labels)
    np.testing.assert_allclose(model.decision_function(texts), by_matrices(model, texts), atol=1e-9)


def test_callers_on_many_threads_do_not_share_buffers(model):
    texts = [f"{AWKWARD[n % 6]} {AWKWARD[n % 5]} " * (n % 40) for n in range(2000)]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda text: model.decision_function([text])[0], texts))
    np.testing.assert_array_equal(found, model.decision_function(texts))


def test_predicted_words_do_not_enter_a_saved_model(model, tmp_path):
    model.save(tmp_path / "before")
    model.predict(["a secret word"])
    model.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()
    assert b"secret" not in pickle.dumps(model) + pickle.dumps(model.model_)
    assert docterm.load(tmp_path / "after").predict(AWKWARD[:1]) == model.predict(AWKWARD[:1])


def test_many_models_do_not_all_keep_large_buffers(model):
    copies = [pickle.loads(pickle.dumps(model)).set_params(n_jobs=1) for _ in range(24)]
    held = []
    tracemalloc.start()
    for copy in copies:
        copy.predict(AWKWARD * 500)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[23] - held[11] < (held[7] - held[0]) / 10


def test_many_single_texts_fill_the_small_buffers(model):
    texts = [" ".join(f"it{n}is{word}" for word in range(200)) for n in range(200)]
    alone = [model.decision_function([text])[0] for text in texts]
    np.testing.assert_allclose(alone, by_matrices(model, texts), atol=1e-6)
