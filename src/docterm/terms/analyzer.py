"""From documents to terms: which stages run, and in what order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import Any

from docterm.batches import documents as batching
from docterm.batches.containers import chunks
from docterm.batches.documents import Batch
from docterm.batches.strings import Strings, TokenLists
from docterm.runtime.arrays import Array
from docterm.terms.characters import CharacterTables
from docterm.terms.fold import fold
from docterm.terms.letters import Letters, ids_within_words, split_letters
from docterm.terms.ngrams import ngrams
from docterm.terms.options import TermOptions
from docterm.terms.punctuation import with_punctuation
from docterm.terms.sklearn_rules import sklearn_tables
from docterm.terms.spans import Spans, TermRows
from docterm.terms.stems import Stems
from docterm.terms.stop_words import ENGLISH_STOP_WORDS
from docterm.terms.table import MISSING, TermTable
from docterm.terms.user_stages import UserStages
from docterm.terms.word_rules import word_rule_tables
from docterm.terms.words import drop_single_characters, split_words

_WORDS_REPEAT_FROM = 4000  # bytes in a batch
_TABLE_OPTIONS = attrgetter("rules", "lowercase", "strip_accents")
_STOP_OPTIONS = attrgetter("stop_words", "tokenizer", "token_pattern")


class Analyzer:
    """`batches` runs on the caller's thread, with any callable of the user's. `terms` is compiled.

    A saved model passes its own `tables` and `stop_words`, so that it never depends on those of
    the release that opens it.
    """

    def __init__(
        self,
        options: TermOptions,
        tables: CharacterTables | None = None,
        stop_words: list[str] | None = None,
    ) -> None:
        self.options = options
        self._is_sklearn = options.rules == "sklearn"
        accents = options.strip_accents if isinstance(options.strip_accents, str) else None
        build_tables = sklearn_tables if self._is_sklearn else word_rule_tables
        self.tables = tables or build_tables(bool(options.lowercase), accents)
        self._stages = UserStages(options, self.tables)
        self.batch, self.tokenizer = self._stages.batch, self._stages.tokenizer
        self.runs_python = self._stages.runs_python
        self.stop_words = self._normalised_stop_words() if stop_words is None else stop_words
        self._stems = Stems(options.stem) if options.stem else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Analyzer, (self.options, self.tables, self.stop_words)

    def with_options(self, options: TermOptions) -> Analyzer:
        """Keeps the tables and the stop list wherever the options behind them are unchanged."""
        if options == self.options:
            return self
        same_tables = _TABLE_OPTIONS(options) == _TABLE_OPTIONS(self.options)
        same_words = same_tables and _STOP_OPTIONS(options) == _STOP_OPTIONS(self.options)
        tables = self.tables if same_tables else None
        return Analyzer(options, tables, self.stop_words if same_words else None)

    @cached_property
    def shortest_terms(self) -> Analyzer:
        """The same analyzer with only its shortest n-grams: as a rule, single words."""
        shortest = self.options.ngram_range[0]
        options = replace(self.options, ngram_range=(shortest, shortest), punctuation=False)
        return self.with_options(options)

    def __call__(self, document: Any) -> list[str]:
        """One document's terms."""
        return self.terms(self.batch([document], 0)).to_lists()[0]

    def batches(self, documents: Any) -> Iterator[Batch]:
        # Character n-grams give many more terms from a byte of text than words do.
        batch_bytes = batching.BATCH_BYTES // (1 if self.options.analyzer == "word" else 8) or 1
        row = 0
        for chunk in chunks(documents):
            yield from batching.cut(self.batch(chunk, row), row, batch_bytes)
            row += len(chunk)

    def terms(self, batch: Batch) -> TermRows:
        if isinstance(batch, TokenLists) and callable(self.options.analyzer):
            return TermRows(Spans.of(batch.tokens), batch.rows)
        if self.options.analyzer == "word":
            return self.word_ngrams(self.stemmed(self.without_stop_words(self.words(batch))))
        if isinstance(batch, TokenLists):
            raise TypeError(
                f"analyzer={self.options.analyzer!r} needs texts, and the documents are lists of "
                "tokens. Join each with ' '.join, or use analyzer='word'."
            )
        return self.letter_ngrams(self._letters_of(batch))

    def ids(self, batch: Batch, ids_of: Callable[[Spans], Array]) -> tuple[Array, Array]:
        """The ids of the batch's terms, and where each document's start."""
        if (
            self.options.analyzer == "char_wb"
            and isinstance(batch, Strings)
            and len(batch.text) > _WORDS_REPEAT_FROM
        ):
            return ids_within_words(self._letters_of(batch), self.options.ngram_range, ids_of)
        spans, rows = self.terms(batch)
        return ids_of(spans), rows

    def words(self, batch: Batch) -> TermRows:
        if isinstance(batch, Strings):
            return self.split(fold(batch, self.tables))
        tokens = Spans.of(batch.tokens) if batch.folded else fold(batch.tokens, self.tables)
        return TermRows(tokens, batch.rows)

    def split(self, folded: Spans) -> TermRows:
        if self._stages.splitter:
            return self._stages.splitter(folded)
        words = split_words(folded, self.tables, not self._is_sklearn)
        if self.options.punctuation:
            return with_punctuation(words, folded, self.tables)
        return drop_single_characters(words) if self._is_sklearn else words

    def is_content(self, words: Spans) -> Any:
        """Which words are not stop words."""
        return self._stop_table.find(words) == MISSING

    def without_stop_words(self, words: TermRows) -> TermRows:
        return words.select(self.is_content(words.spans)) if self.stop_words else words

    def stemmed(self, words: TermRows) -> TermRows:
        return TermRows(self._stems.of(words.spans), words.rows) if self._stems else words

    def word_ngrams(self, words: TermRows) -> TermRows:
        if self.options.ngram_range[1] == 1:
            return words
        return ngrams(TermRows(words.spans.joined(), words.rows), *self.options.ngram_range)

    def letters(self, folded: Spans) -> Letters:
        by_word = self.options.analyzer == "char_wb"
        return split_letters(folded, self.tables, by_word, self._is_sklearn)

    def letter_ngrams(self, letters: Letters) -> TermRows:
        by_word = self.options.analyzer == "char_wb"
        spans, rows = ngrams(letters.runs, *self.options.ngram_range, keeps_short=by_word)
        return TermRows(spans, rows[letters.first_runs])

    def preprocess(self, document: Any) -> str:
        """The text as the tokenizer sees it."""
        return self.folded(batching.texts(self._stages.preprocessed([document]), 0))[0]

    def tokenize(self, text: str) -> list[str]:
        return self.tokenized(self.folded([text]))[0]

    def folded(self, texts: list[str]) -> list[str]:
        return self._stages.folded(Strings.encode(texts))

    def tokenized(self, folded: list[str]) -> list[list[str]]:
        if self.tokenizer:
            return [list(self.tokenizer(text)) for text in folded]
        return self.words(Strings.encode(folded)).to_lists()

    def _letters_of(self, texts: Strings) -> Letters:
        return self.letters(fold(texts, self.tables))

    @cached_property
    def _stop_table(self) -> TermTable:
        return TermTable.of(Strings.encode(self.stop_words))

    def _normalised_stop_words(self) -> list[str]:
        given = self.options.stop_words
        words = sorted(ENGLISH_STOP_WORDS if given == "english" else set(given or ()))
        if self._is_sklearn or not words:
            return words
        if given == "english" and not self.options.lowercase:
            words += [*map(str.title, words)]
        folded = self.folded(words)
        normalised = set(folded)
        for word, tokens in zip(folded, self.tokenized(folded), strict=True):
            if word not in tokens:  # "you've" stands in the text as "you" and "ve"
                normalised.update(tokens)
        return sorted(normalised)
