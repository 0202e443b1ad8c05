import codecs
import csv
import datetime
import gzip
import json
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docterm.files.dataset import read
from docterm.files.writers import refuse_overwriting_input, table_writer

TABLE = pa.table(
    {"text": ['a "b",\nc\\', "é\t\x01", "d;e"], "label": [["x", 'y"'], None, []], "n": [1, None, 3]}
)


def written(path, *tables):
    with table_writer(path) as write:
        for table in tables:
            write(table)
    return path


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    "name", ["a.csv", "a.TSV", "a.jsonl", "a.parquet", "a.csv.gz", "a.jsonl.GZ"]
)
def test_round_trip(tmp_path, name):
    path = written(tmp_path / name, TABLE[:0], TABLE[:1], TABLE[1:])
    assert read(path).to_pydict() == TABLE.select([0, 1]).to_pydict()


def test_other_programs_read_the_output(tmp_path):
    assert pq.read_table(written(tmp_path / "a.parquet", TABLE)).to_pylist() == TABLE.to_pylist()
    lines = gzip.decompress(written(tmp_path / "a.jsonl.gz", TABLE).read_bytes()).splitlines()
    assert list(map(json.loads, lines)) == TABLE.to_pylist()
    assert (
        list(pd.read_csv(written(tmp_path / "a.csv", TABLE))["text"]) == TABLE["text"].to_pylist()
    )


def test_the_byte_order_mark_is_written_only_where_excel_needs_it(tmp_path):
    assert written(tmp_path / "a.csv", TABLE).read_bytes().startswith(codecs.BOM_UTF8 + b"text,")
    assert written(tmp_path / "a.csv", TABLE[:1]).read_bytes().startswith(b"text,")


def test_unusual_types(tmp_path):
    columns = {
        "day": [datetime.date(2020, 1, 2)],
        "bytes": [b"\xff"],
        "nested": [{"a": [float("nan")]}],
        "nan": [float("nan")],
        "whole": [1.0],
        "none": [None],
        "coded": pa.array(["a"]).dictionary_encode(),
    }
    record = json.loads(written(tmp_path / "a.jsonl", pa.table(columns)).read_text())
    assert list(record.values()) == ["2020-01-02", "/w==", {"a": [None]}, None, 1.0, None, "a"]
    assert csv_rows(written(tmp_path / "a.csv", pa.table(columns)))[1][:2] == ["2020-01-02", "/w=="]


def test_formulas_are_neutralised(tmp_path):
    risky, safe = (
        ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx"],
        ["-5", "+1.5e3", "a=b", "-", ""],
    )
    found = csv_rows(written(tmp_path / "a.csv", pa.table({"=name": risky + safe})))
    assert found == [["'=name"], *([f"'{cell}"] for cell in risky), *([cell] for cell in safe)]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_escapes_do_not_reach_a_terminal(capsys, monkeypatch, format):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with table_writer(None, format) as write:
        write(pa.table({"\x1b[2J": ["\x1b]0;title\x07 \x9b31m"]}))
    shown = capsys.readouterr().out
    assert "title" in shown
    assert not set(shown) & set("\x1b\x07\x9b")


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet"])
def test_a_failure_leaves_the_old_file(save, tmp_path, name):
    def interrupted():
        yield TABLE
        raise KeyboardInterrupt

    path = save(name, "old")
    with pytest.raises(KeyboardInterrupt), table_writer(path) as write:
        list(map(write, interrupted()))
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["a.xls", "a", "a.parquet.gz"])
def test_an_unknown_suffix_is_refused_on_entry(tmp_path, name):
    with pytest.raises(ValueError, match=r"\.jsonl"):
        written(tmp_path / name)


def test_an_input_is_not_overwritten(save, tmp_path):
    path = save("a.csv", "x")
    (tmp_path / "soft").symlink_to(path)
    (tmp_path / "hard").hardlink_to(path)
    for name in ("a.csv", "soft", "hard"):
        with pytest.raises(ValueError, match="overwrite"):
            refuse_overwriting_input(tmp_path / name, [path])
    refuse_overwriting_input(tmp_path / "new.csv", [path])
    refuse_overwriting_input(None, [path])
