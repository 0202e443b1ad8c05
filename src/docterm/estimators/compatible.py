"""Subclasses of scikit-learn's own classes, with its parameters, validation, tokens and values."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Self, TypeAlias, get_args

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_extraction import text

from docterm.batches.documents import NonTextTokenError
from docterm.estimators import sklearn_settings
from docterm.estimators.base import Csr, EngineMethods, transformed
from docterm.estimators.glossary import Class, documented
from docterm.estimators.learning import LearningMethods
from docterm.estimators.transformer import save_transformer
from docterm.runtime.arrays import Array
from docterm.storage.atomic import PathLike
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer


def _with_their_docstrings(cls: Class) -> Class:
    """The parameters are scikit-learn's, and so are the words for them."""
    theirs = getattr(text, cls.__name__)
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not method.__doc__ and hasattr(theirs, name):
            method.__doc__ = inspect.getdoc(getattr(theirs, name))
    cls.__doc__ = f"{cls.__doc__}\n\n{inspect.getdoc(theirs)}"
    return documented()(cls)


class _Convertible:
    def to_sklearn(self) -> BaseEstimator:
        """The same fitted object as scikit-learn's own class, with no need of docterm."""
        return _converted(self, dict(zip(_THEIRS + _OURS, _THEIRS * 2, strict=True)))

    def onnx_parser(self) -> Callable[..., None]:
        """skl2onnx calls this on meeting the step, and then converts it as scikit-learn's own."""
        from skl2onnx._supported_operators import sklearn_operator_name_map as aliases

        # It goes by exact types, which rightly leaves out a user's subclass with code of its own.
        pairs = zip(_OURS, _THEIRS, strict=True)
        aliases |= {ours: aliases[t] for ours, t in pairs if t in aliases and ours not in aliases}

        def name_operator(scope: Any, inputs: Any) -> None:
            *_, operator = scope.operators.values()  # just declared, perhaps before the alias was
            operator.type = operator.type or aliases.get(type(self))

        return name_operator


