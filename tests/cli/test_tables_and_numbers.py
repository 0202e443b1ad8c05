from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import topical_corpus
from shapes import merchants

import docterm
from docterm.evaluation import study


@pytest.fixture(autouse=True)
def sales(folder):
    texts, topics = topical_corpus(240, noise=0.6)
    random = np.random.default_rng(0)
    size = random.integers(1, 9, 240)
    price = random.normal([1000 * int(topic[-1]) + 500 for topic in topics] + 200 * size, 50)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.permutation(240), "D")
    frame = pd.DataFrame({"note": texts, "topic": topics, "size": size, "day": days})
    frame = frame.assign(price=price.round(2), flag=np.where(frame.index < 30, "yes", "no"))
    written = frame.assign(price=frame.price.map("${:,.2f}".format), day=days.strftime("%d/%m/%Y"))
    written.to_csv("sales.csv", index=False)
    return frame


def test_a_number_from_training_to_explaining(cli, sales):
    line = "train sales.csv --target price --with size -o price.docterm --report price.html"
    found = cli(f"{line} --json").json
    expected = docterm.evaluate(sales[["note", "size"]], sales.price)
    assert (found["r2"], found["mae"]) == pytest.approx((expected.r2, expected.mae))
    assert list(found["top_terms"]) == ["higher", "lower"]
    assert all(
        f'id="{n}"' in Path("price.html").read_text() for n in ("scatter", "curve", "columns")
    )
    assert all(words in cli(line).out for words in ("R²", "MAE", "it adds", "last doubling"))

    sales[["size", "note"]].rename(columns=str.title).to_parquet("new.parquet")
    rows = pd.DataFrame(cli("predict price.docterm new.parquet --text Note --json").json)
    assert rows.prediction.tolist() == pytest.approx(docterm.load("price.docterm").predict(sales))
    assert ((rows.low < rows.prediction) & (rows.prediction < rows.high)).all()
    assert cli("evaluate price.docterm sales.csv --json").json["r2"] > found["r2"]

    [why] = cli("explain price.docterm sales.csv --limit 1 --json").json
    parts = [part["weight"] for part in why["words"] + why["cells"]]
    assert why["bias"] + sum(parts) == pytest.approx(rows.prediction[0], rel=1e-4)
    assert "size" in cli("explain price.docterm sales.csv --limit 1").out
    assert "count as empty" in cli("explain price.docterm t0w1").err
    assert "'size'" in cli("predict price.docterm new_tickets.csv --text text", status=1).err
    assert "is for classes" in cli("predict price.docterm sales.csv --probabilities", status=1).err


def test_models_of_tables_from_python_read_their_columns(cli, sales):
    model = docterm.TextRegressor().fit(sales[["size", "note"]], sales.price)
    model.save("python.docterm")
    rows = cli("predict python.docterm sales.csv --json").json
    assert [row["prediction"] for row in rows] == pytest.approx(model.predict(sales))
    assert cli("evaluate python.docterm sales.csv --target price --json").json["r2"] > 0.8


def test_a_blank_target_is_skipped_and_a_word_is_named_with_its_row(cli, sales):
    sales.assign(price=sales.price.mask(sales.index < 9)).to_csv("gaps.csv", index=False)
    assert cli("train gaps.csv --target price --json").json["skipped"] == 9
    prices = sales.price.astype(object).mask(sales.index < 9).mask(sales.index == 17, "ask")
    sales.assign(price=prices).to_csv("word.csv", index=False)
    assert "row 17 is 'ask'" in cli("train word.csv --target price", status=1).err


def test_a_word_among_a_columns_numbers_is_named_with_the_files_row(cli, sales, tiny_reads):
    cli("train sales.csv --label topic --with price -o topic.docterm")
    stray = sales.assign(price=sales.price.astype(object).mask(sales.index == 170, "ask"))
    stray.to_csv("word.csv", index=False)
    stray.assign(topic=sales.topic.mask(sales.index < 9)).to_csv("gaps.csv", index=False)
    for line in (
        "predict topic.docterm word.csv -o out.csv",
        "evaluate topic.docterm gaps.csv",
        "train word.csv --label topic --with price",
        "train gaps.csv --label topic --with price",
    ):
        assert "row 170 is 'ask'" in cli(line, status=1).err


def test_codes_with_a_point_are_classes_if_the_column_is_named(cli, sales):
    sales[["note"]].assign(label=sales.index % 24 + 0.01).to_csv("codes.csv", index=False)
    assert "--target" in cli("train codes.csv", status=1).err
    assert len(cli("train codes.csv --label label --json").json["classes"]) == 24


