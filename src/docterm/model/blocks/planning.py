"""Which blocks a model gets: by each column's kind, and the length of its texts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from docterm.batches.containers import as_list
from docterm.model import constants
from docterm.model.blocks.block import Block, ColumnName, Featurizer
from docterm.model.blocks.categories import CategoryBlock
from docterm.model.blocks.encoder import EncoderBlock
from docterm.model.blocks.inputs import Inputs
from docterm.model.blocks.length import LengthBlock
from docterm.model.blocks.numbers import NumberBlock
from docterm.model.blocks.terms import TermsFeaturizer, VectorizerFeaturizer
from docterm.model.blocks.text import TextBlock
from docterm.model.recipe import Recipe
from docterm.model.targets.target import Target
from docterm.schema.columns import CATEGORY, DATE, NUMBER
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

BLOCKS: dict[str, type[Block]] = {
    block.kind: block
    for block in (TextBlock, CategoryBlock, NumberBlock, LengthBlock, EncoderBlock)
}


# Each featurizer, with its share of a row's squared length.
Plan: TypeAlias = list[tuple[Featurizer, float]]


def plan(sample: Inputs, rows: int, target: Target[Any], recipe: Recipe) -> list[Plan]:
    """The parts that are each solved on their own: the words and cells, and any encoder."""
    enough = max(constants.ENOUGH_ROWS, constants.ENOUGH_ROWS_PER_OUTPUT * target.outputs)
    for_digest = constants.FEWEST_ROWS if rows >= enough else 1
    words = {name: _mean_words(as_list(sample.columns[name])) for name in sample.text_columns}
    shares = {
        name: (words[name] / max(words.values())) ** constants.SHORT_COLUMN_POWER
        for name in sorted(words, key=lambda name: -words[name])
    }
    main: Plan = []
    for name, share in shares.items():
        if recipe.vectorizers:
            main += _users_terms(name, share, recipe.vectorizers, for_digest)
            continue
        is_long = words[name] >= max(constants.LONG_TEXT_WORDS, constants.MANY_WORDS / rows)
        main += _own_terms(name, share, is_long, for_digest)
        if target.follows_length:
            main.append((LengthBlock(name), share * constants.LENGTH_SHARE))
    for column in sample.described:
        if column.kind == CATEGORY:
            main.append((CategoryBlock(column.name, []), constants.CELL_SHARE))
        elif column.kind in (NUMBER, DATE):
            main.append((NumberBlock(column.name), constants.CELL_SHARE))
    if (encoder := recipe.encoder) is None:
        return [main]
    if not shares:
        raise ValueError("An encoder reads text, and no column of the table has any. Leave it out.")
    centre = np.zeros(encoder.width, np.float32)
    encoded: Plan = [(EncoderBlock(name, encoder, centre), share) for name, share in shares.items()]
    return [main, encoded]


def _mean_words(texts: list[Any]) -> float:
    """By spaces: a script without them gets the features of a short text at any length."""
    lengths = [text.count(" ") + 1 for text in texts if isinstance(text, str) and text]
    return max(sum(lengths) / max(len(lengths), 1), 1)


def _own_terms(column: ColumnName, share: float, is_long: bool, for_digest: int) -> Plan:
    words = _vectorizer(ngram_range=constants.WORD_NGRAMS, punctuation=constants.PUNCTUATION)
    lengths = constants.LONG_CHARACTER_NGRAMS if is_long else constants.CHARACTER_NGRAMS
    characters = _vectorizer(ngram_range=lengths, analyzer="char_wb")
    of_words = share * (constants.LONG_WORD_SHARE if is_long else constants.WORD_SHARE)
    return [
        (TermsFeaturizer(column, words, True, for_digest), of_words),
        (TermsFeaturizer(column, characters, False), share - of_words),
    ]


def _users_terms(
    column: ColumnName, share: float, own: Sequence[Settings], for_digest: int
) -> Plan:
    """The first always lists single words, since coverage is counted in words."""
    terms = own[0].terms
    is_by_word = terms.analyzer == "word" or callable(terms.analyzer)
    lists_words = is_by_word and terms.ngram_range[0] == 1 and not own[0].n_features
    vectorizers = (Vectorizer.create(replace(each, dtype=np.float32)) for each in own)
    given: Plan = [
        (VectorizerFeaturizer(column, vectorizer, lists_words and not place), share / len(own))
        for place, vectorizer in enumerate(vectorizers)
    ]
    if lists_words:
        return given
    reading = {name: getattr(terms, name) for name in ("input", "encoding", "decode_error")}
    return [(TermsFeaturizer(column, _vectorizer(**reading), True, for_digest), 0), *given]


def _vectorizer(**options: Any) -> Vectorizer:
    return Vectorizer.create(Settings.of(tf="log", idf=constants.IDF, dtype=np.float32, **options))
