import sys
from pathlib import Path

import pandas as pd
import pytest
from discovery.corpora import corpus


@pytest.fixture(autouse=True)
def rows(folder):
    texts, labels = corpus()
    rows = pd.DataFrame({"id": range(len(texts) + 1), "text": [*texts, ""], "team": [*labels, 0]})
    rows.to_csv("rows.csv", index=False)
    return rows


def test_topics_are_listed(cli):
    listing = cli("topics rows.csv").out
    assert listing.startswith("4 topics in 321 texts; 1 in none")
    summary = cli("topics rows.csv --json --report page.html").json
    assert (summary["rows"], summary["unassigned"], len(summary["topics"])) == (321, 1, 4)
    assert summary["topics"][0]["examples"][0] in listing
    assert summary["topics"][0]["examples"][0] in Path("page.html").read_text("utf-8")


def test_train_learns_the_topics_once_they_are_renamed(cli, rows):
    rows[["id", "text"]].to_csv("bare.csv", index=False)
    cli("topics bare.csv -k 4 -o sorted.csv")
    found = pd.read_csv("sorted.csv")
    assert found.columns.tolist() == ["id", "text", "topic"]
    assert found.topic.isna().tolist() == [False] * 320 + [True]
    found["topic"] = found.topic.replace({found.topic[rows.team == 0].iloc[0]: "delivery"})
    found.to_csv("named.csv", index=False)
    cli("train named.csv -o sorter.docterm")
    Path("new.txt").write_text("the courier lost my parcel\n")
    assert cli("predict sorter.docterm new.txt --json").json[0]["prediction"] == "delivery"


def test_the_rows_can_be_printed(cli):
    assert cli("topics rows.csv -o -").out.startswith("id,text,team,topic\n")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-k 0", "-k"),
        ("-k 999", "321 texts"),
        ("--report a.txt", ".html"),
        ("-o rows.csv", "rows.csv"),
    ],
)
def test_mistakes_are_explained(cli, options, words):
    assert words in cli(f"topics rows.csv {options}", status=1).err


def test_contrast(cli, monkeypatch):
    found = cli("contrast rows.csv --group team -k 3 --json").json
    assert [row["group"] for row in found] == sorted("0123" * 3)
    assert list(found[0]) == ["group", "term", "count", "others", "p_value"]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert found[0]["term"] in cli("contrast rows.csv --group team").out


def test_a_contrast_of_nothing_says_so(cli, rows):
    rows.assign(team=rows.id % 2).to_csv("even.csv", index=False)
    result = cli("contrast even.csv --group team --json")
    assert result.json == []
    assert "No term differs" in result.err
