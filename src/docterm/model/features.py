"""Read the rows once into the features that every fit on them shares."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np

from docterm.batches.strings import offsets_of
from docterm.model.blocks.block import ColumnName, Featurizer
from docterm.model.blocks.inputs import Inputs
from docterm.model.blocks.packed import Packed
from docterm.model.blocks.planning import Plan, plan
from docterm.model.blocks.terms import TextFeaturizer
from docterm.model.folds import joined_groups
from docterm.model.recipe import Recipe
from docterm.model.rows import Rows, find_texts, with_resent
from docterm.model.shards import apply_to_shards, fetch, is_whole, map_shards, sum_shards
from docterm.model.targets.target import Target
from docterm.runtime.arrays import Array
from docterm.runtime.threads import run_all
from docterm.schema.table import Schema
from docterm.similarity.joining import first_equals, group_sizes
from docterm.vectorize.settings import Settings, empty_vocabulary

_SETTLING_ROWS = 50_000  # of each shard on a cluster: enough to see that codes recur
_MOST_BYTES_FETCHED = 2**27  # so few features are solved here sooner than in rounds on a cluster


@dataclass(frozen=True, eq=False)
class Features:
    """The blocks that are solved together, side by side."""

    blocks: Sequence[Featurizer]
    shares: Sequence[float]  # for each block
    rows: Any  # `Packed`, or a `Remote` that stands in for them

    @cached_property
    def columns(self) -> list[slice]:
        """For each block."""
        return [slice(*ends) for ends in pairwise(_edges(self.blocks))]

    @property
    def width(self) -> int:
        return int(self.columns[-1].stop)

    @property
    def is_normalised(self) -> Array:
        return np.array([block.is_normalised for block in self.blocks])

    @property
    def is_all_text(self) -> bool:
        return all(isinstance(block, TextFeaturizer) for block in self.blocks)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """All that training reads. Nothing is learned yet, so any of its rows can be fitted."""

    rows: Rows
    recipe: Recipe
    schema: Schema
    parts: Sequence[Features]  # the words and cells, and then any encoder
    text_ids: Array  # for each row, a number that its copies and near-copies share
    text_ids_by_column: dict[ColumnName, Array]  # the same, also joining the copies in one column
    wordings: Array  # for each row, a hash of its words
    originals: Array  # for each row, the first that has the same text and features

    @property
    def serves_any_rows(self) -> bool:
        return all(block.serves_any_rows for part in self.parts for block in part.blocks)

    def target(self, rows: Array) -> Target[Any]:
        return self.recipe.target(self.rows.answers.take(rows), self.rows.weights[rows])


def build_features(rows: Rows, recipe: Recipe) -> TrainingSet:
    if not len(rows):
        raise ValueError("There are no rows to learn from. Pass some, with a weight above 0.")
    target, n_jobs = recipe.target(rows.answers, rows.weights), recipe.n_jobs
    rows, sample, schema = _typed(rows, recipe)
    names, main = sample.text_columns, sample.main_columns
    # A text may be sent again under another subject, so each column also has its own copies.
    joined = list(dict.fromkeys(map(tuple, [names, main, *([name] for name in names)])))
    plans = plan(sample, len(rows), target, recipe)
    steps: list[Callable[[], Any]] = [partial(_features, rows, each, recipe) for each in plans]
    steps += [partial(find_texts, rows.inputs, each, n_jobs) for each in joined]
    results = run_all(steps, 1 if recipe.runs_users_code else n_jobs)
    parts, found = results[: len(plans)], results[len(plans) :]
    texts, wordings = found[0]
    ids = {
        own: texts if each is texts else joined_groups(texts, each)
        for own, (each, _) in zip(joined, found, strict=True)
    }
    ids[*main,] = with_resent(ids[*main,], rows.inputs, schema, n_jobs)
    by_column = {name: ids[name,] for name in names}
    originals = _originals(parts, texts)
    return TrainingSet(rows, recipe, schema, parts, ids[*main,], by_column, wordings, originals)


def _typed(rows: Rows, recipe: Recipe) -> tuple[Rows, Inputs, Schema]:
    """The rows and a sample of them, converted."""
    whole = rows.inputs
    if not isinstance(whole, Inputs):
        whole = Inputs.concatenate(map_shards(whole, methodcaller("sample", _SETTLING_ROWS)))
    schema = whole.settle(recipe.kinds)
    convert = partial(Inputs.of, schema=schema)
    inputs = apply_to_shards(rows.inputs, convert)
    return replace(rows, inputs=inputs), convert(whole.sample().compact()), schema


def _features(rows: Rows, plan: Plan, recipe: Recipe) -> Features:
    blocks, shares = zip(*plan, strict=True)
    scans = apply_to_shards(rows.inputs, partial(_scan, blocks, is_whole(rows.inputs), recipe))
    summaries = zip(*map_shards(scans, _summaries), strict=True)
    fitted = [block.fitted(own) for block, own in zip(blocks, summaries, strict=True)]
    terms = [block.width for block in fitted if isinstance(block, TextFeaturizer)]
    if terms and not any(terms) and all(block.is_text for block in fitted):
        raise empty_vocabulary(Settings(), len(rows), {})
    packed = apply_to_shards(scans, partial(_pack, fitted, recipe.n_jobs))
    if sum_shards(packed, attrgetter("entries.nbytes")) <= _MOST_BYTES_FETCHED:
        packed = fetch(packed, np.arange(len(rows)))
    return Features(fitted, shares, packed)


_Scan = tuple[int, list[tuple[Any, Any]]]  # a shard's height, and what each block made of it


def _scan(blocks: Sequence[Featurizer], is_whole: bool, recipe: Recipe, inputs: Inputs) -> _Scan:
    steps = [partial(b.scan, inputs.columns[b.column], is_whole, recipe.n_jobs) for b in blocks]
    # Characters come after words but take longer, so they start first.
    return len(inputs), run_all(steps[::-1], 1 if recipe.runs_users_code else recipe.n_jobs)[::-1]


def _summaries(scan: _Scan) -> list[Any]:
    return [summary for summary, _ in scan[1]]


def _pack(blocks: Sequence[Featurizer], n_jobs: int | None, scan: _Scan) -> Packed:
    height, scanned = scan
    pieces = [block.pieces(kept, n_jobs) for block, (_, kept) in zip(blocks, scanned, strict=True)]
    return Packed.of(pieces, _edges(blocks), height, n_jobs)


def _edges(blocks: Sequence[Featurizer]) -> list[int]:
    return list(offsets_of([block.width for block in blocks]).tolist())


def _originals(parts: Sequence[Features], texts: Array) -> Array:
    originals = np.arange(len(texts))
    repeated = np.flatnonzero(group_sizes(texts) > 1)
    if len(repeated):
        keys = texts[repeated].astype(np.uint64)
        for part in parts:
            keys += np.concatenate(map_shards(part.rows.take(repeated), Packed.hashes))
        originals[repeated] = repeated[first_equals(keys)]
    return originals
