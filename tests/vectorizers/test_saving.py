import hashlib
import pickle

import numpy as np
import pytest
from samples import PETS, assert_same_matrix
from sklearn.base import clone

import docterm
from docterm import CountVectorizer, HashingVectorizer, TfidfTransformer, TfidfVectorizer, compat
from docterm.storage import model_file
from docterm.terms import analyzer

NEW = ["The CAFÉ cats sat, 我喜欢 dog", ""]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.docterm"


@pytest.mark.parametrize(
    "vectorizer",
    [
        TfidfVectorizer(
            ngram_range=(1, 2), stop_words={"The"}, stem="english", tf="bm25", min_df=2
        ),
        TfidfVectorizer(n_features=64, dtype=np.float32),
        TfidfVectorizer(vocabulary=["Sat", "cat"], token_pattern=r"\w+"),
        CountVectorizer(analyzer="char_wb", ngram_range=(2, 3), strip_accents="unicode"),
        HashingVectorizer(n_features=32, alternate_sign=True),
        compat.TfidfVectorizer(stop_words="english", sublinear_tf=True),
        compat.CountVectorizer(vocabulary=["sat", "cat"]),
    ],
)
def test_save_pickle_and_clone(vectorizer, path):
    expected = vectorizer.fit(PETS).transform(NEW)
    vectorizer.save(path)
    loaded = docterm.load(path)
    assert type(loaded) is type(vectorizer)
    for twin in (loaded, pickle.loads(pickle.dumps(loaded)), clone(loaded).fit(PETS)):
        assert_same_matrix(twin.transform(NEW), expected)


@pytest.mark.parametrize("transformer", [TfidfTransformer(tf="bm25"), compat.TfidfTransformer()])
def test_transformers_save(transformer, path):
    counts = CountVectorizer().fit_transform(PETS)
    transformer.fit(counts).save(path)
    assert_same_matrix(docterm.load(path).transform(counts), transformer.transform(counts))


def test_a_loaded_model_uses_its_own_unicode_tables_and_stop_list(path, monkeypatch):
    vectorizer = TfidfVectorizer(stop_words="english", ngram_range=(1, 2)).fit([*PETS, *NEW])
    vectorizer.save(path)
    monkeypatch.setattr(analyzer, "word_rule_tables", None)
    monkeypatch.setattr(analyzer, "ENGLISH_STOP_WORDS", None)
    loaded = docterm.load(path).set_params(n_jobs=1)
    assert_same_matrix(loaded.transform(NEW), vectorizer.transform(NEW))


@pytest.mark.parametrize("kind", [TfidfVectorizer, compat.TfidfVectorizer])
def test_pruned_terms_are_stored_only_on_request(kind, path):
    vectorizer = kind(min_df=2).fit([*PETS, "card 4111222233334444"])
    vectorizer.save(path)
    assert b"41112222" not in path.read_bytes() + pickle.dumps(vectorizer)
    with pytest.raises(ValueError, match="resumable=True"):
        docterm.load(path).partial_fit(PETS)
    vectorizer.save(path, resumable=True)
    assert "card" in docterm.load(path).partial_fit(["card"]).vocabulary_


def test_a_callable_cannot_be_saved_and_the_old_file_stays(path):
    path.write_text("old")
    with pytest.raises(ValueError, match="tokenizer is a callable"):
        TfidfVectorizer(tokenizer=str.split).fit(PETS).save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_cut_altered_and_newer_files_are_refused(path):
    TfidfVectorizer().fit(PETS).save(path)
    whole = path.read_bytes()
    for at in [*range(30), *range(30, len(whole), len(whole) // 20), len(whole) - 1]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"damaged|not a docterm model|newer"):
                docterm.load(path)
    newer = whole[:12] + b"\x63" + whole[13:-32]
    path.write_bytes(newer + hashlib.sha256(newer).digest())
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        docterm.load(path)


HALVES_OF_A_CHARACTER = {"data": np.uint8(list("é".encode())), "lengths": np.uint32([1, 1])}
TWO_COUNTS = {"df": np.uint8([1, 1]), "totals": np.uint8([1, 1])}


@pytest.mark.parametrize(
    "forge",
    [
        lambda state: state["statistics"]["terms"]["lengths"].fill(10**6),
        lambda state: state["characters"]["run_values"].fill(2**32 - 1),
        lambda state: state["characters"]["run_values"].fill(0),
        lambda state: state["statistics"]["terms"]["data"].fill(0xFF),
        lambda state: state["statistics"].update(terms=HALVES_OF_A_CHARACTER, **TWO_COUNTS),
        lambda state: state["characters"]["pairs"].fill(2**50),
        lambda state: state["characters"]["folds"]["data"].fill(0xC2),
        lambda state: state.update(idf=np.ones(2)),
        lambda state: state["options"].update(n_features=1000),
    ],
)
def test_a_forged_file_never_reaches_a_kernel(forge, path):
    TfidfVectorizer().fit(PETS).save(path)
    state = model_file.read_model(path, {"vectoriser": dict})
    forge(state["engine"])
    model_file.write_model(path, "vectoriser", state)
    with pytest.raises(ValueError, match="not a valid model"):
        docterm.load(path)


def test_large_arrays_are_compressed_and_checked(path):
    values = np.arange(100_000, dtype=np.uint32).reshape(-1, 4) // 7
    model_file.write_model(path, "arrays", {"values": values}, compress=True)
    whole = path.read_bytes()
    assert len(whole) < values.nbytes / 10
    np.testing.assert_array_equal(model_file.read_model(path, {"arrays": dict})["values"], values)
    for claimed in (b"[15000, 4]", b"[35000, 4]", b"[-2500, 4]"):
        forged = whole[:-32].replace(b"[25000, 4]", claimed)
        path.write_bytes(forged + hashlib.sha256(forged).digest())
        with pytest.raises(ValueError, match="not a valid model"):
            model_file.read_model(path, {"arrays": dict})
