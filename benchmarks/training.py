"""The default classifier's accuracy and speed, against recipe B in scikit-learn and fastText."""

import re
import statistics
import tempfile
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks.harness import Run, duration, header, ratio, row
from docterm import TextClassifier
from docterm.files.dataset import open_dataset
from docterm.model.scores.metrics import calibration_error

_MOST_CLASSES = 200  # above this, recipe B takes many minutes for single-label data
Split = tuple[list[str], list[Any]]


def main(run: Run) -> None:
    sets = {path.stem: splits(path) for path in run.files() if run.wants(path.stem)}
    single = {name: s for name, s in sets.items() if s and not isinstance(s[0][1][0], list)}
    header(
        "Set", "Accuracy", "B's", "ECE", "Fit", "× B", "× fastText", "Predict, × B", "One text, × B"
    )
    results = [
        _single_label(run, name, *s)
        for name, s in single.items()
        if len(set(s[0][1])) <= _MOST_CLASSES
    ]
    if results:
        ours, theirs, *ratios = zip(*results, strict=True)
        means = (f"{statistics.geometric_mean(each):.1f}×" for each in ratios)
        row("mean", f"{np.mean(ours):.2f}", f"{np.mean(theirs):.2f}", "", "", *means)
    print()
    header("Multi-label set", "Micro-F1", "Precision at 1", "Fit", "× B")
    for name, parts in sets.items():
        if parts and name not in single:
            _multi_label(run, name, *parts)


def recipe_b(classifier: Any) -> Any:
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    scales = dict.fromkeys(("words", "letters"), 0.5**0.5)
    blocks = FeatureUnion([("words", words), ("letters", letters)], transformer_weights=scales)
    return make_pipeline(blocks, classifier)


def splits(path: Path) -> tuple[Split, Split] | None:
    """By the file's own `split` column, or else with every fifth row held out."""
    data = open_dataset(path).load()
    if data.label is None:
        return None
    texts, labels = data.text.to_pylist(), data.label.to_pylist()
    parts = ["train" if row % 5 else "test" for row in range(len(texts))]
    if "split" in data.table.column_names:
        parts = data.table["split"].to_pylist()
    train, test = (
        [i for i, part in enumerate(parts) if part == name and labels[i]]
        for name in ("train", "test")
    )
    return tuple(
        ([texts[i] or "" for i in rows], [labels[i] for i in rows]) for rows in (train, test)
    )


def _single_label(run: Run, name: str, train: Split, test: Split) -> tuple[float, ...]:
    ours, theirs = TextClassifier().fit(*train), recipe_b(LinearSVC())
    with tempfile.NamedTemporaryFile("w", suffix=".txt", encoding="utf-8") as file:
        fit_fasttext = fasttext_trainer(file, *train)
        fit, fit_b, fit_fast = run.medians(
            lambda: ours.fit(*train), lambda: theirs.fit(*train), fit_fasttext
        )
    (texts, labels), predicted = test, {}
    batch, batch_b = run.medians(
        *(lambda m=m: predicted.update({m: m.predict(texts)}) for m in (ours, theirs))
    )
    one, one_b = run.medians(
        *(lambda m=m: [m.predict([t]) for t in texts[:100]] for m in (ours, theirs))
    )
    is_right, is_right_b = (predicted[model] == np.array(labels) for model in (ours, theirs))
    error = calibration_error(ours.predict_proba(texts).max(1), is_right)
    scores = 100 * is_right.mean(), 100 * is_right_b.mean()
    ratios = fit_b / fit, fit_fast / fit, batch_b / batch, one_b / one
    row(
        name,
        *(f"{s:.2f}" for s in scores),
        f"{error:.3f}",
        duration(fit),
        *(f"{r:.1f}×" for r in ratios),
    )
    return *scores, *ratios


def cleaned(text: str) -> str:
    """As fastText wants it: in lower case, with punctuation split off."""
    return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))


def fasttext_trainer(file: Any, texts: list[str], labels: list[str], epochs: int = 25) -> Any:
    """Writing its input file is not timed."""
    numbers = {label: number for number, label in enumerate(set(labels))}
    for index in np.random.default_rng(0).permutation(len(texts)):
        print(f"__label__{numbers[labels[index]]}", cleaned(texts[index]), file=file)
    file.flush()
    options = {"wordNgrams": 2, "epoch": epochs, "lr": 1.0 if len(numbers) > 10 else 0.5}
    return lambda: fasttext.train_supervised(file.name, thread=2, verbose=0, **options)


def _multi_label(run: Run, name: str, train: Split, test: Split) -> None:
    ours, theirs = TextClassifier().fit(*train), recipe_b(OneVsRestClassifier(LinearSVC()))
    binarizer = MultiLabelBinarizer().fit(train[1] + test[1])
    targets = binarizer.transform(train[1])
    fit, fit_b = run.medians(lambda: ours.fit(*train), lambda: theirs.fit(train[0], targets))
    f1 = f1_score(*map(binarizer.transform, (test[1], ours.predict(test[0]))), average="micro")
    first = ours.classes_[ours.predict_proba(test[0]).argmax(1)]
    precision = np.mean([label in labels for label, labels in zip(first, test[1], strict=True)])
    row(name, f"{100 * f1:.2f}", f"{100 * precision:.2f}", duration(fit), ratio(fit_b, fit))
