import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docterm.files.dataset import open_dataset
from docterm.files.labels import label_key
from docterm.files.roles import NoSuchColumnError
from docterm.files.writers import table_writer

PROSE = [f"this is what customer {n} wrote to us" for n in range(24)]
KINDS = ["red", "blue"] * 12
NUMBERS = list(range(24))


@pytest.fixture
def opened(tmp_path):
    def open_columns(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "a.parquet")
        return open_dataset(tmp_path / "a.parquet", **options)

    return open_columns


@pytest.mark.parametrize(
    ("columns", "text", "label"),
    [
        ({"text": PROSE, "label": KINDS, "split": ["train", "test"] * 12}, ["text"], "label"),
        ({"text": PROSE, "part": ["train", "test"] * 12}, ["text"], None),
        ({"text": PROSE, "user_id": [1, 2] * 12, "day": ["2020-01-02"] * 24}, ["text"], None),
        ({"text": PROSE, "origin": ["web"] * 24, "price": [1.5, 2.5] * 12}, ["text"], None),
        ({"n": NUMBERS, "foo": PROSE, "bar": KINDS}, ["foo"], "bar"),
        ({"Subject": PROSE, "Body": PROSE, "Team": KINDS}, ["Subject", "Body"], "Team"),
        ({"subject": KINDS, "content": PROSE}, ["content"], "subject"),
        (
            {"reviewText": PROSE, "Ticket Category": KINDS, "x": KINDS},
            ["reviewText"],
            "Ticket Category",
        ),
        ({"text": PROSE, "label": [0, 1] * 12, "label_text": KINDS}, ["text"], "label"),
        (
            {"评论": [f"这家店的东西真的很好{n}" for n in range(24)], "类别": KINDS},
            ["评论"],
            "类别",
        ),
        ({"question": PROSE, "answer": KINDS}, ["question"], "answer"),
    ],
)
def test_the_choice_and_that_it_survives_prediction(opened, tmp_path, columns, text, label):
    dataset = opened(columns)
    assert (dataset.text_columns, dataset.label_column) == (text, label)
    added = {"prediction": KINDS, "confidence": [0.5] * 24, "coverage": [1.0] * 24}
    for name in ("out.csv", "out.jsonl"):
        with table_writer(tmp_path / name) as write:
            write(pa.table(columns | added))
        again = open_dataset(tmp_path / name)
        assert (again.text_columns, again.label_column) == (text, label)


def test_unclear_columns_are_listed_with_the_option(opened):
    columns = {"text": PROSE, "Category": KINDS, "Polarity": KINDS}
    with pytest.raises(ValueError, match=r"(?s)--label.*2\. 'Category': 'red', 'blue'"):
        opened(columns)
    assert opened(columns, labels="ignored").label_column is None
    assert opened(columns, label="polarity").label_column == "Polarity"
    with pytest.raises(ValueError, match="--text"):
        opened({"asked": PROSE, "noted": PROSE})
    with pytest.raises(ValueError, match=r"(?s)no label column.*'text'"):
        opened({"text": PROSE}, labels="required")


@pytest.mark.parametrize("text", ["a,B", "1,2", [1, "b"], ("A", "2")])
def test_several_text_columns(opened, text):
    dataset = opened({"a": ["x", None, "x", None], "b": ["y", "y", "", None]}, text=text)
    assert dataset.load().text.to_pylist() == ["x\ny", "y", "x", None]
    assert dataset.column_named("2") == "b"
    for wrong in (0, 3, "c"):
        with pytest.raises(ValueError, match="no column"):
            dataset.column_named(wrong)


def test_text_columns_with_no_header_are_joined(save, rows):
    path = save("a.csv", "".join(f"{n % 2},{text},{text}\n" for n, text in enumerate(PROSE)))
    assert rows(path)[1] == (f"{PROSE[1]}\n{PROSE[1]}", "1")


def test_a_name_that_the_user_gives_marks_the_header(save, rows):
    assert rows(save("a.csv", "Stadt\nUlm\nBonn\n"), text="stadt") == ["Ulm", "Bonn"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1.0, 2.5, float("nan")], ["1", "2.5", None]),
        ([True, False, None], ["true", "false", None]),
        (pa.array(["a", " ", "b"]).dictionary_encode(), ["a", None, "b"]),
        ([[1, 2], [], None], [["1", "2"], [], None]),
        ([["a", "A", ""], ["a"], [None]], [["a"], ["a"], []]),
        (['["a", "b"]', "['a' 'c']", ""], [["a", "b"], ["a", "c"], None]),
        (["Café ", "cafe\u0301", "Café"], ["Café"] * 3),
        ([None, None, None], [None] * 3),
    ],
)
def test_labels_become_text(opened, labels, expected):
    assert opened({"text": PROSE[:3], "label": labels}).load().label.to_pylist() == expected


def test_merged_spellings_are_said_once(opened):
    dataset = opened({"text": PROSE[:3], "label": ["Bug", "bug", "bug"]})
    dataset.load()
    dataset.load()
    assert sum("'Bug' as 'bug'" in note for note in dataset.notes) == 1


def test_label_keys():
    assert label_key(" Ｌost\u00a0 CARD") == label_key("lost card")
    assert label_key("007") != label_key("7")


def test_bytes_are_text_only_if_they_are_utf8(opened):
    assert opened({"text": ["é".encode()]}).load().text.to_pylist() == ["é"]
    with pytest.raises(ValueError, match="not UTF-8"):
        opened({"text": [b"\xe9"]}).load()


