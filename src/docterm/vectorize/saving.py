"""A vectoriser as the plain state that a model file holds, and back."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from docterm.batches.strings import Strings
from docterm.counts.columns import Buckets, Columns, Vocabulary
from docterm.counts.statistics import RunningTotal, TermStatistics
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State, read_model, require, write_model
from docterm.terms.analyzer import Analyzer
from docterm.terms.characters import CharacterTables
from docterm.terms.options import TermOptions
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Fitted, Vectorizer

KIND = "vectoriser"


def describe(estimator: str, parameters: Mapping[str, Any]) -> State:
    """The class and the arguments that `docterm.load` will use."""
    return {
        "estimator": estimator,
        "parameters": options_to_state(parameters),
        "takes_vocabulary": parameters.get("vocabulary") is not None,
    }


def save_vectorizer(
    vectorizer: Vectorizer, path: PathLike, description: State, resumable: bool = False
) -> None:
    engine = vectorizer_to_state(vectorizer, resumable)
    refuse_code(description["parameters"])
    refuse_code(engine["options"])
    write_model(path, KIND, description | {"engine": engine})


def load_vectorizer(path: PathLike) -> Vectorizer:
    return read_model(path, {KIND: lambda state: vectorizer_from_state(state["engine"])})


def options_to_state(options: Mapping[str, Any]) -> State:
    """The vocabulary is left out: it is stored once, as arrays. So is this machine's `n_jobs`.

    Callables and compiled patterns stay, for a pickle. Before writing a file, call `refuse_code`.
    """
    state = {name: value for name, value in options.items() if name not in ("vocabulary", "n_jobs")}
    if "dtype" in state:
        state["dtype"] = np.dtype(state["dtype"]).name
    if not isinstance(state.get("stop_words"), str | list | None):
        state["stop_words"] = sorted(state["stop_words"])
    return state


def refuse_code(options: State) -> None:
    """Refuse the result of `options_to_state` if a model file cannot hold it."""
    for name, value in options.items():
        if callable(value):
            raise ValueError(
                f"Cannot save: {name} is a callable of yours, and a model file holds no code. "
                "Use pickle, or apply the function to the texts beforehand."
            )
        if name == "token_pattern" and not isinstance(value, str | None):
            raise ValueError("Cannot save a compiled token_pattern. Pass it as a string.")


def options_from_state(state: State) -> dict[str, Any]:
    options = dict(state)
    if "dtype" in options:
        options["dtype"] = np.dtype(options["dtype"]).type
    if "ngram_range" in options:
        options["ngram_range"] = tuple(options["ngram_range"])
    return options


def vectorizer_to_state(vectorizer: Vectorizer, resumable: bool = False) -> State:
    options = options_to_state(vectorizer.settings.to_options())
    if not resumable:
        vectorizer.check_not_empty()
    columns, statistics, idf, pruned = vectorizer.fitted
    own_terms = None
    if isinstance(columns, Vocabulary) and (not statistics or not statistics.terms):
        own_terms = columns.terms.to_state()
    # A user's idf function is not run again: it may give something else by then.
    derived = None if callable(options["idf"]) else vectorizer.idf_of(statistics)
    is_derived = idf is not None and derived is not None and np.array_equal(idf, derived)
    keeps_pruned = resumable and any(pruned.values())
    return {
        "options": options,
        **_rules_to_state(vectorizer.analyzer),
        "vocabulary": own_terms,
        "vocabulary_is_given": vectorizer.settings.vocabulary is not None,
        "statistics": None if statistics is None else statistics.to_state(),
        "idf": None if is_derived else idf,
        "pruned": pruned,
        "all_statistics": vectorizer.all_terms().total().to_state() if keeps_pruned else None,
    }


def vectorizer_from_state(state: State, is_pickled: bool = False) -> Vectorizer:
    """A pickle may hold whatever idf the user set. A file's is never NaN."""
    settings = Settings.of(**options_from_state(state["options"]))
    analyzer = _analyzer(settings.terms, state)
    statistics = _statistics(state["statistics"])
    columns = _columns(state, settings, statistics)
    if state["vocabulary_is_given"] and isinstance(columns, Vocabulary):
        settings = replace(settings, vocabulary=columns.columns)
    is_fixed = settings.fixes_columns
    pruned = {name: int(state["pruned"][name]) for name in state["pruned"]}
    everything = _statistics(state["all_statistics"]) if any(pruned.values()) else statistics
    if everything is not None:
        require((everything.terms is None) == is_fixed, "term statistics")
        require(not is_fixed or len(everything) == columns.width, "term statistics")
    seen = None if everything is None else RunningTotal([everything])
    vectorizer = Vectorizer(settings, analyzer, columns if is_fixed else None, seen)
    if (idf := state["idf"]) is None:
        idf = vectorizer.idf_of(statistics)
    else:
        # scikit-learn's unsmoothed idf is infinite for a given term that no document holds.
        require(idf.dtype == settings.kernel_dtype and idf.shape == (columns.width,), "idf")
        require(is_pickled or not np.isnan(idf).any(), "values in idf")
        idf = np.require(idf, requirements=("C", "W", "E"))
    require((idf is not None) == settings.weights.use_idf, "idf")
    return replace(vectorizer, given=Fitted(columns, statistics, idf, pruned))


def analyzer_to_state(analyzer: Analyzer) -> State:
    """For a vectoriser that needs no fit, and so has nothing else to keep."""
    return {"options": options_to_state(vars(analyzer.options)), **_rules_to_state(analyzer)}


def analyzer_from_state(state: State) -> Analyzer:
    return _analyzer(TermOptions(**options_from_state(state["options"])), state)


def _rules_to_state(analyzer: Analyzer) -> State:
    return {"characters": analyzer.tables.to_state(), "stop_words": analyzer.stop_words}


def _analyzer(options: TermOptions, state: State) -> Analyzer:
    stop_words = state["stop_words"]
    require(all(isinstance(word, str) for word in stop_words), "stop words")
    return Analyzer(options, CharacterTables.from_state(state["characters"]), stop_words)


def _statistics(state: State | None) -> TermStatistics | None:
    return None if state is None else TermStatistics.from_state(state)


def _columns(state: State, settings: Settings, statistics: TermStatistics | None) -> Columns:
    columns: Columns
    if settings.n_features is not None:
        columns = Buckets(settings.n_features, settings.alternate_sign)
    elif statistics and statistics.terms:
        columns = Vocabulary(statistics.terms)
    else:
        columns = Vocabulary(Strings.from_state(state["vocabulary"]))
    require(statistics is None or len(statistics) == columns.width, "number of columns")
    return columns
