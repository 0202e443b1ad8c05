import json
from pathlib import Path

import docterm
from docterm.cli.main import run
from docterm.model.blocks.pretrained import Encoder

TICKETS = str(Path(__file__).parents[2] / "examples" / "tickets.csv")
NAME = "sentence-transformers/all-MiniLM-L6-v2"


def test_words_the_encoder_and_both_are_scored_from_one_encoding(tmp_path, capsys, monkeypatch):
    encoded, encode = [], Encoder._encode_new

    def counting(self, texts, *more, **named):
        encoded.extend(texts)
        return encode(self, texts, *more, **named)

    monkeypatch.setattr(Encoder, "_encode_new", counting)
    model, report = str(tmp_path / "model.docterm"), tmp_path / "report.html"
    options = ["--encoder", NAME, "-o", model, "--report", str(report), "--json"]
    options += ["--encoder-prompt", "query: "]
    assert run(["train", TICKETS, *options]) == 0
    found, tickets = json.loads(capsys.readouterr().out), docterm.read(TICKETS)
    assert sorted(encoded) == sorted(set(tickets["text"].to_pylist()))

    trial = found["encoder"]
    assert trial["words"]["score"] == docterm.evaluate(tickets["text"], tickets["label"]).accuracy
    assert trial["both"]["score"] == found["accuracy"]
    assert trial["words"]["texts_per_second"] > trial["encoder"]["texts_per_second"]
    assert trial["texts_cut"] == 0
    assert "worth its cost" in trial["verdict"]
    assert 'id="encoder"' in report.read_text("utf-8")
    assert docterm.load(model).encoder_prompt == "query: "
    assert run(["explain", model, "I was charged twice", "--download"]) == 0
    assert capsys.readouterr().out.startswith("billing")
