"""The text of a mistake, highlighted, and cut around its heaviest words if it is long."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup

from docterm.model.explanation import Explanation, Word, highlighted

if TYPE_CHECKING:
    from docterm.model.scores.result import Mistake

_MOST_CHARACTERS = 600
_MOST_COLUMNS = 8
_CONTEXT = 60  # characters on each side of a heavy word
_LONGEST_WORD = 40
_GAP = " […] "


class Excerpt(NamedTuple):
    html: Markup
    is_cut: bool
    column: str | None = None  # named only where the row has several texts


def excerpts(mistake: Mistake) -> list[Excerpt]:
    """One for each of the row's texts that is not blank."""
    why = mistake.explanation
    if why is None:
        return [_excerpt(mistake.text, None)] if mistake.text.strip() else []
    found = []
    texts: dict[Any, str] = why.texts or {None: why.text}
    for column, text in list(texts.items())[:_MOST_COLUMNS]:
        if text.strip():
            words = [replace(word, column=None) for word in why.words if word.column == column]
            excerpt = _excerpt(text, replace(why, text=text, words=words, texts={}))
            found.append(excerpt._replace(column=column if len(texts) > 1 else None))
    return found


def _excerpt(text: str, why: Explanation | None) -> Excerpt:
    is_cut = len(text) > _MOST_CHARACTERS
    if why is None or not why.words:
        pieces = [(text[:_MOST_CHARACTERS] + _GAP * is_cut, 0.0, 0.0)]
    else:
        pieces = (_shortened(why) if is_cut else why).pieces()
    return Excerpt(Markup(highlighted(pieces)), is_cut)


def _shortened(why: Explanation) -> Explanation:
    """It keeps the heaviest word, so the shades are those of the whole text."""
    text, words, reached = "", [], 0
    for start, end in _passages(why):
        text += _GAP * (start > reached)
        shift = len(text) - start
        for word in _words_within(why.words, start, end):
            left, right = max(word.start, start), min(word.end, end)
            words.append(Word(why.text[left:right], left + shift, right + shift, word.weight))
        text, reached = text + why.text[start:end], end
    return replace(why, text=text + _GAP * (reached < len(why.text)), words=words)


def _passages(why: Explanation) -> list[tuple[int, int]]:
    """Stretches that do not overlap, in the text's order."""
    passages: list[tuple[int, int]] = []
    for word in why.heaviest():
        wider = _merged([*passages, _around(word, why)])
        if sum(end - start for start, end in wider) > _MOST_CHARACTERS:
            break
        passages = wider
    return passages


def _around(word: Word, why: Explanation) -> tuple[int, int]:
    """A word with its context, widened to whole words unless they are absurdly long."""
    start = max(word.start - _CONTEXT, 0)
    end = min(min(word.end, word.start + _LONGEST_WORD) + _CONTEXT, len(why.text))
    touched = _words_within(why.words, start, end)
    first, last = touched[0].start, touched[-1].end
    return (
        first if start and start - first <= _LONGEST_WORD else start,
        last if end < len(why.text) and last - end <= _LONGEST_WORD else end,
    )


def _merged(stretches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(stretches):
        if merged and start <= merged[-1][1] + len(_GAP):
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def _words_within(words: list[Word], start: int, end: int) -> list[Word]:
    first = bisect_right(words, start, key=lambda word: word.end)
    return words[first : bisect_left(words, end, key=lambda word: word.start)]
