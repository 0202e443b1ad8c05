import csv
import gzip
import io
import random
import re
import warnings

import pyarrow as pa
import pytest

from docterm.files.dataset import open_dataset, read, read_table
from docterm.runtime import limits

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


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("before", [0, 700])
@pytest.mark.parametrize("text_first", [True, False])
@pytest.mark.parametrize("last", ['the pizza is 12"', "and it never closes"])
def test_a_quote_in_a_text_joins_no_rows(save, rows, separator, before, text_first, last):
    texts = ["plain"] * before + ['"never again', "the tea was fine", "cold rice", last, "the end"]
    data = [(text, ("bad", "good")[n % 2]) for n, text in enumerate(texts)]
    lines = (separator.join(row[:: 1 if text_first else -1]) for row in [("text", "label"), *data])
    assert rows(save("a.csv", "\n".join(lines) + "\n")) == data


def test_a_quote_that_never_closes_does_not_hold_up_a_stream(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 1000)
    path = save("a.csv", 'text,label\n"open,a\n' + f"{'word ' * 100},a\n" * 18_000)
    assert sum(len(batch.text) for batch in open_dataset(path).batches()) == 18_001


def test_lines_that_only_look_like_rows_stay_one_text(save, rows):
    data = [("Hello, Ann\nBye", "a"), ("I paid 1,000\ntwice", "1"), ("Hi,\nthanks", "b")]
    assert rows(save("a.csv", table(data))) == data


def test_a_backslash_escapes_only_where_nothing_else_fits(save, rows):
    content = 'text,label\nC:\\new\\table,a\n"it says \\"full\\", in C:\\tmp",b\n"D:\\",c\n'
    expected = ["C:\\new\\table", 'it says "full", in C:\\tmp', "D:\\"]
    assert [text for text, _ in rows(save("a.csv", content))] == expected


MEALS = [f"the soup was {word} on day {n}" for n, word in enumerate(["hot", "cold"] * 15)]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("name", "Oak {n} Ltd"),
        ("When,What did you think of it?,Would you return?", "2026-03-01 10:{n:02},{text},{flag}"),
        ("Sentiment,SentimentText", "{flag},{text}"),
        ("Kind,Remark", " {flag} , {text} "),
        (
            'StartDate,EndDate,Q1\nStart Date,End Date,How was it?\n"{""ImportId"":""a""}",b,c',
            "2026-03-01,2026-03-02,{text}",
        ),
    ],
)
def test_the_first_full_row_is_the_header(save, header, row):
    body = [row.format(n=n, text=text, flag=n % 2) for n, text in enumerate(MEALS)]
    loaded = open_dataset(save("a.csv", "\n".join([header, *body]))).load()
    assert loaded.table.column_names == header.split("\n")[0].split(",")
    assert len(loaded.text) == len(MEALS)
    assert loaded.text[0].as_py().strip() in (MEALS[0], "Oak 0 Ltd")


def test_no_later_row_displaces_the_header(save, rows):
    content = "en,fr\nSave,Enregistrer\nTitle,Titre\nText,Texte\n"
    assert read(save("a.csv", content), text="en")["text"].to_pylist() == ["Save", "Title", "Text"]


def test_the_header_can_be_named(save, rows):
    path = save("a.csv", "Export,May\n\nwas,wer\nsoup,Ann\ntea,Bob\n")
    assert rows(path, header=3, text=1, label=2) == [("soup", "Ann"), ("tea", "Bob")]
    assert len(rows(path, header=False, text=1)) == 4
    for wrong, message in ((0, "header=False"), (2, "row 2 is empty"), (99, "row 99 is empty")):
        with pytest.raises(ValueError, match=message):
            rows(path, header=wrong)
    with pytest.raises(TypeError, match="header"):
        rows(path, header="1")


def test_a_header_that_comes_again_is_no_row(save, rows):
    assert rows(save("a.csv", table() + table())) == ROWS * 2


def test_an_unnamed_column_with_gaps_is_kept(save):
    path = save("a.csv", "text,label,\nall is well,a,\nnot so well,b,check\n")
    assert read_table(path)["column_3"].to_pylist() == ["", "check"]


@pytest.mark.parametrize("count", [200, 5000, 200_000])
def test_a_bad_byte_does_not_change_the_script(save, rows, count):
    content = table([("очень хороший товар", "a")] * count).encode()
    with pytest.raises(ValueError, match=f"line {count + 2}: this is not utf-8"):
        rows(save("a.csv", content + b"caf\xe9,b\r\n"))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("iso8859-2", "Proszę o zwrot pieniędzy, przesyłka się spóźniła i była zniszczona"),
        ("cp866", "Посылка пришла поздно и была открыта"),
        ("mac-roman", "Le colis est arrivé très tard et il était déjà ouvert à la réception"),
        ("cp1251", "да"),
        ("gb18030", "很好"),
    ],
)
def test_an_encoding_is_found_or_asked_for(save, rows, encoding, text):
    try:
        found = rows(save("a.csv", table([(text, "a")]).encode(encoding)))
    except ValueError as error:
        found = re.search(r"line 2.*encoding=", str(error)) and [(text, "a")]
    assert found == [(text, "a")]


