"""Topics and contrasts: how well topics agree with the labels, and times beside scikit-learn's."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

from benchmarks.harness import Run, duration, header, ratio, row
from docterm import contrast, topics

_LABELLED = ("stackoverflow", "banking77", "ag_news_7600", "ru_intents", "zh_shopping")
_TIMED_TOPICS = 20
_SEEDS = range(3)


def main(run: Run) -> None:
    header("NMI, %", "Classes", "k-means", "LSA and k-means", "Given k", "No k", "k chosen")
    for name in _LABELLED:
        if run.wants(f"{name}, NMI") and (data := _labelled(run, name)):
            _agreement(name, *data)
    print()
    header("Work", "Rows", "scikit-learn", "docterm", "Ratio", "Over a tenth of the rows")
    if data := _labelled(run, "imdb"):
        _times(run, *data)
    print()
    header("Contrast", "Groups", "4 groups", "1,000 groups", "Ratio")
    for name in ("stackoverflow", "banking77", "ag_news_7600", "naics", "imdb"):
        if run.wants(f"{name}, groups") and (data := _labelled(run, name)):
            _many_groups(run, name, *data)


def _labelled(run: Run, name: str) -> tuple[list[str], Any] | None:
    """In a shuffled order, so that the first rows are a sample."""
    if not (path := run.data / f"{name}.parquet").exists():
        return None
    table = pq.read_table(path)
    table = table.take(np.random.default_rng(0).permutation(len(table)))
    return table["text"].to_pylist(), np.array(table["label"].to_pylist())


def _agreement(name: str, texts: list[str], labels: Any) -> None:
    """docterm's figures are means over three seeds."""

    def nmi(*found: Any) -> str:
        return f"{100 * np.mean([normalized_mutual_info_score(labels, f) for f in found]):.1f}"

    k = len(set(labels))
    peers = [nmi(_recipe(texts, k, with_lsa)) for with_lsa in (False, True)]
    given, chosen = ([topics(texts, n, seed).topic for seed in _SEEDS] for n in (k, None))
    row(name, k, *peers, nmi(*given), nmi(*chosen), ", ".join(str(f.max() + 1) for f in chosen))


def _recipe(texts: list[str], k: int, with_lsa: bool) -> Any:
    options = {"stop_words": "english", "min_df": 2, "max_df": 0.5, "sublinear_tf": True}
    rows = TfidfVectorizer(**options).fit_transform(texts)
    if with_lsa:
        rows = normalize(TruncatedSVD(100, random_state=0).fit_transform(rows))
    return KMeans(k, random_state=0).fit_predict(rows)


def _times(run: Run, texts: list[str], labels: Any) -> None:
    for rows in (len(texts) // 2, len(texts)):
        if run.wants("imdb, topics"):
            whole, tenth = texts[:rows], texts[: rows // 10]
            topics(tenth, _TIMED_TOPICS)
            theirs, ours, small = run.medians(
                lambda whole=whole: _recipe(whole, _TIMED_TOPICS, with_lsa=True),
                lambda whole=whole: topics(whole, _TIMED_TOPICS),
                lambda tenth=tenth: topics(tenth, _TIMED_TOPICS),
            )
            times = duration(theirs), duration(ours), ratio(theirs, ours), ratio(ours, small)
            row("imdb, topics", f"{rows:,}", *times)
    if run.wants("imdb, contrast"):
        tenth = texts[: len(texts) // 10], labels[: len(texts) // 10]
        contrast(*tenth)
        ours, small = run.medians(lambda: contrast(texts, labels), lambda: contrast(*tenth))
        row("imdb, contrast", f"{len(texts):,}", "", duration(ours), "", ratio(ours, small))


def _many_groups(run: Run, name: str, texts: list[str], labels: Any) -> None:
    """The rows are cut into equal groups: as shuffled, and in the order of their labels."""
    by_label = labels.argsort(kind="stable").argsort()
    for kind, places in (("random", np.arange(len(texts))), ("by label", by_label)):
        calls = [partial(contrast, texts, places * count // len(texts)) for count in (4, 1000)]
        calls[0]()
        few, many = run.medians(*calls)
        row(name, kind, duration(few), duration(many), ratio(many, few))
