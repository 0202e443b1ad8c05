"""What each of the model's tricks gains: the score with it, and the change when it is switched off.

Only the sets' training parts are used, so that the test parts choose nothing.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.encoders import ENGLISH_ENCODER
from benchmarks.harness import Run, header, row
from docterm import TextClassifier, TextRegressor, evaluate
from docterm.model import constants
from docterm.model.blocks.pretrained import Encoder
from docterm.model.scores import intervals

_SMALL = ("sst2", "banking77", "tweet_emotion", "ag_news_7600", "ru_intents", "trec")
_LARGE = ("imdb", "zh_shopping", "th_wisesight")
_LABEL_SETS = ("reuters21578", "cooking", "goemotions")
_NEVER = 10**9
Figures = dict[str, float]


@cache
def _training_part(data: Path, name: str) -> pd.DataFrame:
    return pd.read_parquet(data / f"{name}.parquet").query("split == 'train'")


def _splits(
    data: Path, name: str, count: int, rows: int | None = None
) -> Iterator[tuple[Any, Any]]:
    """Four fifths and the other fifth or, given `rows`, so many and up to 3,000 others."""
    for draw in range(count):
        frame = _training_part(data, name).sample(frac=1, random_state=draw if rows else 0)
        if rows:
            yield frame[:rows], frame[rows : rows + 3000]
        else:
            is_held = np.arange(len(frame)) % 5 == draw
            yield frame[~is_held], frame[is_held]


def _means(figures: list[Figures]) -> Figures:
    return dict(pd.DataFrame(figures).mean())


def _classified(train: Any, test: Any) -> Figures:
    model = TextClassifier().fit(train.text, train.label)
    chances, is_true = (
        model.predict_proba(test.text),
        test.label.to_numpy()[:, None] == model.classes_,
    )
    # A text's first three words, with three that no model knows.
    foreign = [
        " ".join([*text.split()[:3], "ყველა", "ადამიანი", "qwzx"]) for text in test.text[:100]
    ]
    return {
        "accuracy": 100 * model.score(test.text, test.label),
        "log loss × 100": -100 * np.log(chances[is_true].clip(1e-9)).mean(),
        "confidence if half is foreign": 100 * model.predict_proba(foreign).max(1).mean(),
        'confidence in "the"': 100 * model.predict_proba(["the"]).max(),
    }


def classes(data: Path) -> Figures:
    counts = dict.fromkeys(_SMALL, 5) | dict.fromkeys(_LARGE, 2)
    by_set = ([_classified(*each) for each in _splits(data, *own)] for own in counts.items())
    return _means(list(map(_means, by_set)))


def few_rows(data: Path) -> Figures:
    draws = (_splits(data, name, 6, rows) for name in _SMALL for rows in (60, 300))
    return _means([_classified(*each) for own in draws for each in own])


def _log_loss(model: TextClassifier, test: Any) -> float:
    """Of the confidence, as the chance that the whole answer is right."""
    found = model.classify(test.text).to_pydict()
    pairs = zip(found["prediction"], test.label, strict=True)
    is_right = [set(np.ravel(given)) == set(np.ravel(true)) for given, true in pairs]
    chances = np.where(is_right, found["confidence"], 1 - np.array(found["confidence"]))
    return -100 * np.log(chances.clip(1e-9)).mean()


def _as_they_come(pool: pd.DataFrame, rows: int, seed: int) -> pd.DataFrame:
    """The nth text of the pool comes in proportion to n^-0.8."""
    chances = np.arange(1, len(pool) + 1) ** -0.8
    return pool.sample(rows, replace=True, weights=chances, random_state=seed)


def _merchants(count: int, seed: int) -> pd.DataFrame:
    """Made-up bank lines, each with a label that its spelling does not tell."""
    random = np.random.default_rng(seed)
    names = random.choice([c + v for c in "bdfgklmnprstvz" for v in "aeiou"], (count, 4))
    texts = [f"card payment {''.join(name)} ltd" for name in names]
    return pd.DataFrame({"text": texts, "label": random.integers(6, size=count)})


def _recurring(splits: Iterable[tuple[Any, Any]]) -> Figures:
    figures = []
    for seed, (pool, new) in enumerate(splits):
        for rows in (2000, 20_000):
            train, again = _as_they_come(pool, rows, seed), _as_they_come(pool, 3000, seed + 99)
            model = TextClassifier().fit(train.text, train.label)
            figures.append(
                {
                    "log loss × 100 as they come": _log_loss(model, again),
                    "on new texts": _log_loss(model, new),
                }
            )
    return _means(figures)


def repeats(data: Path) -> Figures:
    real = [each for name in _SMALL for each in _splits(data, name, 2, 2000)]
    made_up = [(_merchants(2000, seed), _merchants(1000, seed + 99)) for seed in range(4)]
    return _recurring(real + made_up)


def repeated_sets(data: Path) -> Figures:
    return _recurring(each for name in _LABEL_SETS for each in _splits(data, name, 1, 2000))


def standard_messages(data: Path) -> Figures:
    """Twelve long messages that differ only in a code."""
    message = " ".join(_training_part(data, "trec").text[:5])
    labels = [str(4000 + row % 12) for row in range(600)]
    texts = [f"{message} Error {code}" for code in labels]
    model = TextClassifier().fit(texts, labels)
    return {"accuracy": 100 * model.score(texts, labels)}


def _accuracy_and_size(train: Any, test: Any) -> Figures:
    model = TextClassifier().fit(train.text, train.label)
    accuracy = 100 * model.score(test.text, test.label)
    return {"accuracy": accuracy, "MB": len(pickle.dumps(model)) / 1e6}


def many_classes(data: Path) -> Figures:
    splits = (*_splits(data, "naics", 2), *_splits(data, "udhr", 2))
    return _means([_accuracy_and_size(*each) for each in splits])


def easy_classes(data: Path) -> Figures:
    """2,000 made-up classes, each with three words of its own among common ones."""
    random, labels = np.random.default_rng(0), np.arange(50_000) % 2000
    words = np.array(["".join(w) for w in random.choice(list("abcdefghijklmnop"), (26_000, 7))])
    own = labels[:, None] * 3 + random.integers(3, size=(len(labels), 2))
    common = 6000 + random.zipf(1.2, (len(labels), 6)) % 20_000
    rows = pd.DataFrame({"text": list(map(" ".join, words[np.c_[own, common]])), "label": labels})
    return _accuracy_and_size(rows[:40_000], rows[40_000:])


def label_sets(data: Path) -> Figures:
    figures = []
    for name in _LABEL_SETS:
        for train, test in _splits(data, name, 1):
            model = TextClassifier().fit(train.text, train.label)
            as_matrix = MultiLabelBinarizer().fit([*train.label, *test.label]).transform
            pair = map(as_matrix, (test.label, model.predict(test.text)))
            f1, size = 100 * f1_score(*pair, average="micro"), len(pickle.dumps(model)) / 1e6
            figures.append({"micro-F1": f1, "MB": size, "log loss × 100": _log_loss(model, test)})
    return _means(figures)


def rare_labels(data: Path) -> Figures:
    figures = []
    for name in ("reuters21578", "goemotions"):
        for train, test in _splits(data, name, 3, 4000):
            sizes = Counter(label for labels in train.label for label in labels).most_common()
            for label in [each for each, size in sizes if 20 <= size <= 200][::2]:
                known, truth = ([label in own for own in part.label] for part in (train, test))
                given = TextClassifier().fit(train.text, known).predict(test.text)
                shuffled = np.random.default_rng(0).permutation(known)
                by_chance = TextClassifier().fit(train.text, shuffled).predict(test.text).mean()
                f1 = f1_score(truth, given)
                figures.append({"F1": 100 * f1, "% flagged for random labels": 100 * by_chance})
    return _means(figures)


def numbers(data: Path) -> Figures:
    figures = []
    for name, has_columns in (("emobank", False), ("wine", False), ("wine", True)):
        for train, test in (*_splits(data, name, 5), *_splits(data, name, 5, 300)):
            columns = train.columns.drop(["label", "split"]) if has_columns else "text"
            model = TextRegressor().fit(train[columns], train.label)
            low, high = model.predict_interval(test[columns])
            figures.append(
                {
                    "R² × 100": 100 * model.score(test[columns], test.label),
                    "90% intervals cover": 100 * test.label.between(low, high).mean(),
                    "their width, % of the deviation": 100 * np.mean(high - low) / test.label.std(),
                }
            )
    return _means(figures)


def tables(data: Path) -> Figures:
    """A wine's rating from the other columns: as a number, and as one of three bands."""
    figures = []
    for train, test in (*_splits(data, "wine", 5), *_splits(data, "wine", 10, 300)):
        known, new = (part.drop(columns=["label", "split"]) for part in (train, test))
        edges = train.label.quantile([1 / 3, 2 / 3])
        bands, true_bands = (np.searchsorted(edges, part.label) for part in (train, test))
        r2 = TextRegressor().fit(known, train.label).score(new, test.label)
        accuracy = TextClassifier().fit(known, bands).score(new, true_bands)
        figures.append({"R² × 100": 100 * r2, "accuracy": 100 * accuracy})
    return _means(figures)


