import bz2
import datetime
import gzip
import io
import json
import lzma
import random
import subprocess
import sys
import unicodedata
import zipfile
from contextlib import suppress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from docterm.files import serializing
from docterm.files.cells import as_text
from docterm.files.dataset import open_dataset, read, read_table
from docterm.runtime import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ROWS = [("the soup was cold", "bad"), ("a lovely café", "good"), ("slow to serve us", "bad")]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]
COLUMNS = {"text": [text for text, _ in ROWS], "label": [label for _, label in ROWS]}
CSV = "text,label\n" + "".join(f"{text},{label}\n" for text, label in ROWS)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


def workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def old_workbook(rows):
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for number, row in enumerate(rows):
        for position, cell in enumerate(row):
            sheet.write(number, position, cell)
    book.save(out)
    return out.getvalue()


def open_document(rows, repeats=1):
    cell = '<table:table-cell table:number-columns-repeated="{}" office:value-type="string">'
    cell = cell.format(min(repeats, 16_000)) + "<text:p>{}</text:p></table:table-cell>"
    row = f'<table:table-row table:number-rows-repeated="{repeats}">{{}}</table:table-row>'
    return open_sheet("".join(row.format("".join(map(cell.format, cells))) for cells in rows))


def open_sheet(body):
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<office:body><table:table table:name="a">{body}</table:table>'
            "</office:body>",
        }
    )


