import numpy as np
import pytest
from docterm.classifier.solver import Descent
from samples import topical_corpus
from sklearn.svm import LinearSVC

from docterm import TfidfVectorizer
from docterm.counts.validation import checked_matrix


@pytest.mark.parametrize("lanes", [1, 4, 8])
@pytest.mark.parametrize("tolerance", [1e-5, 0.02])
def test_the_objective_is_liblinears(lanes, tolerance):
    texts, labels = topical_corpus(400, classes=8)
    features = TfidfVectorizer(dtype=np.float32).fit_transform(texts)
    random = np.random.default_rng(0)
    costs = random.uniform(0.5, 2, 400).astype(np.float32)
    signs = np.where(np.array(labels)[:, None] == np.unique(labels)[:lanes], 1, -1).astype(np.int8)
    scales = random.uniform(0.5, 2, (features.shape[1] + 1, lanes)).astype(np.float32)
    scales[-1] = 1
    descent = Descent.start(signs, costs, scales)
    assert descent.run(checked_matrix(features, "X"), tolerance, seed=0)
    for lane in range(lanes):
        # Scaling a feature by √s is the same problem as dividing its penalty by s.
        roots, truth = np.sqrt(scales[:, lane]), signs[:, lane]
        scaled = np.c_[features.toarray(), np.ones(400)] * roots
        svm = LinearSVC(fit_intercept=False, dual=False, tol=1e-9).fit(scaled, truth, costs)
        ours, best = (
            w @ w / 2 + costs @ np.maximum(1 - truth * (scaled @ w), 0) ** 2
            for w in (descent.weights[:, lane] / roots, svm.coef_[0])
        )
        assert ours == pytest.approx(best, rel=3 * tolerance)
