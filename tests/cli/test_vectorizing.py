import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import docterm
from docterm.counts import matrix
from docterm.jobs import vectorizing


@pytest.fixture
def texts():
    return pd.read_csv("tickets.csv").text


def assert_same(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(found.toarray(), expected.toarray())


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("", {}),
        ("--ngram-range 1 2 --min-df 2", {"ngram_range": (1, 2), "min_df": 2}),
        ("--max-df 0.1 --dtype float32", {"max_df": 0.1, "dtype": np.float32}),
        ("--analyzer char_wb --ngram-range 2 3", {"analyzer": "char_wb", "ngram_range": (2, 3)}),
        ("--stop-words english --stem english", {"stop_words": "english", "stem": "english"}),
        ("--tf bm25 --idf bm25 --norm none", {"tf": "bm25", "idf": "bm25", "norm": None}),
        ("--idf none --keep-case", {"use_idf": False, "lowercase": False}),
    ],
)
def test_writes_the_librarys_matrix_and_terms(cli, tiny_reads, texts, arguments, options):
    cli(f"vectorize tickets.csv -o X.npz --save-vectorizer saved.docterm {arguments}")
    vectorizer = docterm.TfidfVectorizer(**options)
    expected = vectorizer.fit_transform(texts)
    assert_same(sparse.load_npz("X.npz"), expected)
    terms = Path("X.terms.txt").read_text("utf-8").splitlines()
    assert terms == vectorizer.get_feature_names_out().tolist()
    assert_same(docterm.load("saved.docterm").transform(texts), expected)
    cli("vectorize new_tickets.csv -o Y.npz --vectorizer saved.docterm")
    assert_same(sparse.load_npz("Y.npz"), vectorizer.transform(pd.read_csv("new_tickets.csv").text))


@pytest.mark.parametrize("idf", ["smooth", "none"])
def test_hashing_leaves_no_stale_terms(cli, texts, idf):
    cli("vectorize tickets.csv -o X.npz")
    cli(f"vectorize tickets.csv -o X.npz --n-features 64 --idf {idf} --save-vectorizer v.docterm")
    expected = docterm.TfidfVectorizer(n_features=64, use_idf=idf != "none").fit_transform(texts)
    assert_same(sparse.load_npz("X.npz"), expected)
    assert_same(docterm.load("v.docterm").transform(texts), expected)
    assert not Path("X.terms.txt").exists()


def test_indices_widen_when_the_entries_outgrow_them(cli, monkeypatch, tiny_reads, texts):
    expected = docterm.TfidfVectorizer().fit_transform(texts)
    monkeypatch.setattr(matrix, "LARGEST_SHORT_INDEX", expected.nnz - 1)
    cli("vectorize tickets.csv -o X.npz")
    with np.load("X.npz") as arrays:
        assert arrays["indices"].dtype == arrays["indptr"].dtype == np.int64
    assert_same(sparse.load_npz("X.npz"), expected)


def test_shards_replace_earlier_ones(cli, tiny_reads, texts):
    cli("vectorize tickets.csv -o shards --shard-rows 10 --format parquet")
    table, expected = pd.read_parquet("shards"), docterm.TfidfVectorizer().fit_transform(texts)
    assert table.row.tolist() == list(range(122))
    assert np.concatenate(table["values"]).tolist() == expected.data.tolist()
    assert np.concatenate(table["indices"]).tolist() == expected.indices.tolist()

    assert cli("vectorize tickets.csv -o shards --shard-rows 50 --json").json["shards"] == 3
    parts = [sparse.load_npz(path) for path in sorted(Path("shards").glob("part-*"))]
    assert [part.shape[0] for part in parts] == [50, 50, 22]
    assert_same(sparse.vstack(parts), expected)


@pytest.mark.parametrize("output", ["X.npz", "shards --shard-rows 50"])
def test_a_full_disk_leaves_the_old_output_whole(cli, folder, monkeypatch, output):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    def fail(file, *_):
        file.write(b"half")
        raise OSError(28, os.strerror(28))

    cli(f"vectorize tickets.csv -o {output}")
    before = files()
    monkeypatch.setattr(vectorizing, "write_npz", fail)
    assert "No space" in cli(f"vectorize tickets.csv --min-df 2 -o {output}", status=1).err
    assert files() == before


def test_keywords_are_the_librarys(cli, tiny_reads, texts):
    expected = docterm.TfidfVectorizer().fit(texts).keywords(texts, 3)
    cli("vectorize tickets.csv -o X.npz --save-vectorizer saved.docterm")
    for source in ("", "--vectorizer saved.docterm"):
        rows = cli(f"keywords tickets.csv -k 3 --json {source}").json
        assert [row["keywords"] for row in rows] == [[t for t, _ in own] for own in expected]
    assert cli("keywords new_tickets.csv --n-features 4096 --json").json[-1]["keywords"] == []