SAMPLES = {
    "a.csv": CSV.encode(),
    "a.jsonl": json_lines(RECORDS).encode(),
    "a.json": json.dumps(RECORDS, indent=1).encode(),
    "a.txt": "".join(f"__label__{label} {text}\n" for text, label in ROWS).encode(),
    "a.parquet": parquet(COLUMNS),
    "a.xlsx": workbook(data=[("text", "label"), *ROWS]),
    "a.xls": old_workbook([("text", "label"), *ROWS]),
    "a.ods": open_document([("text", "label"), *ROWS]),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_plain_packed_misnamed_and_piped(save, rows, monkeypatch, name):
    content = SAMPLES[name]
    assert rows(save(name, content)) == ROWS
    assert rows(save(f"{name}.gz", gzip.compress(content))) == ROWS
    assert rows(save(f"{name}.bz2", bz2.compress(content))) == ROWS
    assert rows(save(f"{name}.xz", lzma.compress(content))) == ROWS
    assert rows(save(f"{name}.zst", pa.compress(content, "zstd", asbytes=True))) == ROWS
    assert rows(save("a.zip", zipped({f"x/{name}": content, "__MACOSX/._a": "?"}))) == ROWS
    assert rows(save("export", content)) == ROWS
    assert rows(save("wrong.csv", content)) == ROWS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    dataset = open_dataset("-")
    assert dataset.load().text.to_pylist() == dataset.load().text.to_pylist() == COLUMNS["text"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_mutated_file_gives_a_table_or_a_value_error(save, name):
    generator = random.Random(0)
    for _ in range(40):
        content = bytearray(SAMPLES[name])
        at = generator.randrange(len(content))
        content[at : at + generator.choice([0, 1, 999])] = generator.choices(b'",\n{[\0\xff a', k=2)
        with suppress(ValueError):
            read(save(name, bytes(content))).validate(full=True)


def test_reading_imports_nothing_heavy(save):
    paths = [str(save(name, content)) for name, content in SAMPLES.items()]
    script = f"""
import sys
from docterm.files.dataset import open_dataset
from docterm.files.writers import table_writer
for path in {paths!r}:
    for suffix in (".csv", ".jsonl", ".parquet"):
        with table_writer(path + suffix) as write:
            write(open_dataset(path).load().table)
assert not {{"numba", "scipy", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "document",
    [
        {"version": 1, "description": "a set", "result": {"items": RECORDS}},
        {"train": RECORDS[:2], "test": RECORDS[2:]},
        COLUMNS,
        {name: dict(enumerate(values)) for name, values in COLUMNS.items()},
        {"columns": ["text", "label"], "index": [0, 1, 2], "data": ROWS},
        {f"t{n}": record for n, record in enumerate(RECORDS)},
        [("text", "label"), *ROWS],
        ROWS,
        [{"ticket": {"body": text}, "meta": {"label": label}} for text, label in ROWS],
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_json_shapes(save, rows, document, indent):
    assert rows(save("a.json", json.dumps(document, indent=indent))) == ROWS


@pytest.mark.parametrize("last", ["", '{"text": 5, "label": NaN}'])
def test_json_values_keep_their_digits_on_both_paths(save, last):
    line = '{"text": "2020-01-01", "label": 1.10, "a": {"b": true}, "d": [{"e": 1e400}]}\n'
    table = read_table(save("a.jsonl", 2 * line + last))
    assert {name: as_text(table[name])[0].as_py() for name in table.column_names} == {
        "text": "2020-01-01",
        "label": "1.10",
        "a.b": "true",
        "d": '[{"e":1e400}]',
    }


@pytest.mark.usefixtures("small_chunks")
def test_late_keys_and_types_are_in_the_first_batch(save):
    records = [{"text": "plain"}] * 9 + [{"text": "a", "label": "x"}] * 9
    dataset = open_dataset(save("a.jsonl", json_lines([*records, {"text": "b", "label": ["y"]}])))
    assert len({batch.table.schema for batch in dataset.batches()}) == 1
    assert dataset.load().label.to_pylist() == [None] * 9 + [["x"]] * 9 + [["y"]]


def test_half_an_emoji_in_json(save, rows):
    assert rows(save("a.jsonl", '{"text": "cut \\ud83d"}\n')) == ["cut \ufffd"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b\n{"text": "c"}\n', "line 3"),
        ("a.jsonl", '{"text": "a\n{"text": "c"}\n', "line 1"),
        ("a.json", '[\n{"text": "a"},\n]', "line 3"),
        ("a.json", "[]", "no rows"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.jsonl", '{"text": "a"}\n' + '{"a":' * 50_000 + "1" + "}" * 50_000, "nested too deeply"),
        ("a.parquet", SAMPLES["a.parquet"][:-20], "damaged"),
        ("a.parquet", parquet({"text": pa.array([], pa.string())}), "no rows"),
        ("a.parquet", "Not found", "not a valid"),
        ("a.xlsx", SAMPLES["a.xlsx"][:-40], "damaged"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-9], "cut off"),
        ("a.txt", b"%PDF-1.7", "PDF"),
    ],
    ids=range(12),
)
def test_bad_files(save, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(save(name, content))


def test_missing_files(tmp_path):
    for name in ("absent.csv", "*.csv"):
        with pytest.raises(FileNotFoundError, match="Check the name"):
            read(tmp_path / name)


@pytest.mark.parametrize(
    "texts",
    [
        ["Yes, please", "No, thanks", "Well, maybe"],
        ['"Open quote', "a;b", "text", "[1] a note"],
        ["A single line, alone"],
    ],
)
def test_one_document_a_line(save, rows, texts):
    assert rows(save("a.txt", "\r\n\r\n".join(texts))) == texts


def test_fasttext_with_several_labels(save, rows):
    content = "__label__a one, two\nunlabelled\nthree __label__a __label__b\n"
    expected = [("one, two", ["a"]), ("unlabelled", None), ("three", ["a", "b"])]
    assert rows(save("a.txt", content)) == expected


def test_a_workbook_with_notes_titles_and_numbers(save):
    data = [["Survey"], [], [None, "Review", "Class"], [None, "fine", 1], [], [None, 7, 2.0]]
    dataset = open_dataset(save("a.xlsx", workbook(notes=[["About this file"]] * 9, data=data)))
    loaded = dataset.load()
    assert (loaded.text.to_pylist(), loaded.label.to_pylist()) == (["fine", "7"], ["1", "2"])
    assert "'notes'" in dataset.notes[0]
    assert "Survey" in dataset.notes[1]


def test_a_huge_row_group_comes_in_batches(save):
    path = save("a.parquet", parquet({"text": ["word " * 200] * 20_000, "n": range(20_000)}))
    batches = list(open_dataset(path).batches())
    assert len(batches) > 3
    assert [batch.first_row for batch in batches] == [b.table["n"][0].as_py() for b in batches]


def test_a_folder_of_documents(save, rows, tmp_path):
    for name in ("bad/1.txt", "good/deep/2", "good/.DS_Store", ".git/x", "good/a.png", "index.csv"):
        save(name, "two\nlines")
    assert rows(tmp_path) == [("two\nlines", "bad"), ("two\nlines", "good")]


def test_shards_with_other_orders_spellings_and_types(save, rows, tmp_path):
    save("1.csv", "text,label\none,1\n")
    save("2.csv", "Label;Text\n2;two\n")
    save("3.parquet", parquet({"label": [3], "text": ["three"]}))
    save("4.csv", "text\nfour\n")
    save("5.csv", "")
    expected = [("one", "1"), ("two", "2"), ("three", "3"), ("four", None)]
    assert rows(tmp_path / "*") == expected
    save("README.md", "About")
    assert rows(tmp_path) == expected
    save("6.csv", "review,label\nsix,6\n")
    with pytest.raises(ValueError, match=r"6\.csv: it has no column 'text'"):
        rows(tmp_path)


def test_partitioned_parquet(rows, tmp_path):
    pq.write_to_dataset(pa.table(COLUMNS), tmp_path, partition_cols=["label"])
    assert sorted(rows(tmp_path)) == sorted(ROWS)


def test_a_name_with_brackets_is_no_glob(save, rows):
    assert rows(save("data [1].csv", CSV)) == ROWS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", lambda: b"a" * 6_000_000),
        ("a.csv", lambda: b'text,label\n"' + b"a line\n" * 2_000_000),
        ("a.parquet", lambda: parquet({"text": ["a" * 2000]})),
        ("a.txt.gz", lambda: gzip.compress(b"a\n" * 5_000_000)),
        ("a.json", lambda: json.dumps(["a"] * 1000)),
        ("a.xlsx", lambda: SAMPLES["a.xlsx"]),
    ],
)
def test_limits(save, monkeypatch, name, content):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_UNSTREAMED_BYTES", 1000)
    with pytest.raises(ValueError, match="limit"):
        read(save(name, content()))


def test_a_far_away_cell_is_refused_before_the_grid_is_allocated(save):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(SAMPLES["a.xlsx"])) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'r="B4"', b'r="XFD1048576"'))
    with pytest.raises(ValueError, match="stray cells"):
        read(save("a.xlsx", out.getvalue()))


def test_a_zipped_folder_of_documents(save):
    members = {"set/bad/1.txt": "cold", "set/good/2.txt": "warm", "set/good/": ""}
    dataset = open_dataset(save("a.zip", zipped(members)))
    assert dataset.load().label.to_pylist() == ["bad", "good"]
    assert dataset.load().table[dataset.name_column].to_pylist() == ["bad/1.txt", "good/2.txt"]
    with pytest.raises(ValueError, match="within an archive"):
        read(save("b.zip", zipped({"a.zip": zipped(members)})))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("part", ["part-00000.snappy.parquet", "000000_0"])
def test_spark_and_hive_folders(save, tmp_path, part):
    for name in ("_SUCCESS", "_committed_1", "_started_1", "_temporary/0/part-00001.csv"):
        save(name, "a,b\n1,2\n")
    save(f"label=bad/{part}", parquet({"text": ["cold"]}))
    assert read(tmp_path).to_pylist() == [{"text": "cold", "label": "bad"}]


def test_a_fasttext_label_is_a_whole_token(save, rows):
    content = "__label__a, see my__label__var\n__label__b\tplain\n"
    assert rows(save("a.txt", content)) == [("see my__label__var", "a"), ("plain", "b")]


@pytest.mark.parametrize("line", ["{1}\t__label__{0}\n", "__label__{0} , {1}\n"])
def test_a_fasttext_label_after_a_tab_or_before_a_spaced_comma(save, rows, line):
    content = line.format("a", "one text") + line.format("b", "another")
    assert rows(save("a.txt", content)) == [("one text", "a"), ("another", "b")]


def test_a_fasttext_label_may_hold_a_comma(save, rows):
    content = "__label__arts,film a good one\n__label__arts,film dull\n__label__sport a goal\n"
    assert [label for _, label in rows(save("a.txt", content))] == [
        "arts,film",
        "arts,film",
        "sport",
    ]


def test_a_zip_of_one_file_and_its_readme_is_that_file(save, rows):
    archive = zipped({"collection": CSV, "readme": "About\nthis data"})
    assert rows(save("a.zip", archive)) == ROWS


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_clean_file_gives_no_warning(save, name):
    assert len(read(save(name, SAMPLES[name]))) == len(ROWS)


def test_a_merged_cell_fills_its_rows_in_ods(save, rows):
    cell = '<table:table-cell office:value-type="string"{}><text:p>{}</text:p></table:table-cell>'
    gap, covered = (
        '<table:table-cell table:number-columns-repeated="2"/>',
        "<table:covered-table-cell/>",
    )
    body = [
        gap + cell.format("", "text") + cell.format("", "label"),
        gap + cell.format("", "one") + cell.format(' table:number-rows-spanned="2"', "bug"),
        gap + cell.format("", "two") + covered,
        gap + cell.format("", "three"),
    ]
    above = f'<table:table-row table:number-rows-repeated="3">{gap}</table:table-row>'
    sheet = above + "".join(f"<table:table-row>{cells}</table:table-row>" for cells in body)
    assert rows(save("a.ods", open_sheet(sheet))) == [
        ("one", "bug"),
        ("two", "bug"),
        ("three", None),
    ]


@pytest.mark.parametrize("last", [{}, {"new": 1}, {"user": 5}, {"tags": "x"}, {"id": {"a": 1}}])
@pytest.mark.parametrize("key", ["naïve key", 'a"b'])
def test_many_alike_json_records_come_back_as_they_were(save, last, key):
    users = [{"user": {"name": "a", "at": {"x": 1.5}}}, {"user": None}, {"user": {}}, {}]
    extras = [{"tags": ["a"], key: None}, {"tags": [], key: 2**70}, {"tags": None, "id": 1}]
    records = [{"text": "t", **users[at % 4], **extras[at % 3]} for at in range(900)]
    records.append({"text": "t", **last})
    written = serializing.json_lines(read_table(save("a.jsonl", json_lines(records))))
    assert list(map(json.loads, written.splitlines())) == records


def test_sheets_with_one_header_are_one_table(save, rows):
    header = ("text", "label")
    sheets = {"May": [header, *ROWS[:2]], "About": [["Read me"]], "2026": [header, ROWS[2]]}
    path = save("a.xlsx", workbook(**sheets))
    with pytest.warns(UserWarning, match="'May', '2026', and not 'About'. Pass sheet="):
        assert len(read(path)) == 3
    assert rows(path, sheet="may") == ROWS[:2]
    assert rows(path, sheet="2026") == rows(path, sheet=4) == ROWS[2:]
    assert rows(path, sheet="About", header=False) == ["Read me"]
    with pytest.raises(ValueError, match="no sheet 'June', only 'Sheet', 'May'"):
        read(path, sheet="June")


def test_workbook_cells_keep_their_values(save):
    book, out = openpyxl.Workbook(), io.BytesIO()
    values = [1.5e-12, 0.123456789012345, datetime.time(9, 30), "#N/A", 12345678901, True]
    for row in [("text", "label", "at"), *((v, "a", datetime.time(9, 30)) for v in values)]:
        book.active.append(row)
    book.active.merge_cells("B2:B4")
    book.save(out)
    with zipfile.ZipFile(out) as old:
        spilled = zipped({n: old.read(n).replace(b"#N/A", b"#SPILL!") for n in old.namelist()})
    loaded = open_dataset(save("a.xlsx", spilled)).load()
    expected = ["1.5e-12", "0.123456789012345", "09:30:00", "#SPILL!", "12345678901", "true"]
    assert loaded.text.to_pylist() == expected
    assert loaded.label.to_pylist() == ["a"] * 6
    assert as_text(loaded.table["at"])[0].as_py() == "09:30:00"


@pytest.mark.parametrize("limit", ["MAX_DOCUMENT_BYTES", "MAX_UNSTREAMED_BYTES"])
def test_shared_strings_count_against_the_limits(save, monkeypatch, limit):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        book.add_worksheet().write_column(0, 1, ["notes", *["a" * 30_000] * 100])
    monkeypatch.setattr(limits, limit, 20_000 if "DOCUMENT" in limit else 1_000_000)
    with pytest.raises(ValueError, match="limit"):
        open_dataset(save("a.xlsx", out.getvalue()))


def test_an_ods_cell_that_repeats_without_end_is_refused(save):
    with pytest.raises(ValueError, match=r"limit|damaged"):
        read(save("a.ods", open_document([["x"]], repeats=1_000_000)))


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_file_that_is_replaced_between_two_passes(save, name):
    dataset = open_dataset(save(name, SAMPLES[name]))
    dataset.load()
    save("new", SAMPLES[name]).replace(dataset.paths[0])
    with pytest.raises(ValueError, match="changed while"):
        dataset.load()


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("odd", ["null", "[[[1]]]", "1.50", str(2**63), '"7"', "{}"])
def test_a_late_value_of_another_type_keeps_it(save, odd):
    lines = [f'{{"text": "a", "n": {n}}}\n' for n in [*range(20), odd, *range(20)]]
    assert read_table(save("a.jsonl", "".join(lines)))["n"].to_pylist()[19:22] == ["19", odd, "0"]


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("start", ["", '{"text":', '{"other":'])
def test_a_late_line_that_is_nested_without_end(save, start):
    with pytest.raises(ValueError, match=r"line 21.*nested too deeply"):
        read(save("a.jsonl", '{"text": "a"}\n' * 20 + start + "[" * 20_000 + "\n"))


@pytest.mark.usefixtures("small_chunks")
def test_floats_keep_their_digits_in_every_block(save):
    digits = ["0.5", "1.10", "1e3", "2", "0.12345678901234567890123"] * 5
    line = '{{"text": "\\"x\\": 9.5", "in": {{"x": {}, "é": 0.50}}, "x": 0.25}}\n'
    for form in (line, line.replace(', "é": 0.50}}, "x": 0.25', "}}")):
        table = read_table(save("a.jsonl", "".join(map(form.format, digits))))
        assert table["in.x"].to_pylist() == digits
        assert all(set(column.to_pylist()) <= {"0.50", "0.25"} for column in table.columns[2:])


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("line", ["null", '"bare"', "[1]", "{}", '{"text": {"a": "b"}}'])
def test_a_late_line_that_is_no_record_like_the_rest(save, line):
    plain = '{"text": "a"}\n' * 20
    for before in range(5):
        content = plain + '{"text": "a"}\n' * before + f"{line}\n" * 9 + plain
        assert len(read_table(save("a.jsonl", content))) == 49 + before


@pytest.mark.parametrize("name", ["set", "set/*/*.csv", "set/may/1.csv", "set.zip"])
def test_notes_are_told_once_and_name_no_folder_of_this_machine(save, tmp_path, name):
    members = {"set/may/1.csv": CSV + ",\n", "set/june/2.csv": "text\nalone\n", "set/a.png": "?"}
    for member, content in members.items():
        save(member, content)
    save("set.zip", zipped(members))
    told = []
    dataset = open_dataset(tmp_path / name, note=told.append)
    dataset.load()
    dataset.load()
    assert told == dataset.notes
    assert any("1.csv: skipped 1 empty row" in note for note in told)
    assert not any(tmp_path.name in note for note in told)


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress, gzip.compress, zstd.compress])
def test_every_member_of_a_packed_file_is_read_or_reported(save, rows, pack):
    first, second = pack(CSV.encode()), pack(b"one more row,good\n")
    assert rows(save("a.csv.z", first + second)) == [*ROWS, ("one more row", "good")]
    for damaged in (second[:-3], b"??" + second[2:], second[:10] + b"\xff" * 9 + second[19:-1]):
        with pytest.raises(ValueError, match="damaged"):
            read(save("a.csv.z", first + damaged))


def test_xz_members_may_have_padding_between_them(save, rows):
    assert (
        len(rows(save("a.xz", lzma.compress(CSV.encode()) + bytes(8) + lzma.compress(b"a,b")))) == 4
    )


def test_zstd_with_a_frame_to_skip_and_a_wide_window(save, rows):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 30})
    packed = packer.compress(CSV.encode()) + packer.flush()
    assert rows(save("a.csv.zst", b"\x50\x2a\x4d\x18\x04\0\0\0size" + packed)) == ROWS


@pytest.mark.parametrize(
    ("form", "encoding"), [("NFC", "utf-8"), ("NFD", "utf-8"), ("NFC", "cp437")]
)
def test_names_in_a_zip_that_does_not_state_their_encoding(save, rows, form, encoding):
    name = unicodedata.normalize(form, "réclamé").encode(encoding)
    archive = zipped({f"{'Q' * len(name)}/1.txt": "cold", "merci/2.txt": "warm"})
    found = rows(save("a.zip", archive.replace(b"Q" * len(name), name)))
    assert found == [("warm", "merci"), ("cold", "réclamé")]


@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("name", ["t", "t/data", "t/data/*.parquet", "t/**/*.parquet", "t.zip"])
def test_a_table_whose_log_deletes_rows_is_refused(save, tmp_path, log, name):
    members = {f"t/{log}": "{}", "t/data/1.parquet": SAMPLES["a.parquet"]}
    for member, content in members.items():
        save(member, content)
    save("t.zip", zipped(members))
    with pytest.raises(ValueError, match="deleted rows"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["", "*/*/*.parquet", "Issue%20Type=a%2Fb/_day=1/*"])
def test_partitions_through_a_folder_or_a_glob(save, tmp_path, name):
    save("Issue%20Type=a%2Fb/_day=1/0.parquet", parquet({"text": ["cold"]}))
    expected = [{"text": "cold", "Issue Type": "a/b", "_day": "1"}]
    assert read_table(tmp_path / name).to_pylist() == expected


def test_class_numbers_take_their_names_from_hugging_face(save):
    classes = {"names": ["bad", "good"], "_type": "ClassLabel"}
    features = {"label": classes, "tags": {"feature": classes}, "more": [classes], "text": {}}
    lists = [[1, 0], None, []]
    table = pa.table({"text": COLUMNS["text"], "label": [1, -1, 0], "tags": lists, "more": lists})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    found = read_table(save("a.parquet", parquet(table.replace_schema_metadata(metadata))))
    assert found["label"].to_pylist() == ["good", None, "bad"]
    assert found["tags"].to_pylist() == found["more"].to_pylist() == [["good", "bad"], None, []]


def test_a_date_that_no_calendar_has(save):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        book.add_worksheet().write(1, 0, -1e18, book.add_format({"num_format": "yyyy-mm-dd"}))
    with pytest.raises(ValueError, match="date that is out of range"):
        read(save("a.xlsx", out.getvalue()))


def test_a_fasttext_label_may_hold_a_no_break_space(save, rows):
    assert rows(save("a.txt", "__label__très\xa0bon a good one\n")) == [
        ("a good one", "très\xa0bon")
    ]


def test_a_glob_leaves_out_the_records_of_spark(save, rows, tmp_path):
    for name in ("part-0.csv", "_temporary/0/part-1.csv"):
        save(name, CSV)
    save("_committed_1", '{"added": ["part-0.csv"]}')
    assert rows(tmp_path / "*") == rows(tmp_path / "_temporary/*/*") == ROWS
    with pytest.warns(UserWarning, match="start with _"):
        assert len(read(tmp_path / "**/*.csv")) == len(ROWS)


def test_error_cells_among_a_workbooks_labels(save, rows):
    path = save("a.xlsx", workbook(data=[("text", "label"), ("a", 1), ("b", "#N/A"), ("c", 2)]))
    assert rows(path) == [("a", "1"), ("b", None), ("c", "2")]
