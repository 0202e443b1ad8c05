"""A job's vectoriser: loaded from a file, or fitted in one pass over the data."""

from collections.abc import Mapping
from typing import Any

from docterm.cluster.scheduling import Threads
from docterm.inputs.reading import Reader
from docterm.storage.atomic import PathLike
from docterm.vectorize.saving import load_vectorizer
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer


def starting_vectorizer(saved: PathLike | None, options: Mapping[str, Any]) -> Vectorizer:
    if saved is None:
        return Vectorizer.create(Settings.of(**options))
    refuse_options(options, "vectoriser")
    return load_vectorizer(saved)


def refuse_options(options: Mapping[str, Any], saved_kind: str) -> None:
    if options:
        raise ValueError(
            f"A saved {saved_kind} keeps the options that it was fitted with, so "
            f"{', '.join(options)} cannot be set. Fit a new one to change them."
        )


def fitted_on(vectorizer: Vectorizer, reader: Reader, pool: Threads) -> Vectorizer:
    """A loaded vectoriser is returned as it is, and so is one that only hashes."""
    needs_no_fit = vectorizer.fixed_columns and not vectorizer.settings.weights.needs_statistics
    if vectorizer.given is not None or needs_no_fit:
        return vectorizer
    fitted = vectorizer.plus(pool.count(vectorizer, reader.texts("Counting terms")))
    fitted.check_not_empty()
    return fitted.without_pruned_terms()
