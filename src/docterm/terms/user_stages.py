"""The stages that need Python objects: reading files, decoding, and the user's own callables."""

from collections.abc import Callable, Iterable
from numbers import Number
from typing import Any

import numpy as np

from docterm.batches import documents as batching
from docterm.batches.containers import python_objects
from docterm.batches.documents import Batch
from docterm.batches.strings import Strings
from docterm.schema.cells import is_missing
from docterm.terms.characters import CharacterTables
from docterm.terms.fold import fold
from docterm.terms.options import TermOptions
from docterm.terms.pattern import PatternSplitter, PatternTokenizer


class UserStages:
    """Turns a chunk of documents into a batch for the kernels, on the caller's thread."""

    def __init__(self, options: TermOptions, tables: CharacterTables) -> None:
        self._options, self._tables = options, tables
        self._is_sklearn = options.rules == "sklearn"
        pattern = options.token_pattern
        self.tokenizer: Callable[[Any], Iterable[str]] | None = (
            options.tokenizer if pattern is None else PatternTokenizer(pattern)
        )
        # A kernel would fold once more what the user's `strip_accents` returns.
        may_compile = pattern is not None and not callable(options.strip_accents)
        self.splitter = PatternSplitter.of(pattern) if may_compile else None
        self._split = None if self.splitter else self.tokenizer
        stages = options.analyzer, options.preprocessor, options.strip_accents, self._split
        self.runs_python = options.input != "content" or any(map(callable, stages))

    def batch(self, chunk: Any, row: int) -> Batch:
        """`row` is the number of the chunk's first document, for errors."""
        plain = None if self.runs_python else self._as_it_is(chunk, row)
        return self._through_python(python_objects(chunk), row) if plain is None else plain

    def preprocessed(self, documents: list[Any]) -> list[Any]:
        preprocessor = self._options.preprocessor
        return self._on_present(preprocessor, documents) if preprocessor else documents

    def folded(self, texts: Strings) -> list[str]:
        folded = fold(texts, self._tables).to_strings().to_list()
        strip = self._options.strip_accents
        return [strip(text) for text in folded] if callable(strip) else folded

    def _as_it_is(self, chunk: Any, row: int) -> Batch | None:
        if isinstance(chunk, list):
            return Strings.from_list(chunk) if set(map(type, chunk)) == {str} else None
        return None if self._is_sklearn and chunk.null_count else batching.from_arrow(chunk, row)

    def _through_python(self, documents: list[Any], row: int) -> Batch:
        options = self._options
        documents = self._on_present(options.decode, documents)
        if self._is_sklearn:
            self._refuse_missing(documents, row)
        if callable(options.analyzer):
            terms = self._on_present(options.analyzer, documents)
            return batching.token_lists(terms, row, folded=True)
        documents = self.preprocessed(documents)
        is_own_form = not all(isinstance(each, str | Number | None) for each in documents)
        if options.tokenizer and is_own_form:
            tokens = self._on_present(options.tokenizer, documents)  # as in `lambda x: x`
            return batching.token_lists(tokens, row, folded=self._is_sklearn)
        batch = batching.from_objects(documents, row)
        if isinstance(batch, Strings) and self._split:
            return batching.token_lists(map(self._split, self.folded(batch)), row, folded=True)
        if isinstance(batch, Strings) and callable(options.strip_accents):
            return Strings.from_list(self.folded(batch))
        return batch

    def _on_present(self, function: Callable[[Any], Any], documents: list[Any]) -> list[Any]:
        if self._is_sklearn:
            return [function(document) for document in documents]
        return [None if is_missing(each) else function(each) for each in documents]

    def _refuse_missing(self, documents: list[Any], first_row: int) -> None:
        """As scikit-learn does. A callable of the user's may still make text of a `None`."""
        has_callable = self._options.preprocessor or callable(self._options.analyzer)
        for row, document in enumerate(documents, first_row):
            if document is np.nan or (not has_callable and is_missing(document)):
                raise ValueError(
                    "np.nan is an invalid document, expected byte or unicode string. "
                    f"Row {row} is missing: fill it with '', or use docterm's own vectorisers."
                )
