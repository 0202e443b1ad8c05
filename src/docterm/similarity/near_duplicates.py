"""Group the texts that are copies or near-copies of each other."""

from typing import Any

from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_choice, check_number
from docterm.similarity.fingerprints import fingerprints
from docterm.similarity.joining import first_equals, numbered
from docterm.similarity.name_groups import SAME_NAME, name_groups
from docterm.similarity.repeats import near_copies
from docterm.similarity.shingles import NEAR_COPY

COMPARISONS = ("words", "spelling")


def copies(documents: Any, n_jobs: int | None = None) -> Array:
    """A group number for each text, shared only by exact copies.

    Those differ at most in case, spacing, Unicode form and sentence punctuation. The parameters
    and the numbering are those of `duplicates`.
    """
    return numbered(first_equals(fingerprints(documents, n_jobs, strict=True)))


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
