from itertools import pairwise
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docterm


@pytest.mark.parametrize("scoring", ["bm25", "cosine", "lsa"])
def test_a_saved_index_finds_what_the_file_does(cli, scoring):
    texts = pd.read_csv("tickets.csv").text
    expected = docterm.Index(scoring).fit(texts).search(["parcel", "invoice"], 3)
    found = cli(f"search tickets.csv parcel invoice -k 3 --json --scoring {scoring}").json
    assert [hit["row"] for hit in found] == expected.document.tolist()
    assert [hit["rank"] for hit in found] == [1, 2, 3] * 2
    cli(f"search tickets.csv --save-index index.docterm --scoring {scoring}")
    Path("queries.txt").write_text("parcel\ninvoice\n")
    assert cli("search index.docterm --queries queries.txt -k 3 --json").json == found
    assert found[0]["snippet"] in cli("search index.docterm parcel").out


def test_no_hits_and_no_texts(cli):
    result = cli("search tickets.csv zzzq --json")
    assert result.json == []
    assert "No hits" in result.err
    docterm.Index().fit(["one", "two"]).save("bare.docterm")
    assert "row 1" in cli("search bare.docterm two").out


def test_duplicates_are_marked_or_dropped(cli):
    Path("rows.csv").write_text("id,text\n1,Lost card\n2,\n3,other\n4,Lost  card\n5,\n")
    rows = cli("duplicates rows.csv --json").json
    assert [row["group"] for row in rows] == [0, 1, 2, 0, 3]
    assert [row["id"] for row in rows if row["is_repeat"]] == ["4"]
    assert cli("duplicates rows.csv --drop").out == "id,text\n1,Lost card\n2,\n3,other\n5,\n"


def test_match_keeps_both_sides_and_unmatched_rows(cli):
    Path("a.csv").write_text("name,row\nAcme Ltd,x\nZzz,y\nGlobex,z\n")
    Path("b.csv").write_text("id,firm\n7,Globex Corp\n8,ACME Limited\n9,Acme Ltd.\n")
    rows = cli("match a.csv b.csv --text name --right-text firm -k 2 --json").json
    pairs = [(row["left_name"], row["right_id"]) for row in rows]
    assert pairs == [("Acme Ltd", "9"), ("Acme Ltd", "8"), ("Zzz", None), ("Globex", "7")]
    assert 1 >= rows[0]["score"] > rows[1]["score"] > 0


def test_rows_can_be_dropped_from_a_column_of_views(cli):
    pq.write_table(pa.table({"text": pa.array(["a b", "a b"], pa.string_view())}), "views.parquet")
    assert cli("duplicates views.parquet --drop").out == "text\na b\n"


def kept(cli, texts, options=""):
    pq.write_table(pa.table({"text": texts}), "rows.parquet")
    return [row["text"] for row in cli(f"duplicates rows.parquet --drop --json {options}").json]


def test_only_exact_copies_are_dropped(cli):
    said = "I would {}recommend this hotel to anyone who wants a quiet room close to the old town"
    texts = ["balance -50", "balance +50", "ok :)", "ok :(", said.format(""), said.format("not ")]
    assert kept(cli, [*texts, "balance  -50 ", "Balance -50"]) == [*texts, "Balance -50"]
    assert kept(cli, texts, "--min-score 0.9") == texts[:-1]


@pytest.mark.parametrize("by", ["words", "spelling"])
def test_no_row_is_dropped_through_a_chain(cli, by):
    words = [f"{n * 7919 % 9973:x}" for n in range(230)]
    chain = [" ".join(words[at : at + 30]) for at in range(200)]
    assert kept(cli, chain, f"--by {by}") == chain
    left = [chain.index(text) for text in kept(cli, chain, f"--by {by} --min-score 0.9")]
    steps = {after - before for before, after in pairwise([*left, 200])}
    assert len(left) < 100
    assert max(steps) <= 5  # texts further apart score under 0.9


def test_names_are_grouped_by_spelling(cli):
    Path("firms.csv").write_text("name\nAcme Trading Ltd\nGlobex\nACME Tradng Ltd.\n")
    rows = cli("duplicates firms.csv --by spelling --json").json
    assert [row["group"] for row in rows] == [0, 1, 0]
    assert "--by" in cli("duplicates firms.csv --by sound", status=1).err


def test_hits_in_a_folder_name_their_files(cli):
    Path("notes").mkdir()
    for name, text in {"a.txt": "lost parcel", "b.txt": "wrong invoice"}.items():
        Path("notes", name).write_text(text)
    cli("search notes --save-index notes.docterm")
    for data in ("notes", "notes.docterm"):
        assert [hit["file"] for hit in cli(f"search {data} invoice --json").json] == ["b.txt"]
        assert "b.txt" in cli(f"search {data} invoice").out
