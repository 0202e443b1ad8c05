import json

import numpy as np
import pytest

from docterm.files.dataset import Habits, open_dataset, read


@pytest.fixture
def labels(save, rows):
    def of(header, *cells, **options):
        lines = [f"text,{header}", *(f"what {n} wrote,{cell}" for n, cell in enumerate(cells))]
        return [label for _, label in rows(save("a.csv", "\n".join(lines)), **options)]

    return of


@pytest.mark.parametrize("label", ["a,b", ["a", "B"], "2,3"])
def test_several_columns_of_flags(labels, label):
    found = labels("a,b", "1,0", "1.0,TRUE", "0,no", ",", label=label)
    assert found == [["a"], ["a", "b"], [], None]
    assert labels("a,b", "x,", ",", label=label) == [["a"], []]
    with pytest.raises(ValueError, match="'b' holds values other than 0 and 1"):
        labels("a,b", "1,0", "0,7", label=label)


def test_a_repeated_name_is_one_list_but_a_numbered_one_is_not(labels):
    assert labels("Labels,Labels,Labels", "a,b,", "b,,", ",,") == [["a", "b"], ["b"], None]
    assert labels("label,label_2", "a,b", "b,a") == ["a", "b"]


@pytest.mark.parametrize("options", [{}, {"label": "cats"}, {"habits": Habits((), "cats")}])
def test_a_nested_key_of_flags(save, options):
    records = [{"text": "a b", "cats": {"GOOD": float(n), "BAD": 1.0}} for n in (0, 1)]
    dataset = open_dataset(save("a.jsonl", "\n".join(map(json.dumps, records))), **options)
    assert dataset.load().label.to_pylist() == [["BAD"], ["GOOD", "BAD"]]
    assert dataset.label_column == "cats"


def test_joined_tags_are_split_but_a_hierarchy_is_not(labels):
    assert labels("tags", "a|b", "b | a", "a", "") == [["a", "b"], ["b", "a"], ["a"], None]
    for whole in (["it|mail", "it|disk", "hr|pay"], ["in|out", "up", "down"]):
        assert labels("label", *whole) == whole


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["MW"] * 9 + ["mW"] * 6 + ["mw"], {"MW", "mW"}),
        (["Mb", "MB", "Gb", "GB"] * 5, {"Mb", "MB", "Gb", "GB"}),
        (["bug"] * 30 + ["Bug"] * 3, {"bug"}),
        (["bug", "Bug", "no", "No", "billing", "BILLING"] * 5, {"bug", "no", "billing"}),
        (["1", "1.0", "2.0", "2", "2"] * 5, {"1", "2"}),
        (["1.1", "1.10", "07", "7"], {"1.1", "1.10", "07", "7"}),
    ],
)
def test_which_spellings_merge(labels, cells, expected):
    assert set(labels("label", *cells)) == expected


def test_labels_that_were_turned_down(save):
    records = [{"text": "a b", "label": "x", "answer": answer} for answer in ("accept", "reject")]
    path = save("a.jsonl", "\n".join(map(json.dumps, records)))
    with pytest.raises(ValueError, match=r"'answer' says.*label="):
        read(path)
    with pytest.warns(UserWarning, match="not accepted"):
        read(path, label="label")
    assert read(path, label="answer")["label"].to_pylist() == ["accept", "reject"]


def test_a_reserved_column_is_neither_text_nor_label(save):
    lines = [f"this is what {n} wrote,and this is the reply to {n},{n % 2}" for n in range(9)]
    dataset = open_dataset(save("a.csv", "\n".join(["a,b,c", *lines])), reserved=["b,c"])
    assert (dataset.text_columns, dataset.label_column) == (["a"], None)


@pytest.mark.parametrize("separator", [", ", ";", "#", " / ", "+", "||", ";#", " ", "、"])
def test_any_separator_whose_parts_recur_joins_tags(labels, separator):
    sets = [["bug"], ["bug", "ui"], ["ui"], ["bug", "web"], ["ui", "web"], ["web"]]
    assert labels("tags", *(f'"{separator.join(tags)}"' for tags in sets)) == sets


