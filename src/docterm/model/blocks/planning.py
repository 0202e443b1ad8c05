"""Which blocks a model gets: by each column's type and contents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from docterm.batches.containers import as_list
from docterm.model.blocks.block import Block, ColumnName, Draft
from docterm.model.blocks.categories import CategoryBlock, CategoryDraft
from docterm.model.blocks.column_kinds import CATEGORY, NUMBER, mean_words
from docterm.model.blocks.encoder import EncoderBlock, EncoderDraft
from docterm.model.blocks.inputs import Inputs
from docterm.model.blocks.length import LengthBlock, LengthDraft
from docterm.model.blocks.numbers import NumberBlock, NumberDraft
from docterm.model.blocks.pretrained import Encoder
from docterm.model.blocks.terms import TermsDraft, VectorizerDraft
from docterm.model.blocks.text import TextBlock
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

BLOCKS: dict[str, type[Block]] = {
    block.kind: block
    for block in (TextBlock, CategoryBlock, NumberBlock, LengthBlock, EncoderBlock)
}

_WORD_SHARE, _WORD_SHARE_IF_LONG = 0.5, 0.65
_CATEGORY_SHARE, _NUMBER_SHARE = 0.25, 0.5
_WEIGHTS: dict[str, Any] = {"tf": "log", "idf": "root", "dtype": np.float32}
_WORDS = Settings.of(**_WEIGHTS, ngram_range=(1, 2), punctuation=True)
_CHARACTERS = Settings.of(**_WEIGHTS, ngram_range=(1, 4), analyzer="char_wb")
# Among many long texts, the shorter n-grams take half the memory and add no accuracy.
_LONG_CHARACTERS = Settings.of(**_WEIGHTS, ngram_range=(4, 4), analyzer="char_wb")
_WORDS_OF_A_LONG_TEXT, _MANY_WORDS = 30, 500_000
# With more rows than these, in all and for each output, words of one text add no accuracy.
_ENOUGH_ROWS, _ENOUGH_ROWS_PER_OUTPUT = 15_000, 100
_DF_OF_A_RECURRING_TEXT = 2.3  # four copies. It may well come again, so its words do count.


class Plan(NamedTuple):
    parts: Sequence[Sequence[Draft]]  # each is solved on its own: the words, and any encoder
    runs_users_code: bool  # which must stay on the caller's thread

    @property
    def serves_any_rows(self) -> bool:
        return all(draft.serves_any_rows for part in self.parts for draft in part)


class Wishes(NamedTuple):
    """What the target and the user ask of the blocks."""

    outputs: int
    with_length: bool
    vectorizers: Sequence[Settings]
    encoder: Encoder | None


def plan(sample: Inputs, rows: int, wishes: Wishes) -> Plan:
    is_large = rows >= max(_ENOUGH_ROWS, _ENOUGH_ROWS_PER_OUTPUT * wishes.outputs)
    fewest = _DF_OF_A_RECURRING_TEXT if is_large else 0
    words = {name: mean_words(as_list(sample.columns[name])) for name in sample.text_columns}
    # A short column beside a long one would otherwise have the larger values.
    longest_first = sorted(words, key=lambda name: -words[name])
    shares = {name: (words[name] / max(words.values())) ** 0.75 for name in longest_first}
    drafts: list[Draft] = []
    for name, share in shares.items():
        if wishes.vectorizers:
            drafts += _users_drafts(name, share, wishes.vectorizers, fewest)
            continue
        is_long = words[name] >= max(_WORDS_OF_A_LONG_TEXT, _MANY_WORDS / rows)
        characters = Vectorizer.create(_LONG_CHARACTERS if is_long else _CHARACTERS)
        of_words = share * (_WORD_SHARE_IF_LONG if is_long else _WORD_SHARE)
        drafts.append(TermsDraft(name, of_words, Vectorizer.create(_WORDS), True, fewest))
        drafts.append(TermsDraft(name, share - of_words, characters, False))
        if wishes.with_length:
            drafts.append(LengthDraft(name, share * _NUMBER_SHARE))
    for name, kind in sample.kinds.items():
        if kind == CATEGORY:
            drafts.append(CategoryDraft(name, _CATEGORY_SHARE))
        elif kind == NUMBER:
            drafts.append(NumberDraft(name, _NUMBER_SHARE))
    if (encoder := wishes.encoder) is None:
        return Plan([drafts], bool(wishes.vectorizers))
    if not shares:
        raise ValueError("An encoder reads text, and no column of the table has any. Leave it out.")
    return Plan([drafts, [EncoderDraft.of(*each, encoder) for each in shares.items()]], True)


def _users_drafts(
    column: ColumnName, share: float, own: Sequence[Settings], fewest: float
) -> list[Draft]:
    """The first always lists single words, since coverage is counted in words."""
    terms = own[0].terms
    is_by_word = terms.analyzer == "word" or callable(terms.analyzer)
    lists_words = is_by_word and terms.ngram_range[0] == 1 and not own[0].n_features
    vectorizers = (Vectorizer.create(replace(each, dtype=np.float32)) for each in own)
    drafts: list[Draft] = [
        VectorizerDraft(column, share / len(own), vectorizer, lists_words and not place)
        for place, vectorizer in enumerate(vectorizers)
    ]
    if lists_words:
        return drafts
    reading = {name: getattr(terms, name) for name in ("input", "encoding", "decode_error")}
    words = Vectorizer.create(Settings.of(**_WEIGHTS, **reading))
    return [TermsDraft(column, 0, words, True, fewest), *drafts]
