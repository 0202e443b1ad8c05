"""The model on hard labels, numbers and tables: its figures beside the peers'."""

import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.pipeline import make_pipeline

from benchmarks.harness import Run, duration, header, ratio, row
from benchmarks.training import recipe_b
from docterm import TextClassifier, TextRegressor

_MANY_CLASSES, _RARE_LABELS = 1000, 8
# Each prints the bytes of its text. They run in new processes, whose peak memory is their own.
_MADE_UP = """
random = np.random.default_rng(0)
words = np.array(["".join(w) for w in random.choice(list("abcdefghijklmnopqrst"), (50_000, 7))])
labels = np.arange(200_000) % 10_000
own = labels[:, None] * 3 + random.integers(3, size=(200_000, 2))
texts = [" ".join(r) for r in words[np.c_[own, 30_000 + random.zipf(1.2, (200_000, 6)) % 20_000]]]
"""
# Each copy of a review has its words in another order, so that it brings new pairs of them.
_REVIEWS = """
table, random, texts = pd.read_parquet(sys.argv[1]), np.random.default_rng(0), []
while sum(map(len, texts)) < 260e6:
    texts += [" ".join(random.permutation(t.split())) if texts else t for t in table.text]
labels = np.resize(table.label.to_numpy(), len(texts))
del table
"""
_MEASURED = """
import sys, time, numpy as np, pandas as pd, psutil, docterm
{}
docterm.TextClassifier().fit(["good", "bad"], [1, 0])
open("/proc/self/clear_refs", "w").write("5")  # forget the peak so far
before, start = psutil.Process().memory_info().rss, time.perf_counter()
docterm.TextClassifier().fit(texts, labels)
peak = 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
print(sum(map(len, texts)), before, peak, time.perf_counter() - start)
"""


def main(run: Run) -> None:
    frames = {p.stem: pd.read_parquet(p) for p in run.files() if p.suffix == ".parquet"}
    sets = {
        name: (frame[frame.split == "train"], frame[frame.split == "test"])
        for name, frame in frames.items()
        if {"text", "label", "split"} <= set(frame)
    }
    numeric = {name for name, (train, _) in sets.items() if train.label.dtype.kind == "f"}
    listed = {name for name, (train, _) in sets.items() if np.ndim(train.label.iloc[0])}
    single = [name for name in sets if name not in numeric | listed]
    header("Many classes", "Accuracy", "napkinXC's", "Fit", "× napkinXC", "File")
    for name in single:
        if run.wants(name) and sets[name][0].label.nunique() >= _MANY_CLASSES:
            _many_classes(run, name, *sets[name])
    print()
    header("Rare labels, mean F1", "docterm", "Its best cut in hindsight", "Balanced regression")
    for name in filter(run.wants, sorted(listed)):
        _rare_labels(name, *sets[name])
    print()
    header("Numbers", "R²", "scikit-learn's", "90% intervals cover", "Fit", "× Ridge")
    for name in filter(run.wants, sorted(numeric)):
        _numbers(run, name, *sets[name])
    print()
    header("Familiarity", "Off-topic texts admitted", "By confidence")
    if {"banking77", "trec"} <= set(sets) and run.wants("familiarity"):
        _familiarity(*sets["banking77"], sets["trec"][0].text)
    print()
    header("Memory of fit", "Text", "Peak", "Above the text", "Time")
    if run.wants("memory"):
        _memory("10,000 classes, 200,000 made-up rows", _MADE_UP, "")
        _memory(f"{run.files()[0].stem}, repeated in other orders", _REVIEWS, run.files()[0])