def test_many_whole_numbers_are_asked_about(cli, sales):
    sales[["note"]].assign(label=50 + sales.index // 2).to_csv("prices.csv", index=False)
    assert "pass --target label" in cli("train prices.csv", status=1).err
    assert "pass --target label" in cli("train prices.csv --label label").err
    sales[["note"]].assign(label=sales.index // 4).to_csv("classes.csv", index=False)
    assert "--target" not in cli("train classes.csv").err


def test_the_kinds_are_printed_and_overruled(cli, sales):
    told = cli("train sales.csv --target price --with size,day --kind Size=category -o m --json")
    assert "'size' (category), 'day' (date, day first)" in told.err
    assert "Target: 'price' (number)" in told.err
    kinds = {"note": "text", "size": "category", "day": "date"}
    assert told.json["kinds"] == docterm.load("m").kinds_ == kinds
    assert "'size' (category)" in cli("predict m sales.csv").err


def test_a_format_is_asked_for_and_remembered(cli, sales):
    sales.assign(price=[f"{1 + row // 80}.{row:03} €" for row in sales.index]).to_csv("eur.csv")
    line = "train eur.csv --target price -o m"
    assert "--kind price=number:point" in cli(line, status=1).err
    assert cli(f"{line} --kind price=number:comma --json").json["baseline_mae"] > 100
    assert cli("evaluate m eur.csv --json").json["r2"] > 0.5


@pytest.mark.parametrize("more", ["", "--with size"])
def test_a_commands_model_takes_the_same_frame_in_python(cli, sales, more):
    titles = [
        " ".join(note.split()[:2]) if row % 5 else None for row, note in enumerate(sales.note)
    ]
    frame = sales.rename(columns={"note": "Description"}).assign(Title=titles)
    frame.to_csv("issues.csv", index=False)
    cli(f"train issues.csv --text Title,Description --target price -o m {more}")
    rows = cli("predict m issues.csv --json").json
    model = docterm.load("m")
    assert model.predict(frame) == pytest.approx([row["prediction"] for row in rows])
    assert model.explain(frame.iloc[0]).score == pytest.approx(rows[0]["prediction"])
    assert model.kinds_["Title"] == "text"


def test_a_model_of_one_named_column_finds_it_in_a_file(cli, sales):
    sales.assign(text="something else").to_csv("two.csv", index=False)
    model = docterm.TextRegressor().fit(sales[["note"]], sales.price)
    model.save("m")
    rows = cli("predict m two.csv --json").json
    assert [row["prediction"] for row in rows] == pytest.approx(model.predict(sales.note))


def test_typed_columns_match_those_of_a_text_file(cli, sales):
    frame = sales.assign(wait=pd.to_timedelta(sales["size"], "h"), large=sales["size"] > 4)
    frame.to_parquet("typed.parquet")
    frame.assign(large=frame.large * 1).to_csv("written.csv")
    cli("train typed.parquet --target price --with wait,large,day -o m")
    expected = docterm.load("m").predict(frame)
    for name in ("typed.parquet", "written.csv"):
        rows = cli(f"predict m {name} --json").json
        assert [row["prediction"] for row in rows] == pytest.approx(expected)


def test_drift_is_reported_unasked(cli, sales):
    steady = cli("train sales.csv --label topic --json").json["latest"]
    assert (steady["column"], steady["rows"], steady["is_lower"]) == ("day", 48, False)
    assert "Later rows" not in cli("train sales.csv --label topic").out
    is_late = sales.day.rank() > 190
    drifting = sales.assign(topic=sales.topic.mask(is_late, np.roll(sales.topic, 80)))
    drifting.assign(day=sales.day.astype(str).mask(sales.index == 3, "soon")).to_csv("drift.csv")
    out = cli("train drift.csv --label topic --report drift.html").out
    assert "Later rows score clearly lower" in out
    assert "Later rows score clearly lower" in Path("drift.html").read_text()


def test_fewer_repeats_among_the_latest_rows_are_no_drift(cli):
    random = np.random.default_rng(0)
    texts = [
        " ".join(random.choice(list("abcdefgh"), (5, 4)).view("U4").ravel()) for _ in range(300)
    ]
    rows = pd.DataFrame({"text": texts, "label": random.choice(["x", "y"], 300)})
    rows = rows.loc[rows.index.repeat(2)].assign(day=pd.date_range("2024-01-01", periods=600))
    rows.to_csv("twice.csv", index=False)
    found = cli("train twice.csv --json").json
    assert found["duplicates"]["score_with_repeats"] > found["latest"]["score"] + 0.3
    assert not found["latest"]["is_lower"]


def test_recurring_texts_that_change_their_labels_are_drift(cli):
    random = np.random.default_rng(0)
    names = random.choice(list("abcdefgh"), (60, 6)).view("U6").ravel()
    shop, is_late = random.integers(60, size=1000), np.arange(1000) >= 850
    days = pd.date_range("2022-01-01", periods=1000)
    labels = np.array(list("uvwxyz"))[(shop + is_late) % 6]
    pd.DataFrame({"text": names[shop], "label": labels, "day": days}).to_csv("a.csv", index=False)
    assert cli("train a.csv --json").json["latest"]["is_lower"]


@pytest.mark.parametrize("as_unix", [False, True])
def test_a_rare_class_that_grows_unseen_is_drift_by_the_time_of_creation(cli, sales, as_unix):
    rows = np.arange(len(sales))
    is_spam, days = rows % np.where(rows < 192, 10, 2) == 0, pd.date_range("2023", periods=240)
    table = {
        "text": sales.note + np.where(is_spam & (rows < 192), " winner prize", ""),
        "label": np.where(is_spam, "spam", "ham"),
        "born": np.random.default_rng(0).permutation(pd.date_range("1970", periods=240)),
        "created": days.as_unit("s").astype("int64") if as_unix else days,
    }
    pd.DataFrame(table).to_csv("spam.csv", index=False)
    latest = cli("train spam.csv --json").json["latest"]
    assert (latest["column"], latest["metric"], latest["is_lower"]) == ("created", "accuracy", True)


def test_a_scored_file_is_split_into_tags_as_the_training_file_was(cli, sales):
    tags = pd.Series(["bug,ui", "ui,web", "web", "bug"] * 60)
    rows = pd.DataFrame({"text": sales.note + " " + tags.str.replace(",", " "), "label": tags})
    rows.to_csv("tags.csv", index=False)
    rows[::4].to_csv("few.csv", index=False)
    assert cli("train tags.csv --test few.csv -o m --json").json["accuracy"] == 1
    assert cli("evaluate m few.csv --json").json["accuracy"] == 1


def test_a_description_sent_again_under_another_title_is_a_copy(cli, sales):
    rows = sales.assign(Title=[f"ticket {n}" for n in range(240)], Description=sales.note)
    rows.loc[:1, "Description"] = "please phone Okafor about card 4929123456781234"
    rows[["Title", "Description", "topic"]].to_csv("sent.csv", index=False)
    assert cli("train sent.csv -o m --json").json["duplicates"]["rows"] == 1
    assert b"4929123456781234" not in Path("m").read_bytes()
    assert docterm.evaluate({"text": rows.Title, "b": rows.Description}, rows.topic).duplicates.rows


def test_a_date_that_nearly_all_rows_share_is_not_split_by(cli, sales):
    days = np.where(sales.index < 5, "2024-01-01", "2024-06-30")
    sales.assign(day=days).to_csv("exported.csv")
    assert "latest" not in cli("train exported.csv --label topic --json").json


def test_a_row_with_no_time_is_skipped(cli, sales):
    sales.assign(day=sales.day.mask(sales.index == 5)).to_csv("gap.csv")
    told = cli("train gap.csv --label topic --time day --json")
    assert (told.json["skipped"], "skipped 1 of 240 rows with no time" in told.err) == (1, True)


def test_a_rival_may_be_the_output_of_predict(cli, sales):
    cli("train sales.csv --label topic -o m")
    sales.assign(row=sales.index + 1).to_csv("own.csv", index=False)
    cli("predict m own.csv -o rival.csv")
    found = cli("train own.csv --label topic --time day --against rival.csv --json").json
    assert (found["comparison"]["rows"], found["comparison"]["other_score"]) == (48, 1)
    pd.read_csv("rival.csv")[::-1].to_csv("reversed.csv", index=False)
    assert "other data" in cli("train own.csv --label topic --against reversed.csv", status=1).err


def test_several_label_columns(cli, sales):
    sales.join(pd.get_dummies(sales.topic.str[-1], prefix="is", dtype=int)).to_csv("wide.csv")
    found = cli("train wide.csv --label is_0,is_1 -o wide.docterm --suspects s.csv --json").json
    assert (found["classes"], found["scored"]) == (["is_0", "is_1"], 240)
    assert cli("evaluate wide.docterm wide.csv --json").json["micro_f1"] > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label price", "--target"),
        ("--label topic --with topic", "both the label and an input"),
        ("--target price --threshold 0.3", "is for classes"),
        ("--label topic --time day --group size", "each decide the split"),
        ("--label topic --kind size=category", "Add --with size"),
        ("--label topic --with size --kind size", "COLUMN=KIND"),
        ("--target price --kind price=category", "A target is a number"),
        ("--label topic --class-weight even", "balanced"),
    ],
)
def test_options_that_cannot_be_meant(cli, options, message):
    assert message in cli(f"train sales.csv {options}", status=1).err


