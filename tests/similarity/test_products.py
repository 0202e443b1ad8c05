import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import assert_same_matrix
from scipy import sparse

from docterm import top_k
from docterm.counts.validation import checked_matrix
from docterm.similarity import searcher


def dense_top_k(A, B, k, min_score):
    product = (A @ B.T).toarray()
    ranks = np.argsort(np.argsort(-product, axis=1, kind="stable"), axis=1)
    return sparse.csr_array(np.where((ranks < k) & (product >= min_score), product, 0.0))


def skewed(rng, height, width, lowest=1):
    """Whole weights, whose sums are exact and often tie, in columns from rare to common."""
    is_stored = rng.random((height, width)) < 1 / (1 + np.arange(width) ** 1.5 / 2)
    weights = rng.integers(lowest, 4, (height, width)) * (1 + np.arange(width) // 4)
    return sparse.csr_array((weights * is_stored).astype(float))


@given(
    seed=st.integers(0, 2**32),
    height=st.sampled_from([0, 1, 5, 32, 64, 300, 3000]),
    width=st.integers(1, 60),
    lowest=st.sampled_from([1, -1, -3]),
    k=st.sampled_from([1, 2, 10, 63, 10**12]),
    min_score=st.sampled_from([0, 1, 12, 60, -2, -np.inf]),
)
def test_equals_the_dense_product(seed, height, width, lowest, k, min_score):
    rng = np.random.default_rng(seed)
    A, B = skewed(rng, 40, width, lowest), skewed(rng, height, width, lowest)
    assert_same_matrix(top_k(A, B, k, min_score), dense_top_k(A, B, k, min_score))


@pytest.mark.parametrize("min_score", [0, 0.5, 0.9])
@pytest.mark.parametrize("k", [1, 7])
def test_unit_rows_are_pruned_without_loss(k, min_score):
    rng = np.random.default_rng(0)
    B = skewed(rng, 4000, 200)
    B.data *= rng.uniform(0.5, 1, B.nnz)
    B = sparse.csr_array(B / sparse.linalg.norm(B, axis=1)[:, None])
    found, expected = top_k(B[:200], B, k, min_score), dense_top_k(B[:200], B, k, min_score)
    np.testing.assert_allclose(np.sort(found.toarray()), np.sort(expected.toarray()), atol=1e-12)


def test_threads_and_buffers_change_nothing(monkeypatch):
    B = skewed(np.random.default_rng(1), 500, 40) / 7
    whole = top_k(B, B, 5, n_jobs=1)
    monkeypatch.setattr(searcher, "_WORK_PER_TASK", 5000)
    monkeypatch.setattr(searcher, "_BUFFERED_HITS", 3)
    monkeypatch.setattr("docterm.similarity.postings._ENTRIES_PER_THREAD", 10)
    for n_jobs in (1, 2, 5):
        assert_same_matrix(top_k(B, B, 5, n_jobs=n_jobs), whole)


def test_scratch_space_survives_running_out_of_stamps():
    B = checked_matrix(skewed(np.random.default_rng(2), 100, 20), "B")
    rows = searcher.Searcher.of(B, 1)
    expected = rows.best(B, 3, 0, 1)
    rows._idle[0].base[0] = 2**32 - 250
    np.testing.assert_array_equal(rows.best(B, 3, 0, 1).document, expected.document)


def test_negative_products_rank_below_zeros():
    A, B = [[1.0, 0]], [[-1.0, 0], [0, 1], [2, 0], [-3, 0]]
    assert top_k(A, B, 4).toarray().tolist() == [[0, 0, 2, 0]]
    assert top_k(A, B, 2, -np.inf).toarray().tolist() == [[0, 0, 2, 0]]
    assert top_k(A, B, 3, -np.inf).toarray().tolist() == [[-1, 0, 2, 0]]


def test_huge_k_and_width_take_no_room():
    size = 200_000
    columns = np.arange(size) * 10_000
    B = sparse.csr_array((np.ones(size), columns, np.arange(size + 1)), shape=(size, 2**31 - 1))
    found = top_k(B, B[::2], 10**9)
    np.testing.assert_array_equal(found.indices, np.arange(size // 2))
    np.testing.assert_array_equal(np.diff(found.indptr)[:4], [1, 0, 1, 0])


def test_result_follows_the_input():
    rows = np.eye(3, dtype=np.float32)
    assert isinstance(top_k(sparse.csr_matrix(rows), rows, 1), sparse.csr_matrix)
    assert isinstance(top_k(sparse.coo_array(rows), rows, 1), sparse.csr_array)
    assert top_k(rows, rows, 1).dtype == np.float32
    assert top_k(rows[:0], rows, 1).shape == (0, 3)
    assert top_k(rows[:, :0], rows[:, :0], 1).nnz == 0


def test_bad_input_is_refused():
    good, broken = sparse.csr_array(np.eye(3)), sparse.csr_array(np.eye(3))
    broken.indices[1] = 99
    for B, words in [(np.eye(4), "columns"), (good * np.nan, "NaN"), (broken, "out of range")]:
        with pytest.raises(ValueError, match=words):
            top_k(good, B, 1)
    with pytest.raises(ValueError, match="overflow"):
        top_k(good * 1e200, good * 1e200, 1)
    with pytest.raises(ValueError, match="k=0"):
        top_k(good, good, 0)
    with pytest.raises(ValueError, match="min_score"):
        top_k(good, good, 1, np.nan)
    with pytest.raises(ValueError, match="n_jobs"):
        top_k(good, good, 1, n_jobs=0)
    with pytest.raises(TypeError, match="whole number"):
        top_k(good, good, 1.5)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("k", "min_score", "lowest"), [(1, 0, 1), (5, 0, 1), (5, 60, 1), (5, 0, -2)]
)
def test_rows_that_fill_in_templates_are_exact(dtype, k, min_score, lowest):
    """Their common terms are solved once for many queries. Whole weights leave no rounding."""
    rng, rows = np.random.default_rng(0), 900
    templates = rng.integers(lowest, 4, (3, 8)) * (rng.random((3, 8)) < 0.8)
    common = templates[rng.integers(3, size=rows)] * rng.integers(1, 4, (rows, 1))
    slots = [np.eye(size)[rng.integers(size, size=rows)] * 3 for size in (6, 700)]
    X = np.hstack([common, *slots]).astype(dtype)
    expected = X @ X.T
    np.put_along_axis(expected, np.argsort(-expected, 1, kind="stable")[:, k:], 0, 1)
    expected[expected < min_score] = 0
    np.testing.assert_array_equal(top_k(X, X, k, min_score).toarray(), expected)
