"""Open any model file. Only the modules that its kind needs are imported."""

from importlib import import_module
from typing import Any

from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State, read_model, require

_VECTORIZERS = ("CountVectorizer", "TfidfVectorizer", "HashingVectorizer")


def load(path: PathLike) -> Any:
    """The vectoriser, transformer, classifier or index that was saved at `path`."""
    builders = {
        "vectoriser": _vectorizer,
        "transformer": _transformer,
        "classifier": _classifier,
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


def _classifier(state: State) -> Any:
    from docterm.estimators.classifier import TextClassifier

    vectorizers = [_estimator(each, _VECTORIZERS) for each in state["parameters"]["vectorizers"]]
    return TextClassifier._from_state(state, vectorizers)


def _index(state: State) -> Any:
    from docterm.similarity.index import Index

    return Index.from_state(state)


def _estimator(state: State, names: tuple[str, ...]) -> Any:
    from docterm.vectorize.saving import options_from_state

    name = state["estimator"].removeprefix("compat.")
    require(name in names, "estimator name")
    module = import_module("docterm" if name == state["estimator"] else "docterm.compat")
    return getattr(module, name)(**options_from_state(state["parameters"]))
