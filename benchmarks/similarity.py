"""Top-k products, search, matching and near-duplicates, against their peers on two threads."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bm25s
import numba
import numpy as np
import pyarrow.parquet as pq
import Stemmer
import tantivy
from sklearn.metrics.cluster import pair_confusion_matrix
from sparse_dot_topn import sp_matmul_topn

import docterm
from benchmarks.harness import Run, duration, header, ratio, row, texts_of
from docterm.similarity.repeats import different_texts

THREADS = min(2, numba.config.NUMBA_NUM_THREADS)
K = 10
ENGLISH = {"stem": "english", "stop_words": "english"}
_NAME_QUERIES = 50_000
_DRAWN_QUERIES, _QUERY_WORDS = 1000, 8


def main(run: Run) -> None:
    header("Work", "Peer", "Peer's time", "docterm", "Ratio")
    _place_names(run)
    for name, documents, queries in _search_corpora(run):
        _building(run, name, documents)
        _searching(run, f"{name}, BM25 queries", documents, queries, None)
        _searching(run, f"{name}, BM25 queries, stop words", documents, queries, "english")
    print()
    header("nDCG@10", "bm25s", "bm25", "cosine", "lsa")
    for name in ("scifact", "cranfield"):
        if (run.data / name).is_dir():
            _relevance(run, name, {})
            _relevance(run, name, ENGLISH)
    print()
    header("Matching", "Rows", "Time", "Top-1 accuracy")
    _abt_buy(run)
    print()
    header("Near-duplicates", "Documents", "Time", "Groups", "Largest")
    for name, texts in _duplicate_corpora(run):
        sizes = np.bincount(docterm.duplicates(texts, n_jobs=THREADS))
        (seconds,) = run.medians(lambda texts=texts: docterm.duplicates(texts, n_jobs=THREADS))
        row(name, f"{len(texts):,}", duration(seconds), f"{len(sizes):,}", f"{sizes.max():,}")
    print()
    header("Names", "Rows", "Time", "Pairwise precision", "Recall", "F1")
    _applicants(run)
    print()
    header("Rows against themselves", "2,000", "20,000", "Growth")
    _repeated_rows(run)
    print()
    header("Different texts, one thread", "Documents", "Time")
    _different_texts(run)


def _compare(
    run: Run, name: str, peer: str, theirs: Callable[[], Any], ours: Callable[[], Any]
) -> None:
    ours()
    peer_seconds, seconds = run.medians(theirs, ours)
    row(name, peer, duration(peer_seconds), duration(seconds), ratio(peer_seconds, seconds))


def _place_names(run: Run) -> None:
    path = run.data / "names" / "places.parquet"
    rows = {"places, top 10": None, "places, top 10, min_score=0.8": 0.8}
    if not path.exists() or not any(map(run.wants, rows)):
        return
    vectorizer = docterm.TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))
    B = vectorizer.fit_transform(_column(path, "text"))
    A, transposed = B[np.random.default_rng(0).permutation(B.shape[0])[:_NAME_QUERIES]], B.T.tocsr()
    for name in filter(run.wants, rows):
        least = rows[name]
        _compare(
            run,
            name,
            "sparse_dot_topn",
            lambda least=least: sp_matmul_topn(A, transposed, K, least, n_threads=THREADS),
            lambda least=least: docterm.top_k(A, B, K, least or 0, THREADS),
        )


def _search_corpora(run: Run) -> Iterator[tuple[str, list[str], list[str]]]:
    if (folder := run.data / "scifact").is_dir():
        yield "scifact", _documents(folder), _column(folder / "queries.parquet", "text")
    for path in run.files()[:1]:
        texts = texts_of(path)
        # It has no queries of its own, so some documents' opening words stand in.
        drawn = np.random.default_rng(0).integers(len(texts), size=_DRAWN_QUERIES)
        yield path.stem, texts, [" ".join(texts[at].split()[:_QUERY_WORDS]) for at in drawn]


def _building(run: Run, name: str, documents: list[str]) -> None:
    for peer, build in (("bm25s", _bm25s_index), ("Tantivy", _tantivy_index)):
        if run.wants(label := f"{name}, building the index, {peer}"):
            build(documents[:100])
            _compare(
                run,
                label.removesuffix(f", {peer}"),
                peer,
                lambda build=build: build(documents),
                lambda: docterm.Index(n_jobs=THREADS).fit(documents),
            )


def _searching(
    run: Run, name: str, documents: list[str], queries: list[str], stop_words: str | None
) -> None:
    if not run.wants(name):
        return
    peer = _bm25s_index(documents, stop_words=stop_words)
    index = docterm.Index(stop_words=stop_words, n_jobs=THREADS).fit(documents)

    def theirs() -> Any:
        return _bm25s_search(peer, queries, stop_words=stop_words)

    theirs()
    _compare(run, name, "bm25s", theirs, lambda: index.search(queries, K))


def _bm25s_tokens(texts: list[str], stop_words: str | None = None, stem: str | None = None) -> Any:
    stemmer = Stemmer.Stemmer(stem) if stem else None
    return bm25s.tokenize(texts, stopwords=stop_words, stemmer=stemmer, show_progress=False)


def _bm25s_index(documents: list[str], **options: Any) -> Any:
    index = bm25s.BM25(backend="numba")
    index.index(_bm25s_tokens(documents, **options), show_progress=False)
    return index


def _bm25s_search(index: Any, queries: list[str], **options: Any) -> Any:
    tokens, k = _bm25s_tokens(queries, **options), min(K, index.scores["num_docs"])
    return index.retrieve(tokens, k=k, n_threads=THREADS, show_progress=False).documents


def _tantivy_index(documents: list[str]) -> Any:
    schema = tantivy.SchemaBuilder().add_text_field("text", index_option="freq").build()
    index = tantivy.Index(schema)
    writer = index.writer(heap_size=256_000_000, num_threads=THREADS)
    for text in documents:
        writer.add_document(tantivy.Document(text=text))
    writer.commit()
    writer.wait_merging_threads()
    return index


def _relevance(run: Run, name: str, options: dict[str, Any]) -> None:
    label, folder = f"{name}, {'stems and stop words' if options else 'words'}", run.data / name
    if not run.wants(f"{label}, nDCG"):
        return
    documents, queries = _documents(folder), _column(folder / "queries.parquet", "text")
    rankings = [_bm25s_search(_bm25s_index(documents, **options), queries, **options)]
    for scoring in ("bm25", "cosine", "lsa"):
        hits = docterm.Index(scoring, **options).fit(documents).search(queries, K)
        rankings.append([hits.document[hits.query == query] for query in range(len(queries))])
    row(label, *(f"{_ndcg(folder, ranking):.3f}" for ranking in rankings))


def _ndcg(folder: Path, rankings: Any) -> float:
    gains: dict[str, dict[str, int]] = defaultdict(dict)
    for judged in pq.read_table(folder / "qrels.parquet").to_pylist():
        gains[judged["query_id"]][judged["doc_id"]] = max(judged["relevance"], 0)
    ids, scores = _column(folder / "docs.parquet", "doc_id"), []
    for query, ranking in zip(
        _column(folder / "queries.parquet", "query_id"), rankings, strict=True
    ):
        if ideal := _discounted(sorted(gains[query].values(), reverse=True)[:K]):
            scores.append(_discounted([gains[query].get(ids[at], 0) for at in ranking]) / ideal)
    return float(np.mean(scores))


def _discounted(gains: list[int]) -> float:
    return sum(gain / np.log2(rank + 2) for rank, gain in enumerate(gains))


def _abt_buy(run: Run) -> None:
    paths = {
        side: run.data / "names" / f"abt_buy_{side.lower()}.parquet" for side in ("Abt", "Buy")
    }
    for one, other in (("Abt", "Buy"), ("Buy", "Abt")):
        if not paths[one].exists() or not run.wants(name := f"{one} to {other}"):
            continue
        left, right = pq.read_table(paths[one]), pq.read_table(paths[other])
        pairs = docterm.match(left["text"], right["text"])
        expected = left["match_id"].take(pairs["left"]).to_numpy()
        correct = (expected == right["match_id"].take(pairs["right"]).to_numpy()).sum()
        (seconds,) = run.medians(lambda a=left, b=right: docterm.match(a["text"], b["text"]))
        row(name, f"{len(left):,}", duration(seconds), f"{correct / len(left):.1%}")


def _applicants(run: Run) -> None:
    path = run.data / "names" / "patent_applicants.parquet"
    for by in ("words", "spelling"):
        if not path.exists() or not run.wants(name := f"patent_applicants, by {by}"):
            continue
        names = _column(path, "text")
        pairs = pair_confusion_matrix(_column(path, "match_id"), docterm.duplicates(names, by=by))
        precision, recall = pairs[1, 1] / pairs[:, 1].sum(), pairs[1, 1] / pairs[1].sum()
        scores = precision, recall, 2 * precision * recall / (precision + recall)
        (seconds,) = run.medians(partial(docterm.duplicates, names, by=by))
        row(name, f"{len(names):,}", duration(seconds), *(f"{score:.3f}" for score in scores))


def _repeated_rows(run: Run) -> None:
    def calls(texts: list[str]) -> dict[str, Callable[[], Any]]:
        index, X = docterm.Index().fit(texts), docterm.TfidfVectorizer().fit_transform(texts)
        return {
            "match": lambda: docterm.match(texts, texts),
            "match, k=5": lambda: docterm.match(texts, texts, 5),
            "search": lambda: index.search(texts, K),
            "top_k": lambda: docterm.top_k(X, X, K),
        }

    kinds = {"equal": "Where is my card?", "templated": "Your order {} has been shipped today"}
    for kind, template in kinds.items():
        if run.wants(f"{kind} rows"):
            few, many = (calls([*map(template.format, range(n))]) for n in (2_000, 20_000))
            for call in few:
                few[call]()
                small, large = run.medians(few[call], many[call])
                row(f"{kind} rows, {call}", duration(small), duration(large), ratio(large, small))


def _different_texts(run: Run) -> None:
    for name, rows in (("banking77", 10_000), ("imdb", 25_000)):
        if (path := run.data / f"{name}.parquet").exists() and run.wants(f"{name}, different"):
            call = partial(different_texts, texts_of(path)[:rows], 1)
            call()
            row(name, f"{rows:,}", duration(*run.medians(call)))


def _duplicate_corpora(run: Run) -> Iterator[tuple[str, list[str]]]:
    for path in run.files():
        if run.wants(f"{path.stem}, duplicates"):
            yield path.stem, texts_of(path)
    template = (
        "Dear customer, your order number {} has been shipped and will arrive at your home "
        "address within three working days from now"
    )
    if run.wants("one text, duplicates"):
        yield "one text", [template] * 100_000
    if run.wants("one template, duplicates"):
        yield "one template", [template.format(number) for number in range(100_000)]


def _documents(folder: Path) -> list[str]:
    table = pq.read_table(folder / "docs.parquet").to_pylist()
    return [f"{document['title']} {document['text']}" for document in table]


def _column(path: Path, name: str) -> list[Any]:
    return pq.read_table(path)[name].to_pylist()
