from pathlib import Path

import pandas as pd
import pytest

import docterm

CLASSES = ["account", "billing", "delivery", "technical"]


@pytest.fixture
def tickets():
    return pd.read_csv("tickets.csv")


def test_prints_the_score_beside_the_majority_and_each_class(cli):
    result = cli("train tickets.csv")
    for expected in ("95% interval", "majority class", "2 rows repeat", "refund", *CLASSES):
        assert expected in result.out
    assert "Text: 'text'" in result.err


def test_agrees_with_the_library(cli, tickets):
    found = cli("train tickets.csv --json --seed 3 -o out.docterm").json
    assert found["accuracy"] == docterm.evaluate(tickets.text, tickets.label, seed=3).accuracy
    assert list(found["top_terms"]) == CLASSES
    refitted = docterm.TextClassifier(seed=3).fit(tickets.text, tickets.label)
    assert (docterm.load("out.docterm").coef_ == refitted.coef_).all()


def test_row_numbers_are_the_files_own_when_rows_are_skipped(cli, tickets):
    tickets.loc[::5, "label"] = None
    tickets.to_csv("gaps.csv", index=False)
    result = cli("train gaps.csv --json --predictions held.csv")
    assert (result.json["documents"], result.json["skipped"]) == (122, 25)
    assert "skipped 25" in result.err
    held = pd.read_csv("held.csv")
    assert held.row.tolist() == tickets.dropna().index.tolist()
    assert held.label.tolist() == tickets.label[held.row].tolist()
    assert result.json["mistakes"]
    assert all(tickets.label[m["row"]] == m["label"] for m in result.json["mistakes"])

    held.assign(prediction=held.label.str.upper())[::-1].to_csv("rival.csv", index=False)
    assert (
        cli("train gaps.csv --json --against rival.csv").json["comparison"]["other_accuracy"] == 1
    )
    assert "not for the same rows" in cli("train tickets.csv --against rival.csv", status=1).err


def test_groups_share_a_fold_and_blanks_are_no_group(cli, tickets):
    tickets["customer"] = [f"c{row // 4}" if row < 40 else None for row in tickets.index]
    tickets.to_csv("grouped.csv", index=False)
    cli("train grouped.csv --group customer --predictions held.parquet")
    folds = pd.read_parquet("held.parquet").fold
    assert (folds.groupby(tickets.customer).nunique() == 1).all()
    assert folds[40:].value_counts().max() < 40


def test_a_test_file_may_spell_labels_differently(cli, tickets):
    tickets[:100].to_csv("seen.csv", index=False)
    tickets[95:].to_csv("same.csv", index=False)
    tickets[95:].assign(label=tickets.label.str.title() + " ").to_csv("other.csv", index=False)
    same, other = (cli(f"train seen.csv --json --test {n}.csv").json for n in ("same", "other"))
    assert same == other
    assert (same["documents"], same["scored"]) == (100, 27)
    assert same["duplicates"]["test_overlap"] >= 5


@pytest.mark.parametrize(
    ("kind", "written"), [(int, int), (int, float), (bool, bool), (bool, int), (float, int)]
)
def test_evaluates_a_model_with_classes_that_are_not_text(cli, tickets, kind, written):
    is_billing = tickets.label == "billing"
    docterm.TextClassifier().fit(tickets.text, is_billing.astype(kind)).save("python.docterm")
    tickets.assign(label=is_billing.astype(written)).to_csv("flags.csv", index=False)
    assert cli("evaluate python.docterm flags.csv --json").json["accuracy"] > 0.95


def test_evaluate_names_labels_that_the_model_lacks(cli, tickets):
    tickets.loc[0, "label"] = "jobs"
    tickets.to_csv("later.csv", index=False)
    result = cli("evaluate model.docterm later.csv --predictions held.jsonl")
    assert "'jobs'" in result.err
    assert len(pd.read_json("held.jsonl", lines=True)) == 122


def test_the_report_holds_no_local_path(cli, folder, tickets):
    (folder / "titled.csv").write_text("Export of March\n\n" + tickets.to_csv(index=False))
    cli("train --report report.html", str(folder / "titled.csv"))
    page = Path("report.html").read_text()
    assert "titled.csv" in page
    assert folder.name not in page


def test_multi_label(cli, tickets):
    tickets["label"] = [[a, "long" if len(t) > 62 else "short"] for _, t, a in tickets.values]
    tickets.to_json("several.jsonl", orient="records", lines=True)
    assert "Micro-F1" in cli("train several.jsonl -o several.docterm").out
    assert cli("evaluate several.docterm several.jsonl --json").json["micro_f1"] > 0.9
    assert "billing" in cli("predict several.docterm new_tickets.csv --json").json[0]["prediction"]


def test_many_classes_stay_short(cli):
    rows = [(f"word{n} thing{n} n{copy}", f"class{n}") for n in range(110) for copy in range(3)]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv("many.csv", index=False)
    assert len(cli("train many.csv --test many.csv").out.splitlines()) < 50


def test_a_mistyped_label_is_named(cli, tickets):
    tickets.loc[0, "label"] = "biling"
    tickets.to_csv("typo.csv", index=False)
    assert "'biling'" in cli("train typo.csv").err
