"""Accuracy with a frozen encoder, on all the rows and on ten a class. It needs the extra."""

import statistics
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Run, header, row
from docterm.evaluation.encoder_trial import three_models
from docterm.model.blocks.pretrained import Encoder
from docterm.model.features import build_features
from docterm.model.recipe import Recipe
from docterm.model.rows import checked_rows

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_ENGLISH_SETS = ("banking77", "trec", "sst2", "tweet_emotion", "ag_news_7600")
_ENCODERS = {
    **dict.fromkeys(_ENGLISH_SETS, ENGLISH_ENCODER),
    "ru_intents": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
_FEW_ROWS, _DRAWS = 10, 5


def main(run: Run) -> None:
    header("Set", "Words", "Encoder", "Both", "Ten a class: words", "Encoder", "Both")
    english = []
    for path in run.files():
        if path.stem in _ENCODERS and run.wants(path.stem):
            figures = _figures(pd.read_parquet(path), Encoder.open(_ENCODERS[path.stem]))
            row(path.stem, *(f"{figure:.2f}" for figure in figures))
            english += [figures] * (path.stem in _ENGLISH_SETS)
    means = (f"{statistics.mean(each):.2f}" for each in zip(*english, strict=True))
    row("mean of the English sets", *means)


def _figures(frame: Any, encoder: Encoder) -> list[float]:
    train, test = (frame[frame.split == part] for part in ("train", "test"))
    encoder.encode([*train.text, *test.text])

    def accuracies(rows: Any) -> list[float]:
        recipe = Recipe(encoder=encoder)
        data = build_features(checked_rows(rows.text, rows.label, None, recipe.reader), recipe)
        models = three_models(data, np.arange(len(rows)))
        return [100 * np.mean(m.predict(test.text).values() == test.label) for m in models.values()]

    shuffled = (train.sample(frac=1, random_state=seed) for seed in range(_DRAWS))
    few = [accuracies(rows.groupby("label").head(_FEW_ROWS)) for rows in shuffled]
    return [*accuracies(train), *np.mean(few, 0)]