def test_a_column_that_gives_the_label_away(cli, sales):
    sales.assign(desk=sales.topic.str[-1] + "b").to_csv("leak.csv", index=False)
    out = cli("train leak.csv --label topic --with size,desk --with flag").out
    assert out.count("gives the answer away") == out.count("'desk' gives the answer away") == 1


def test_the_latest_rows_are_scored(cli, sales):
    cli("train sales.csv --label topic --time day --predictions held.csv")
    assert set(pd.read_csv("held.csv").row) == set(sales.day.nlargest(48).index)


def test_a_rare_class_and_its_threshold(cli):
    assert cli("train sales.csv --label flag").out.startswith("Precision")
    low, high = (
        cli(f"train sales.csv --label flag --threshold {p} -o flag.docterm --json").json
        for p in (0.05, 0.6)
    )
    assert low["recall"] > high["recall"]
    assert docterm.load("flag.docterm").threshold == high["threshold"] == 0.6
    rows = pd.DataFrame(cli("predict flag.docterm sales.csv --probabilities --json").json)
    assert (rows.probability_no + rows.probability_yes).tolist() == pytest.approx([1] * 240)
    assert ((rows.probability_yes >= 0.6) == (rows.prediction == "yes")).all()
    cli("train sales.csv --label flag --class-weight balanced -o flag.docterm")
    assert docterm.load("flag.docterm").class_weight == "balanced"


