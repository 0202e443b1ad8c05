"""The default classifier's prediction beside fastText's, and the size of its file."""

import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Run, duration, header, row
from benchmarks.training import Split, cleaned, fasttext_trainer, splits
from docterm import TextClassifier

_MOST_IN_A_BATCH, _SINGLE_TEXTS = 25_000, 200
_EPOCHS = 2  # they change nothing in how long fastText's prediction takes


def main(run: Run) -> None:
    header(
        "Set", "Classes", "Batch", "× fastText", "One", "Over its", "classify", "Over its", "File"
    )
    sets = {path.stem: splits(path) for path in run.files() if run.wants(path.stem)}
    ratios = [
        _compare(run, name, *parts)
        for name, parts in sets.items()
        if parts and not isinstance(parts[0][1][0], list)
    ]
    if ratios:
        batch, one, classify = (statistics.geometric_mean(r) for r in zip(*ratios, strict=True))
        row(
            "geometric mean", "", "", f"{batch:.1f}×", "", f"{one:.1f}×", "", f"{classify:.1f}×", ""
        )


def _compare(run: Run, name: str, train: Split, test: Split) -> tuple[float, ...]:
    """The batch starts with the test part, and training texts fill it up."""
    ours, texts = TextClassifier().fit(*train), (test[0] + train[0])[:_MOST_IN_A_BATCH]
    with tempfile.NamedTemporaryFile("w", suffix=".txt", encoding="utf-8") as file:
        theirs = fasttext_trainer(file, *train, _EPOCHS)()
        ours.save(file.name)
        size = Path(file.name).stat().st_size
    clean = list(map(cleaned, texts))
    ours.classify(texts)
    batch, peer = run.medians(partial(ours.predict, texts), partial(theirs.predict, clean))
    loops = ((ours.predict, texts), (ours.classify, texts), (theirs.predict, clean))
    one, classify, peers_one = run.medians(*(partial(_one_by_one, *loop) for loop in loops))
    row(
        name,
        f"{len(ours.classes_):,}",
        duration(batch),
        f"{peer / batch:.1f}×",
        duration(one / _SINGLE_TEXTS),
        f"{one / peers_one:.1f}×",
        duration(classify / _SINGLE_TEXTS),
        f"{classify / peers_one:.1f}×",
        f"{size / 1e6:.1f} MB",
    )
    return peer / batch, one / peers_one, classify / peers_one


def _one_by_one(predict: Any, texts: list[str]) -> None:
    for text in texts[:_SINGLE_TEXTS]:
        predict([text])
