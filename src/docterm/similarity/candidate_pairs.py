"""From texts' band keys to the few pairs that are worth comparing."""

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.counts.matrix import Matrix
from docterm.runtime.arrays import Array
from docterm.runtime.threads import ordered_map
from docterm.similarity.hits import Hits, gathered
from docterm.similarity.postings import with_summaries
from docterm.similarity.searcher import Searcher
from docterm.similarity.shingles import shared_buckets

# These two bound the work for each text, however many texts resemble it.
_LISTED_PER_BUCKET = 16
_PARTNERS = 12


def candidate_pairs(keys: Array, n_jobs: int | None) -> Hits:
    """For each text, those that share the most bands with it. `keys` has a row for each band."""
    bands, texts = keys.shape
    buckets = np.full((texts, bands), -1, np.int64)
    all_sizes, listed, count = [], [], 0
    for band, (members, sizes) in enumerate(ordered_map(shared_buckets, keys, n_jobs)):
        buckets[members, band] = np.arange(count, count + len(sizes)).repeat(sizes)
        places = np.arange(len(members)) - offsets_of(sizes)[:-1].repeat(sizes)
        listed.append(members[places < _LISTED_PER_BUCKET])
        all_sizes.append(sizes)
        count += len(sizes)
    rows, sizes, is_shared = np.concatenate(listed), np.concatenate(all_sizes), buckets >= 0
    starts = offsets_of(np.minimum(sizes, _LISTED_PER_BUCKET))
    searcher = Searcher(with_summaries(starts, rows, np.ones(len(rows)), texts, bands**0.5), None)
    indptr, columns = offsets_of(is_shared.sum(axis=1)), buckets[is_shared]

    def partners(weights: Array) -> Hits:
        pairs = searcher.best(Matrix(indptr, columns, weights, count), _PARTNERS + 1, 0, n_jobs)
        return pairs.take(pairs.query != pairs.document)

    # Counting every bucket holds a crowd of near-copies together. But a crowd's few listed texts
    # would outvote a text's true partner, so a second search favours the small buckets.
    return gathered([partners(np.ones(len(columns))), partners(1 / sizes[columns])])
