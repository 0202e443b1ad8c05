"""Names as rows of character 3-grams, and a fuzzy join of two lists of them."""

import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.batches import documents
from docterm.batches.containers import as_list
from docterm.batches.strings import offsets_of
from docterm.inspection.notebook import displayable
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count, check_number
from docterm.similarity.cosines import best_cosines
from docterm.similarity.hits import Hits, gathered
from docterm.similarity.searcher import Searcher
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

# Each pattern starts with the character that it removes, which `re` finds quickly.
_APOSTROPHE = re.compile("['’ʼ`]")
_HYPHEN = re.compile(r"-(?<=\w-)(?=\w)(?<!\d-(?=\d))")
_PUNCTUATION = re.compile(r"[,.;:()\"“”](?<![,.](?=\d))")
_INITIAL = r"(?:[^\W\d]|&)"
_BETWEEN_INITIALS = re.compile(rf" (?<=(?<!\S){_INITIAL} )(?={_INITIAL}(?!\S))")


def match(
    left: Any, right: Any, k: int = 1, min_score: float = 0.0, n_jobs: int | None = None
) -> pa.Table:
    """For each name on the left, those on the right that are spelled most like it.

    Parameters
    ----------
    left, right
        Lists, columns or iterables of strings.
    k
        The most matches for each left row.
    min_score
        The least score of a match, from 0 to 1.
    n_jobs
        The number of threads. `None` uses every core.

    Returns
    -------
    An Arrow table of `left` row, `right` row and `score`, by left row and then best first. The
    score is the TF-IDF cosine of character 3-grams. Of equal scores, an identical text is first.
    A text with no match has no row.
    """
    check_count("k", k)
    check_number("min_score", min_score, 0, 1)
    names = names_of(left), names_of(right)
    k = min(int(k), max(len(names[1]), 1))
    lefts, rights = map(spelled, names)
    # 3-grams do not know the order of words, so equal texts are looked up beforehand.
    identical, equal = _twins(*names, k), _twins(lefts, rights, k)
    unsettled = np.flatnonzero(np.bincount(equal.query, minlength=len(lefts)) < k)
    nearest = _nearest(lefts, rights, unsettled, k, min_score, n_jobs)
    hits = _first_distinct(gathered([identical, equal, nearest]), len(rights), k)
    return displayable(pa.table({"left": hits.query, "right": hits.document, "score": hits.score}))


def _twins(left: list[str], right: list[str], k: int) -> Hits:
    """For each left text, the first `k` right ones that equal it."""
    numbers: dict[str, int] = {}
    ids = np.array([numbers.setdefault(name, len(numbers)) for name in right], np.int64)
    wanted = np.array([numbers.get(name, -1) if name.strip() else -1 for name in left], np.int64)
    order = np.argsort(ids, kind="stable")
    firsts, stops = (np.searchsorted(ids[order], wanted, side) for side in ("left", "right"))
    owners = np.arange(len(left)).repeat(np.minimum(stops - firsts, k))
    return Hits(owners, order[firsts[owners] + _places(owners)], np.ones(len(owners)))


def _nearest(
    left: list[str], right: list[str], rows: Array, k: int, min_score: float, n_jobs: int | None
) -> Hits:
    vectorizer = trigram_vectorizer(n_jobs)
    # Both sides give the vocabulary, so that letters found only on the left still lower a score.
    sides = vectorizer.count(left), vectorizer.count(right)
    if not len(rows) or not all(map(len, sides)):
        return gathered([])
    vectorizer = vectorizer.plus(sides[0]).plus(sides[1])
    searcher = Searcher.of(vectorizer.transform(right), n_jobs)
    queries = vectorizer.transform([left[row] for row in rows.tolist()])
    hits = best_cosines(searcher, queries, k, min_score, n_jobs)
    return Hits(rows[hits.query], hits.document, hits.score)


def _first_distinct(hits: Hits, documents: int, k: int) -> Hits:
    """Each query's first `k` documents, in the order given."""
    hits = hits.take(np.sort(np.unique(hits.query * documents + hits.document, True)[1]))
    hits = hits.take(np.argsort(hits.query, kind="stable"))
    return hits.take(_places(hits.query) < k)


def _places(owners: Array) -> Array:
    """Each item's place among those of its owner, given the owners in order."""
    return np.asarray(np.arange(len(owners)) - offsets_of(np.bincount(owners))[owners])


def names_of(column: Any) -> list[str]:
    names = as_list(column)
    if any(type(name) is bytes for name in names):
        names = [name.decode() if type(name) is bytes else name for name in names]
    return documents.texts(names, 0)


def spelled(names: list[str]) -> list[str]:
    """`J. K.L., Ltd.` becomes `jkl ltd`, `H & M` becomes `h&m`, and `KX-100` becomes `kx100`."""
    lines = "\n".join(name.replace("\n", " ") for name in names)
    lines = unicodedata.normalize("NFKC", lines).lower()
    lines = _PUNCTUATION.sub(" ", _HYPHEN.sub("", _APOSTROPHE.sub("", lines)))
    lines = "\n".join(" ".join(line.split()) for line in lines.split("\n"))
    plain = _BETWEEN_INITIALS.sub("", lines).split("\n")
    return [line or name.strip() for line, name in zip(plain, names, strict=False)]


def trigram_vectorizer(n_jobs: int | None) -> Vectorizer:
    options = {"analyzer": "char_wb", "ngram_range": (3, 3), "strip_accents": "unicode"}
    return Vectorizer.create(Settings.of(**options, n_jobs=n_jobs))
