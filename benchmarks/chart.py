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
_LEFT, _WIDTH, _STEP, _TOP = 170, 400, 26, 40

tables = (DOCS / "benchmarks.md").read_text("utf-8")
ratios = {
    name: float(re.findall(r"([\d.]+)×", re.search(rf"^\| {row} \|.*", tables, re.M)[0])[which])
    for name, (row, which) in BARS.items()
}
size = _LEFT + _WIDTH + 60, _TOP + _STEP * len(ratios) + 8
lines = [
    '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}"'.format(*size),
    ' font-family="sans-serif" font-size="14">',
    '<rect width="100%" height="100%" fill="white"/>',
    '<text x="8" y="22" font-weight="bold">Times faster than scikit-learn, on two cores</text>',
]
for index, (name, ratio) in enumerate(ratios.items()):
    y, length = _TOP + _STEP * index, round(_WIDTH * ratio / max(ratios.values()))
    lines += [
        f'<text x="{_LEFT - 8}" y="{y + 14}" text-anchor="end">{name}</text>',
        f'<rect x="{_LEFT}" y="{y}" width="{length}" height="18" fill="#2a78d6"/>',
        f'<text x="{_LEFT + length + 6}" y="{y + 14}">{ratio:.0f}×</text>',
    ]
(DOCS / "images" / "speed.svg").write_text("\n".join([*lines, "</svg>\n"]), "utf-8")