_opened = cache(Encoder.open)


def encoder(data: Path) -> Figures:
    """It needs the extra. Each text is encoded only once."""
    by_size: dict[int, list[float]] = {40: [], 200: [], 1500: []}
    with patch.multiple(Encoder, open=_opened, forget=lambda _: None):
        for name in ("trec", "sst2", "tweet_emotion", "banking77"):
            pool = _training_part(data, name).sample(2500, random_state=0)
            _opened(ENGLISH_ENCODER, None).encode(pool.text)
            for rows, accuracies in by_size.items():
                for draw in range(4):
                    shuffled = pool.sample(frac=1, random_state=draw)
                    train, test = shuffled[:rows], shuffled[-1000:]
                    model = TextClassifier(encoder=ENGLISH_ENCODER).fit(train.text, train.label)
                    accuracies.append(100 * model.score(test.text, test.label))
    return {f"accuracy from {rows:,} rows": np.mean(own) for rows, own in by_size.items()}


@cache
def _small_evaluations(data: Path) -> list[tuple[str, Any, float]]:
    """Each draw's set and evaluation, and the score that its final model has on other rows."""
    sizes = {"sst2": 200, "banking77": 300, "trec": 300, "tweet_emotion": 1000, "emobank": 300}
    found = []
    for name, rows in sizes.items():
        for train, test in _splits(data, name, 100, rows):
            model = TextRegressor() if train.label.dtype.kind == "f" else TextClassifier()
            truth = model.fit(train.text, train.label).score(test.text, test.label)
            found.append((name, evaluate(train.text, train.label, model), truth))
    return found


