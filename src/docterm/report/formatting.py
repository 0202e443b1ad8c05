"""How the templates write numbers and users' text."""

import math
from collections.abc import Callable

from markupsafe import Markup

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


def percent(share: float | None, digits: int = 1) -> str:
    """Never rounds to none or all, which a reader would take literally."""
    if share is None or math.isnan(share):
        return "–"
    step = 10 ** -(digits + 2)
    if 0 < share < step:
        return f"<{step:.{digits}%}"
    if 1 - step < share < 1:
        return f">{1 - step:.{digits}%}"
    return f"{share:.{digits}%}"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}".replace("-", "−")


def counted(count: int, one: str = "", many: str = "") -> str:
    """`counted(2, "row")` is "2 rows"."""
    noun = one if count == 1 or not one else many or f"{one}s"
    return f"{count:,} {noun}".strip()


def extent(share: float) -> str:
    """A length or position in CSS or SVG."""
    return f"{100 * share:.1f}%"


FILTERS: dict[str, Callable[..., object]] = {
    write.__name__: write for write in (clipped, listed, percent, points, counted, extent)
}
