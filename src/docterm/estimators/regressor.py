"""`TextRegressor`: raw text or a table in, a number with its interval out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.base import RegressorMixin

from docterm.estimators.glossary import documented
from docterm.estimators.linear import MEANINGS, LinearModel, read_only
from docterm.model.explanation import Explanation, explain
from docterm.model.model import Model
from docterm.model.targets.quantity import USUAL_LEVEL, Quantity, as_numbers
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_number
from docterm.storage.atomic import PathLike


@documented(**MEANINGS, level="The share of rows whose true value the intervals should hold.")
@dataclass(eq=False, repr=False)
class TextRegressor(RegressorMixin, LinearModel):
    """Ridge regression on word and character n-grams. It needs no tuning.

    The target may be written as people write prices, such as "$1,200.50".
    """

    _kind = "number"

    vectorizer: Any = None
    C: float = 1.0
    seed: int = 0
    n_jobs: int | None = None
    encoder: str | PathLike | None = None
    kinds: Mapping[str, str] | None = None
    encoder_prompt: str | None = None

    def predict(self, X: Any) -> Array:
        """A number for each row."""
        return self._apply(Model.predict, X)  # type: ignore[no-any-return]

    def predict_interval(self, X: Any, level: float = USUAL_LEVEL) -> tuple[Array, Array]:
        """The low and high ends of each row's prediction interval, from held-out errors."""
        check_number("level", level, 0, 1)
        ends = self._apply(partial(_interval, level=level), X)
        return ends[:, 0], ends[:, 1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of the predictions."""
        return float(super().score(X, as_numbers(y), sample_weight))

    def explain(self, text: Any) -> Explanation:
        """Each word's and cell's part in the prediction, in the target's units."""
        return explain(self._model(), text)

    @property
    def coef_(self) -> Array:
        """A weight for each feature, in the target's units."""
        return read_only(super().coef_[0].astype(float) * _quantity(self._model()).unit)

    @property
    def intercept_(self) -> float:
        return float(super().intercept_[0] * _quantity(self._model()).unit)


def _quantity(model: Model) -> Quantity:
    assert isinstance(model.target, Quantity)
    return model.target


def _interval(model: Model, inputs: Any, level: float) -> Array:
    return _quantity(model).interval(model.predict(inputs), level).T
