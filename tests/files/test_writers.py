import codecs
import csv
import datetime
import gzip
import json
import sys
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docterm.files import excel_writer
from docterm.files.dataset import read, read_table
from docterm.files.paths import check_outputs
from docterm.files.writers import table_writer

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
            check_outputs([tmp_path / name], [path])
    check_outputs([tmp_path / "new.csv", None], [path])


def test_a_late_accent_brings_the_byte_order_mark(tmp_path):
    plain = pa.table({"text": [f"row {n} " * 100 for n in range(10_000)]})
    path = written(tmp_path / "a.csv", plain, pa.table({"text": ["é"]}), plain[:1])
    assert path.read_bytes().startswith(codecs.BOM_UTF8 + b"text\n")
    texts = plain["text"].to_pylist()
    assert [row[0] for row in csv_rows(path)] == ["text", *texts, "é", texts[0]]


def test_a_csv_cell_changes_only_if_it_could_run(save, tmp_path):
    safe = ["@alice", "+44 20 7946 0958", "-$5.00", "- milk", "a=b(c)"]
    risky = ["=1", "@SUM(A1)", "-2+3|x", "+[a]", "\t\\b"]
    table = read_table(
        save("in.csv", "\n".join(["text,,text", *(f"a,b,{c}" for c in safe + risky)]))
    )
    notes = []
    with table_writer(tmp_path / "out.csv", note=notes.append) as write:
        write(table)
    header, *found = csv_rows(tmp_path / "out.csv")
    assert header == ["text", "", "text"]
    assert [row[2] for row in found] == safe + [f"'{cell}" for cell in risky]
    assert "5 cell(s)" in notes[0]


def test_json_comes_back_digit_for_digit(save, tmp_path):
    lines = (
        '{"id": 12345678901234567891, "a": {"b": 1.10, "c": {}}, "a.b": 5, "v": [1,{"x":2}]}\n'
        '{"id": "x", "a": true, "v": null}\n'
        "{}\n"
    )
    assert written(tmp_path / "out.jsonl", read_table(save("a.jsonl", lines))).read_text() == lines


def test_json_values_get_their_types_in_parquet(save, tmp_path):
    records = [
        {"n": 2**62, "x": 1, "ok": True, "tags": ["a"], "huge": 2**64, "mixed": "a"},
        {"n": None, "x": 0.5, "ok": False, "tags": [], "huge": 1, "mixed": 5},
    ]
    table = read_table(save("a.json", json.dumps(records)))
    as_text = [{**r, "huge": str(r["huge"]), "mixed": str(r["mixed"])} for r in records]
    assert pq.read_table(written(tmp_path / "a.parquet", table)).to_pylist() == as_text


def test_a_long_float_keeps_its_digits(tmp_path):
    found = csv_rows(written(tmp_path / "a.csv", pa.table({"x": [12345678901.0, -1.5e17, 1e300]})))
    assert found[1:] == [["12345678901"], ["-150000000000000000"], ["1e+300"]]


def test_a_workbook_holds_texts_as_texts_and_numbers_exactly(tmp_path):
    texts = ["=1+1", "007", "https://example.com", " <r>a</r> ", "<r>b</r>", "{=A1}"]
    numbers, ids = [0.1 + 0.2] * 6, [1, 2**62] * 3
    days = [datetime.datetime(2020, 1, 2, 3, 4)] * 6
    path = written(tmp_path / "a.xlsx", pa.table({"=t": texts, "x": numbers, "n": ids, "d": days}))
    columns = list(openpyxl.load_workbook(path).active.columns)
    assert {cell.data_type for cell in columns[0]} == {"s"}
    found = [[cell.value for cell in column[1:]] for column in columns]
    assert found == [texts, numbers, [1, str(2**62)] * 3, days]


@pytest.mark.parametrize("texts", [["a"] * 5, ["😀" * 16_384]])
def test_a_table_past_the_limits_of_excel_is_refused(tmp_path, monkeypatch, texts):
    monkeypatch.setattr(excel_writer, "MOST_ROWS", 5)
    with pytest.raises(ValueError, match="Excel sheet holds at most"):
        written(tmp_path / "a.xlsx", pa.table({"text": texts}))
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/fd")
def test_an_open_descriptor_is_appended_to(save):
    with save("log.csv", "earlier\n").open("a") as log:
        written(f"/dev/fd/{log.fileno()}", pa.table({"text": ["é"]}))
    assert Path(log.name).read_text("utf-8") == "earlier\ntext\né\n"


def test_small_decimals_keep_their_digits_and_durations_their_unit(tmp_path):
    columns = {
        "rate": [Decimal("0.00000001"), None],
        "wait": pa.array([90, None], pa.duration("s")),
    }
    with table_writer(tmp_path / "a.csv") as write:
        write(pa.table(columns))
    assert (tmp_path / "a.csv").read_text() == "rate,wait\n0.00000001,90 s\n,\n"


def test_numbers_from_a_csv_are_number_cells_where_no_digit_changes(save, tmp_path):
    lines = [
        "text,price,zip,card,2026",
        "12,2.50,02134,4111111111111111,1",
        "a b,-40,10001,12,2",
        "c d,unknown,10002,13,",
    ]
    path = written(tmp_path / "a.xlsx", read_table(save("a.csv", "\n".join(lines))))
    sheet = openpyxl.load_workbook(path).active
    assert list(sheet.values) == [
        ("text", "price", "zip", "card", "2026"),
        ("12", 2.5, "02134", "4111111111111111", 1),
        ("a b", -40, "10001", "12", 2),
        ("c d", "unknown", "10002", "13", None),
    ]
    assert sheet["B2"].number_format == "0.00"
