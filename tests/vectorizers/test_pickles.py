import lzma
import pickle
import pickletools
import re
from copy import deepcopy

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import PETS, assert_same_matrix
from vectorizers.pickled_vectorizers import PATH, fitted, results

import docterm
from docterm import compat
from docterm.storage import pickling

KINDS = [docterm.TfidfVectorizer, compat.TfidfVectorizer]


def through_pickle(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("again", [deepcopy, through_pickle])
def test_the_first_releases_pickles_give_the_same_results(again):
    objects, expected = pickle.loads(lzma.decompress(PATH.read_bytes()))
    for found, wanted in zip(results(again(objects)), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-6)


@pytest.mark.filterwarnings("ignore:.*of the vocabulary's terms")
def test_a_pickle_names_none_of_the_engines_classes():
    pickled = pickle.dumps(fitted())
    texts = {value for _, value, _ in pickletools.genops(pickled) if isinstance(value, str)}
    assert {text.split(".")[1] for text in texts if text.startswith("docterm.")} == {"estimators"}
    for found, wanted in zip(results(pickle.loads(pickled)), results(fitted()), strict=True):
        assert np.array_equal(found, wanted)


def test_a_newer_pickle_is_refused(monkeypatch):
    monkeypatch.setattr(pickling, "FORMAT_VERSION", 99)
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        through_pickle(docterm.TfidfVectorizer().fit(PETS))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_copys_idf_is_its_own_and_a_pickle_keeps_it(kind, method):
    original = getattr(kind(norm=None), method)(PETS)
    before, counts = original.transform(PETS), kind(use_idf=False, norm=None).fit_transform(PETS)
    twin = deepcopy(original)
    twin.idf_[:] = 0.5
    assert_same_matrix(original.transform(PETS), before)
    assert original.idf_.min() >= 1
    for each in (twin, through_pickle(twin), deepcopy(twin)):
        assert_same_matrix(each.transform(PETS), counts * 0.5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_copys_vocabulary_is_its_own(kind):
    original = kind().fit(PETS)
    before = dict(original.vocabulary_)
    deepcopy(original).vocabulary_.clear()
    assert original.vocabulary_ == before


def test_an_infinite_idf_is_kept(tmp_path):
    vectorizer = compat.TfidfVectorizer(vocabulary=["cat", "yak"], smooth_idf=False).fit(PETS)
    vectorizer.save(tmp_path / "saved")
    for twin in (through_pickle(vectorizer), docterm.load(tmp_path / "saved")):
        assert np.isinf(twin.idf_).tolist() == [False, True]


@pytest.mark.parametrize("kind", KINDS)
def test_a_pickle_can_be_mapped_read_only(kind, tmp_path):
    vectorizer = kind(ngram_range=(1, 2)).fit(PETS)
    vectorizer.idf_ = vectorizer.idf_ * 2
    joblib.dump(vectorizer, tmp_path / "saved")
    loaded = joblib.load(tmp_path / "saved", mmap_mode="r")
    assert_same_matrix(loaded.transform(PETS), vectorizer.transform(PETS))


def test_a_compiled_pattern_can_be_pickled_but_not_saved(tmp_path):
    vectorizer = docterm.CountVectorizer(token_pattern=re.compile("[a-c]+")).fit(PETS)
    assert through_pickle(vectorizer).vocabulary_ == vectorizer.vocabulary_
    with pytest.raises(ValueError, match="compiled token_pattern"):
        vectorizer.save(tmp_path / "saved")


@pytest.mark.parametrize("kind", [docterm.HashingVectorizer, compat.HashingVectorizer])
def test_a_loaded_hashing_vectoriser_follows_its_parameters(kind, tmp_path):
    kind(n_features=8).save(tmp_path / "saved")
    loaded = through_pickle(docterm.load(tmp_path / "saved")).set_params(n_features=32)
    assert_same_matrix(loaded.transform(PETS), kind(n_features=32).transform(PETS))
