"""From ranked terms to a few phrases that a person can read."""

from collections.abc import Iterable
from typing import TypeVar

from docterm.inspection.phrase_edges import (
    JOINT,
    is_alphabetic,
    is_unspaced,
    kind_of,
    may_end,
    may_start,
    recomposed,
)
from docterm.inspection.phrase_sources import Ngrams, Passages
from docterm.terms.analyzer import Analyzer
from docterm.terms.characters import MARK, SPACE, UNSPACED, CharacterTables

Weight = TypeVar("Weight")

# A fragment grows while one character is beside this share of its occurrences. Less is asked
# inside a word of an alphabet, where a few letters compete, and a space hardly ever comes.
_LIKELY_INSIDE_A_WORD, _LIKELY_PAST_A_WORD = 0.25, 0.55
_EDGE_SHARE = 0.05
_FEWEST_WITNESSES = 2
_LONGEST_REPEAT = 4  # a drawn-out letter is followed by itself for ever
_MOST_LETTERS, _MOST_CHARACTERS = 36, 10
_SHARED_LETTERS, _SHARED_CHARACTERS = 4, 2  # two phrases with this many in common overlap


def readable_phrases(
    ranked: Iterable[tuple[str, Weight]],
    k: int,
    analyzer: Analyzer,
    source: Passages | Ngrams | None = None,
) -> list[tuple[str, Weight]]:
    """Up to `k` phrases that share no word, each with the weight of the term that it came from.

    `ranked` holds the analyzer's terms, best first. Those with punctuation are passed over. A
    `source` restores their spelling, and completes fragments of the scripts without spaces.
    """
    chosen: list[tuple[str, Weight]] = []
    taken: set[str] = set()
    completed: list[str] = []
    tables = analyzer.tables
    for term, weight in ranked:
        words = term.split(" ")
        if taken.intersection(words) or not all(is_word(word, tables) for word in words):
            continue
        is_fragment = is_unspaced(term, tables)
        if is_fragment and len(words) > 1:  # a character beside a pair that holds it
            continue
        phrase = source.spelling(term) if source else term
        if phrase is None:
            continue
        if JOINT.search(phrase):  # it may have grown by words of its own
            words += JOINT.sub(" ", phrase.lower()).split()
            if taken.intersection(words):
                continue
        if is_fragment:
            if any(recomposed(phrase) in other for other in completed):
                continue
            phrase = recomposed(_completed(phrase, source, tables) if source else phrase)
            if not _is_new(phrase, completed):
                continue
            completed.append(phrase)
        taken.update(words)
        chosen.append((phrase, weight))
        if len(chosen) == k:
            break
    return chosen


def is_word(token: str, tables: CharacterTables) -> bool:
    return any(kind_of(character, tables) > SPACE for character in token)


def _completed(phrase: str, source: Passages | Ngrams, tables: CharacterTables) -> str:
    """Add the likeliest character on either side, until neither side has a likely one."""
    while len(phrase) < (_MOST_LETTERS if is_alphabetic(phrase) else _MOST_CHARACTERS):
        _, longer = max(_likeliest(phrase, after, source, tables) for after in (False, True))
        is_drawn_out = any(edge * _LONGEST_REPEAT in longer for edge in (longer[0], longer[-1]))
        if longer == phrase or is_drawn_out:
            break
        phrase = longer
    # A stock sentence reaches the limit, perhaps inside a syllable.
    while len(phrase) > 1 and not may_start(phrase[0], tables):
        phrase = phrase[1:]
    return phrase if may_end(phrase[-1]) else phrase[:-1] or phrase


def _likeliest(
    phrase: str, after: bool, source: Passages | Ngrams, tables: CharacterTables
) -> tuple[float, str]:
    """The share of a likely character on one side, and the phrase with it; or else the phrase."""
    counts, total = source.neighbours(phrase, after)
    inner = [(n, each) for each, n in counts.items() if kind_of(each, tables) in (UNSPACED, MARK)]
    count, character = max(inner, default=(0, ""))
    if count <= 0:
        return 0.0, phrase
    share, longer = count / total, phrase + character if after else character + phrase
    if not (may_end(phrase[-1]) if after else may_start(phrase[0], tables)):
        return 1.0, longer
    at_edge = sum(counts.values()) - sum(n for n, _ in inner)
    is_inside = len(phrase) == 1 or (is_alphabetic(phrase) and at_edge < _EDGE_SHARE * total)
    is_likely = share >= (_LIKELY_INSIDE_A_WORD if is_inside else _LIKELY_PAST_A_WORD)
    is_attested = count >= _FEWEST_WITNESSES or (after and not may_start(character, tables))
    return (share, longer) if is_likely and is_attested else (0.0, phrase)


def _is_new(phrase: str, others: list[str]) -> bool:
    is_spelled = is_alphabetic(phrase)
    if is_spelled and len(phrase) == 1:
        return False
    size = _SHARED_LETTERS if is_spelled else _SHARED_CHARACTERS
    pieces = [phrase[at : at + size] for at in range(max(len(phrase) - size, 0) + 1)]
    return not any(other in phrase or any(piece in other for piece in pieces) for other in others)