def score_intervals(data: Path) -> Figures:
    """In how many of a hundred draws the 95% interval holds the final model's score."""
    held = Counter[str]()
    for name, found, truth in _small_evaluations(data):
        low, high = found.take(np.arange(len(found.rows))).score.interval  # not the cached one
        held[name] += low <= truth <= high
    return dict(held)


# For each suite, the tricks that it judges, and the values that switch each off.
TRICKS: dict[Callable[[Path], Figures], dict[str, dict[str, Any]]] = {
    classes: {
        "pairs of words": {"WORD_NGRAMS": (1, 1)},
        "punctuation": {"PUNCTUATION": False},
        "characters": {"WORD_SHARE": 1, "LONG_WORD_SHARE": 1},
        "root idf": {"IDF": "smooth"},
        "a recipe for long texts": {"LONG_TEXT_WORDS": _NEVER},
        "words of one row": {"ENOUGH_ROWS": 0, "ENOUGH_ROWS_PER_OUTPUT": 0},
        "guided regularisation": {"CLASS_GUIDE_SHARE": 0},
        "blending the guide": {"CLASS_BLEND": 0},
        "a shift for class sizes": {"MOST_SIZE_SHIFT": 0},
        "bends in the curve": {"BEND_PRIOR": _NEVER},
        "doubt in half-known texts": {"HALF_KNOWN_TRUST": 1, "TRUST_PRIOR": _NEVER},
        "fitting that doubt": {"TRUST_PRIOR": _NEVER},
        "doubt in short texts": {"MOST_INFORMATION_NEEDED": 0},
    },
    few_rows: {
        "a shift for class sizes": {"MOST_SIZE_SHIFT": 0},
        "bends in the curve": {"BEND_PRIOR": _NEVER},
        "doubt in a term's effect": {"PSEUDO_TEXTS": 0.1},
        "several folds": {"HELD_OUT_TEXTS": 1},
    },
    many_classes: {
        "a smaller guide": {"MANY_CLASSES_GUIDE_SHARE": constants.CLASS_GUIDE_SHARE},
        "a larger C": {"MANY_CLASSES_COST": 1},
        "rows from anywhere": {"FAR_ROWS": 0},
        "dropping small weights": {"NEGLIGIBLE_WEIGHT": 0},
        "coarser steps for rare terms": {"LEVELS_OF_ONE_TEXT": 127},
    },
    easy_classes: {"halving the weights": {"ROWS_TO_THIN_BY": _NEVER}},
    label_sets: {
        "guided regularisation": {"CLASS_GUIDE_SHARE": 0},
        "rows from anywhere": {"FAR_ROWS": 0},
        "dropping small weights": {"NEGLIGIBLE_WEIGHT": 0},
        "coarser steps for rare terms": {"LEVELS_OF_ONE_TEXT": 127},
        "calibrating whole sets": {"WHOLE_SET_PRIOR": _NEVER},
    },
    repeats: {
        "holding texts out whole": {"REPEAT_EVERY": 1},
        "holding more than the commonest out by row": {"REPEAT_EVERY": _NEVER},
        "a limit on a new text's rows": {"NEW_TEXT_ROWS": _NEVER},
        "counting a new text more than once": {"NEW_TEXT_ROWS": 1},
    },
    repeated_sets: {"calibrating whole sets": {"WHOLE_SET_PRIOR": _NEVER}},
    standard_messages: {"learning their codes": {"STANDARD_MESSAGE_ROWS": _NEVER}},
    rare_labels: {
        "a threshold for F1": {"RARE_SHARE": 0},
        "smoothing F1": {"CUT_SPREAD": 1e-6},
        "testing the cut against chance": {"SIGNIFICANCE": -_NEVER},
    },
    numbers: {
        "guided regularisation": {"NUMBER_GUIDE_SHARE": 0},
        "blending the guide": {"NUMBER_BLEND": 0},
        "a smaller C": {"NUMBER_COST": 1},
        "the text's length": {"LENGTH_SHARE": 0},
        "scaling short columns": {"SHORT_COLUMN_POWER": 0},
        "stretching the scores": {"STRETCH_PRIOR": _NEVER},
        "spreads by size": {"MOST_SPREADS": 1},
    },
    tables: {
        "a smaller share for cells": {"CELL_SHARE": 1},
        "bends in a number": {"NUMBER_KNOTS": 2},
        "stopping short of a number's ends": {"NUMBER_TAIL": 0},
        "dropping categories of one row": {"FEWEST_ROWS": 1},
    },
    encoder: {
        "the words": {"ENCODER_MIXES": (1,)},
        "choosing the mix": {"ENCODER_MIXES": (constants.LIKELY_ENCODER_MIX,)},
        "a prior on the mix": {"ENCODER_MIX_PRIOR": 0},
    },
    score_intervals: {
        "what the last fifth teaches": {"_ERROR_DECAY": 0},
        "shared training rows": {"_SHARED_TRAINING": 0},
        "stratifying": {"_STRATIFYING": 0},
        "luck in training a number": {"TRAINING_VARIANCE": 0},
    },
}


def main(run: Run) -> None:
    """Rows: a suite's name and then the trick's, such as `numbers stretching`."""
    for suite, tricks in TRICKS.items():
        wanted = [name for name in tricks if run.wants(f"{suite.__name__} {name}")]
        if not wanted or (suite is encoder and not find_spec("sentence_transformers")):
            continue
        usual = suite(run.data)
        header(suite.__name__.replace("_", " ").capitalize(), *usual)
        row("with every trick", *(f"{value:.2f}" for value in usual.values()))
        for name in wanted:
            with patch.multiple(
                intervals if suite is score_intervals else constants, **tricks[name]
            ):
                without = suite(run.data)
            row(f"without {name}", *(f"{without[key] - usual[key]:+.2f}" for key in usual))
        print()
