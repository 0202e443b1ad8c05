"""Open any model file. Only the modules that its kind needs are imported."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

from docterm.storage.atomic import PathLike
from docterm.storage.model_file import Model, NeedsMoreError, State, read_model, require

if TYPE_CHECKING:
    import docterm

Saved: TypeAlias = """(
    docterm.TextClassifier | docterm.TextRegressor | docterm.TfidfVectorizer | docterm.Index
    | docterm.CountVectorizer | docterm.HashingVectorizer | docterm.TfidfTransformer
)"""

_VECTORIZERS = ("CountVectorizer", "TfidfVectorizer", "HashingVectorizer")


def load(path: PathLike, download: bool = False, encoder: PathLike | None = None) -> Saved:
    """Open a saved vectoriser, transformer, model or index.

    Parameters
    ----------
    path
        A file made by `save`, or by a command.
    download : default=False
        Whether to fetch a model's encoder from the hub if this machine lacks it.
    encoder : optional
        The folder that holds the model's encoder now, in place of the saved name or folder.
    """
    builders: dict[str, Callable[[State], Saved]] = {
        "vectoriser": _vectorizer,
        "transformer": _transformer,
        "classifier": partial(_model, "TextClassifier", download),
        "regressor": partial(_model, "TextRegressor", download),
        "index": _index,
    }
    return read_saved(path, builders, encoder)


def read_saved(
    path: PathLike, builders: Mapping[str, Callable[[State], Model]], encoder: PathLike | None
) -> Model:
    """`read_model`, which looks for the file's encoder at `encoder` if that is given."""
    if not isinstance(encoder, str | os.PathLike | None):
        raise TypeError(f"encoder={encoder!r} must be the folder that holds the model's encoder.")

    def moved(build: Callable[[State], Model], state: State) -> Model:
        if encoder is not None:
            saved = [block["encoder"] for block in state.get("blocks", ()) if "encoder" in block]
            if not saved:
                raise NeedsMoreError(f"{path} uses no encoder. Open it without naming one.")
            for each in saved:
                each.update(name=encoder, revision=None)
        return build(state)

    return read_model(path, {kind: partial(moved, build) for kind, build in builders.items()})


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
