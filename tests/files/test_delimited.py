import csv
import gzip
import io
import random

import pytest

from docterm.files.dataset import open_dataset, read_table

ROWS = [
    ("The parcel came late, and wet", "delivery"),
    ('It says "paid" but the crème brûlée never came', "payment"),
    ("Where is it?\nI have waited a week", "delivery"),
    ("Charged in £; I pay in €", "payment"),
    ("Left at the wrong door", "delivery"),
    ("The voucher didn’t work at the café", "payment"),
]


def table(rows=ROWS, header=("text", "label"), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\r\n", **dialect}).writerows(
        [header, *rows] if header else rows
    )
    return out.getvalue()


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.txt", "a", "a.xlsx"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("header", [("text", "label"), ("Zpráva", "Oddělení"), None])
def test_any_separator_suffix_and_header(save, rows, name, delimiter, header):
    assert rows(save(name, table(header=header, delimiter=delimiter))) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        table().replace("\r\n", "\r"),
        table().rstrip(),
        table(quoting=csv.QUOTE_ALL),
        table(quotechar="'", delimiter=";"),
        table(doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
        table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
        "sep=;\n" + table(delimiter=";"),
        "Complaints\n\n" + table(),
        "Feedback,\n,\n" + table(header=("Zpráva", "Oddělení")),
        "Queue:,all\nExported:,Monday\n\n" + table(),
        "Complaints\n\n" + table(header=None),
        "\n\n" + table() + ",\n  \n,\n",
        table([(*row, "", "") for row in ROWS], ("text", "label", "", "")),
        table([(*row, "") for row in ROWS]),
        table([(n, *row) for n, row in enumerate(ROWS)], ("", "text", "label")),
        table(header=("0", "1")),
        table(header=("text", "")),
        table().encode("utf-8-sig"),
        table().encode("utf-16"),
        table().encode("utf-16-le"),
        table().encode("cp1252"),
        gzip.compress(table().encode()),
    ],
    ids=range(22),
)
def test_ways_to_save_one_table(save, rows, content):
    assert rows(save("a.csv", content)) == ROWS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Посылка пришла поздно и была открыта"),
        ("shift_jis", "荷物が届きません。確認してください"),
        ("gb18030", "包裹还没有送到，请帮我查一下"),
        ("utf-8", '<meta charset="iso-8859-1"> déjà vu'),
        ("utf-8", "\x1b[31mrouge é\x1b[0m\0"),
    ],
)
def test_encodings(save, rows, encoding, text):
    data = [(text, "a"), (text + text, "b")]
    assert rows(save("a.csv", table(data).encode(encoding))) == data


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_after_megabytes_of_ascii(save, rows, encoding):
    content = "text,label\n" + f"{'plain words ' * 40},a\n" * 10_000 + "café,b\n"
    assert rows(save("a.csv", content.encode(encoding)))[-1] == ("café", "b")


def test_the_encoding_can_be_named_and_is_strict(save, rows):
    path = save("a.csv", "text,label\nok,a\nžluťoučký,b\n".encode("cp852"))
    assert rows(path, encoding="cp852")[1] == ("žluťoučký", "b")
    with pytest.raises(ValueError, match=r"line 3.*encoding="):
        rows(path, encoding="utf-8")
    with pytest.raises(ValueError, match="Unknown encoding"):
        rows(path, encoding="hex")
    assert rows(save("b.csv", table().encode("utf-8-sig")), encoding="UTF8") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (",\n,\n", "empty"),
        ("text,label\n", "no rows"),
        ('label,text\na,"two\nlines"\nb,"cut off', "line 4"),
        ('label,text\na,fine\nb,"cut off on\nits second line', "line 3"),
        ("text,label\r\nfine,a\r\n\r\none, too many,b\r\n", "line 4"),
        ("text,label\nfine,a\ntoo few\nfine,b\n", "line 3"),
        ("text,label,\nall is well here,a,\nshifted, by a comma,b\nfine by me,a,\n", "line 3"),
        ("a,one text\nb,another, with a comma\na,a third\n", "line 2"),
    ],
)
def test_broken_files_name_the_cause(save, rows, content, message):
    with pytest.raises(ValueError, match=message):
        rows(save("a.csv", content))


