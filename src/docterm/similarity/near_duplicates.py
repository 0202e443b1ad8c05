"""Group the texts that are copies or near-copies of each other."""

from typing import Any

import numpy as np

from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_choice, check_number
from docterm.similarity.fingerprints import as_strings
from docterm.similarity.name_groups import SAME_NAME, name_groups
from docterm.similarity.repeats import near_copies
from docterm.similarity.shingles import NEAR_COPY
from docterm.terms.analyzer import Analyzer
from docterm.terms.options import TermOptions
from docterm.terms.unicode_data import composed

COMPARISONS = ("words", "spelling")


def copies(documents: Any, n_jobs: int | None = None) -> Array:
    """A group number for each text, shared only by exact copies.

    Those differ at most in the length and kind of their runs of white space, in white space at
    their ends, and in canonical Unicode form. The documents and the numbering are those of
    `duplicates`. It runs on one thread, whatever `n_jobs` is.
    """
    numbers: dict[str, int] = {}
    batches = Analyzer(TermOptions()).batches(documents)
    texts = (text for batch in batches for text in as_strings(batch).to_list())
    plain = (" ".join(composed(text).split()) for text in texts)
    return np.fromiter((numbers.setdefault(text, len(numbers)) for text in plain), np.int64)


def duplicates(
    documents: Any, min_score: float | None = None, n_jobs: int | None = None, *, by: str = "words"
) -> Array:
    """A group number for each text, shared by copies and near-copies, in order of appearance.

    Parameters
    ----------
    documents
        A list, column or iterable of strings.
    min_score
        The least score that joins texts. `None` means 0.9 by words, and 0.62 by spelling.
    n_jobs
        The number of threads. `None` uses every core.
    by
        `"words"` scores the cosine of two texts' sets of words and pairs of adjacent words, and a
        group is all that such pairs connect. `"spelling"`, for names, scores as `match` does, and
        joins two groups only if their names reach the score on average.
    """
    return similar_groups(documents, by, min_score, n_jobs, direct=False)


def similar_groups(
    documents: Any, by: str, min_score: float | None, n_jobs: int | None, direct: bool
) -> Array:
    """Group numbers. If `direct`, each text itself reaches the score with its group's first."""
    check_choice("by", by, COMPARISONS)
    group, usual = (name_groups, SAME_NAME) if by == "spelling" else (near_copies, NEAR_COPY)
    min_score = usual if min_score is None else min_score
    check_number("min_score", min_score, 0, 1)
    if min_score == 0:
        raise ValueError(f"min_score=0 would make every text a copy of every other. Try {usual}.")
    return group(documents, min_score, n_jobs, direct)
