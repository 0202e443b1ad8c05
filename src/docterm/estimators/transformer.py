"""Weights for a matrix of counts that was made elsewhere."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from docterm.counts.matrix import Matrix
from docterm.counts.statistics import TermStatistics
from docterm.counts.validation import checked_matrix
from docterm.estimators.base import Csr, to_scipy
from docterm.estimators.glossary import documented
from docterm.estimators.weighting import WeightingParameters
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State, checked_array, write_model
from docterm.storage.pickling import unversioned, versioned
from docterm.vectorize.saving import options_to_state, refuse_code
from docterm.weights.options import WeightOptions
from docterm.weights.weigher import Weigher

KIND = "transformer"


@documented(X="A matrix of counts, sparse or dense, with a row for each document.")
@dataclass(kw_only=True, eq=False, repr=False)
class TfidfTransformer(
    WeightingParameters,
    OneToOneFeatureMixin,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,
):  # type: ignore[call-arg]
    """A matrix of counts to TF-IDF weights."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's idf."""
        return self._learn(self._count(X, reset=True))

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add rows. The result is that of one `fit` on all of them."""
        if not hasattr(self, "_statistics"):
            return self.fit(X)
        return self._learn(self._statistics + self._count(X, reset=False))

    def transform(self, X: Any, copy: bool = True) -> Csr:
        """The weights, as a CSR matrix."""
        check_is_fitted(self)
        matrix, idf = self._checked(X, reset=False, copy=copy), getattr(self, "idf_", None)
        if idf is not None and np.shape(idf) != (matrix.width,):
            raise ValueError(f"X has {matrix.width:,} columns, and idf_ has {len(idf):,} values.")
        counted = getattr(self, "_statistics", None)
        average_length = counted.totals.sum() / counted.documents if counted else 1.0
        Weigher(self._options(), idf, average_length, matrix.data.dtype)(*matrix[:3])
        return to_scipy(matrix)

    def save(self, path: PathLike) -> None:
        """Write a file for `docterm.load`."""
        save_transformer(self, path, "TfidfTransformer")

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if counted := state.get("_statistics"):
            state["_statistics"] = versioned(_counts_to_state(counted))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if counts := unversioned(state.get("_statistics")):
            state = state | {"_statistics": _counts_from_state(counts, state["n_features_in_"])}
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _options(self) -> WeightOptions:
        names = (field.name for field in fields(TfidfTransformer))
        return WeightOptions(**{name: getattr(self, name) for name in names})

    def _checked(self, X: Any, reset: bool, copy: bool = False) -> Matrix:
        matrix = checked_matrix(X if hasattr(X, "tocsr") else check_array(X), "X", copy)
        validate_data(self, X, skip_check_array=True, reset=reset)
        scheme = self._options().tf_scheme
        if scheme not in ("count", "binary") and matrix.data.min(initial=0) < 0:
            raise ValueError(
                f"X has negative counts, for which tf={scheme!r} has no meaning. If they come from "
                "signed hashing, use TfidfVectorizer(n_features=...) instead."
            )
        return matrix

    def _count(self, X: Any, reset: bool) -> TermStatistics:
        matrix = self._checked(X, reset)
        if not matrix.height:
            raise ValueError("X has no rows. Pass at least one document's counts.")
        return TermStatistics.of_matrix(matrix)

    def _learn(self, statistics: TermStatistics) -> Self:
        idf = self._options().inverse_frequencies(statistics.documents, statistics.df, np.float64)
        self._statistics = statistics
        self.__dict__.pop("idf_", None)
        if idf is not None:
            self.idf_ = idf
        return self


def save_transformer(transformer: Any, path: PathLike, estimator: str) -> None:
    check_is_fitted(transformer)
    counted, idf = getattr(transformer, "_statistics", None), getattr(transformer, "idf_", None)
    state: State = {
        "estimator": estimator,
        "parameters": options_to_state(transformer.get_params()),
        "columns": transformer.n_features_in_ if idf is None else len(idf),
        "idf": None if idf is None else np.asarray(idf, np.float64),
        "counts": counted and _counts_to_state(counted),
    }
    refuse_code(state["parameters"])
    write_model(path, KIND, state)


def restore_transformer(transformer: Any, state: State) -> Any:
    width = transformer.n_features_in_ = int(state["columns"])
    if state["idf"] is not None:
        transformer.idf_ = checked_array(state, "idf", np.float64, width)
    if counts := state["counts"]:
        transformer._statistics = _counts_from_state(counts, width)
    return transformer


def _counts_to_state(counted: TermStatistics) -> State:
    return {"df": counted.df, "totals": counted.totals, "rows": counted.documents}


def _counts_from_state(counts: State, width: int) -> TermStatistics:
    df = checked_array(counts, "df", np.int64, width)
    totals = checked_array(counts, "totals", np.float64, width)
    return TermStatistics(None, df, totals, max(int(counts["rows"]), 1))
