"""Add blocks' parts to the scores of some rows, and tally their words."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias
from weakref import ref

import numpy as np

from docterm.batches.strings import Strings
from docterm.counts.matrix import Matrix
from docterm.model.blocks.block import Block
from docterm.model.blocks.text import TextBlock
from docterm.model.one_pass import Buffers, Entries, Rules, find_features, suit_one_pass
from docterm.model.product import Layout, product
from docterm.model.weights import Weights, add_product
from docterm.runtime.arrays import Array
from docterm.runtime.jit import Call
from docterm.terms.characters import CharacterTables
from docterm.terms.fold import fold, folding
from docterm.terms.spans import PADDING, Spans

ROOM, _SMALL_ROOM = 2**17, 2**15  # bytes of folded text at once
BATCH_BYTES = ROOM // 2  # so that a batch's buffers stay in the processor's cache
_ONE_TEXT_CHARACTERS = _SMALL_ROOM // 8
_MOST_WITH_LARGE_BUFFERS = 8
_NO_TALLIES = np.empty((0, 0))

_Found: TypeAlias = tuple[Array, Array]  # scores and tallies


@dataclass(frozen=True, eq=False)
class BlockScorer:
    """Any block, through the matrix of its features."""

    block: Block
    weights: Weights

    def add(self, batch: Any, scores: Array, tallies: Array | None) -> None:
        if self._has_weights:
            add_product(self.block.features(batch), self.weights, scores)
        if tallies is not None and isinstance(self.block, TextBlock) and self.block.counts_words:
            tallies += self.block.lexicon.tally(batch)

    def features(self, row: Any) -> list[Matrix]:
        return [self.block.features(row)]

    @cached_property
    def _has_weights(self) -> bool:
        return bool(self.weights.values.any())


class TextScorer:
    """A column's words and characters together, with no matrix."""

    def __init__(self, words: TextBlock, letters: TextBlock, weights: Sequence[Weights]) -> None:
        self.block = words
        self._apart = BlockScorer(words, weights[0]), BlockScorer(letters, weights[1])
        layouts, tables = [own.layout for own in weights], words.vectorizer.analyzer.tables
        rules = Rules.of(words, letters)
        self._new = partial(_Workspace, rules, tables, layouts, weights[0].output_count)
        # A thread takes one, and puts it back when it is done.
        self._idle: dict[int, list[_Workspace]] = {_SMALL_ROOM: [], ROOM: []}

    def add(self, batch: Any, scores: Array, tallies: Array | None) -> None:
        if texts := self._folded(batch):
            work = self._take(texts.ends.item(-1))
            work.add(texts, scores, tallies)
            self._idle[work.room].append(work)
        elif len(batch) > 1:
            for half in slice(len(batch) // 2), slice(len(batch) // 2, None):
                self.add(batch[half], scores[half], None if tallies is None else tallies[:, half])
        else:  # the matrix of a very long text takes less memory
            for scorer in self._apart:
                scorer.add(batch, scores, tallies)

    def of_one(self, text: str, intercepts: Array, with_tallies: bool) -> _Found | None:
        """The scores and tallies of a short text, by calls that were set up beforehand."""
        if len(text) > _ONE_TEXT_CHARACTERS:
            return None
        work = self._take(0)
        found = work.of_one(text.encode("utf-8", "surrogatepass"), intercepts, with_tallies)
        self._idle[work.room].append(work)
        return found

    def features(self, row: Any) -> list[Matrix]:
        """Of one text, for each block."""
        if not (text := self._folded(row)):
            return [scorer.block.features(row) for scorer in self._apart]
        work = self._take(text.ends.item(-1))
        found = zip(work.entries(text, _NO_TALLIES), self._apart, strict=True)
        features = [entries.first_row(scorer.block.width) for entries, scorer in found]
        self._idle[work.room].append(work)
        return features

    def _folded(self, batch: Any) -> Spans | None:
        """`None` unless they fit the buffers."""
        if not isinstance(batch, Strings) or not len(batch) or len(batch.text) >= ROOM:
            return None
        texts = fold(batch, self.block.vectorizer.analyzer.tables)
        return texts if texts.ends[-1] < ROOM else None

    def _take(self, size: int) -> _Workspace:
        room = _SMALL_ROOM if size < _SMALL_ROOM else ROOM
        try:
            return self._idle[room].pop()
        except IndexError:
            if room == ROOM:
                _keep_large_buffers(self)
            return self._new(room)

    def drop_large_buffers(self) -> None:
        self._idle[ROOM].clear()


_with_large_buffers: deque[ref[TextScorer]] = deque(maxlen=_MOST_WITH_LARGE_BUFFERS)


def _keep_large_buffers(scorer: TextScorer) -> None:
    """Only the last few models keep theirs, since a service may hold hundreds."""
    if ref(scorer) not in (others := list(_with_large_buffers)):
        if len(others) == _MOST_WITH_LARGE_BUFFERS and (oldest := others[0]()):
            oldest.drop_large_buffers()
        _with_large_buffers.append(ref(scorer))


class _Workspace:
    """One thread's buffers, and its calls for one text."""

    def __init__(
        self, rules: Rules, tables: CharacterTables, layouts: list[Layout], outputs: int, room: int
    ) -> None:
        self.room = room
        self._rules, self._buffers, self._layouts = rules, Buffers.of(rules, room), layouts
        data = np.zeros(4 * _ONE_TEXT_CHARACTERS + PADDING, np.uint8)
        self._text, self._offsets = data.data, np.zeros(2, np.int64)
        self._scores = np.empty((1, outputs))
        fold_one, self._folded, _ = folding(Strings(data, self._offsets), tables, _SMALL_ROOM)
        find = Call(find_features, self._folded, rules, self._buffers, _NO_TALLIES)
        self._fold, self._find = fold_one.direct(), find.entry_point()
        self._add_products = [call.direct() for call in self._products(self._scores)]

    def entries(self, texts: Spans, tallies: Array) -> tuple[Entries, Entries]:
        self._find(texts, self._rules, self._buffers, tallies)
        return self._buffers.entries

    def add(self, texts: Spans, scores: Array, tallies: Array | None) -> None:
        own = _NO_TALLIES if tallies is None else np.zeros(tallies.shape)
        self.entries(texts, own)
        for call in self._products(scores):
            call()
        if tallies is not None:
            tallies += own

    def of_one(self, text: bytes, intercepts: Array, with_tallies: bool) -> _Found | None:
        """`None` for a text that folding alone does not settle."""
        self._text[: len(text)] = text
        self._offsets[1] = len(text)
        if self._fold():
            return None
        tallies = np.zeros((3, 1)) if with_tallies else _NO_TALLIES
        self._find(self._folded, self._rules, self._buffers, tallies)
        self._scores[0] = intercepts
        for add_product_of_block in self._add_products:
            add_product_of_block()
        return self._scores.copy(), tallies

    def _products(self, scores: Array) -> list[Call]:
        pairs = zip(self._buffers.entries, self._layouts, strict=True)
        return [product(*entries, layout, scores) for entries, layout in pairs]


def scorers(blocks: Sequence[Block], weights: Sequence[Weights]) -> Iterator[Scorer]:
    at = 0
    while at < len(blocks):
        match blocks[at : at + 2]:
            case [TextBlock() as words, TextBlock() as letters] if suit_one_pass(words, letters):
                yield TextScorer(words, letters, weights[at : at + 2])
                at += 2
            case _:
                yield BlockScorer(blocks[at], weights[at])
                at += 1


Scorer: TypeAlias = BlockScorer | TextScorer