def test_read_warns_of_what_it_changed_and_of_nothing_else(save):
    limit = csv.field_size_limit()
    with warnings.catch_warnings(action="error"):
        read(save("a.csv", table()))
    with pytest.warns(UserWarning, match="skipped|Merged|stray") as caught:
        read(save("a.csv", "Title\n" + table() + ',\n"So" it goes,Payment\n'))
    assert len(caught) == 4
    assert csv.field_size_limit() == limit


def test_thousands_of_columns_reserve_little_memory(save):
    lines = [",".join(["text", *map("c{}".format, range(3000))]), *["a b" + ",1" * 3000] * 100]
    path, before = save("a.csv", "\n".join(lines)), pa.default_memory_pool().total_bytes_allocated()
    assert read_table(path).shape == (100, 3001)
    assert pa.default_memory_pool().total_bytes_allocated() - before < 10**8


def test_an_unnamed_label_column_with_a_gap_is_not_joined_to_the_text(save):
    path = save("a.csv", "text,\nall is well,a\nnot so well,\nfine by me,b\n")
    assert read_table(path)["column_2"].to_pylist() == ["a", "", "b"]


def test_a_table_pasted_into_a_quoted_text_stays_there(save, rows):
    data = [("tea\t2\nrice\t5\n", "delivery"), *ROWS]
    assert rows(save("a.tsv", table(data, delimiter="\t"))) == data


@pytest.mark.parametrize("above", ["Export, May 2026\n", "Exported,2026-05-01\n", "# a, b\n# c\n"])
def test_a_title_that_holds_the_separator(save, rows, above):
    assert rows(save("a.csv", above + table())) == ROWS


def test_a_form_whose_headings_are_sentences(save, rows):
    header = "Sent,Tell us what you liked about it,Tell us what you would change\n"
    words = ["tea", "talk", "room"]
    body = "".join(
        f"2024/01/{n},the {w} was very good,less of the {w} please\n" for n, w in enumerate(words)
    )
    assert rows(save("a.csv", header + body), text=2)[0] == "the tea was very good"


def test_ragged_rows_are_not_taken_for_one_column(save):
    content = "version,codename,made,ended,gone\n1,Buzz\n2,Rex,1996\n3,Bo,1997,1999\n"
    assert read_table(save("a.csv", content))["made"].to_pylist() == ["", "1996", "1997"]


def test_stray_quotes_do_not_join_numbered_rows(save, rows):
    texts = ["fine", '"so it began', "and went on", 'on a screen of 15"', "the end"]
    content = "id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts))
    assert rows(save("a.csv", content)) == texts


@pytest.mark.parametrize(
    "top", ["Owner:,Ann\nBeitrag,Gruppe\n", "OpenAnswer,Q2\nOpen Answer,Which team was it?\n"]
)
def test_a_detail_above_the_header_or_its_spelled_out_form_is_no_data(save, rows, top):
    data = [(f"it broke on day {day} again", "ab"[day % 2]) for day in range(8)]
    content = top + "".join(f"{text},{label}\n" for text, label in data)
    assert rows(save("a.csv", content)) == data


@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_a_stray_byte_garbles_no_other_letter(save, rows, encoding):
    path = save("a.csv", table().encode("cp1252") + b"odd \x9d\x81,delivery\r\n")
    assert rows(path, encoding=encoding) == [*ROWS, ("odd \ufffd\ufffd", "delivery")]
    assert any("no letter in cp1252" in n for n in open_dataset(path, encoding=encoding).notes)


def test_details_with_familiar_names_are_no_header(save, rows):
    data = [(text, "ab"[n % 2]) for n, text in enumerate(MEALS)]
    above = "Title,Survey\nDescription,Our feedback\n\n"
    assert rows(save("a.csv", above + table(data, ("review", "category")))) == data


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Посылка пришла поздно и была открыта"),
        ("cp1250", "Proszę o zwrot pieniędzy, przesyłka się spóźniła i była zniszczona"),
    ],
)
def test_pages_of_english_do_not_outvote_one_foreign_row(save, rows, encoding, text):
    data = [*((meal, "a") for meal in MEALS * 5), (text, "b")]
    assert rows(save("a.csv", table(data).encode(encoding))) == data


def test_a_table_under_more_details_than_it_has_rows(save, rows):
    details = "".join(f"Detail {n},{n}\n" for n in range(40))
    body = "".join(f"{n},{text},{'ab'[n % 2]},web\n" for n, text in enumerate(MEALS))
    assert len(rows(save("a.csv", f"{details}id,text,label,via\n{body}"))) == len(MEALS)


