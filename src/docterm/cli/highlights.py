"""Texts with their telling words marked: explanations and search hits."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich.padding import Padding
from rich.text import Text

from docterm.cli.printing import console
from docterm.model.scores.figures import amount
from docterm.runtime.text import printable

if TYPE_CHECKING:
    from docterm.jobs.searching import Hit
    from docterm.model.explanation import Explanation

# Blue speaks for the class and orange against it, which colour-blind readers tell apart.
_FOR = ("color(153)", "color(117)", "color(75)")
_AGAINST = ("color(223)", "color(216)", "color(208)")
_FAINTEST = 0.1
_LEAST_WEIGHT = 0.005
_LISTED_WORDS = 6
_LONGEST_TEXT = 5000


def show_explanations(explanations: Sequence["Explanation"]) -> None:
    screen = console()
    for number, explanation in enumerate(explanations):
        if number:
            screen.print()
        for line in _lines(explanation):
            screen.print(line)


def _lines(why: "Explanation") -> Iterator[Text]:
    if not (why.cells or why.words or why.text.strip()):
        yield Text("No prediction: the text is empty.")
        return
    is_number = why.confidence is None
    headline = Text(why.headline())
    headline.stylize(
        "bold", 0, headline.plain.index(":") if is_number else len(printable(why.label))
    )
    yield headline
    for column in why.texts or [None]:
        pieces = why.pieces(column)[:_LONGEST_TEXT]
        text = Text.assemble(*((printable(piece), _shade(share)) for piece, _, share in pieces))
        text.truncate(_LONGEST_TEXT, overflow="ellipsis")
        yield Text.assemble((f"{printable(column)}: " * (len(why.texts) > 1), "dim"), text)
    parts = [(word.text, word.weight) for word in why.words]
    parts += [(f"{cell.column or 'text'} = {cell.value}", cell.weight) for cell in why.cells]
    parts.sort(key=lambda part: -abs(part[1]))
    # A number's weights are in its own units, whatever their size.
    least = _FAINTEST / 10 * abs(parts[0][1]) if is_number and parts else _LEAST_WEIGHT
    names = ("raises", "lowers") if is_number else ("for", "against")

    def written(weight: float) -> str:
        return "+" * (weight > 0) + (amount(weight) if is_number else f"{weight:.2f}")

    for name, sign in zip(names, (1, -1), strict=True):
        listed = [f"{printable(p)} {written(w)}" for p, w in parts if sign * w > least]
        if listed:
            yield Text.assemble((name, _shade(sign / 2)), ": ", ", ".join(listed[:_LISTED_WORDS]))


def show_hits(hits: Sequence["Hit"]) -> None:
    screen = console()
    for number, (query, own) in enumerate(groupby(hits, lambda hit: hit.query)):
        screen.print("\n" * bool(number) + printable(query), style="bold")
        for hit in own:
            where = printable(hit.file) if hit.file else f"row {hit.row}"
            place = Text(f"{hit.rank:>3}. {where}, score {hit.score:.2f}", "dim")
            screen.print(place)
            if hit.snippet:
                text = Text(printable(hit.snippet.text))
                for start, end in hit.snippet.matches:
                    text.stylize(_shade(1 / 2), start, end)
                line = Text.assemble("..." * bool(hit.snippet.start), text)
                screen.print(
                    Padding.indent(line, 5) if screen.is_terminal else Text(" " * 5) + line
                )


def _shade(strength: float) -> str:
    if abs(strength) < _FAINTEST:
        return ""
    shades = _FOR if strength > 0 else _AGAINST
    return f"black on {shades[min(int(abs(strength) * len(shades)), len(shades) - 1)]}"