def test_values_are_not_retyped(save, rows):
    content = "text,label\nNA,007\nnull,NA\n1.50,007\n"
    assert rows(save("a.csv", content)) == [("NA", "007"), ("null", "NA"), ("1.50", "007")]


def test_overflow_into_unnamed_columns_is_joined_aloud(save):
    dataset = open_dataset(save("a.csv", "label,text,,\na,fine by me,,\nb,one, two, three\n"))
    assert dataset.load().text.to_pylist() == ["fine by me", "one, two, three"]
    assert "joined" in dataset.notes[-1] + dataset.notes[0]


@pytest.mark.parametrize("plain_rows", [0, 2000])
def test_stray_quotes_in_tsv_merge_no_rows(save, rows, plain_rows):
    texts = ["an ordinary text"] * plain_rows + [
        '"Never again',
        'a 7" tablet',
        '"So" it goes',
        "ok",
    ]
    data = [(text, "ab"[n % 2]) for n, text in enumerate(texts)]
    assert rows(save("a.tsv", "".join(f"{label}\t{text}\n" for text, label in data))) == data


@pytest.mark.parametrize("header", ["", "text\n", "Comment\n"])
@pytest.mark.parametrize("quoted", [True, False])
def test_one_column(save, rows, header, quoted):
    texts = ["Well, that was slow", "No comma in this", "Red, green, blue", "Thanks, all of you"]
    body = table([[text] for text in texts], None) if quoted else "\n".join(texts)
    assert rows(save("a.csv", header + body)) == texts


def test_a_label_that_is_also_a_column_name_is_no_header(save, rows):
    data = [("how do I pay", "question"), ("thanks a lot", "comment"), ("where is it", "question")]
    assert rows(save("a.csv", table(data, None))) == data


def test_a_first_row_with_no_label_is_no_title(save, rows):
    assert len(rows(save("a.csv", table([("No label on this one", ""), *ROWS], None)))) == 7


def test_blank_and_repeated_names(save):
    found = read_table(save("a.csv", "text,,text, label \na,b,c,d\n"))
    assert found.column_names == ["text", "column_2", "text_2", "label"]


def test_numeric_predictions_keep_their_header(save):
    found = read_table(save("a.csv", "row,prediction\n0,1\n1,0\n"))
    assert found.to_pydict() == {"row": ["0", "1"], "prediction": ["1", "0"]}


@pytest.mark.parametrize("piece", ['a "line", of text\n', "one line, no break "])
def test_a_cell_larger_than_a_batch(save, rows, piece):
    data = [(piece * 500_000, "delivery"), *ROWS]
    assert rows(save("a.csv", table(data))) == data


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.usefixtures("small_chunks")
def test_rows_survive_block_boundaries(save, rows, seed):
    generator = random.Random(seed)
    pieces = ["word", " ", ",", '"', "\n", "\r\n", "é", "語", "'", "\\", ";"]
    data = [("x" + "".join(generator.choices(pieces, k=30)), "a") for _ in range(30)]
    content = table(data)
    assert rows(save("a.csv", content)) == data
    with pytest.raises(ValueError, match=f"line {content.count(chr(10)) + 1}:"):
        rows(save("a.csv", content + "one,too,many\r\n"))


@pytest.mark.parametrize("separator", ";\t|")
def test_a_table_in_a_script_with_no_familiar_cells(save, rows, separator):
    data = [(f"ของยังไม่มา, รอมา {n} วันแล้ว!", "แย่" if n % 2 else "ดี") for n in range(30)]
    assert rows(save("a.txt", table(data, None, delimiter=separator))) == data


def test_a_space_after_the_separator_except_before_quotes(save, rows):
    content = 'a,"late, and wet"\nb, never came\na,"lost, I think"\nb, wrong door\n'
    assert [text for text, _ in rows(save("a.csv", content))][:2] == [
        "late, and wet",
        " never came",
    ]
