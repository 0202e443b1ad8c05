"""What docterm's vectorisers and `docterm.compat`'s share: handing the work to the engine."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache
from operator import attrgetter, is_
from typing import Any, Self, TypeAlias

import pyarrow as pa
from scipy import sparse
from sklearn import get_config
from sklearn.exceptions import NotFittedError

from docterm.cluster import vectorizing
from docterm.cluster.partitions import is_distributed
from docterm.counts.matrix import Matrix
from docterm.estimators.glossary import documented
from docterm.inspection.arithmetic import explain_weights
from docterm.inspection.buckets import BucketTerms, bucket_terms
from docterm.inspection.coverage import Coverage, coverage
from docterm.inspection.keywords import Keywords, keywords
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State
from docterm.storage.pickling import unversioned, versioned
from docterm.terms.analyzer import Analyzer
from docterm.terms.options import TermOptions
from docterm.vectorize.saving import (
    analyzer_from_state,
    analyzer_to_state,
    describe,
    save_vectorizer,
    vectorizer_from_state,
    vectorizer_to_state,
)
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

Csr: TypeAlias = sparse.csr_matrix | sparse.csr_array  # as scikit-learn's settings say


def wants_sparse_arrays() -> bool:
    return bool(get_config().get("sparse_interface") == "sparray")


def to_scipy(matrix: Matrix) -> Csr:
    return matrix.to_scipy(wants_sparse_arrays())


def transformed(engine: Vectorizer, documents: Any) -> Csr:
    if is_distributed(documents):
        return vectorizing.transform(engine, documents, wants_sparse_arrays())
    return to_scipy(engine.transform(documents))


@documented()
class EngineMethods:
    """As in scikit-learn, the columns and idf are learned, and the other parameters stay live."""

    _saved_as: str
    _live_state: tuple[str, ...] = ()  # attributes, besides the parameters, that users may set
    _learned: Vectorizer | None = None
    _loaded_rules: Analyzer | None = None  # from a file or pickle, if there was nothing to learn
    _travels_whole = False  # whether a pickle keeps the pruned terms
    _ready: tuple[tuple[Any, ...], Vectorizer] | None = None

    def _settings(self) -> Settings:
        raise NotImplementedError

    def _overridden_stages(self) -> list[str]:
        """The methods that a subclass has replaced with its own code."""
        raise NotImplementedError

    def transform_batches(self, raw_documents: Any) -> Iterator[Csr]:
        """Yield consecutive blocks of rows, so that memory does not grow with the input."""
        return map(to_scipy, self._engine().transform_batches(raw_documents))

    def coverage(self, raw_documents: Any) -> Coverage:
        """Each document's share of known tokens, the empty rows and the commonest unseen terms."""
        return coverage(self._engine(), raw_documents)

    def keywords(self, raw_documents: Any, k: int = 10) -> list[Keywords]:
        """Each document's `k` heaviest (term, weight) pairs."""
        return keywords(self._engine(), raw_documents, k)

    def explain(self, document: Any) -> pa.Table:
        """An Arrow table of each term's count, tf, df, idf and weight, heaviest first."""
        return explain_weights(self._engine(), document)

    def bucket_terms(self, raw_documents: Any) -> BucketTerms:
        """When hashing: the terms behind each column, and the collision rate."""
        return bucket_terms(self._learned or self._unlearned_engine(), raw_documents)

    def save(self, path: PathLike, resumable: bool = False) -> None:
        """Write a file for `docterm.load`."""
        description = self._description()
        save_vectorizer(self._engine(), path, description, resumable)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy stays in this process, so unlike a pickle it keeps the pruned terms."""
        twin = memo[id(self)] = object.__new__(type(self))
        state = dict(super().__getstate__())  # type: ignore[call-overload]
        state.pop("_ready", None)
        vars(twin).update(deepcopy(state, memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = dict(super().__getstate__())  # type: ignore[call-overload]
        state.pop("_ready", None)
        if learned := self._learned:
            if self._overridden_stages():
                # Their closures cannot be pickled, and the class will make them again.
                plain = TermOptions(rules=learned.settings.terms.rules)
                learned = learned.with_settings(replace(learned.settings, terms=plain))
            state["_learned"] = versioned(vectorizer_to_state(learned, self._travels_whole))
        rules = None if self._learned else self._rules_to_pickle()
        return state | {"_loaded_rules": rules and versioned(analyzer_to_state(rules))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if engine := unversioned(state.get("_learned")):
            state = state | {"_learned": vectorizer_from_state(engine, is_pickled=True)}
        if rules := unversioned(state.get("_loaded_rules")):
            state = state | {"_loaded_rules": analyzer_from_state(rules)}
        super().__setstate__(state)  # type: ignore[misc]

    def _rules_to_pickle(self) -> Analyzer | None:
        return self._loaded_rules

    def _description(self) -> State:
        if overridden := self._overridden_stages():
            raise ValueError(
                f"Cannot save: {type(self).__name__} overrides {overridden[0]}, and a model file "
                "holds no code. Use pickle."
            )
        return describe(self._saved_as, {n: getattr(self, n) for n in self._saved_parameters()})

    def _unfitted_settings(self) -> Settings:
        return self._settings()

    @classmethod
    @cache
    def _saved_parameters(cls) -> tuple[str, ...]:
        """Those of the docterm class, even where a subclass has added its own."""
        own: Any = next(base for base in cls.__mro__ if "_saved_as" in vars(base))
        return tuple(own._get_param_names())

    def _engine(self) -> Vectorizer:
        """The engine for today's parameters, kept for as long as none of them is replaced."""
        key, ready = self._engine_key(), self._ready
        if ready is None or not all(map(is_, key, ready[0])):
            engine = self._build_engine()
            ready = self._ready = (self._engine_key(), engine)
        return ready[1]

    def _engine_key(self) -> tuple[Any, ...]:
        return _parameter_getter(type(self))(self)  # type: ignore[no-any-return, arg-type]

    def _build_engine(self) -> Vectorizer:
        if self._learned is None:
            engine = self._unlearned_engine()
            if engine.fixed_columns is None or engine.settings.weights.needs_statistics:
                raise self._not_fitted()
            return engine
        settings, learned = self._settings(), self._learned.settings
        kept = {"vocabulary": learned.vocabulary, "n_features": learned.n_features}
        if not learned.gives_counts or not settings.gives_counts:
            kept["weights"] = learned.weights
        return self._learned.with_settings(replace(settings, pruning=learned.pruning, **kept))

    def _unlearned_engine(self) -> Vectorizer:
        settings, rules = self._settings(), self._loaded_rules
        return Vectorizer.create(settings, rules and rules.with_options(settings.terms))

    def _not_fitted(self) -> Exception:
        message = f"This {type(self).__name__} is not fitted yet. Call fit with your documents."
        return NotFittedError(message)  # type: ignore[no-any-return]

    def _learn(self, engine: Vectorizer) -> Self:
        """One that only hashes keeps just the word rules, so that `n_features` stays live."""
        self._loaded_rules = engine.analyzer
        return self


@cache
def _parameter_getter(cls: Any) -> Any:
    return attrgetter(
        "_learned", *cls._live_state, *{*cls._get_param_names(), *cls._saved_parameters()}
    )
