"""Inputs and comparisons that several test files use."""

import numpy as np
from hypothesis import strategies as st

PETS = ["the cat sat on the mat", "the dog sat on the log", "the cat chased the dog"]

_AWKWARD = [
    *"aAbnNtT _'’.,019-\n\t\x00\x1c\x85\xa0İıßΣσςΆﬁ™²½éÉжЖ我茶ガｶﾞก้ำ한\ufeff\u200b\u200d\xad",
    *"\u0301\u0323\u0307\u0345\u093c\u0915\u1112\u1161\u11ab\u20e3\ufe0f\ud800ᾳêﷺ👍🏽🇫🇷❤",
    *("n't", "  ", "the", "cat", "internationalisation", "Электричество", " "),
]
texts = st.one_of(
    st.lists(st.sampled_from(_AWKWARD), max_size=60).map("".join), st.text(st.characters())
)
corpora = st.lists(texts, min_size=1, max_size=8)


def zipf_corpus(documents, words=30, vocabulary=2000, seed=0):
    draws = np.random.default_rng(seed).zipf(1.3, (documents, words)) % vocabulary
    return [" ".join(f"w{word:x}{'é' * (word % 9)}" for word in row) for row in draws.tolist()]


def assert_same_matrix(ours, theirs, tolerance=0.0):
    assert ours.shape == theirs.shape
    assert ours.dtype == theirs.dtype
    ours.check_format(full_check=True)
    assert ours.copy().has_canonical_format
    theirs = theirs.copy()
    theirs.sort_indices()
    np.testing.assert_array_equal(ours.indptr, theirs.indptr)
    np.testing.assert_array_equal(ours.indices, theirs.indices)
    np.testing.assert_allclose(ours.data, theirs.data, rtol=0, atol=tolerance)


def topical_corpus(documents, classes=3, seed=0, noise=0.8):
    """Texts of common words, with a few from their class's own; sorted by label."""
    random = np.random.default_rng(seed)
    labels = np.sort(np.arange(documents) % classes)

    def word(label):
        topic = "x" if random.random() < noise else f"t{label}"
        return f"{topic}w{random.zipf(1.3) % 300}"

    texts = [" ".join(word(label) for _ in range(12)) for label in labels]
    return texts, [f"class {label}" for label in labels]
