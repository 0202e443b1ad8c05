"""Spherical k-means, started from many small clusters that are merged.

Started from `k` single texts, k-means spends centres on small tight crowds. The merges also give
the fit at every `k` in one run, from which `k` can be chosen.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from docterm.discovery.dense import product, unit_rows
from docterm.model.folds import renumbered
from docterm.runtime.arrays import Array
from docterm.similarity.joining import members_of

MOST_TOPICS = 1000
_MOST_CHOSEN = 100
_FEWEST_SMALL, _MOST_EXTRA = 150, 300
_SMALL_STEPS, _FINAL_STEPS = 6, 30
_SETTLED_SHARE = 0.002
_SEEDS_AT_ONCE = 8
_SAME = 1e-4  # two unit vectors whose cosine is this near to 1
_SHARE_OF_STEEPEST, _PRICE_OF_DOUBLING = 0.395, (0.057, 0.075)


def cluster(vectors: Array, k: int | None, random: np.random.Generator) -> Array:
    """A cluster for each unit vector: `k` of them, unless there are fewer distinct vectors."""
    first = _attempt(vectors, k, random)
    second = _attempt(vectors, int(first.max()) + 1, random)
    return max(first, second, key=lambda clusters: _fit(clusters, vectors))


def _attempt(vectors: Array, k: int | None, random: np.random.Generator) -> Array:
    wanted = _FEWEST_SMALL if k is None else max(_FEWEST_SMALL, k + min(2 * k, _MOST_EXTRA))
    small = _settled(vectors, _seeds(vectors, wanted, random), _SMALL_STEPS)
    sums = sums_by(small, vectors)
    merged = list(_merges(sums))[::-1]
    if k is None:
        settled = (_settled(sums, sums_by(each, sums), _SMALL_STEPS) for each in merged)
        k = _knee([_fit(each, sums) for each in islice(settled, _MOST_CHOSEN)], len(vectors))
    return _settled(vectors, sums_by(merged[min(k, len(merged)) - 1], sums), _FINAL_STEPS)


def sums_by(clusters: Array, vectors: Array) -> Array:
    return product(members_of(clusters), vectors, 1)


def _seeds(vectors: Array, count: int, random: np.random.Generator) -> Array:
    """As k-means++ does, favour vectors far from those already taken."""
    distances = np.ones(len(vectors))
    seeds: list[int] = []
    while len(seeds) < count and (far := int(np.count_nonzero(distances))):
        size = min(_SEEDS_AT_ONCE, count - len(seeds), far)
        drawn = random.choice(len(vectors), size, replace=False, p=distances / distances.sum())
        for seed, cosines in zip(drawn, vectors[drawn] @ vectors.T, strict=True):
            if distances[seed]:
                seeds.append(seed)
                np.minimum(distances, np.where(cosines > 1 - _SAME, 0, 1 - cosines), out=distances)
                distances[seed] = 0
    return vectors[seeds]


def _settled(vectors: Array, centres: Array, steps: int) -> Array:
    """Lloyd's steps. They stop short of one that would leave a cluster empty."""
    clusters = renumbered((vectors @ unit_rows(centres).T).argmax(axis=1))
    for _ in range(steps):
        centres = unit_rows(sums_by(clusters, vectors))
        nearest = (vectors @ centres.T).argmax(axis=1)
        if not np.bincount(nearest, minlength=len(centres)).all():
            break
        moved, clusters = np.mean(nearest != clusters), nearest
        if moved < _SETTLED_SHARE:
            break
    return clusters


def _merges(sums: Array) -> Iterator[Array]:
    """Where each small cluster is, before and after each merge that costs the least fit."""
    sums, owners = sums.astype(float), np.arange(len(sums))
    lengths, is_gone = np.linalg.norm(sums, axis=1), np.zeros(len(sums), bool)

    def costs_of(one: int) -> Array:
        squares = lengths[one] ** 2 + lengths**2 + 2 * sums @ sums[one]
        costs = np.where(is_gone, np.inf, lengths[one] + lengths - np.sqrt(squares.clip(0)))
        costs[one] = np.inf
        return costs

    costs = np.array([costs_of(one) for one in range(len(sums))])
    for _ in range(len(sums) - 1):
        yield renumbered(owners)
        kept, gone = divmod(int(costs.argmin()), len(sums))
        sums[kept] += sums[gone]
        lengths[kept], is_gone[gone] = np.linalg.norm(sums[kept]), True
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = costs_of(kept)
        owners = np.where(owners == gone, kept, owners)
    yield renumbered(owners)


def _fit(clusters: Array, vectors: Array) -> float:
    """The total cosine of the vectors with their centres, which is the length of clusters' sums."""
    return float(np.linalg.norm(sums_by(clusters, vectors), axis=1).sum())


def _knee(fits: list[float], texts: int) -> int:
    """The `k` past which the mean cosine no longer gains enough to pay for more topics."""
    gains, counts = (np.array(fits) - fits[0]) / texts, np.arange(1, len(fits) + 1)
    doublings = np.log2(counts)
    # Measured over two doublings or more, so that one stark divide does not hide all others.
    steepest = (gains / doublings.clip(2)).max()
    price = np.clip(_SHARE_OF_STEEPEST * steepest, *_PRICE_OF_DOUBLING)
    by_chance = counts / texts  # each centre fits about one text for nothing
    return int((gains - price * doublings - by_chance).argmax()) + 1
