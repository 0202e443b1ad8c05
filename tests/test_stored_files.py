"""Files that a release saved must open, with the same results, in every later one."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import docterm

FORMAT_1 = Path(__file__).with_name("format_1")


def test_vectoriser():
    vectorizer = docterm.load(FORMAT_1 / "vectoriser.docterm")
    row = vectorizer.transform(["The CAFE\u0301 runs 很好"])
    terms = vectorizer.get_feature_names_out()[row.indices].tolist()
    assert terms == ["café", "run", "好", "好 很好", "很", "很好"]
    assert_allclose(row.data, [0.3325242] + [0.42176478] * 5, rtol=1e-6)


def test_transformer():
    weights = docterm.load(FORMAT_1 / "transformer.docterm").transform(np.array([[2, 1]]))
    assert_allclose(weights.data, [0.70781483, 0.70639802], rtol=1e-6)


def test_classifier():
    model = docterm.load(FORMAT_1 / "classifier.docterm")
    assert model.classes_.tolist() == ["closed", "open"]
    assert_allclose(
        model.predict_proba(["café open", "closed"])[:, 1], [0.949896, 0.039307], rtol=1e-4
    )


def test_index():
    hits = docterm.load(FORMAT_1 / "index.docterm").search(["closed café"])
    assert hits.document.tolist() == [1, 0]
    assert_allclose(hits.score, [0.93916831, 0.34314217], rtol=1e-6)
