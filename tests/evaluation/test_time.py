import numpy as np
import pytest
from samples import topical_corpus

from docterm import evaluate


def test_the_latest_fifth_is_scored_and_copies_of_earlier_rows_are_counted():
    texts, labels = topical_corpus(200)
    times = np.random.default_rng(0).permutation(200) // 4
    late, early = np.flatnonzero(times >= 40), np.flatnonzero(times < 40)
    for to, source in zip(late[:7], early, strict=False):
        texts[to], labels[to] = texts[source], labels[source]
    found = evaluate(texts, labels, time=times)
    assert found.rows.tolist() == late.tolist()
    assert found.duplicates.test_overlap == 7
    with pytest.raises(ValueError, match="same time"):
        evaluate(texts, labels, time=[2024] * 200)
    with pytest.raises(ValueError, match="groups and time"):
        evaluate(texts, labels, groups=times, time=times)
