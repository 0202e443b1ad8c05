"""A fitted model: blocks of features, their weights, and a target that reads the scores."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from docterm.batches import documents
from docterm.batches.containers import as_list, chunks, column_names
from docterm.batches.strings import Strings
from docterm.counts.matrix import Matrix
from docterm.inspection.coverage import commonest_unseen
from docterm.model.blocks.block import Block, ColumnName
from docterm.model.blocks.inputs import Inputs
from docterm.model.blocks.text import INFORMATION, KNOWN, WORDS, TextBlock
from docterm.model.predictions import Predictions, as_table
from docterm.model.scorers import BATCH_BYTES, Scorer, TextScorer, scorers
from docterm.model.sketch import Sketch
from docterm.model.targets.target import Evidence, Target
from docterm.model.weights import Weights
from docterm.runtime.arrays import Array
from docterm.runtime.checks import check_number
from docterm.runtime.threads import ordered_map
from docterm.schema.table import Schema

Result = TypeVar("Result")

_SCORES_AT_ONCE = 2**17


class _Scored(NamedTuple):
    scores: Array
    word_tallies: Array
    batches: Sequence[Any]


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    blocks: Sequence[Block]
    weights: Sequence[Weights]  # for each block
    intercepts: Array
    target: Target[Any]
    fits: Array  # how well held-out rows fitted, rising; none if no row was held out
    sketch: Sketch | None
    n_jobs: int | None = None

    @property
    def columns(self) -> list[str]:
        """Those that its blocks read. There are none if it takes plain texts."""
        return [] if self.schema.is_plain else self.schema.needed

    def with_threads(self, n_jobs: int | None) -> Model:
        return self if n_jobs == self.n_jobs else replace(self, n_jobs=n_jobs)

    def with_threshold(self, threshold: float | None, pos_label: Any) -> Model:
        target, shift = self.target.with_threshold(threshold, pos_label)
        if target is self.target:
            return self
        return replace(self, target=target, intercepts=self.intercepts + shift)

    def scores(self, inputs: Any) -> Array:
        """Rows × outputs."""
        parts = self._each(lambda scored: scored.scores, inputs)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def scores_by_column(self, inputs: Any) -> dict[ColumnName, Array]:
        """Each input column's part of the scores. With the intercepts, they add up to them."""

        def split(batches: Sequence[Any]) -> dict[ColumnName, Array]:
            shape = len(batches[0]), len(self.intercepts)
            parts = {block.column: np.zeros(shape) for block in self.blocks}
            for scorer, place in self._scorers:
                scorer.add(batches[place], parts[scorer.block.column], None)
            return parts

        found = list(ordered_map(split, self._batches(inputs), self.n_jobs))
        return {name: np.concatenate([part[name] for part in found]) for name in found[0]}

    def predict(self, inputs: Any) -> Any:
        """The target's answers."""
        parts = self._each(lambda scored: self.target.choose(scored.scores), inputs)
        return parts[0] if len(parts) == 1 else self.target.concatenate(parts)

    def decide(self, inputs: Any, probabilities: bool = False) -> Predictions[Any]:
        """The answers, with how far to trust each."""
        parts = self._each(lambda scored: self._decide(scored, probabilities), inputs, True)
        if len(parts) == 1:
            return parts[0]
        return Predictions.concatenate(parts, self.target.concatenate([p.answers for p in parts]))

    def probabilities(self, inputs: Any) -> Array:
        def of_batch(scored: _Scored) -> Array:
            evidence = evidence_of(scored.word_tallies, self._is_all_text)
            return self.target.decide(scored.scores, evidence).column("probabilities")

        parts = self._each(of_batch, inputs, with_tallies=True)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def table(self, predicted: Predictions[Any], min_confidence: float = 0) -> Any:
        """As an Arrow table, with no prediction for an empty text or one below `min_confidence`."""
        check_number("min_confidence", min_confidence, 0, 1)
        trust = {name: predicted.column(name) for name in ("coverage", "familiarity")}
        return as_table(self.target.table(predicted, min_confidence) | trust)

    def trace(self, row: Inputs) -> tuple[list[Matrix], Array, Predictions[Any]]:
        """For one row: each block's features, the scores, and the prediction."""
        batches = next(self._batches(row))
        features = [own for each, place in self._scorers for own in each.features(batches[place])]
        scored = self._scored(batches, with_tallies=True)
        return features, scored.scores[0], self._decide(scored, probabilities=True)

    def unseen_words(self, inputs: Any, most: int = 50) -> list[tuple[str, int]]:
        """The commonest words that the model does not know, with their counts."""

        def unseen(batches: Sequence[Any]) -> list[Any]:
            return [block.lexicon.unknown(batches[place]) for block, place in self._word_blocks]

        found = ordered_map(unseen, self._batches(inputs), self.n_jobs)
        return commonest_unseen((words for part in found for words in part), most)

    def estimated_overlap(self, inputs: Any) -> int | None:
        """About how many of these rows it was trained on; `None` if it cannot tell."""
        if self.sketch is None:
            return None
        given = Inputs.of(inputs, self.schema)
        if self.sketch.holds_numbers and self.columns:  # format 2 took cells as they were written
            written = Inputs.of(inputs).columns
            given = Inputs({name: written[name] for name in self.columns})
        texts = given.joined({block.column for block in self.blocks if block.is_text})
        return self.sketch.estimated_overlap(texts, self.n_jobs)

    def _each(
        self, function: Callable[[_Scored], Result], inputs: Any, with_tallies: bool = False
    ) -> list[Result]:
        """The result for each batch of rows. No rows are one empty batch."""
        is_one = type(inputs) is list and len(inputs) == 1 and type(inputs[0]) is str
        if is_one and (scorer := self._only_scorer):
            found = scorer.of_one(inputs[0], self.intercepts, with_tallies)
            if found:
                return [function(_Scored(*found, inputs))]

        def of_batch(batches: Sequence[Any]) -> Result:
            return function(self._scored(batches, with_tallies))

        results = list(ordered_map(of_batch, self._batches(inputs), self.n_jobs))
        return results or [of_batch([block.batch([], 0) for block in self._readers])]

    def _batches(self, inputs: Any) -> Iterator[Sequence[Any]]:
        """For the same few rows, a batch from each reader."""
        _ = self._scorers  # before any thread starts
        readers, lead, row = self._readers, self._readers[0].column, 0
        if self.columns or isinstance(inputs, Inputs) or column_names(inputs) is not None:
            cells = Inputs.of(inputs, self.schema).columns
        else:
            cells = {None: inputs}  # which may be a stream
        for chunk in chunks(cells[lead]):
            own = slice(row, row + len(chunk))
            read = [
                block.batch(
                    chunk if block.column == lead else as_list(cells[block.column][own]), row
                )
                for block in readers
            ]
            yield from self._cut(read, row)
            row = own.stop

    def _cut(self, read: list[Any], first_row: int) -> Iterator[Sequence[Any]]:
        """Into parts with a bounded number of terms, and of scores."""
        lengths = [len(read[0])]
        for batch in read:
            if isinstance(batch, documents.Batch):
                parts = documents.cut(batch, first_row, min(BATCH_BYTES, documents.BATCH_BYTES))
                lengths = max(lengths, [len(part) for part in parts], key=len)
        start, step = 0, max(_SCORES_AT_ONCE // len(self.intercepts), 1)
        if len(lengths) == 1 and lengths[0] <= step:
            yield read
            return
        for length in lengths:
            for at in range(start, start + length, step):
                yield [batch[at : min(at + step, start + length)] for batch in read]
            start += length

    def _scored(self, batches: Sequence[Any], with_tallies: bool) -> _Scored:
        scores = np.empty((len(batches[0]), len(self.intercepts)))
        scores[:], tallies = self.intercepts, np.zeros((3, len(scores)))
        for scorer, place in self._scorers:
            scorer.add(batches[place], scores, tallies if with_tallies else None)
        return _Scored(scores, tallies, batches)

    def _decide(self, scored: _Scored, probabilities: bool) -> Predictions[Any]:
        scores, tallies, batches = scored
        evidence = evidence_of(tallies, self._is_all_text)
        found = self.target.decide(scores, evidence)
        found.probabilities = found.probabilities if probabilities else None
        found.coverage = evidence.coverage
        found.is_empty = self._is_empty(batches, evidence.coverage)
        if len(self.fits):
            worse = self.fits.searchsorted(self.target.fit_of(scores, evidence))
            found.familiarity = worse / len(self.fits)
        return found

    def _is_empty(self, batches: Sequence[Any], coverage: Array) -> Array:
        """Which rows hold nothing but white space. In a table, other cells may still speak."""
        if np.count_nonzero(coverage) == len(coverage):
            return np.zeros(len(coverage), bool)
        is_empty = np.full(len(coverage), all(block.is_text for block in self.blocks))
        for block, place in self._word_blocks:
            texts = batches[place]  # one text alone was never made into a batch
            texts = block.batch([texts], 0) if isinstance(texts, str) else texts
            is_blank = np.diff(texts.offsets) == 0
            if isinstance(texts, Strings):
                for row in np.flatnonzero((coverage == 0) & ~is_blank).tolist():
                    folded = block.vectorizer.analyzer.folded(texts[row : row + 1].to_list())
                    is_blank[row] = not folded[0].strip()
            is_empty &= is_blank
        return is_empty

    @cached_property
    def _readers(self) -> list[Block]:
        """One block for each way of reading."""
        for block in self.blocks:
            block.prepare()
        return list({block.reading: block for block in self.blocks}.values())

    def _place(self, block: Block) -> int:
        return [reader.reading for reader in self._readers].index(block.reading)

    @cached_property
    def _scorers(self) -> list[tuple[Scorer, int]]:
        return [(each, self._place(each.block)) for each in scorers(self.blocks, self.weights)]

    @cached_property
    def _only_scorer(self) -> TextScorer | None:
        (first, _), *others = self._scorers
        return first if isinstance(first, TextScorer) and not (others or self.columns) else None

    @cached_property
    def _word_blocks(self) -> list[tuple[TextBlock, int]]:
        blocks = (b for b in self.blocks if isinstance(b, TextBlock) and b.counts_words)
        return [(block, self._place(block)) for block in blocks]

    @cached_property
    def _is_all_text(self) -> bool:
        return all(isinstance(block, TextBlock) for block in self.blocks)

    def __getstate__(self) -> dict[str, Any]:
        """For a cluster's workers, which build their own tables."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def evidence_of(word_tallies: Array, is_all_text: bool) -> Evidence:
    coverage = word_tallies[KNOWN] / np.maximum(word_tallies[WORDS], 1)
    return Evidence(coverage, word_tallies[INFORMATION], is_all_text)
