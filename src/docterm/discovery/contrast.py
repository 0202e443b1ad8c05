"""The terms that set each group of texts apart."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docterm.batches.containers import as_list, take_rows
from docterm.discovery.distinctive import GroupedTerms
from docterm.discovery.texts import text_column
from docterm.inspection.notebook import displayable
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_count
from docterm.schema.cells import is_missing
from docterm.similarity.fingerprints import fingerprints

SIGNIFICANT = 0.05
_NEGLIGIBLE = 1e-17  # added to one or more, it changes nothing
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
    p_values = partial(_p_values, terms)
    listed = terms.phrases(k, lambda *counts: p_values(*counts) < SIGNIFICANT)
    found = [(group, *phrase) for group, own in enumerate(listed) for phrase in own]
    owners, phrases, counts, others = zip(*found, strict=True) if found else [()] * 4
    owners, counts, others = np.array([owners, counts, others], np.int64)
    tested = p_values(owners, counts, others)  # again, since a phrase may have been recounted
    order = np.lexsort((tested, owners))
    columns = {
        "group": names.take(present[owners]),
        "term": pa.array(phrases, pa.string()),
        "count": counts,
        "others": others,
        "p_value": tested,
    }
    return displayable(pa.table(columns).take(order[tested[order] < SIGNIFICANT]))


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


def _p_values(terms: GroupedTerms, groups: Array, own: Array, others: Array) -> Array:
    """Fisher's test, times the number of tests. SciPy's is too slow for many groups' terms."""
    from scipy.special import gammaln

    size, total, df = terms.sizes[groups], terms.sizes.sum(), own + others
    lacking, rest = size - own, total - size - others
    log_factorial = gammaln(np.arange(1, total + 2))
    margins = sum(log_factorial[each] for each in (size, total - size, df, total - df))
    cells = sum(log_factorial[each] for each in (own, others, lacking, rest, total))
    # Each more extreme table's chance, relative to this one's, follows from the one before it.
    is_tested = (own * total > df * size) & (size > 1)  # one text is never enough
    tail, chance, step = np.ones(len(own)), is_tested.astype(float), 0
    while (chance > _NEGLIGIBLE).any():
        chance *= (others - step) * (lacking - step) / ((own + step + 1) * (rest + step + 1))
        tail, step = tail + chance, step + 1
    p_values = np.exp(margins - cells + np.log(tail * terms.width * len(terms.sizes)))
    return np.where(is_tested, p_values, 1)
