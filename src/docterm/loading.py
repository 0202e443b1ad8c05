"""Open any model file. Only the modules that its kind needs are imported."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State, read_model, require

if TYPE_CHECKING:
    import docterm

Saved: TypeAlias = """(
    docterm.TextClassifier | docterm.TextRegressor | docterm.TfidfVectorizer | docterm.Index
    | docterm.CountVectorizer | docterm.HashingVectorizer | docterm.TfidfTransformer
)"""

_VECTORIZERS = ("CountVectorizer", "TfidfVectorizer", "HashingVectorizer")


def load(path: PathLike, download: bool = False) -> Saved:
    """Open a saved vectoriser, transformer, model or index.

    Parameters
    ----------
    path
        A file made by `save`, or by a command.
    download : default=False
        Whether to fetch a model's encoder from the hub if this machine lacks it.
    """
    builders: dict[str, Callable[[State], Saved]] = {
        "vectoriser": _vectorizer,
        "transformer": _transformer,
        "classifier": partial(_model, "TextClassifier", download),
        "regressor": partial(_model, "TextRegressor", download),
        "index": _index,
    }
    return read_model(path, builders)


def _vectorizer(state: State) -> Any:
    from docterm.vectorize.saving import vectorizer_from_state

    estimator, engine = _estimator(state, _VECTORIZERS), vectorizer_from_state(state["engine"])
    if state["takes_vocabulary"]:
        estimator.vocabulary = engine.settings.vocabulary
    return estimator._learn(engine)


def _transformer(state: State) -> Any:
    from docterm.estimators.transformer import restore_transformer

    return restore_transformer(_estimator(state, ("TfidfTransformer",)), state)


def _model(name: str, download: bool, state: State) -> Any:
    vectorizers = [_estimator(each, _VECTORIZERS) for each in state["parameters"]["vectorizers"]]
    return getattr(import_module("docterm"), name)._from_state(state, vectorizers, download)


def _index(state: State) -> Any:
    from docterm.similarity.index import Index

    return Index.from_state(state)


def _estimator(state: State, names: tuple[str, ...]) -> Any:
    from docterm.vectorize.saving import options_from_state

    name = state["estimator"].removeprefix("compat.")
    require(name in names, "estimator name")
    module = import_module("docterm" if name == state["estimator"] else "docterm.compat")
    return getattr(module, name)(**options_from_state(state["parameters"]))