@pytest.mark.parametrize(
    "names",
    [
        ["it", "it/mail", "it/disk", "hr", "hr/pay"],
        ["food#good", "food#bad", "staff#good", "staff#bad"],
        ["good", "very good", "bad", "very bad"],
        ["Loan", "Loan, lease, or hire", "Card", "Mortgage"],
        ["1", "1,5", "2", "2,5", "5"],
    ],
)
def test_names_with_marks_in_them_stay_whole(labels, names):
    assert labels("label", *(f'"{name}"' for name in names)) == names


@pytest.mark.parametrize("form", [list, str, np.array, lambda row: np.array(row, float)])
def test_rows_of_flags_give_their_positions(save, rows, form):
    cells = [form(row) for row in ([0, 1, 0], [1, 0, 1], [0, 0, 0])]
    lines = [json.dumps({"text": "a b", "label": cell}, default=str) for cell in cells]
    assert [label for _, label in rows(save("a.jsonl", "\n".join(lines)))] == [
        ["1"],
        ["0", "2"],
        [],
    ]


def test_a_spreadsheets_errors_are_no_labels(labels):
    assert labels("label", "#1", "#N/A", "#REF!", "#DIV/0!", "#tag") == ["#1", *[None] * 3, "#tag"]


def test_labels_that_were_turned_down_late_in_a_large_file(save):
    line = json.dumps({"text": "word " * 200, "label": "x", "answer": "accept"}) + "\n"
    with pytest.raises(ValueError, match="'answer' says"):
        read(save("a.jsonl", line * 6000 + line.replace("accept", "reject")))


@pytest.mark.parametrize(
    "names",
    [
        ["R&D", "Sales", "Sales & Marketing", "Marketing"],
        ["Hardware/Other", "Software/Other", "Hardware/Printer", "Software/Mail", "Other"],
        ["1/5", "2/5", "5/5"],
        ["EUR/USD", "USD/JPY", "JPY/EUR"],
        ["credit card", "card payment", "payment credit", "loan"],
        ["Yes", "No", "Yes, often", "No, never"],
        ["Low", "Medium", "High", "Medium High"],
        ["Action", "Adventure", "Action & Adventure"],
        ["Paris, France", "Lyon, France", "France"],
        ["Yes, definitely", "Yes, probably", "No, definitely", "No, probably", "Not sure"],
        ["1", "1,5", "2", "2,5", "5", "unknown"],
    ],
)
def test_parts_that_recur_within_names_are_no_tags(labels, names):
    assert labels("label", *(f'"{name}"' for name in names)) == names


@pytest.mark.parametrize("form", ["{{{}}}", "[{}]", "({})"])
def test_tags_lose_their_brackets(labels, form):
    sets = [["a", "b"], ["a"], ["b"], ["b", "c"]]
    assert labels("tags", *(f'"{form.format(",".join(tags))}"' for tags in sets)) == sets


@pytest.mark.parametrize("write", [lambda tags: f"<{'><'.join(tags)}>", lambda tags: {*tags}])
def test_tags_as_stack_overflow_and_python_write_them(labels, write):
    sets = [["a", "b"], ["a"], ["b"], ["b", "c"], ["c", "a"]]
    found = labels("tags", *(f'"{write(tags)}"' for tags in sets))
    assert list(map(set, found)) == list(map(set, sets))


def test_tags_that_always_come_in_one_order_are_split_aloud(save):
    dataset = open_dataset(save("a.csv", "text,label\na,bug|ui\nb,bug|web\nc,docs|ui\nd,docs\n"))
    assert dataset.load().label[0].as_py() == ["bug", "ui"]
    assert dataset.notes[-1] == "Read each cell of 'label' as a list."


@pytest.mark.parametrize("separator", ["/", " + ", "::"])
def test_tags_that_never_stand_alone(labels, separator):
    sets = [["bug", "ui"], ["ui", "web"], ["web", "bug", "docs"]]
    assert labels("tags", *map(separator.join, sets)) == sets


def test_an_empty_list_among_rows_of_flags(labels):
    assert labels("label", '"[0, 1, 1]"', "[]", '"[1, 0, 0]"') == [["1", "2"], [], ["0"]]


def test_a_spreadsheets_errors_in_several_label_columns(labels):
    assert labels("a,b", "1,0", "#N/A,1", "#N/A,#N/A", label="a,b") == [["a"], ["b"], None]
    assert labels("a,b", "tea,#N/A", "rice,tea", label="a,b") == [["tea"], ["rice", "tea"]]
