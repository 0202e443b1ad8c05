"""A `token_pattern` as a graph of single characters, word boundaries and ordered choices."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any, NamedTuple

_MOST_NODES = 400
_CATEGORIES = {
    f"CATEGORY_{negation}{name}": "\\" + (letter.upper() if negation else letter)
    for name, letter in (("DIGIT", "d"), ("SPACE", "s"), ("WORD", "w"))
    for negation in ("", "NOT_")
}
MATCH = 0  # the node that ends every path


class NotSimpleError(Exception):
    """The pattern is left to `re`."""


class Node(NamedTuple):
    following: tuple[int, ...]  # in the order that `re` tries them
    characters: str | None = None  # a pattern for the one character that it takes
    at_boundary: bool | None = None  # `\b` or `\B`


class PatternGraph:
    def __init__(self, pattern: re.Pattern[str]) -> None:
        self.nodes = [Node(())]
        try:
            # A private module, but the only parser that is sure to read a pattern as `re` does.
            parsed = import_module("re._parser").parse(pattern.pattern, pattern.flags)
            outermost = [value for kind, value in parsed if kind.name != "AT"]
            self._whole_token = outermost[0] if len(outermost) == 1 else None
            self.first = self._sequence(_never_empty(parsed), MATCH)
        except (AttributeError, ImportError, KeyError, RecursionError, TypeError, ValueError):
            raise NotSimpleError from None

    def _add(self, node: Node) -> int:
        if len(self.nodes) == _MOST_NODES:
            raise NotSimpleError
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _sequence(self, items: Iterable[Any], then: int) -> int:
        """Add the nodes that lead through `items` to `then`, and return the first."""
        for kind, value in reversed(list(items)):
            then = self._item(kind.name, value, then)
        return then

    def _item(self, kind: str, value: Any, then: int) -> int:
        if kind == "AT":
            at_boundary = {"AT_BOUNDARY": True, "AT_NON_BOUNDARY": False}[value.name]
            return self._add(Node((then,), at_boundary=at_boundary))
        if kind == "BRANCH":
            return self._add(Node(tuple(self._sequence(each, then) for each in value[1])))
        if kind in ("MAX_REPEAT", "MIN_REPEAT"):
            return self._repeat(value, then, is_greedy=kind == "MAX_REPEAT")
        if kind == "SUBPATTERN":
            group, flags_on, flags_off, items = value
            if flags_on or flags_off or (group and value is not self._whole_token):
                raise NotSimpleError
            return self._sequence(items, then)
        return self._add(Node((then,), _one_character(kind, value)))

    def _repeat(self, repeat: Any, then: int, is_greedy: bool) -> int:
        def choice(again: int) -> Node:
            return Node((again, then) if is_greedy else (then, again))

        least, most, items = repeat
        items, first = _never_empty(items), then
        if getattr(most, "name", None) == "MAXREPEAT":
            first = self._add(Node(()))
            self.nodes[first] = choice(self._sequence(items, first))
        else:
            for _ in range(most - least):
                first = self._add(choice(self._sequence(items, first)))
        for _ in range(least):
            first = self._sequence(items, first)
        return first


def _never_empty(items: Any) -> Any:
    """`re` has rules of its own for empty matches and empty repeats."""
    if not items.getwidth()[0]:
        raise NotSimpleError
    return items


def _one_character(kind: str, value: Any) -> str:
    if kind == "ANY":
        return "."
    if kind == "IN":
        return f"[{''.join(_in_brackets(each.name, detail) for each, detail in value)}]"
    if kind == "NOT_LITERAL":
        return f"[^{_in_brackets('LITERAL', value)}]"
    return _in_brackets(kind, value)


def _in_brackets(kind: str, value: Any) -> str:
    if kind == "LITERAL":
        return f"\\U{value:08x}"
    if kind == "RANGE":
        return "-".join(_in_brackets("LITERAL", end) for end in value)
    if kind == "CATEGORY":
        return _CATEGORIES[value.name]
    if kind == "NEGATE":
        return "^"
    raise NotSimpleError
