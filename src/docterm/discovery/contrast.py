"""The terms that set each group of texts apart."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docterm.batches.containers import as_list, take_rows
from docterm.discovery.distinctive import GroupedTerms, Phrase
from docterm.discovery.texts import text_column
from docterm.inspection.notebook import displayable
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.schema.cells import is_missing
from docterm.similarity.fingerprints import fingerprints

SIGNIFICANT = 0.05
_EMPTY = 0  # the fingerprint of a text with nothing in it


def contrast(texts: Any, groups: Any, k: int = 20, n_jobs: int | None = None) -> pa.Table:
    """The words and phrases that are in more of a group's texts than chance explains.

    Parameters
    ----------
    texts
        A list, column or iterable of strings. Empty texts are left out, and each copy counts.
    groups
        A value for each text, such as a month or a product. Rows with none are left out.
    k
        The most terms for each group.
    n_jobs
        The number of threads. `None` uses every core.

    Returns
    -------
    An Arrow table, by group and then surest first, of `group`, `term`, `count` (the group's texts
    that hold the term), `others` (the other groups' texts that do) and `p_value`. That is Fisher's
    one-sided exact test, times the number of terms and of groups. Only terms below 0.05 are listed.
    """
    check_count("k", k)
    texts = text_column(texts)
    names, codes = _encoded(groups, len(texts))
    rows = np.flatnonzero((codes >= 0) & (fingerprints(texts, n_jobs) != _EMPTY))
    present, codes = np.unique(codes[rows], return_inverse=True)
    if len(present) < 2:
        raise ValueError(
            f"A contrast needs texts in two groups or more, and there are {len(present)}. "
            "Check the groups, or use topics to find some."
        )
    terms = GroupedTerms(take_rows(texts, rows), codes, n_jobs, exact=True, prunes=True)
    found = [
        (present[group], *phrase, p_value)
        for group in np.flatnonzero(terms.sizes > 1).tolist()  # one text is never enough
        for p_value, phrase in _significant(terms, group, k)
    ]
    owners, phrases, counts, others, p_values = zip(*found, strict=True) if found else [()] * 5
    columns = {
        "group": names.take(pa.array(owners, pa.int64())),
        "term": pa.array(phrases, pa.string()),
        "count": pa.array(counts, pa.int64()),
        "others": pa.array(others, pa.int64()),
        "p_value": pa.array(p_values, pa.float64()),
    }
    return displayable(pa.table(columns))


def _encoded(groups: Any, texts: int) -> tuple[pa.Array, Array]:
    """The distinct groups in order, and each row's number among them, or -1."""
    if isinstance(groups, str):
        raise TypeError(f"groups={groups!r} is one name. Pass a value for each text.")
    values = [None if is_missing(each) or each == "" else each for each in as_list(groups)]
    if len(values) != texts:
        raise ValueError(f"There are {texts:,} texts and {len(values):,} groups. Give one each.")
    try:
        column = pa.array(values, None if any(each is not None for each in values) else pa.string())
        names = column.drop_null().unique().sort()
    except (pa.ArrowException, OverflowError):
        raise TypeError(
            "The groups must be single values of one type, such as strings or numbers."
        ) from None
    return names, pc.index_in(column, names).fill_null(-1).to_numpy().astype(np.int64)


def _significant(terms: GroupedTerms, group: int, k: int) -> list[tuple[float, Phrase]]:
    from scipy.stats import hypergeom

    def p_values(own: Array, others: Array) -> Array:
        chance = hypergeom.sf(own - 1, terms.sizes.sum(), own + others, terms.sizes[group])
        return np.asarray(chance * terms.width * len(terms.sizes))

    phrases = terms.phrases(group, k, lambda *counts: p_values(*counts) < SIGNIFICANT)
    if not phrases:
        return []
    tested = p_values(*np.array([phrase[1:] for phrase in phrases]).T)
    order = np.argsort(tested, kind="stable").tolist()
    return [(float(tested[at]), phrases[at]) for at in order if tested[at] < SIGNIFICANT]
