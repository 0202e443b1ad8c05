import numpy as np
import pytest
from samples import topical_corpus
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from docterm import TfidfVectorizer
from docterm.counts.validation import checked_matrix
from docterm.model.blocks.packed import MatrixPiece, Packed
from docterm.model.solver import Descent, new_terms

TEXTS, LABELS = topical_corpus(400, classes=8)
FEATURES = TfidfVectorizer(dtype=np.float32).fit_transform(TEXTS)


@pytest.mark.parametrize("lanes", [1, 4, 8])
@pytest.mark.parametrize("tolerance", [1e-5, 0.02])
@pytest.mark.parametrize("is_one_sided", [True, False])
def test_the_objective_is_liblinears_or_ridges(lanes, tolerance, is_one_sided):
    random = np.random.default_rng(0)
    costs = random.uniform(0.5, 2, 400).astype(np.float32)
    goals = np.where(np.array(LABELS)[:, None] == np.unique(LABELS)[:lanes], 1.0, -1.0)
    if not is_one_sided:
        goals += random.normal(size=goals.shape)
    terms = new_terms(FEATURES.shape[1], lanes)
    terms[:, 1] = random.uniform(0.5, 2, (len(terms), lanes))
    terms[-1, 1] = 1
    rows = Packed.of([[MatrixPiece(checked_matrix(FEATURES, "X"))]], [0, len(terms) - 1], 400, 1)
    descent = Descent.start(goals, costs, np.ones(400, int), is_one_sided, terms)
    assert descent.run(rows, tolerance, seed=0)
    for lane in range(lanes):
        # Scaling a feature by √s is the same problem as dividing its penalty by s.
        roots, goal = np.sqrt(terms[:, 1, lane]), goals[:, lane]
        scaled = np.c_[FEATURES.toarray(), np.ones(400)] * roots
        peer = LinearSVC(dual=False, tol=1e-9) if is_one_sided else Ridge(0.5)
        peer.set_params(fit_intercept=False).fit(scaled, goal, costs)

        def objective(w, goal=goal, scaled=scaled):
            errors = goal - scaled @ w
            return (
                w @ w / 2 + costs @ (np.maximum(errors * goal, 0) if is_one_sided else errors) ** 2
            )

        ours = objective(descent.weights[:, lane] / roots)
        assert ours == pytest.approx(objective(peer.coef_.ravel()), rel=3 * tolerance)
