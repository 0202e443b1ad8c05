"""On a local Dask cluster: vectorising beside dask-ml, and training beside one machine."""

import pickle
import time
from typing import Any

import dask.bag
import numpy as np
from dask_ml.feature_extraction import text as dask_ml
from distributed import wait

import docterm
from benchmarks.harness import Run, duration, header, ratio, row, texts_of
from benchmarks.training import splits
from docterm.cluster.scheduling import connect
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

_PARTITIONS = 8


def main(run: Run) -> None:
    texts = texts_of(run.files()[0])
    with connect("local"):
        bag = _bag(texts)
        header("Work", "dask-ml", "docterm", "Ratio")
        for name in filter(run.wants, ("HashingVectorizer", "CountVectorizer")):
            jobs = [
                lambda m=m, n=name: wait(getattr(m, n)().fit_transform(bag).persist())
                for m in (dask_ml, docterm)
            ]
            jobs[1]()
            theirs, ours = run.medians(*jobs)
            row(name, duration(theirs), duration(ours), ratio(theirs, ours))
        print()
        header("Set, sorted by label", "Accuracy", "On one machine", "Fit")
        for path in run.files():
            if (
                run.wants(path.stem)
                and (parts := splits(path))
                and len(set(map(str, parts[0][1]))) < 100
            ):
                _train(path.stem, *parts)
    if run.wants("partition"):
        _one_partition(run, texts)


def _bag(values: list[Any]) -> Any:
    bag = dask.bag.from_sequence(values, npartitions=_PARTITIONS).persist()
    wait(bag)
    return bag


def _train(name: str, train: Any, test: Any) -> None:
    order = np.argsort(train[1], kind="stable")
    texts, labels = ([column[row] for row in order] for column in train)
    bags, start = (_bag(texts), _bag(labels)), time.perf_counter()
    model = docterm.TextClassifier().fit(*bags)
    seconds = time.perf_counter() - start
    scores = (each.score(*test) for each in (model, docterm.TextClassifier().fit(texts, labels)))
    row(name, *(f"{100 * score:.2f}" for score in scores), duration(seconds))


def _one_partition(run: Run, texts: list[str]) -> None:
    """What an estimate for a large cluster starts from."""
    print()
    header(
        "One partition, one thread", "Text", "Count", "Statistics sent", "Add", "Transform", "Block"
    )
    for name, longest in (("words", 1), ("word 1-2-grams", 2)):
        vectorizer = Vectorizer.create(Settings.of(ngram_range=(1, longest), n_jobs=1))
        fitted, statistics = vectorizer.fit(texts), vectorizer.count(texts)
        block = fitted.transform(texts)
        count, add, transform = run.medians(
            lambda v=vectorizer: v.count(texts),
            lambda s=statistics: s + s,
            lambda f=fitted: f.transform(texts),
        )
        sizes = (
            sum(len(t.encode()) for t in texts),
            len(pickle.dumps(statistics)),
            len(block.data) * 12,
        )
        text, sent, made = (f"{size / 1e6:.1f} MB" for size in sizes)
        row(name, text, duration(count), sent, duration(add), duration(transform), made)
