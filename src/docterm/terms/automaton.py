"""A `token_pattern` as a table of states that finds exactly what `re.findall` does.

`re` tries a pattern's paths one after another, and takes the first that matches. A state follows
all of them at once, in that order, so that a text is read a character at a time with no branch.
Characters that the pattern cannot tell apart form one class, and `re` itself sorts them.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from docterm.runtime.arrays import Array
from docterm.terms.pattern_graph import MATCH, NotSimpleError, PatternGraph
from docterm.terms.unicode_data import runs_of
from docterm.terms.utf8 import CODE_POINTS

# What happens before a character.
STARTS_TOKEN = 1
ENDS_TOKEN = 2
ABANDONS_TOKEN = 4
MAY_END_TOKEN = 8  # unless a path that `re` prefers matches later
BACK_TO_END = 16  # none did
BACK_TO_START = 32  # there is no token there, but one may start at the next character
FINISHES = 64
# The state at a text's start, and two for going back: they take the character before the place
# to go on from, which is the last of a token or the first of a failed one.
IDLE, AFTER_TOKEN, AFTER_FAILURE = range(3)
# Two classes that no character has.
INSIDE_CHARACTER, END_OF_TEXT = range(2)
_FIRST_CLASS = 2

_WORD = r"[\w]"
_MOST_SETS = 24  # each takes `re` a pass over all of Unicode
_MOST_CLASSES = 250
_MOST_STATES = 256


class Automaton(NamedTuple):
    classes: Array  # by code point
    moves: Array  # the next state, by class and state
    actions: Array


class _State(NamedTuple):
    after_word: bool = False
    paths: tuple[int, ...] = ()  # the nodes that the open token has reached, best first
    has_match: bool = False
    later_paths: frozenset[int] = frozenset()  # those of the tokens that start inside it


class _Class(NamedTuple):
    is_word: bool
    sets: frozenset[str]


def automaton_of(pattern: re.Pattern[str]) -> Automaton | None:
    """`None` for look-arounds, anchors, references, empty matches and very large patterns."""
    try:
        return _Builder(PatternGraph(pattern)).build(pattern.flags)
    except NotSimpleError:
        return None


class _Builder:
    def __init__(self, graph: PatternGraph) -> None:
        self._nodes, self._first = graph.nodes, graph.first

    def build(self, flags: int) -> Automaton:
        sets = {node.characters for node in self._nodes if node.characters}
        by_point, classes = _classify(sorted(sets | {_WORD}), flags)
        classes.insert(0, _Class(False, frozenset()))  # the end of the text
        states = [_State()]
        numbers = {_State(): IDLE}  # the two states for going back come next, and have no paths

        def number_of(state: _State) -> int:
            if state not in numbers:
                numbers[state] = len(states) + 2
                states.append(state)
            if numbers[state] >= _MOST_STATES:
                raise NotSimpleError
            return numbers[state]

        table = np.zeros((2, len(classes) + 1, _MOST_STATES), np.uint8)
        moves, actions = table
        moves[INSIDE_CHARACTER] = range(_MOST_STATES)
        for class_, each in enumerate(classes, END_OF_TEXT):
            moves[class_, AFTER_TOKEN] = number_of(_State(each.is_word, (MATCH,)))
            moves[class_, AFTER_FAILURE] = number_of(_State(each.is_word))
        for state in states:
            for class_, each in enumerate(classes, END_OF_TEXT):
                following, action = self._move(state, each)
                table[:, class_, numbers[state]] = number_of(following), action
        actions[END_OF_TEXT, actions[END_OF_TEXT] < BACK_TO_END] |= FINISHES
        return Automaton(by_point, moves, actions)

    def _move(self, state: _State, character: _Class) -> tuple[_State, int]:
        def advance(paths: Iterable[int]) -> tuple[tuple[int, ...], bool]:
            return self._advance(paths, state.after_word != character.is_word, character.sets)

        is_word, fresh = character.is_word, advance([self._first])[0]
        paths, matches = advance(state.paths)
        later_paths, later_matches = advance(sorted(state.later_paths))
        if paths and (matches or state.has_match):
            return _State(is_word, paths, has_match=True), MAY_END_TOKEN * matches
        if paths:
            # A later token on the same node as this one fails with it, so need not be followed.
            later = {MATCH} if later_matches else {*later_paths, *fresh} - {*paths}
            return _State(is_word, paths, False, frozenset(later)), 0
        if not matches and state.has_match:
            return _State(), BACK_TO_END
        if not matches and (later_paths or later_matches):
            return _State(), BACK_TO_START
        closing = ENDS_TOKEN if matches else ABANDONS_TOKEN if state.paths else 0
        return _State(is_word, fresh), closing | (STARTS_TOKEN if fresh else 0)

    def _advance(
        self, paths: Iterable[int], at_boundary: bool, sets: frozenset[str]
    ) -> tuple[tuple[int, ...], bool]:
        """The paths after a character, and whether one matched before it. That ends worse ones."""
        advanced: dict[int, None] = {}
        for number in self._reachable(paths, at_boundary):
            if number == MATCH:
                return tuple(advanced), True
            if self._nodes[number].characters in sets:
                advanced.setdefault(self._nodes[number].following[0])
        return tuple(advanced), False

    def _reachable(self, paths: Iterable[int], at_boundary: bool) -> Iterator[int]:
        """The nodes that can be reached without taking a character, best first."""
        waiting, met = list(paths)[::-1], set()
        while waiting:
            if (number := waiting.pop()) not in met:
                met.add(number)
                yield number
                node = self._nodes[number]
                if node.characters is None and node.at_boundary in (None, at_boundary):
                    waiting += node.following[::-1]


def _classify(sets: list[str], flags: int) -> tuple[Array, list[_Class]]:
    """Each code point's class, and the sets that each class lies in."""
    if len(sets) > _MOST_SETS:
        raise NotSimpleError
    runs = [runs_of(each, flags) for each in sets]
    edges = np.unique(np.concatenate([[0, CODE_POINTS], *runs]))
    is_inside = np.transpose([np.searchsorted(each, edges[:-1], "right") % 2 for each in runs])
    distinct, numbers = np.unique(is_inside, axis=0, return_inverse=True)
    if len(distinct) > _MOST_CLASSES:
        raise NotSimpleError
    members = (frozenset(compress(sets, row)) for row in distinct)
    by_point = np.repeat((numbers.ravel() + _FIRST_CLASS).astype(np.uint8), np.diff(edges))
    return by_point, [_Class(_WORD in each, each) for each in members]