def _many_classes(run: Run, name: str, train: Any, test: Any) -> None:
    from napkinxc.models import PLT

    texts, labels = train.text.tolist(), train.label.tolist()
    classes, codes = np.unique(labels, return_inverse=True)
    ours, features = TextClassifier().fit(texts, labels), recipe_b("passthrough")
    with tempfile.TemporaryDirectory() as folder:
        theirs, lists = PLT(folder, threads=2), codes[:, None].tolist()
        fit, peer = run.medians(
            lambda: ours.fit(texts, labels),
            lambda: theirs.fit(features.fit_transform(texts), lists),
        )
        first = classes[[own[0] for own in theirs.predict(features.transform(test.text), top_k=1)]]
        ours.save(Path(folder, "model"))
        size = Path(folder, "model").stat().st_size
    scores = ours.score(test.text, test.label), np.mean(first == test.label)
    shown = (f"{100 * score:.2f}" for score in scores)
    row(name, *shown, duration(fit), ratio(peer, fit), f"{size / 1e6:.1f} MB")


def _rare_labels(name: str, train: Any, test: Any) -> None:
    """Labels of 0.5% to 5% of the rows, evenly by size, each against the rest."""
    sizes = Counter(label for labels in train.label for label in labels).most_common()
    rare = [label for label, size in sizes if 0.005 <= size / len(train) <= 0.05]
    peer = make_pipeline(TfidfVectorizer(), LogisticRegression(class_weight="balanced"))
    figures = []
    for label in rare[:: -(-len(rare) // _RARE_LABELS)]:
        known, truth = ([label in labels for labels in part.label] for part in (train, test))
        scores = TextClassifier().fit(train.text, known).decision_function(test.text)
        precision, recall, _ = precision_recall_curve(truth, scores)
        best = (2 * precision * recall / (precision + recall + 1e-12)).max()
        theirs = f1_score(truth, peer.fit(train.text, known).predict(test.text))
        figures.append((f1_score(truth, scores > 0), best, theirs))
    means = (f"{100 * statistics.mean(each):.1f}" for each in zip(*figures, strict=True))
    row(f"{name}, {len(figures)} labels", *means)


def _numbers(run: Run, name: str, train: Any, test: Any) -> None:
    texts, values, ridge = train.text.tolist(), train.label.to_numpy(), recipe_b(Ridge())
    ours = TextRegressor().fit(texts, values)
    fit, peer = run.medians(lambda: ours.fit(texts, values), lambda: ridge.fit(texts, values))
    usual = make_pipeline(TfidfVectorizer(), Ridge()).fit(texts, values)
    r2, covered = _regression_figures(ours, test.text, test.label)
    theirs = f"{usual.score(test.text, test.label):.3f}"
    row(name, r2, theirs, covered, duration(fit), ratio(peer, fit))
    if len(columns := train.columns.drop(["label", "split"])) > 1:
        (fit,) = run.medians(lambda: ours.fit(train[columns], values))
        r2, covered = _regression_figures(ours, test[columns], test.label)
        row(f"{name}, with its columns", r2, "", covered, duration(fit), "")


def _regression_figures(model: TextRegressor, X: Any, truth: Any) -> tuple[str, str]:
    return f"{model.score(X, truth):.3f}", f"{truth.between(*model.predict_interval(X)).mean():.1%}"


def _familiarity(train: Any, test: Any, others: Any) -> None:
    """While 95% of the test texts are kept."""
    model = TextClassifier().fit(train.text, train.label)
    own, foreign = (model.classify(texts).to_pandas() for texts in (test.text, others))
    shares = (
        (foreign[by] >= own[by].quantile(0.05)).mean() for by in ("familiarity", "confidence")
    )
    row("trec, on a model of banking77", *(f"{share:.1%}" for share in shares))


def _memory(name: str, preparation: str, path: object) -> None:
    command = [sys.executable, "-c", _MEASURED.format(preparation), str(path)]
    text, before, peak, seconds = map(float, subprocess.check_output(command).split())
    above = f"{(peak - before) / text:.1f}× the text"
    row(name, f"{text / 1e6:.0f} MB", f"{peak / 1e9:.2f} GB", above, duration(seconds))