def test_many_classes_in_few_rows(opened):
    queues = [f"очередь_вопросов_{chr(1072 + n % 18)}" for n in range(24)]
    assert opened({"foo": PROSE, "bar": queues}).label_column == "bar"


def test_prices_are_no_label(opened):
    assert opened({"text": PROSE, "cost": ["$5.00", "$7.50"] * 12}).label_column is None


def test_a_missing_column_has_its_own_error(opened):
    with pytest.raises(NoSuchColumnError, match="no column 'body'"):
        opened({"text": PROSE}, text="body")
    assert opened({"text": PROSE}).sample.to_pydict() == {"text": PROSE}


@pytest.mark.parametrize("body", ["Description", "Body (HTML)", "Plot"])
def test_the_text_is_the_title_and_the_main_prose(opened, body):
    others = {"Queue": [PROSE[0]] * 24, "Alt Text": [""] * 24, "Aside": [*PROSE[:4], *[""] * 20]}
    dataset = opened({"Title": PROSE, **others, body: PROSE}, labels="ignored")
    assert dataset.text_columns == ["Title", body]


def test_of_two_named_texts_the_first_goes_with_the_title(opened):
    columns = {"Summary": PROSE, "Project description": [PROSE[0]] * 24, "Description": PROSE}
    assert opened(columns | {"Comment": PROSE}).text_columns == ["Summary", "Description"]


def test_a_mostly_empty_column_is_the_label_only_if_no_other_could_be(opened):
    columns = {"text": PROSE, "Tags": [*KINDS[:4], *[""] * 20]}
    assert opened(columns).label_column == "Tags"
    with pytest.raises(ValueError, match="could be 'Tags' or 'Product'"):
        opened(columns | {"Product": KINDS})


@pytest.mark.parametrize(
    ("texts", "other"),
    [
        (["review_text"], "owner_response_text"),
        (["Subject", "Customer wrote"], "Agent reply"),
        (["Summary"], "Resolution notes"),
    ],
)
def test_a_reply_is_not_taken_for_the_text(opened, texts, other):
    columns = dict.fromkeys(texts, PROSE) | {other: [3 * text for text in PROSE]}
    assert opened(columns).text_columns == texts


def test_the_responses_to_one_prompt_are_the_text(opened):
    assert opened({"Prompt": PROSE[:1] * 24, "Response": PROSE}).text_columns == ["Response"]


def test_responsibilities_are_no_response(opened):
    columns = {"Title": PROSE, "Responsibilities": [3 * text for text in PROSE]}
    assert opened(columns).text_columns == list(columns)


def test_a_short_description_is_a_title(opened):
    columns = {"short_description": PROSE, "description": [3 * text for text in PROSE]}
    assert opened(columns).text_columns == list(columns)


def test_a_mostly_empty_column_is_not_the_text_beside_a_full_one(opened):
    assert opened({"Issue": PROSE, "Comments": PROSE[:2] + [""] * 22}).text_columns == ["Issue"]


@pytest.mark.parametrize("other", ["replyContent", "cleaned_content"])
def test_a_plain_name_comes_before_a_longer_text_with_a_longer_name(opened, other):
    assert opened({other: [3 * text for text in PROSE], "content": PROSE}).text_columns == [
        "content"
    ]


@pytest.mark.parametrize(
    "columns",
    [
        {"size": ["S", "M"] * 12, "country": ["Netherlands", "Switzerland"] * 12},
        {"Parent summary": [PROSE[0]] * 24, "asked": PROSE, "noted": PROSE},
    ],
)
def test_a_text_that_is_in_doubt_is_asked_for(opened, columns):
    with pytest.raises(ValueError, match="not clear which column is the text"):
        opened(columns)


@pytest.mark.parametrize("name", ["Labels", "class", "Tags"])
def test_no_name_but_label_settles_a_mostly_empty_column(opened, name):
    few = [*KINDS[:4], *[""] * 20]
    with pytest.raises(ValueError, match=f"could be '{name}' or 'Team'"):
        opened({"text": PROSE, name: few, "Team": KINDS})
    assert opened({"text": PROSE, name: [""] * 24, "Team": KINDS}).label_column == "Team"
    assert opened({"text": PROSE, "label": few, name: KINDS}).label_column == "label"


def test_a_mostly_empty_repeated_name_is_one_candidate(save):
    lines = (f"{PROSE[n]},{KINDS[n]},{'a,b' if n < 3 else ','}\n" for n in NUMBERS)
    with pytest.raises(ValueError, match=r"could be 'Type' or 'Labels'\."):
        open_dataset(save("a.csv", "Summary,Type,Labels,Labels\n" + "".join(lines)))


def test_a_list_of_comments_does_not_displace_the_description(save):
    lines = "".join(f"{text},{text},{3 * text},{text}\n" for text in PROSE)
    dataset = open_dataset(save("a.csv", "Summary,Description,Comment,Comment\n" + lines))
    assert dataset.text_columns == ["Summary", "Description"]


def test_short_titles_that_recur_are_still_the_text(opened):
    columns = {"Title": KINDS, "Owner": [f"Ann {chr(97 + n)}" for n in NUMBERS]}
    assert opened(columns, labels="ignored").text_columns == ["Title"]


@pytest.mark.parametrize("other", [{"question": KINDS}, {"subject": KINDS}, {"comment": [""] * 24}])
def test_a_response_comes_before_a_named_column_with_next_to_no_text(opened, other):
    assert opened(other | {"response": PROSE}, labels="ignored").text_columns == ["response"]