def test_predict_takes_another_threshold_for_the_positive_class(cli):
    found = cli("train sales.csv --label flag --pos-label NO -o flag.docterm --json").json
    assert (
        found["pos_label"] == found["rare_class"] == docterm.load("flag.docterm").pos_label == "no"
    )
    for threshold in (0.05, 0.995):
        told = cli(f"predict flag.docterm sales.csv --probabilities --threshold {threshold} --json")
        rows = pd.DataFrame(told.json)
        assert ((rows.probability_no >= threshold) == (rows.prediction == "no")).all()
        assert f"gives 'no' from a probability of {threshold}" in told.err
    assert "4 classes" in cli("predict model.docterm sales.csv --threshold 0.3", status=1).err
    assert "not one of" in cli("train sales.csv --label flag --pos-label maybe", status=1).err


def test_recurring_texts_get_both_scores(cli):
    texts, labels = merchants(np.random.default_rng(0), 600, names=40)
    pd.DataFrame({"text": texts, "label": labels}).to_csv("bank.csv", index=False)
    lines = cli("train bank.csv").out.splitlines()
    assert lines[0].startswith("Accuracy on texts never seen")
    assert lines[1].startswith("Accuracy on rows as they come  100.0%")
    assert cli("train bank.csv --json").json["duplicates"]["score_with_repeats"] == 1


def test_too_few_rows_for_an_interval_is_said(cli, sales):
    sales[::20].to_csv("few.csv", index=False)
    cli("train few.csv --target price -o few.docterm")
    told = cli("predict few.docterm few.csv --json")
    assert (told.json[0]["low"], "too few rows" in told.err) == (None, True)


def test_suspects_are_written_with_their_texts(cli, sales):
    sales.loc[[0, 1], "topic"], sales.loc[200, "topic"] = None, "class 0"
    sales.to_csv("wrong.csv", index=False)
    cli("train wrong.csv --label topic --suspects suspects.csv")
    found = pd.read_csv("suspects.csv")
    assert len(found) == 238
    assert found.iloc[0, :4].tolist() == [200, sales.note[200], "class 0", "class 2"]
    assert found.iloc[0][list(sales)].tolist() == pd.read_csv("wrong.csv").iloc[200].tolist()


def test_a_rival_is_checked_before_any_training(cli, monkeypatch):
    monkeypatch.setattr(study, "build_features", lambda *_: pytest.fail("it trained"))
    Path("few.csv").write_text("row,prediction\n0,billing\n")
    assert "121 of the 122" in cli("train tickets.csv --against few.csv", status=1).err
    assert "need `row`" in cli("train tickets.csv --against sales.csv", status=1).err


def test_a_file_unlike_the_training_data_is_called_so(cli):
    assert "unlike the training data" in cli("predict model.docterm sales.csv").err
    assert "unlike" not in cli("predict model.docterm new_tickets.csv").err


def test_evaluate_says_that_it_was_trained_on_the_rows(cli):
    assert "overlap with the texts" in cli("evaluate model.docterm tickets.csv").out
