"""The options that decide what a document's terms are."""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docterm.runtime.checks import check_choice, check_flag, is_whole
from docterm.terms.stems import check_language

_LONGEST_NGRAM = 2**31


@dataclass(frozen=True)
class TermOptions:
    """scikit-learn's names and meanings, plus `stem`, and `rules` to pick whose defaults apply."""

    rules: str = "docterm"
    input: str = "content"
    encoding: str = "utf-8"
    decode_error: str = "strict"
    preprocessor: Callable[[Any], Any] | None = None
    lowercase: bool = True
    strip_accents: str | Callable[[str], str] | None = None
    analyzer: str | Callable[[Any], Iterable[str]] = "word"
    tokenizer: Callable[[Any], Iterable[str]] | None = None
    token_pattern: str | None = None
    stop_words: Any = None
    stem: str | None = None
    punctuation: bool = False  # for the classifier: punctuation and the text's ends are tokens
    ngram_range: tuple[int, int] = (1, 1)

    def __post_init__(self) -> None:
        check_choice("rules", self.rules, ("docterm", "sklearn"))
        check_choice("input", self.input, ("content", "file", "filename"))
        check_choice("decode_error", self.decode_error, ("strict", "ignore", "replace"))
        check_choice("analyzer", self.analyzer, ("word", "char", "char_wb"), or_function=True)
        check_choice("strip_accents", self.strip_accents, (None, "ascii", "unicode"), True)
        check_choice("preprocessor", self.preprocessor, (None,), or_function=True)
        check_choice("tokenizer", self.tokenizer, (None,), or_function=True)
        check_flag("lowercase", self.lowercase)
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise ValueError(f"encoding={self.encoding!r} is unknown. Try 'utf-8'.") from None
        if self.stem is not None:
            check_language(self.stem)
        self._check_ngram_range()
        self._check_pattern()
        self._check_stop_words()
        self._check_unused()

    def decode(self, document: Any) -> Any:
        if self.input == "filename":
            document = Path(os.fsdecode(document)).read_bytes()
        elif self.input == "file":
            document = document.read()
        if isinstance(document, bytes):
            return document.decode(self.encoding, self.decode_error)
        return document

    def _check_ngram_range(self) -> None:
        given: Any = self.ngram_range
        is_pair = isinstance(given, tuple | list) and len(given) == 2 and all(map(is_whole, given))
        if not is_pair or not 1 <= given[0] <= given[1]:
            raise ValueError(
                f"ngram_range={given!r} must be two whole numbers from 1, the smaller first, "
                "such as (1, 2)."
            )
        object.__setattr__(self, "ngram_range", tuple(min(int(n), _LONGEST_NGRAM) for n in given))

    def _check_pattern(self) -> None:
        try:
            groups = 0 if self.token_pattern is None else re.compile(self.token_pattern).groups
        except re.error as error:
            raise ValueError(f"token_pattern is not a valid regular expression: {error}.") from None
        if groups > 1:
            raise ValueError(
                "More than 1 capturing group in token pattern. Write the others as (?:...)."
            )

    def _check_stop_words(self) -> None:
        words = self.stop_words
        if isinstance(words, str) and words != "english":
            raise ValueError(
                f"stop_words={words!r} is not a built-in list. Use 'english', or a list of words."
            )
        if words is not None and not isinstance(words, str):
            is_collection = isinstance(words, Iterable) and not isinstance(words, Iterator)
            if not is_collection or not all(isinstance(word, str) for word in words):
                raise TypeError("stop_words must be a list, set or other collection of strings.")
            object.__setattr__(self, "stop_words", tuple(sorted(map(str, words))))

    def _check_unused(self) -> None:
        """An option that would be ignored is a mistake, and better found before a long fit."""
        if self.tokenizer is not None and self.token_pattern is not None:
            raise ValueError("tokenizer and token_pattern both split the text. Set only one.")
        if self.analyzer == "word":
            return
        unused = ["tokenizer", "token_pattern", "stop_words", "stem"]
        if callable(self.analyzer):
            unused += ["preprocessor", "strip_accents", "ngram_range"]
        for name in unused:
            if getattr(self, name) != getattr(TermOptions, name):
                kind = "a function" if callable(self.analyzer) else repr(self.analyzer)
                raise ValueError(
                    f"{name} has no effect when analyzer is {kind}. "
                    f"Remove {name}, or use analyzer='word'."
                )
