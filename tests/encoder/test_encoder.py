"""On a real model, which is downloaded once. These tests need the `encoder` extra."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from huggingface_hub import constants
from sentence_transformers import SentenceTransformer

import docterm
from docterm import TextClassifier, TextRegressor
from docterm.cli.main import run

NAME = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    *("my car will not start", "the van has a flat tyre", "this truck needs petrol"),
    *("the soup is too salty", "we baked bread today", "an apple pie with cream"),
]
LABELS = ["vehicles"] * 3 + ["food"] * 3
SYNONYMS = ["automobile", "lorry", "spaghetti", "cheesecake"]


@pytest.fixture(scope="module")
def model():
    return TextClassifier(encoder=NAME).fit(TEXTS, LABELS)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    SentenceTransformer(NAME).save(str(folder))
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "encoder")


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def total(found):
    return found.bias + sum(part.weight for part in (*found.words, *found.cells))


def test_it_knows_words_that_training_never_saw(model):
    assert model.predict(SYNONYMS).tolist() == ["vehicles"] * 2 + ["food"] * 2
    assert model.classify(["", None, "lorry"])["prediction"].to_pylist() == [None, None, "vehicles"]


@pytest.mark.parametrize("text", ["I like that old automobile!", " ", "?", "a \ud800", "go " * 600])
def test_the_encoders_part_is_shared_among_the_words(model, text):
    found = model.explain(text)
    assert found.cells == []
    assert total(found) == pytest.approx(abs(model.decision_function([text])[0]), abs=1e-6)


def test_the_telling_word_is_heaviest_and_an_empty_text_adds_up(model):
    assert model.explain("I like that old automobile!").heaviest(1)[0].text == "automobile"
    assert total(model.explain("")) == pytest.approx(model.explain("").score, abs=1e-6)


def test_any_other_pooling_is_one_named_part(folder):
    edit_json(folder / "1_Pooling" / "config.json", lambda own: own.update(pooling_mode="cls"))
    found = TextClassifier(encoder=folder).fit(TEXTS, LABELS).explain("an automobile")
    assert [cell.value for cell in found.cells] == [f"encoder {folder}"]
    assert total(found) == pytest.approx(found.score, abs=1e-6)


def test_a_regressor_on_a_table():
    table = pd.DataFrame({"text": TEXTS, "shop": ["a", "b"] * 3})
    model = TextRegressor(encoder=NAME).fit(table, [9, 8, 9, 1, 2, 1])
    predicted = model.predict(pd.DataFrame({"text": SYNONYMS, "shop": "a"}))
    assert predicted[:2].min() > predicted[2:].max()
    assert total(model.explain({"text": "automobile", "shop": "a"})) == pytest.approx(predicted[0])


def test_a_file_names_the_encoder_and_loads_the_local_copy(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 500_000
    assert TEXTS[0].encode() not in pickle.dumps(model)

    def refuse(*arguments):
        raise AssertionError("Loading reached for the network.")

    monkeypatch.setattr("socket.socket.connect", refuse)
    for twin in (docterm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert twin.encoder == NAME
        np.testing.assert_allclose(twin.predict_proba(SYNONYMS), model.predict_proba(SYNONYMS))


def change_one_weight(folder):
    changed = SentenceTransformer(str(folder))
    with torch.no_grad():
        next(changed.parameters())[20_000] += 1  # one rare word's vector
    changed.save(str(folder.with_name("changed")))
    shutil.rmtree(folder)
    folder.with_name("changed").rename(folder)


def change_pooling(folder):
    edit_json(folder / "1_Pooling" / "config.json", lambda own: own.update(pooling_mode="max"))


@pytest.mark.parametrize(
    ("change", "message"),
    [(change_one_weight, "has changed"), (change_pooling, "has changed"), (shutil.rmtree, "where")],
)
def test_an_encoder_that_changed_or_went_is_an_error(folder, tmp_path, change, message):
    TextClassifier(encoder=folder).fit(TEXTS, LABELS).save(tmp_path / "model")
    change(folder)
    with pytest.raises(ValueError, match=message):
        docterm.load(tmp_path / "model")


def test_a_moved_folder_can_be_named_and_is_still_checked(folder, tmp_path, capsys):
    path, model = tmp_path / "model", TextClassifier(encoder=folder).fit(TEXTS, LABELS)
    model.save(path)
    moved = folder.rename(tmp_path / "moved")
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_csv(data := tmp_path / "a.csv", index=False)
    for command in ("predict", "explain", "evaluate"):
        assert run([command, str(path), str(data), "--encoder", str(moved)]) == 0
        assert "vehicles" in capsys.readouterr().out
    docterm.load(path, encoder=moved).save(tmp_path / "again")
    twin = docterm.load(tmp_path / "again")
    assert twin.encoder == str(moved)
    np.testing.assert_allclose(twin.predict_proba(SYNONYMS), model.predict_proba(SYNONYMS))
    change_pooling(moved)
    with pytest.raises(ValueError, match="has changed"):
        docterm.load(path, encoder=moved)


def test_a_folder_can_stand_in_for_the_hub(model, original, tmp_path):
    model.save(tmp_path / "model")
    twin = docterm.load(tmp_path / "model", encoder=original)
    np.testing.assert_allclose(twin.predict_proba(SYNONYMS), model.predict_proba(SYNONYMS))


@pytest.fixture
def commits(model, tmp_path, monkeypatch):
    """A copy of the hub's cache that has moved on: the folders of the old and the new commit."""
    name = "models--" + NAME.replace("/", "--")
    cached = shutil.copytree(Path(constants.HF_HUB_CACHE, name), tmp_path / name, symlinks=True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    old = cached / "snapshots" / (cached / "refs" / "main").read_text()
    new = shutil.copytree(old, old.with_name("f" * 40))
    (cached / "refs" / "main").write_text(new.name)
    return old, new


def test_a_change_upstream_does_not_strand_a_model(model, commits, tmp_path):
    model.save(tmp_path / "model")
    change_pooling(commits[1])
    twin = pickle.loads(pickle.dumps(docterm.load(tmp_path / "model")))
    np.testing.assert_allclose(twin.predict_proba(SYNONYMS), model.predict_proba(SYNONYMS))
    for_a_worker = pickle.loads(pickle.dumps(twin.model_.blocks[-1].encoder))
    assert for_a_worker.revision == commits[0].name


def test_another_commit_will_do_only_if_it_is_the_same_encoder(model, commits, tmp_path):
    model.save(tmp_path / "model")
    shutil.rmtree(commits[0])
    twin = docterm.load(tmp_path / "model")
    np.testing.assert_allclose(twin.predict_proba(SYNONYMS), model.predict_proba(SYNONYMS))
    change_pooling(commits[1])
    with pytest.raises(ValueError, match="download=True"):
        docterm.load(tmp_path / "model")


def test_a_state_from_before_revisions_and_prompts_opens(model):
    state, twin = model.__getstate__(), TextClassifier.__new__(TextClassifier)
    saved = state["model_"]["state"]["blocks"][-1]["encoder"]
    del state["encoder_prompt"], saved["revision"], saved["prompt"]
    twin.__setstate__(state)
    assert twin.get_params() == model.get_params()
    np.testing.assert_allclose(twin.predict_proba(SYNONYMS), model.predict_proba(SYNONYMS))


@pytest.mark.parametrize("kind", [TextClassifier, TextRegressor])
def test_a_prompt_is_read_before_each_text_and_is_saved(kind, original, tmp_path):
    model = kind(encoder=original, encoder_prompt="query: ").fit(TEXTS, [1, 1, 1, 0, 0, 0])
    model.save(tmp_path / "model")
    vectors = SentenceTransformer(str(original)).encode([f"query: {text}" for text in SYNONYMS])
    for twin in (model, docterm.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert twin.encoder_prompt == "query: "
        for_a_worker = pickle.loads(pickle.dumps(encoder := twin.model_.blocks[-1].encoder))
        for each in (encoder, for_a_worker):
            np.testing.assert_allclose(each.encode(SYNONYMS), vectors, atol=1e-5)
    found = model.explain("I like that old automobile!", *[1] * (kind is TextClassifier))
    assert (found.cells, found.heaviest(1)[0].text) == ([], "automobile")
    assert total(found) == pytest.approx(found.score, abs=1e-6)


def test_a_prompt_counts_towards_the_length(original):
    model = TextClassifier(encoder=original, encoder_prompt="query: ")
    with pytest.warns(UserWarning, match="cut 1 of 7"):
        model.fit([*TEXTS, "wheel " * 254], [*LABELS, "vehicles"])


def test_code_that_comes_with_an_encoder_is_not_run(folder, tmp_path):
    marker = tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(marker)!r}, 'w').close()\nclass Pooling: pass\n")
    edit_json(folder / "modules.json", lambda own: own[1].update(type="own.Pooling"))
    with pytest.raises(ValueError, match="Cannot open the encoder"):
        TextClassifier(encoder=folder).fit(TEXTS, LABELS)
    assert not marker.exists()


def test_an_unknown_name_gets_the_fix():
    with pytest.raises(ValueError, match="Check the name"):
        TextClassifier(encoder="no/such/folder").fit(TEXTS, LABELS)


def test_texts_that_are_cut_are_counted():
    with pytest.warns(UserWarning, match="256 tokens of a text, so it cut 1 of 7"):
        TextClassifier(encoder=NAME).fit([*TEXTS, "wheel " * 300], [*LABELS, "vehicles"])


def test_an_evaluation_encodes_each_text_once(monkeypatch):
    tickets, encoded, encode = docterm.read("examples/tickets.csv"), [], SentenceTransformer.encode

    def counting(self, texts, **options):
        encoded.extend(texts * ("output_value" not in options))  # explanations ask for tokens
        return encode(self, texts, **options)

    monkeypatch.setattr(SentenceTransformer, "encode", counting)
    result = docterm.evaluate(tickets["text"], tickets["label"], TextClassifier(encoder=NAME))
    assert len(encoded) == len(set(encoded))
    assert result.accuracy > docterm.evaluate(tickets["text"], tickets["label"]).accuracy
