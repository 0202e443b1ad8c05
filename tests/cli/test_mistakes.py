import sys
from pathlib import Path

import pandas as pd
import pytest

from docterm.jobs import training

COMMANDS = "train predict explain evaluate vectorize keywords search duplicates match warmup"
HOSTILE = "[bold red]x[/] [/oops] :smile: \x1b]0;title\x07\x1b[31m"


@pytest.mark.parametrize("command", ["", *COMMANDS.split()])
def test_every_help_has_an_example(cli, command):
    assert f"docterm {command}" in cli(f"{command} --help").out.partition("Example")[2]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train missing.csv", "no file"),
        ("train new_tickets.csv", "no label column"),
        ("train tickets.csv --text nope", "no column"),
        ("train tickets.csv --seed -1", "seed"),
        ("train tickets.csv --group label", "both"),
        ("train tickets.csv --group id --test tickets.csv", "only one"),
        ("train tickets.csv -o ./tickets.csv", "overwrite"),
        ("train tickets.csv -o scores.csv", ".docterm"),
        ("train tickets.csv -o nowhere/m.docterm", "folder does not exist"),
        ("train tickets.csv -o .", "is a folder"),
        ("train tickets.csv -o a.html --report a.html", "Two outputs"),
        ("train tickets.csv --report report.pdf", ".html"),
        ("train tickets.csv --predictions held.xls", ".parquet"),
        ("train tickets.csv --against new_tickets.csv --predictions new_tickets.csv", "overwrite"),
        ("predict missing.docterm tickets.csv", "missing.docterm"),
        ("predict tickets.csv model.docterm", "not a docterm model"),
        ("predict model.docterm tickets.csv -o model.docterm --format csv", "overwrite"),
        ("predict model.docterm tickets.csv --min-confidence 60", "--min-confidence"),
        ("explain model.docterm", "texts"),
        ("vectorize tickets.csv -o X.csv", ".npz"),
        ("vectorize tickets.csv -o . --shard-rows 5", "would be lost"),
        ("vectorize tickets.csv -o shards --shard-rows 0", "--shard-rows"),
        ("vectorize tickets.csv -o X.npz --min-df 500", "empty vocabulary"),
        ("vectorize tickets.csv -o X.npz --min-df many", "number"),
        ("vectorize tickets.csv -o X.npz --vectorizer model.docterm", "classifier"),
        ("keywords tickets.csv --vectorizer v.docterm --min-df 2", "min_df"),
        ("search tickets.csv", "queries"),
        ("search model.docterm card", "index"),
        ("match tickets.csv new_tickets.csv -o new_tickets.csv", "overwrite"),
    ],
)
def test_a_mistake_gets_one_message_before_any_work(cli, folder, monkeypatch, line, words):
    monkeypatch.setattr(training, "workers", pytest.fail)
    before = sorted(folder.iterdir())
    result = cli(line, status=1)
    assert result.err.count("Error:") == 1
    assert words in result.err.partition("Error:")[2]
    assert not result.out
    assert sorted(folder.iterdir()) == before


@pytest.mark.parametrize("is_terminal", [False, True])
def test_users_text_stays_text(cli, monkeypatch, is_terminal):
    tickets = pd.read_csv("tickets.csv")
    tickets["text"] = HOSTILE + tickets.text
    tickets["label"] = tickets.label.replace("billing", HOSTILE)
    name = "[red]\x1b[31m.csv"
    tickets.rename(columns={"text": HOSTILE}).to_csv(name, index=False)
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: is_terminal)
    results = [
        cli("train -o odd.docterm", name),
        cli("explain odd.docterm", HOSTILE + " refund"),
        cli("search", name, HOSTILE),
        cli("train --text nope", name, status=1),
    ]
    if is_terminal:
        results += [cli(line, name) for line in ("predict odd.docterm", "duplicates", "keywords")]
    for result in results:
        assert "[bold red]x[/]" in result.out + result.err
        assert "\x1b]0;" not in result.out + result.err
        assert "\x1b[31m" not in result.out + result.err
    assert "\x1b[31m" not in cli("train", "no" + name, status=1).err


def test_formulas_are_disarmed_in_csv(cli):
    Path("formula.csv").write_text("id,text\n1,=HYPERLINK(1) refund\n")
    assert ",'=HYPERLINK" in cli("predict model.docterm formula.csv").out
