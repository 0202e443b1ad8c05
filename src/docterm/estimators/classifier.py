"""`TextClassifier`: raw text or a table in, a calibrated and readable linear model out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import ClassifierMixin

from docterm.estimators.glossary import documented
from docterm.estimators.linear import MEANINGS, LinearModel
from docterm.model.explanation import Explanation, explain
from docterm.model.model import Model
from docterm.model.rows import checked_weights
from docterm.model.targets.classes import Classes
from docterm.model.targets.labels import Labels
from docterm.runtime.arrays import Array
from docterm.storage.atomic import PathLike

if TYPE_CHECKING:
    import pyarrow as pa


@documented(
    **MEANINGS,
    class_weight="`None`, 'balanced', or a dict from class to weight.",
    threshold="""With two classes, predict `pos_label` from this probability on. It can be changed
        after `fit`. `None` is a half or, if a class has under a fifth of the rows, whatever gives
        that class its best F1 on held-out rows.""",
    pos_label="The class that `threshold` is about. `None` is the rarer one.",
    texts="Texts, or a table like the one that the model was fitted on.",
    min_confidence="Below this, as for an empty text, there is no prediction.",
    label="The class to explain; by default the predicted one.",
)
@dataclass(eq=False, repr=False)
class TextClassifier(ClassifierMixin, LinearModel):
    """A linear SVM on word and character n-grams, guided by naive Bayes. It needs no tuning.

    A list of labels for each text, or a 0/1 matrix or frame, means multi-label.
    """

    _kind = "classes"

    vectorizer: Any = None
    C: float = 1.0
    class_weight: str | Mapping[Any, float] | None = None
    seed: int = 0
    n_jobs: int | None = None
    threshold: float | None = None
    encoder: str | PathLike | None = None
    pos_label: Any = None
    kinds: Mapping[str, str] | None = None
    encoder_prompt: str | None = None

    def predict(self, X: Any) -> Array | list[list[Any]]:
        """A class for each row, a list of classes, or a 0/1 row: as the labels were.

        `classify` can abstain.
        """
        return self._apply(_answers, X)  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> Array:
        """Calibrated probabilities for each row, in the order of `classes_`."""
        return self._apply(Model.probabilities, X)  # type: ignore[no-any-return]

    def decision_function(self, X: Any) -> Array:
        """Each class's linear score for each row.

        With two classes there is only that of the second, which is predicted above zero.
        """
        return self._apply(_scores, X)  # type: ignore[no-any-return]

    def classify(self, texts: Any, min_confidence: float = 0) -> pa.Table:
        """An Arrow table of `prediction`, `confidence`, `coverage` and `familiarity`."""
        model = self._model()
        return model.table(model.decide(texts), min_confidence)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose label, or whole set of labels, is predicted exactly."""
        predicted: Labels = self._model().predict(X)
        is_right = predicted.agrees_with(predicted.read_alike(y))
        return float(np.average(is_right, weights=checked_weights(sample_weight, len(predicted))))

    def explain(self, text: Any, label: Any = None) -> Explanation:
        """Each word's and cell's part in a score."""
        return explain(self._model(), text, label)

    @property
    def classes_(self) -> Array:
        target = self._model().target
        assert isinstance(target, Classes)
        is_named_pair = (
            target.kind == "set" and target.outputs == 2 and target.classes.dtype == object
        )
        return target.classes.view(_TwoLabels) if is_named_pair else target.classes

    @property
    def threshold_(self) -> float | None:
        """The probability from which `pos_label` is predicted, if one was set or chosen."""
        return self._model().target.threshold

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _model(self) -> Model:
        self.model_ = super()._model().with_threshold(self.threshold, self.pos_label)
        return self.model_

    def _restore(self, model: Model) -> None:
        """Format 2 could hold a `threshold` that its model did not use. The model's is right."""
        super()._restore(model)
        if self.threshold is not None:
            self.threshold = model.target.threshold


class _TwoLabels(np.ndarray[Any, Any]):
    """scikit-learn's scorers take any two `classes_` for a binary target, and look for the class 1.

    Each of two labels does have a class 1, so this says that it is there.
    """

    def tolist(self) -> Any:
        return _HoldingOne(np.asarray(self).tolist())


class _HoldingOne(list[Any]):
    def __contains__(self, label: object) -> bool:
        return label == 1 or super().__contains__(label)


def _answers(model: Model, inputs: Any) -> Any:
    return model.target.for_users(model.predict(inputs))


def _scores(model: Model, inputs: Any) -> Array:
    scores = model.scores(inputs)
    return scores[:, 0] if scores.shape[1] == 1 else scores