def test_short_rows_are_padded_aloud(save):
    with pytest.warns(UserWarning, match=r"padded 2 row.*line 3"):
        found = read(save("a.csv", "text,label\nfine,a\ntoo few\nfine,b\nfew again\n"))
    assert found["label"].to_pylist() == ["a", None, "b", None]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("header", [("Date", "Details", "Kind"), ("Kdy", "Co", "Druh")])
@pytest.mark.parametrize("stamp", ["2026-03-{:02}", "2026-03-{:02}\t"])
def test_a_table_under_a_longer_preamble(save, rows, name, separator, header, stamp):
    data = [(text, "ab"[n % 2]) for n, text in enumerate(MEALS[:12])]
    body = [(stamp.format(n + 1), *row) for n, row in enumerate(data)]
    notes = "Statement\n" + "Keep this page\n" * 18 + "Ask us, if in doubt\n-----\n"
    assert rows(save(name, notes + table(body, header, delimiter=separator))) == data


@pytest.mark.parametrize("more", ["d\tstring\nclass\t\n\n", "discrete\tstring\nclass\tmeta\n"])
def test_rows_that_fit_no_column_are_more_header(save, more):
    body = "".join(f"{'ab'[n % 2]}\t{text}\n" for n, text in enumerate(MEALS))
    with pytest.warns(UserWarning, match="2 more header row"):
        assert read(save("a.tab", "Kind\tRemark\n" + more + body))["text"].to_pylist() == MEALS


@pytest.mark.parametrize("first", ["Thanks,Ta,a", "Thanks,Ta,", f"{MEALS[0]},{MEALS[1]},rare"])
def test_an_odd_first_row_is_still_data(save, first):
    body = "".join(f"{text},{text},{'ab'[n % 2]}\n" for n, text in enumerate(MEALS[2:]))
    assert len(read_table(save("a.csv", f"asked,answered,label\n{first}\n{body}"))) == 29


def test_a_sentence_may_head_a_column_beside_ids(save, rows):
    body = "".join(f"K-{n},{text}\n" for n, text in enumerate(MEALS))
    assert rows(save("a.csv", "Respondent,Tell us about the soup you had\n" + body)) == MEALS


def test_a_file_that_quotes_keeps_lines_that_look_like_rows(save):
    data = [(1, "Hello, Ann"), (2, "I paid\n1,000 twice\n3,000 in all"), (3, "Fine")]
    assert len(read_table(save("a.csv", table(data, ("id", "text"))))) == 3


@pytest.mark.parametrize("first", ["Thanks", "Where is my soup now?"])
def test_a_short_first_text_with_a_rare_label_is_no_header(save, rows, first):
    data = [(first, "rare"), *((text, "ab"[n % 2]) for n, text in enumerate(MEALS))]
    assert rows(save("a.csv", table(data))) == data


@pytest.mark.parametrize("more", [",Open-Ended Response,Response", "int,string,string"])
def test_one_row_that_fits_no_column_is_more_header(save, more):
    body = "".join(f"{n},{text},{'ab'[n % 2]}\n" for n, text in enumerate(MEALS))
    with pytest.warns(UserWarning, match="1 more header row"):
        assert read(save("a.csv", f"id,text,label\n{more}\n{body}"))["text"].to_pylist() == MEALS


def test_a_header_can_be_named_under_any_preamble(save, rows):
    assert rows(save("a.csv", "Keep this page\n" * 300 + table()), header=301) == ROWS


def test_a_tab_after_a_closing_quote(save):
    path = save("a.csv", 'text,amount,unit\nrent,"1,200.00"\t,HKD\ntea,"3.50"\t,HKD\n')
    assert read_table(path)["amount"].to_pylist() == ["1,200.00", "3.50"]


def test_inner_quotes_that_are_not_doubled(save, rows):
    content = 'text,label\n"late, and "lost" it says",a\n"fine, thanks",b\n'
    assert rows(save("a.csv", content)) == [
        ('late, and "lost" it says', "a"),
        ("fine, thanks", "b"),
    ]


def test_a_space_after_every_separator_is_padding(save, rows):
    assert rows(save("a.csv", "label, text\na, cold soup\nb, hot tea\n"))[0] == ("cold soup", "a")


def test_one_name_heads_one_column_whatever_its_texts_hold(save, rows):
    texts = [f"paid {n},000 for it" for n in range(1, 9)]
    assert rows(save("a.csv", "\n".join(["text", *texts]))) == texts


@pytest.mark.parametrize("end", [b"", b"\n", b"\xc3"])
def test_a_bad_byte_on_the_last_line(save, rows, end):
    with pytest.raises(ValueError, match="line 3: this is not utf-8"):
        rows(save("a.csv", "text\ndéjà vu, très bien\n".encode() + b"caf\xe9" + end))
