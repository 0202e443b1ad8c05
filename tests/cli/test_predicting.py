from pathlib import Path

import pandas as pd
import pytest

import docterm

READERS = {
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "json": pd.read_json,
    "jsonl": lambda path: pd.read_json(path, lines=True),
}


@pytest.mark.parametrize("suffix", READERS)
def test_keeps_every_row_and_column(cli, tiny_reads, suffix):
    cli(f"predict model.docterm tickets.csv -o out.{suffix}")
    given, written = pd.read_csv("tickets.csv"), READERS[suffix](f"out.{suffix}")
    assert list(written) == [*given, "prediction", "confidence", "coverage", "familiarity"]
    assert written.text.tolist() == given.text.tolist()
    expected = docterm.load("model.docterm").classify(given.text)
    assert written.prediction.tolist() == expected["prediction"].to_pylist()
    assert written.confidence.tolist() == pytest.approx(expected["confidence"].to_pylist())


def test_counts_what_it_withholds(cli):
    Path("odd.csv").write_text("id,text\n1,refund my card payment\n2,\n3,zzzq qqqz\n")
    result = cli("predict model.docterm odd.csv -o out.csv --min-confidence 0.7 --json")
    counts = {"rows": 3, "empty": 1, "below_min_confidence": 1, "no_known_word": 1}
    assert result.json == {"output": "out.csv", **counts}
    assert pd.read_csv("out.csv").prediction.isna().tolist() == [False, True, True]
    assert all(words in result.err for words in ("empty text", "below 0.7", "no word"))


def test_earlier_predictions_are_kept_under_other_names(cli):
    cli("predict model.docterm new_tickets.csv -o once.csv")
    cli("predict model.docterm once.csv -o twice.csv")
    rows = cli("predict model.docterm twice.csv --json").json
    assert len(rows[0]) == 2 + 3 * 4
    assert rows[0]["prediction"] == rows[0]["input_prediction"] == "billing"


def test_uses_the_columns_that_the_model_was_trained_on(cli):
    tickets = pd.read_csv("tickets.csv")
    tickets.assign(ask=tickets.text, text="nothing to see").to_csv("two.csv", index=False)
    cli("train two.csv --text ask -o ask.docterm")
    assert "Text: 'ask'" in cli("predict ask.docterm two.csv").err
    assert "Text: 'text'" in cli("predict ask.docterm two.csv --text text").err
    assert "has no 'ask'" in cli("predict ask.docterm new_tickets.csv").err


def test_explanations_add_up(cli):
    first, second = cli("explain model.docterm --json", "Refund my card", "lost parcel").json
    assert (first["label"], second["label"]) == ("billing", "delivery")
    weights = [word["weight"] for word in first["words"]]
    assert first["bias"] + sum(weights) == pytest.approx(first["score"], abs=1e-4)
    assert "for: Refund +" in cli("explain model.docterm", "Refund my card").out


def test_explains_a_file_or_a_chosen_class(cli):
    found = cli("explain model.docterm tickets.csv --limit 3 --class BILLING --json").json
    assert [each["text"] for each in found] == pd.read_csv("tickets.csv").text[:3].tolist()
    assert {each["label"] for each in found} == {"billing"}
    assert "delivery" in cli("explain model.docterm hello --class other", status=1).err
    cli("explain model.docterm", "word " * 2000 + "end.")
