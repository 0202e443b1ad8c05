"""What `TextClassifier` and `TextRegressor` share: handing the work to the one model."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from docterm.cluster import training as on_cluster
from docterm.cluster.partitions import is_distributed
from docterm.estimators.base import EngineMethods
from docterm.estimators.compatible import from_sklearn
from docterm.estimators.glossary import documented
from docterm.model import saving
from docterm.model.blocks.encoder import EncoderBlock
from docterm.model.blocks.pretrained import Encoder
from docterm.model.blocks.text import TextBlock
from docterm.model.model import Model
from docterm.model.recipe import Recipe
from docterm.model.top_terms import TopTerms, top_terms
from docterm.model.training import fit
from docterm.model.weights import DenseWeights
from docterm.runtime.arrays import Array
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State
from docterm.storage.pickling import unversioned, versioned

_MOST_DENSE_COEFFICIENTS = 2**27
MEANINGS = {
    "vectorizer": """Your own features for each text column: one of docterm's or scikit-learn's
        vectorisers, or a list to use side by side. It is cloned and fitted again.""",
    "C": "A larger value regularises less.",
    "seed": "Decides the folds and the solver's order. The same seed gives the same model.",
    "encoder": """A sentence-transformers model, by its hub name or its folder, to use frozen beside
        the words. It needs the extra `docterm[encoder]`.""",
    "encoder_prompt": """Put before every text that the encoder reads, such as e5's 'query: '.
        `None` is the encoder's own default, if it has one.""",
    "kinds": """A dict from a table's column to 'text', 'category', 'number', 'date' or 'id', in
        place of the guess. 'number:comma' and 'date:dmy' also say how it is written.""",
    "X": """Texts, or a pandas, Polars or Arrow table. A Dask Series, frame or Bag is fitted on its
        cluster, and predicted lazily.""",
    "y": "For each row, its label, its list of labels or its number; or a 0/1 matrix of labels.",
    "sample_weight": "How much each row counts. In `fit`, a row of weight zero leaves no trace.",
    "text": "One text or, for a model of a table, a dict or a one-row table.",
    "k": "The most terms to give for each.",
}


@documented(**MEANINGS)
class LinearModel(BaseEstimator):
    vectorizer: Any
    C: float
    seed: int
    n_jobs: int | None
    encoder: str | PathLike | None
    encoder_prompt: str | None
    _kind: str

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the features, the weights and their calibration, all from these rows alone."""
        recipe = self._recipe()
        self.model_ = (on_cluster.fit if is_distributed(X) else fit)(X, y, sample_weight, recipe)
        if encoder := recipe.encoder:
            encoder.forget()
            if encoder.texts_cut:
                warnings.warn(
                    f"The encoder reads only the first {encoder.length} tokens of a text, so it "
                    f"cut {encoder.texts_cut:,} of {encoder.texts_encoded:,}. The words see all.",
                    stacklevel=2,
                )
        return self

    def top_terms(self, k: int = 10) -> TopTerms:
        """The heaviest words and phrases for each class, or for "higher" and "lower"."""
        return top_terms(self._model(), k)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each column of `coef_`.

        Character n-grams are in brackets, and a table's features start with their column's name.
        """
        names: list[str] = []
        for block in self._model().blocks:
            prefix = "" if block.column is None else f"{block.column}: "
            names += [prefix + name for name in block.feature_names()]
        return np.array(names, object)

    def save(self, path: PathLike) -> None:
        """Write a file for `docterm.load` and `docterm predict`."""
        parameters = {name: getattr(self, name) for name in self._saved_parameters()}
        if isinstance(weights := parameters.get("class_weight"), Mapping):
            parameters["class_weight"] = list(weights.items())
        parameters["kinds"] = parameters["kinds"] and dict(parameters["kinds"])
        parameters["vectorizers"] = [each._description() for each in self._vectorizers()]
        saving.save_model(self._model(), path, parameters)

    @property
    def kinds_(self) -> dict[str, str]:
        """Each column's kind. Plain texts are the column `text`."""
        return self._model().schema.kinds

    @property
    def coef_(self) -> Any:
        """Outputs × features, read-only. Past 2²⁷ weights, it is a sparse matrix."""
        from scipy import sparse

        model = self._model()
        dense = [own.to_numpy() for own in model.weights if isinstance(own, DenseWeights)]
        if len(dense) == len(model.weights):
            return read_only(np.concatenate(dense).T)
        whole = sparse.vstack([own.to_scipy() for own in model.weights]).T.tocsr()
        if np.prod(whole.shape) <= _MOST_DENSE_COEFFICIENTS:
            return read_only(whole.toarray())
        read_only(whole.data)
        return whole

    @property
    def intercept_(self) -> Any:
        return read_only(self._model().intercepts.copy())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "model_" in state:
            state["model_"] = versioned(saving.model_to_state(self._model()))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if pickled := state.get("model_"):
            self._restore(saving.model_from_state(unversioned(pickled) or pickled.to_state()))

    @classmethod
    def _saved_parameters(cls) -> list[str]:
        """Those of the docterm class that are plain values, even where a subclass adds its own."""
        own: Any = next(base for base in cls.__mro__ if "_kind" in vars(base))
        others = "vectorizer", "n_jobs", "encoder", "encoder_prompt"
        return [name for name in own._get_param_names() if name not in others]

    @classmethod
    def _from_state(cls, state: State, vectorizers: list[Any], download: bool) -> Self:
        saved = state["parameters"]
        parameters = {name: saved[name] for name in cls._saved_parameters() if name in saved}
        if isinstance(parameters.get("class_weight"), list):
            parameters["class_weight"] = dict(parameters["class_weight"])
        estimator = cls(**parameters)
        estimator.vectorizer = vectorizers[0] if len(vectorizers) == 1 else vectorizers or None
        estimator._restore(model := saving.model_from_state(state, download))
        for encoder in (b.encoder for b in model.blocks if isinstance(b, EncoderBlock)):
            estimator.encoder, estimator.encoder_prompt = encoder.name, encoder.prompt
        fitted = [b.vectorizer.settings for b in model.blocks if isinstance(b, TextBlock)]
        for vectorizer, settings in zip(vectorizers[::-1], fitted[::-1], strict=False):
            if settings.vocabulary is not None:
                vectorizer.vocabulary = settings.vocabulary
        return estimator

    def _restore(self, model: Model) -> None:
        self.model_ = model

    def _recipe(self) -> Recipe:
        name, prompt = self.encoder, self.encoder_prompt
        if name is None and prompt is not None:
            raise ValueError("encoder_prompt is for an encoder. Pass encoder too, or leave it out.")
        return Recipe(
            self._kind,
            [vectorizer._unfitted_settings() for vectorizer in self._vectorizers()],
            encoder=None if name is None else Encoder.open(name, prompt),
            n_jobs=self.n_jobs,
            **{name: getattr(self, name) for name in self._saved_parameters()},
        )

    def _model(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit(X, y).")
        self.model_ = self.model_.with_threads(self.n_jobs)
        return self.model_

    def _apply(self, function: Any, inputs: Any) -> Any:
        """`function(model, inputs)`: at once, or lazily for each partition of a Dask collection."""
        if is_distributed(inputs):
            return on_cluster.apply(function, self._model(), inputs)
        return function(self._model(), inputs)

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


def read_only(array: Array) -> Array:
    """For a copy, in which a change would otherwise be lost without a word."""
    array.flags.writeable = False
    return array
