"""Draw the README's chart from the tables in docs/benchmarks.md: `python -m benchmarks.chart`."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
# Each bar's name, the row that it comes from, and which of that row's ratios it is.
BARS = {
    "Words": ("imdb, words, fit_transform", 0),
    "Word 1-2-grams": ("imdb, word 1-2-grams, fit_transform", 0),
    "Character 3-5-grams": ("imdb, char_wb 3-5-grams, fit_transform", 0),
    "Hashing": ("imdb, hashing, transform", 0),
    "Short texts": ("banking77, words, fit_transform", 0),
    "Cyrillic text": ("Cyrillic, words, fit_transform", 0),
    "Training the classifier": ("mean", 0),
}
BESIDE_FASTTEXT = {"Training the classifier": ("mean", 1), "Predicting": ("geometric mean", 0)}
_LEFT, _WIDTH, _STEP, _TITLE = 170, 400, 26, 32

tables = (DOCS / "benchmarks.md").read_text("utf-8")


def ratio(row: str, which: int) -> float:
    return float(re.findall(r"([\d.]+)×", re.search(rf"^\| {row} \|.*", tables, re.M)[0])[which])


longest, y, shapes = max(ratio(*each) for each in BARS.values()), 8, []
for peer, bars in (("scikit-learn", BARS), ("fastText", BESIDE_FASTTEXT)):
    title = f"Times faster than {peer}, on two cores"
    shapes.append(f'<text x="8" y="{y + 14}" font-weight="bold">{title}</text>')
    y += _TITLE
    for name, place in bars.items():
        length = round(_WIDTH * ratio(*place) / longest)
        shapes += [
            f'<text x="{_LEFT - 8}" y="{y + 14}" text-anchor="end">{name}</text>',
            f'<rect x="{_LEFT}" y="{y}" width="{length}" height="18" fill="#2a78d6"/>',
            f'<text x="{_LEFT + length + 6}" y="{y + 14}">{ratio(*place):.0f}×</text>',
        ]
        y += _STEP
    y += 8
lines = [
    f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _WIDTH + 60}" height="{y}"',
    ' font-family="sans-serif" font-size="14">',
    '<rect width="100%" height="100%" fill="white"/>',
    *shapes,
]
(DOCS / "images" / "speed.svg").write_text("\n".join([*lines, "</svg>\n"]), "utf-8")
