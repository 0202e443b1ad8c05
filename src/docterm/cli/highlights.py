"""Texts with their telling words marked: explanations and search hits."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich.padding import Padding
from rich.text import Text

from docterm.cli.printing import console
from docterm.runtime.text import printable

if TYPE_CHECKING:
    from docterm.classifier.explanation import Explanation
    from docterm.jobs.searching import Hit

# Blue speaks for the class and orange against it, which colour-blind readers tell apart.
_FOR = ("color(153)", "color(117)", "color(75)")
_AGAINST = ("color(223)", "color(216)", "color(208)")
_FAINTEST = 0.1
_LISTED_WORDS = 6
_LONGEST_TEXT = 5000


def show_explanations(explanations: Sequence["Explanation"]) -> None:
    screen = console()
    for number, explanation in enumerate(explanations):
        if number:
            screen.print()
        if not explanation.text.strip():
            screen.print("No prediction: the text is empty.")
            continue
        headline = Text(explanation.headline())
        headline.stylize("bold", 0, len(printable(explanation.label)))
        screen.print(headline)
        pieces = explanation.pieces()[:_LONGEST_TEXT]
        text = Text.assemble(*((printable(piece), _shade(share)) for piece, _, share in pieces))
        text.truncate(_LONGEST_TEXT, overflow="ellipsis")
        lines = [text]
        heaviest = explanation.heaviest(len(explanation.words))
        for name, sign in (("for", 1), ("against", -1)):
            words = [word for word in heaviest if sign * word.weight >= 0.005][:_LISTED_WORDS]
            listed = ", ".join(f"{printable(word.text)} {word.weight:+.2f}" for word in words)
            lines += [Text.assemble((name, _shade(sign / 2)), ": ", listed)] * bool(words)
        for line in lines:
            screen.print(line)


def show_hits(hits: Sequence["Hit"]) -> None:
    screen = console()
    for number, (query, own) in enumerate(groupby(hits, lambda hit: hit.query)):
        screen.print("\n" * bool(number) + printable(query), style="bold")
        for hit in own:
            place = Text(f"{hit.rank:>3}. row {hit.row}, score {hit.score:.2f}", "dim")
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
