"""The vectorisers, with docterm's own defaults."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import TransformerTags, metadata_routing

from docterm.estimators.base import Csr, EngineMethods, transformed
from docterm.estimators.glossary import documented
from docterm.estimators.learning import LearningMethods
from docterm.estimators.weighting import WeightingParameters
from docterm.runtime.arrays import Array
from docterm.terms.analyzer import Analyzer
from docterm.terms.word_rules import word_rule_tables
from docterm.vectorize.settings import Settings

_STAGES = ("build_analyzer", "build_tokenizer", "build_preprocessor", "get_stop_words", "decode")
_NOT_METADATA = {"raw_documents": metadata_routing.UNUSED}


@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class _TextEstimator(EngineMethods, BaseEstimator):
    input: str = "content"
    encoding: str = "utf-8"
    decode_error: str = "strict"
    strip_accents: str | Callable[[str], str] | None = None
    lowercase: bool = True
    preprocessor: Callable[[Any], Any] | None = None
    tokenizer: Callable[[Any], Iterable[str]] | None = None
    stop_words: str | Collection[str] | None = None
    token_pattern: str | None = None
    ngram_range: tuple[int, int] = (1, 1)
    analyzer: str | Callable[[Any], Iterable[str]] = "word"
    stem: str | None = None
    binary: bool = False
    n_jobs: int | None = None

    _fixed_options: ClassVar[dict[str, Any]] = {}

    def build_analyzer(self) -> Callable[[Any], list[str]]:
        """A function from one document to its terms."""
        return self._analyzer(self._staged_settings())

    def build_preprocessor(self) -> Callable[[Any], str]:
        """A function from one document to the folded text that is then split."""
        return self._analyzer(self._plain_settings()).preprocess

    def build_tokenizer(self) -> Callable[[str], list[str]]:
        """A function from a text to its words."""
        return self._analyzer(self._plain_settings()).tokenize

    def get_stop_words(self) -> Collection[str] | None:
        """The stop words, normalised as the text is."""
        words = self._analyzer(self._plain_settings()).stop_words
        return None if self.stop_words is None else frozenset(words)

    def decode(self, doc: Any) -> str:
        """Read and decode one document, as `input`, `encoding` and `decode_error` say."""
        return self._plain_settings().terms.decode(doc)  # type: ignore[no-any-return]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # In format 1, a vectoriser that needs no fit was pickled without its word rules.
        if "_loaded_rules" not in state and not self._learned and self._may_need_no_fit():
            with suppress(TypeError, ValueError):
                terms = self._plain_settings().terms
                accents = terms.strip_accents if isinstance(terms.strip_accents, str) else None
                tables = word_rule_tables(bool(terms.lowercase), accents, as_format_1=True)
                self._loaded_rules = Analyzer(terms, tables)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        return tags

    def _overridden_stages(self) -> list[str]:
        own = type(self)
        return [name for name in _STAGES if getattr(own, name) is not getattr(_TextEstimator, name)]

    def _analyzer(self, settings: Settings) -> Analyzer:
        known = self._learned.analyzer if self._learned else self._loaded_rules
        return known.with_options(settings.terms) if known else Analyzer(settings.terms)

    def _rules_to_pickle(self) -> Analyzer | None:
        if self._may_need_no_fit():
            with suppress(TypeError, ValueError):  # a bad parameter is reported when it is used
                return self._analyzer(self._plain_settings())
        return None

    def _may_need_no_fit(self) -> bool:
        return any(getattr(self, name, None) is not None for name in ("n_features", "vocabulary"))

    def _plain_settings(self) -> Settings:
        parameters = {name: getattr(self, name) for name in self._saved_parameters()}
        return Settings.of(**parameters, **self._fixed_options)

    def _staged_settings(self) -> Settings:
        """With each stage that a subclass overrides passed as a callable."""
        settings, overridden = self._plain_settings(), self._overridden_stages()
        changes: dict[str, Any] = {}
        if "build_preprocessor" in overridden:
            changes["preprocessor"] = self.build_preprocessor()
        if "decode" in overridden:
            later = changes.get("preprocessor", self.preprocessor)
            changes |= {"input": "content", "preprocessor": partial(_in_turn, self.decode, later)}
        if "build_tokenizer" in overridden and self.analyzer == "word":
            changes |= {"tokenizer": self.build_tokenizer(), "token_pattern": None}
        if "get_stop_words" in overridden and self.analyzer == "word":
            changes["stop_words"] = self.get_stop_words()
        return replace(settings, terms=replace(settings.terms, **changes)) if changes else settings

    def _settings(self) -> Settings:
        settings = self._staged_settings()
        if "build_analyzer" in self._overridden_stages():
            return replace(settings, terms=type(settings.terms)(analyzer=self.build_analyzer()))
        return settings


@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class HashingVectorizer(_TextEstimator):
    """Counts in scikit-learn's hash buckets. It needs no fit, and is unsigned by default."""

    n_features: int = 2**20
    norm: str | None = "l2"
    alternate_sign: bool = False
    dtype: Any = np.float64

    _saved_as = "HashingVectorizer"
    _fixed_options: ClassVar[dict[str, Any]] = {"use_idf": False}

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Only checks the parameters."""
        if isinstance(X, str):
            self.transform(X)
        self._engine()
        return self

    partial_fit = fit

    def transform(self, X: Any) -> Csr:
        """A CSR matrix with one row for each document."""
        return transformed(self._engine(), X)

    def fit_transform(self, X: Any, y: Any = None) -> Csr:
        """The same as `transform`."""
        return self.fit(X, y).transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class CountVectorizer(LearningMethods, _TextEstimator):
    """Texts, or lists of tokens, to a sparse matrix of term counts."""

    max_df: float = 1.0
    min_df: float = 1
    max_features: int | None = None
    vocabulary: Any = None
    dtype: Any = np.int64

    _saved_as = "CountVectorizer"
    _fixed_options: ClassVar[dict[str, Any]] = {"use_idf": False, "norm": None}
    __metadata_request__fit = __metadata_request__partial_fit = _NOT_METADATA
    __metadata_request__transform = _NOT_METADATA

    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learn the columns, and for TF-IDF their idf."""
        return self._fit(raw_documents)

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Csr:
        """`fit`, then `transform`, in one pass over the documents."""
        return self._fit_transform(raw_documents)

    def transform(self, raw_documents: Any) -> Csr:
        """A CSR matrix with one row for each document. Unseen terms are left out."""
        return transformed(self._engine(), raw_documents)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column. It is built on first use."""
        return self._engine().vocabulary.columns

    @property
    def fixed_vocabulary_(self) -> bool:
        """Whether the vocabulary was given rather than learned."""
        return self._engine().settings.vocabulary is not None

    def __sklearn_is_fitted__(self) -> bool:
        return self._learned is not None


@documented()
@dataclass(kw_only=True, eq=False, repr=False)
class TfidfVectorizer(WeightingParameters, CountVectorizer):
    """Texts, or lists of tokens, to a sparse matrix of TF-IDF weights."""

    dtype: Any = np.float64
    n_features: int | None = None

    _saved_as = "TfidfVectorizer"
    _fixed_options: ClassVar[dict[str, Any]] = {}

    @property
    def idf_(self) -> Array:
        """Each column's inverse document frequency."""
        engine = self._engine()
        engine.check_not_empty()
        if engine.fitted.idf is None:
            raise AttributeError("There is no idf_ with use_idf=False.")
        return engine.fitted.idf

    @idf_.setter
    def idf_(self, idf: Any) -> None:
        if not self.use_idf:
            raise ValueError("idf_ cannot be set with use_idf=False.")
        if self._learned is None and self.vocabulary is None and self.n_features is None:
            raise self._not_fitted()
        self._learn((self._engine() if self._learned else self._new_engine()).with_idf(idf))


def _in_turn(first: Callable[[Any], Any], second: Callable[[Any], Any] | None, value: Any) -> Any:
    return second(first(value)) if second else first(value)
