"""A vocabulary that the user gives, normalised as the text is."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any

from docterm.batches.documents import NonTextTokenError
from docterm.batches.strings import Strings, TokenLists, offsets_of
from docterm.counts.columns import Vocabulary
from docterm.terms.analyzer import Analyzer


def given_vocabulary(given: Any, analyzer: Analyzer) -> Vocabulary:
    entries = _in_column_order(given)
    options = analyzer.options
    terms = entries
    if options.rules == "docterm" and not callable(options.analyzer):
        terms = analyzer.folded(entries)
        if options.analyzer == "word":
            # A mapping is a fitted `vocabulary_`. Its terms are stems, and a stem's stem differs.
            terms = _as_word_terms(terms, analyzer, stems=not isinstance(given, Mapping))
    if len(set(terms)) < len(terms):
        repeated = Counter(terms).most_common(1)[0][0]
        spellings = [entry for entry, term in zip(entries, terms, strict=True) if term == repeated]
        raise ValueError(
            f"Duplicate term in vocabulary: {spellings} are all {repeated!r} once normalised as "
            "the text is. Keep one of them."
        )
    return Vocabulary(Strings.from_list(terms))


def _in_column_order(given: Any) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError("vocabulary must be a collection of terms, or a dict of terms to columns.")
    entries = given.to_pylist() if hasattr(given, "to_pylist") else list(given)
    if not entries:
        raise ValueError("An empty vocabulary was given. List some terms, or pass None.")
    if not all(isinstance(entry, str) for entry in entries):
        raise NonTextTokenError("A term of the vocabulary is not a string. Convert it with str().")
    if isinstance(given, Mapping):
        if sorted(given.values()) != list(range(len(given))):
            raise ValueError(
                f"The vocabulary's columns must be 0 to {len(given) - 1}, each once. "
                "Renumber them, or pass a list of terms."
            )
        return sorted(entries, key=given.__getitem__)
    return sorted(entries) if isinstance(given, Set) else entries


def _as_word_terms(folded: list[str], analyzer: Analyzer, stems: bool) -> list[str]:
    """Spell each entry as the analyzer would: "e-mail" is the bigram "e mail"."""
    shortest, longest = analyzer.options.ngram_range
    pieces = [entry.split() for entry in folded]
    distinct = list(dict.fromkeys(piece for entry in pieces for piece in entry))
    tokens = dict(zip(distinct, analyzer.tokenized(distinct), strict=True))
    stop_words = set(analyzer.stop_words)
    phrases, unmatched = [], []
    for entry, parts in zip(folded, pieces, strict=True):
        words = [word for p in parts for word in ([p] if p in tokens[p] else tokens[p])]
        # "c++" must not become a column that counts every "c".
        is_whole = words == parts or len(words) > 1
        fits = is_whole and shortest <= len(words) <= longest and stop_words.isdisjoint(words)
        phrases.append(words if fits else [entry])
        if not fits and not analyzer.tokenizer:
            unmatched.append(entry)
    if unmatched:
        warnings.warn(
            f"{len(unmatched):,} of the vocabulary's terms, such as {unmatched[0]!r}, cannot come "
            "from a text under these options. Check ngram_range, stop_words and token_pattern.",
            stacklevel=2,
        )
    if stems and analyzer.options.stem:
        flat = Strings.from_list([word for words in phrases for word in words])
        batch = TokenLists(flat, offsets_of(list(map(len, phrases))), folded=True)
        phrases = analyzer.stemmed(analyzer.words(batch)).to_lists()
    return [" ".join(words) for words in phrases]
