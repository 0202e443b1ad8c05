"""A fitted classifier: features, one linear function for each class, and their calibration."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.documents import Batch
from docterm.batches.strings import offsets_of
from docterm.classifier.calibration import Calibration
from docterm.classifier.features import Features
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_number
from docterm.runtime.threads import ordered_map
from docterm.targets.labels import Labels


class Decisions(NamedTuple):
    labels: Labels
    confidence: Array
    coverage: Array
    is_empty: Array

    def to_arrow(self, min_confidence: float = 0) -> Any:
        """A table with no prediction for an empty text, or for one below `min_confidence`."""
        import pyarrow as pa

        check_number("min_confidence", min_confidence, 0, 1)
        withheld = self.is_empty | (self.confidence < min_confidence)
        return pa.table(
            {
                "prediction": self.labels.to_arrow(withheld),
                "confidence": np.where(self.is_empty, 0, self.confidence),
                "coverage": self.coverage,
            }
        )


@dataclass(frozen=True, eq=False)
class TextModel:
    features: Features
    weights: Array  # (columns + 1) × outputs; two classes have one output, for the second
    classes: Array
    calibration: Calibration
    threshold: float | None = None  # multi-label only: the score that a label must pass
    always_one: bool = True  # whether the best label is given even below the threshold
    n_jobs: int | None = None

    @property
    def is_multi(self) -> bool:
        return self.threshold is not None

    def with_threads(self, n_jobs: int | None) -> TextModel:
        return self if n_jobs == self.n_jobs else replace(self, n_jobs=n_jobs)

    def outputs(self, texts: Any) -> Array:
        def score(batches: Sequence[Batch]) -> Array:
            return self.features.scores(batches, self.weights)

        parts = list(ordered_map(score, self.features.batches(texts), self.n_jobs))
        return (
            parts[0] if len(parts) == 1 else np.concatenate([self.weights[:0], *parts], dtype=float)
        )

    def decision_scores(self, texts: Any) -> Array:
        scores = self.outputs(texts)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def answers(self, texts: Any) -> Any:
        return self.predict(texts).values()

    def predict(self, texts: Any) -> Labels:
        def choose(batches: Sequence[Batch]) -> tuple[Array, Array]:
            return self._chosen(per_class(self.features.scores(batches, self.weights)))

        return self._labels(list(ordered_map(choose, self.features.batches(texts), self.n_jobs)))

    def probabilities(self, texts: Any) -> Array:
        parts = ordered_map(self.assess, self.features.batches(texts), self.n_jobs)
        return np.concatenate([np.empty((0, len(self.classes))), *(part[1] for part in parts)])

    def decide(self, texts: Any) -> Decisions:
        """With several labels, the confidence is the chance that the whole set is right."""

        def decide(batches: Sequence[Batch]) -> tuple[Any, ...]:
            scores, probabilities, coverage = self.assess(batches)
            codes, counts = self._chosen(scores)
            chosen = np.repeat(np.arange(len(counts)), counts), codes
            confidence = probabilities[chosen]
            if self.is_multi:
                chances = 1 - probabilities
                chances[chosen] = confidence
                confidence = chances.prod(1) * np.where(counts, 1, coverage)
            return codes, counts, confidence, coverage, self.features.is_empty(batches, coverage)

        parts = list(ordered_map(decide, self.features.batches(texts), self.n_jobs))
        confidence, coverage, is_empty = (
            np.concatenate([np.empty(0, kind), *(part[field] for part in parts)])
            for field, kind in ((2, float), (3, float), (4, bool))
        )
        return Decisions(self._labels(parts), confidence, coverage, is_empty)

    def assess(self, batches: Sequence[Batch]) -> tuple[Array, Array, Array]:
        scores = per_class(self.features.scores(batches, self.weights))
        coverage = self.features.coverage(batches)
        return scores, self.calibration.probabilities(scores, coverage), coverage

    def _chosen(self, scores: Array) -> tuple[Array, Array]:
        """The predicted classes, and how many each text has."""
        if self.threshold is None:
            return scores.argmax(1), np.ones(len(scores), np.int64)
        chosen = scores > self.threshold
        chosen[np.arange(len(scores)), scores.argmax(1)] |= self.always_one
        owners, codes = np.nonzero(chosen)
        return codes[np.lexsort((-scores[chosen], owners))], chosen.sum(1)

    def _labels(self, parts: list[tuple[Any, ...]]) -> Labels:
        if len(parts) != 1:
            nothing = np.empty(0, np.int64)
            parts = [tuple(np.concatenate([nothing, *(p[i] for p in parts)]) for i in (0, 1))]
        return Labels(self.classes, parts[0][0], offsets_of(parts[0][1]), self.is_multi)


def output_classes(classes: int, is_multi: bool) -> range:
    """Two classes need only one function, for the second."""
    return range(1 if classes == 2 and not is_multi else 0, classes)


def per_class(outputs: Array) -> Array:
    """One column for each class: with two classes, the first scores the opposite of the second."""
    return outputs * _OPPOSITES if outputs.shape[1] == 1 else outputs


_OPPOSITES = np.array([-1.0, 1.0])
