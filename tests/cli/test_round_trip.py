"""Random tables go through `predict`, and other programs read the same cells back."""

import csv
import datetime
import json
import random
import re
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

ADDED = ("prediction", "confidence", "coverage", "familiarity")
PIECES = [*"\"',;\t\n\\|=+-@([{ é語😀\u2028\x01", "\r\n", "refund", "007", "NA", "1e5", "_x0041_"]


def text(draw):
    return "".join(draw.choices(PIECES, k=draw.randrange(8)))


def texts(draw):
    names = draw.sample(["text", "id", "a b", "é", "x,y"], 5)
    names = [name for name in names if name == "text" or draw.random() < 0.6]
    return [
        {n: "a" * (n == "text") + text(draw) for n in names} for _ in range(draw.randint(1, 30))
    ]


def json_value(draw, depth=0):
    choices = [text(draw), draw.randint(-(10**25), 10**25), draw.randint(0, 9), draw.random()]
    choices += [True, None]
    if depth < 2:
        choices.append([json_value(draw, depth + 1) for _ in range(draw.randrange(3))])
        choices.append(
            {k: json_value(draw, depth + 1) for k in draw.sample("abc", draw.randrange(3))}
        )
    return draw.choice(choices)


def own(rows):
    return [{name: cell for name, cell in row.items() if name not in ADDED} for row in rows]


@pytest.fixture(params=range(12))
def draw(request):
    return random.Random(request.param)


@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("tsv", "\t")])
def test_delimited(cli, draw, suffix, separator):
    rows = texts(draw)
    with Path(f"in.{suffix}").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    cli(f"predict model.docterm in.{suffix} -o out.{suffix}")
    runnable = re.compile(r"^(?==|[-+@\t\r].*[(|\[\\])", re.DOTALL)
    expected = [{name: runnable.sub("'", cell) for name, cell in row.items()} for row in rows]
    with Path(f"out.{suffix}").open(encoding="utf-8-sig", newline="") as file:
        assert own(csv.DictReader(file, delimiter=separator)) == expected


@pytest.mark.parametrize("suffix", ["json", "jsonl"])
def test_json(cli, draw, suffix):
    rows = [row | {k: json_value(draw) for k in draw.sample("pqr", 2)} for row in texts(draw)]
    lines = json.dumps(rows) if suffix == "json" else "\n".join(map(json.dumps, rows))
    Path(f"in.{suffix}").write_text(lines)
    cli(f"predict model.docterm in.{suffix} -o out.{suffix}")
    written = Path(f"out.{suffix}").read_text("utf-8")
    found = json.loads(written) if suffix == "json" else map(json.loads, written.splitlines())
    assert json.dumps(own(found), sort_keys=True) == json.dumps(rows, sort_keys=True)


def test_parquet(cli, draw):
    typed = {"day": datetime.date(2020, 1, 2), "sum": Decimal("1.10"), "in": {"a": [b"\xff"]}}
    table = pa.Table.from_pylist([row | typed | {"n": draw.getrandbits(63)} for row in texts(draw)])
    pq.write_table(table, "in.parquet")
    cli("predict model.docterm in.parquet -o out.parquet")
    assert pq.read_table("out.parquet").drop_columns(ADDED).equals(table)


def test_xlsx(cli, draw):
    rows = [row | {"n": draw.choice([7, 1.5e-12, True, "7"])} for row in texts(draw)]
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)
        for number, row in enumerate(cells):
            sheet.write_row(number, 0, row)
    cli("predict model.docterm in.xlsx -o out.xlsx")
    found = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()
    assert [row[: -len(ADDED)] for row in found] == cells
