"""`TextClassifier`: raw text in, a calibrated and readable linear model out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError

from docterm.classifier import saving
from docterm.classifier.explanation import Explanation, explain
from docterm.classifier.model import TextModel
from docterm.classifier.top_terms import TopTerms, top_terms
from docterm.classifier.training import Recipe, checked_weights, train
from docterm.cluster import classifying
from docterm.cluster.partitions import is_distributed
from docterm.estimators.base import EngineMethods
from docterm.estimators.compatible import from_sklearn
from docterm.runtime.arrays import Array
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State
from docterm.targets.labels import Labels


@dataclass(eq=False, repr=False)
class TextClassifier(ClassifierMixin, BaseEstimator):
    """A linear SVM on word and character n-grams, guided by naive Bayes. It needs no tuning.

    `vectorizer` replaces the features: one vectoriser, or a list to use side by side. A larger `C`
    regularises less. `class_weight` is None, "balanced" or a dict. A list of labels for each text
    means multi-label.
    """

    vectorizer: Any = None
    C: float = 1.0
    class_weight: str | Mapping[Any, float] | None = None
    seed: int = 0
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the features, the weights and their calibration, all from these texts alone."""
        settings = [vectorizer._unfitted_settings() for vectorizer in self._vectorizers()]
        recipe = Recipe(settings, self.C, self.class_weight, self.seed, self.n_jobs)
        fit = classifying.train if is_distributed(X) else train
        self.model_ = fit(X, y, recipe, sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        """A class for every text, or a list of classes. `classify` can abstain."""
        return classifying.apply(TextModel.answers, self._model(), X)

    def predict_proba(self, X: Any) -> Any:
        """Calibrated probabilities, in the order of `classes_`."""
        return classifying.apply(TextModel.probabilities, self._model(), X)

    def decision_function(self, X: Any) -> Any:
        """Each class's linear score. With two classes, only that of the second."""
        return classifying.apply(TextModel.decision_scores, self._model(), X)

    def classify(self, texts: Any, min_confidence: float = 0) -> Any:
        """An Arrow table of prediction, confidence and coverage (the share of known words).

        An empty text, or one below `min_confidence`, has no prediction.
        """
        return self._model().decide(texts).to_arrow(min_confidence)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of texts whose label, or whole set of labels, is predicted exactly."""
        predicted = self._model().predict(X)
        is_right = predicted.agrees_with(Labels.of(y, len(predicted)))
        return float(np.average(is_right, weights=checked_weights(sample_weight, len(predicted))))

    def explain(self, text: str, label: Any = None) -> Explanation:
        """Each word's part in the score of the predicted class, or of `label`."""
        return explain(self._model(), text, label)

    def top_terms(self, k: int = 10) -> TopTerms:
        """For each class, the `k` words and phrases with the largest weights."""
        return top_terms(self._model(), k)

    def save(self, path: PathLike) -> None:
        """Write a file for `docterm.load` and `docterm predict`."""
        weights = self.class_weight
        parameters = {
            "vectorizers": [vectorizer._description() for vectorizer in self._vectorizers()],
            "C": self.C,
            "class_weight": list(weights.items()) if isinstance(weights, Mapping) else weights,
            "seed": self.seed,
        }
        saving.save_model(self._model(), path, parameters)

    @property
    def classes_(self) -> Array:
        return self._model().classes

    @property
    def coef_(self) -> Array:
        return self._model().weights[:-1].T

    @property
    def intercept_(self) -> Array:
        return np.asarray(self._model().weights[-1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    @classmethod
    def _from_state(cls, state: State, vectorizers: list[Any]) -> Self:
        parameters = state["parameters"]
        weights = parameters["class_weight"]
        classifier = cls(
            vectorizers[0] if len(vectorizers) == 1 else vectorizers or None,
            parameters["C"],
            dict(weights) if isinstance(weights, list) else weights,
            parameters["seed"],
        )
        classifier.model_ = saving.model_from_state(state)
        own_blocks = classifier.model_.features.blocks[::-1]
        for vectorizer, block in zip(vectorizers[::-1], own_blocks, strict=False):
            if block.settings.vocabulary is not None:
                vectorizer.vocabulary = block.settings.vocabulary
        return classifier

    def _model(self) -> TextModel:
        if "model_" not in vars(self):
            raise NotFittedError("This TextClassifier is not fitted yet. Call fit(texts, labels).")
        return self.model_.with_threads(self.n_jobs)

    def _vectorizers(self) -> list[EngineMethods]:
        """Unfitted copies: a fitted one may have seen the texts that will be held out."""
        given = self.vectorizer
        each = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
        for vectorizer in each:
            if not hasattr(vectorizer, "build_analyzer"):
                raise TypeError(
                    f"vectorizer is a {type(vectorizer).__name__}. Pass one of docterm's or "
                    "scikit-learn's text vectorisers, or a list of them to use side by side."
                )
        copies = map(clone, each)
        return [v if isinstance(v, EngineMethods) else from_sklearn(v) for v in copies]
