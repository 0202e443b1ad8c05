"""How the templates write numbers and users' text."""

from collections.abc import Callable

from markupsafe import Markup

from docterm.model.scores.figures import amount, capitalized, percent
from docterm.runtime.text import printable


def shown(value: object) -> str:
    """Applied to all that a template prints, so that no place can forget it. Escaping follows."""
    return value if isinstance(value, Markup) else printable(value)


def clipped(value: object, length: int) -> str:
    """Cut in the middle, since long labels tend to differ at their ends."""
    text, half = str(value), length // 2
    return text if len(text) <= length else f"{text[:half]}…{text[1 - half :]}"


def listed(labels: object) -> list[object]:
    return labels if isinstance(labels, list) else [labels]


def counted(count: int, one: str = "", many: str = "") -> str:
    """`counted(2, "row")` is "2 rows"."""
    noun = one if count == 1 or not one else many or f"{one}s"
    return f"{count:,} {noun}".strip()


def extent(share: float) -> str:
    """A length or position in CSS or SVG. R² can be negative, or not a number."""
    return f"{100 * share if share > 0 else 0:.1f}%"


FILTERS: dict[str, Callable[..., object]] = {
    write.__name__: write
    for write in (clipped, listed, percent, amount, capitalized, counted, extent)
}