@_with_their_docstrings
class TfidfTransformer(_Convertible, text.TfidfTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """scikit-learn's own arithmetic, which is already vectorised."""

    def save(self, path: PathLike) -> None:
        """Write a file for `docterm.load`."""
        save_transformer(self, path, "compat.TfidfTransformer")


@_with_their_docstrings
class HashingVectorizer(
    _Convertible, EngineMethods, text.HashingVectorizer, auto_wrap_output_keys=None
):  # type: ignore[call-arg]
    """scikit-learn's class and its matrix, on docterm's kernels."""

    _saved_as = "compat.HashingVectorizer"
    _overridden_stages = sklearn_settings.overridden_stages

    def transform(self, X: Any) -> Csr:
        return transformed(self._engine(), X)

    def _settings(self) -> Settings:
        self._validate_ngram_range()
        return Settings.of(
            **sklearn_settings.term_options(self),
            **{
                name: getattr(self, name)
                for name in ("n_features", "alternate_sign", "binary", "norm")
            },
            use_idf=False,
            dtype=sklearn_settings.float_type(self.dtype) if self.norm else self.dtype,
        )


@_with_their_docstrings
class CountVectorizer(_Convertible, LearningMethods, text.CountVectorizer):
    """scikit-learn's class and its matrix, on docterm's kernels."""

    _saved_as = "compat.CountVectorizer"
    _overridden_stages = sklearn_settings.overridden_stages
    _live_state: tuple[str, ...] = ("_assigned",)
    _assigned: Mapping[Any, int] | None = None  # a `vocabulary_` that was set, not learned

    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        self._run(self._fit, super().fit, raw_documents)
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Csr:
        return self._run(self._fit_transform, super().fit_transform, raw_documents)

    def transform(self, raw_documents: Any) -> Csr:
        try:
            engine = self._engine()
        except NonTextTokenError:
            return super().transform(raw_documents)
        vocabulary = self._assigned or vars(engine.fitted.columns).get("columns")
        if vocabulary and len(vocabulary) != engine.width:  # the user has edited it in place
            self.vocabulary_ = dict(vocabulary)
            engine = self._engine()
        return transformed(engine, raw_documents)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        owner = (
            LearningMethods if self._assigned is None and self._learned else text.CountVectorizer
        )
        return owner.get_feature_names_out(self, input_features)

    inverse_transform = text.CountVectorizer.inverse_transform

    @property
    def vocabulary_(self) -> Mapping[Any, int]:
        """Each term's column. It is built on first use."""
        if self._assigned is not None:
            return self._assigned
        if self._learned is None:
            raise self._not_fitted()
        return self._learned.vocabulary.columns

    @vocabulary_.setter
    def vocabulary_(self, vocabulary: Mapping[Any, int]) -> None:
        self._assigned, self._learned = vocabulary, None

    def __sklearn_is_fitted__(self) -> bool:
        return self._learned is not None or self._assigned is not None

    def _run(self, ours: Callable[[Any], Any], theirs: Callable[[Any], Any], documents: Any) -> Any:
        """A user's analyzer may give numbers or tuples for terms, which only scikit-learn takes."""
        if self.tokenizer or callable(self.analyzer) or self._overridden_stages():
            documents = list(documents) if isinstance(documents, Iterator) else documents
        try:
            return ours(documents)
        except NonTextTokenError:
            return theirs(documents)

    def _unfitted_settings(self) -> Settings:
        self._validate_params()
        self._validate_ngram_range()
        self._warn_for_unused_params()
        self._validate_vocabulary()
        if self.fixed_vocabulary_:
            sklearn_settings.warn_of_capitals(self)
        return super()._unfitted_settings()

    def _learn(self, engine: Vectorizer) -> Self:
        self.fixed_vocabulary_ = engine.settings.vocabulary is not None
        self._assigned = engine.settings.vocabulary
        return super()._learn(engine)

    def _build_engine(self) -> Vectorizer:
        if self._learned is not None:
            return super()._build_engine()
        self._check_vocabulary()
        return Vectorizer.create(self._settings(self._assigned))

    def _settings(self, vocabulary: Any = None) -> Settings:
        if self.vocabulary is not None:
            vocabulary = self._assigned
        pruning = ("min_df", "max_df", "max_features") if vocabulary is None else ()
        return Settings.of(
            **sklearn_settings.term_options(self),
            **{name: getattr(self, name) for name in pruning},
            **self._weighting(),
            vocabulary=vocabulary,
            binary=self.binary,
        )

    def _weighting(self) -> dict[str, Any]:
        return {"use_idf": False, "norm": None, "dtype": self.dtype}


@_with_their_docstrings
class TfidfVectorizer(CountVectorizer, text.TfidfVectorizer):
    """scikit-learn's class and its matrix, on docterm's kernels."""

    # As in scikit-learn, the fitted weighting lives in `_tfidf`, where other tools read it.
    _saved_as = "compat.TfidfVectorizer"
    _live_state = ("_assigned", "_live_idf")
    _WEIGHTING = ("norm", "use_idf", "smooth_idf", "sublinear_tf")

    def transform(self, raw_documents: Any) -> Csr:
        matrix = super().transform(raw_documents)
        is_risky = not self.smooth_idf and self.norm and self._assigned is not None
        if is_risky and not np.isfinite(getattr(matrix, "data", 0)).all():
            raise ValueError("A term unseen in fit has an infinite idf. Set smooth_idf=True.")
        return matrix

    def _unfitted_settings(self) -> Settings:
        self._check_params()
        return super()._unfitted_settings()

    def _learn(self, engine: Vectorizer) -> Self:
        self._tfidf = TfidfTransformer(**{name: getattr(self, name) for name in self._WEIGHTING})
        self._tfidf.n_features_in_ = engine.width
        _, statistics, idf, _ = engine.fitted
        if idf is not None:
            if statistics and not self.smooth_idf:
                idf[statistics.df == 0] = np.inf
            self._tfidf.idf_ = idf
        return super()._learn(engine)

    def _build_engine(self) -> Vectorizer:
        if not hasattr(self, "_tfidf"):
            raise self._not_fitted()
        engine, weighting = super()._build_engine(), self._tfidf.get_params()
        engine = engine.with_weights(replace(engine.settings.weights, **weighting))
        return engine.with_idf(self._tfidf.idf_) if weighting["use_idf"] else engine

    @property
    def _live_idf(self) -> Any:
        transformer = vars(self).get("_tfidf")
        return getattr(transformer, "idf_", transformer)

    def _weighting(self) -> dict[str, Any]:
        weighting = {name: getattr(self, name) for name in self._WEIGHTING}
        return weighting | {"dtype": sklearn_settings.float_type(self.dtype)}


_Ours: TypeAlias = CountVectorizer | HashingVectorizer | TfidfTransformer | TfidfVectorizer
_OURS = get_args(_Ours)
_THEIRS = tuple(getattr(text, kind.__name__) for kind in _OURS)
_FITTED = ("fixed_vocabulary_", "vocabulary_", "idf_", "n_features_in_", "feature_names_in_")


def from_sklearn(fitted: BaseEstimator) -> _Ours:
    """The `docterm.compat` object that gives the same matrix as a fitted scikit-learn one.

    Parameters
    ----------
    fitted
        A `CountVectorizer`, `TfidfVectorizer`, `HashingVectorizer` or `TfidfTransformer` of
        scikit-learn's. It is left as it is.
    """
    ours: _Ours = _converted(fitted, dict(zip(_THEIRS + _OURS, _OURS * 2, strict=True)))
    return ours


def _converted(source: Any, counterparts: dict[Any, Any]) -> Any:
    if type(source) not in counterparts:
        raise TypeError(
            f"Cannot convert a {type(source).__name__}: only the four classes of the text module "
            "convert. For a subclass, change its base class."
        )
    target = counterparts[type(source)](**source.get_params(deep=False))
    if hasattr(source, "_tfidf"):
        target._tfidf = _converted(source._tfidf, counterparts)
    for name in _FITTED:
        if hasattr(source, name) and not (name == "idf_" and hasattr(source, "_tfidf")):
            setattr(target, name, copy.copy(getattr(source, name)))
    return target
