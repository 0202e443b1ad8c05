"""On data of any shape, docterm is never clearly worse than plain TF-IDF and a linear model."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from shapes import NAMES, coded, merchants, prices, topical
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from docterm import TextClassifier, TextRegressor


def boilerplate(random, rows):
    texts, labels = topical(random, rows, signal=0.4)
    return [f"{text} {' '.join(NAMES[:300])}" for text in texts], labels


def coded_with_references(random, rows):
    texts, labels = coded(random, rows, " ".join(NAMES[:30]) + " error {}")
    return [f"{text} ref {random.integers(10**8)}" for text in texts], labels


def mostly_one_answer(random, rows):
    texts, labels = topical(random, rows)
    is_stock = random.random(rows) < 0.7
    return np.where(is_stock, "no comment", texts), labels * ~(
        is_stock & (random.random(rows) < 0.6)
    )


def noisy_merchants(random, rows):
    texts, labels = merchants(random, rows, names=200)
    return texts, np.where(random.random(rows) < 0.2, random.integers(6, size=rows), labels)


def with_a_form(random, rows):
    texts, labels = topical(random, rows)
    is_blank = random.random(rows) < 0.5
    forms = np.where(is_blank, labels, random.integers(3, size=rows)).astype(str)
    columns = {"text": np.where(is_blank, "see attached", texts), "form": np.char.add("f", forms)}
    return pd.DataFrame(columns), labels


def as_number(shape, noise):
    def made(random, rows):
        X, labels = shape(random, rows)
        return X, random.normal(3.0**labels, noise)

    return made


CLASSES = {
    "topical": (topical, 600),
    "tiny": (partial(topical, signal=0.5), 15),
    "tiny, of two classes": (partial(topical, shares=(0.6, 0.4), signal=0.5), 14),
    "skewed": (partial(topical, shares=(0.8, 0.1, 0.06, 0.04)), 500),
    "no signal": (partial(topical, shares=(0.7, 0.3), signal=0), 500),
    "no signal, of three classes": (partial(topical, shares=(0.6, 0.3, 0.1), signal=0), 500),
    "merchants": (merchants, 3000),
    "few merchants": (partial(merchants, shares=(0.5, 0.5), names=20), 100),
    "noisy merchants": (noisy_merchants, 2000),
    "codes": (coded, 60),
    "codes with references": (coded_with_references, 300),
    "boilerplate": (boilerplate, 300),
    "mostly one answer": (mostly_one_answer, 2000),
    "a table": (with_a_form, 600),
}
NUMBERS = {
    "topical": (as_number(topical, 1), 600),
    "tiny": (as_number(partial(topical, signal=0.5), 1), 20),
    "no signal": (as_number(partial(topical, signal=0), 1), 300),
    "skewed": (prices, 400),
    "merchants": (as_number(partial(merchants, names=300), 5), 2000),
    "codes": (as_number(coded, 1), 120),
    "mostly one answer": (as_number(mostly_one_answer, 1), 2000),
    "a table": (as_number(with_a_form, 1), 600),
}


def gap(shape, rows, ours, heads):
    """Our mean score over three draws, less that of the better of the peers."""
    scores = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        train, test = shape(random, rows), shape(random, 1000)
        features = TfidfVectorizer()
        if isinstance(train[0], pd.DataFrame):
            features = make_column_transformer((features, "text"), (OneHotEncoder(), ["form"]))
        models = [ours, *(make_pipeline(features, head) for head in heads)]
        scores.append([model.fit(*train).score(*test) for model in models])
    mine, *theirs = np.mean(scores, 0)
    return mine - max(theirs)


@pytest.mark.parametrize("name", CLASSES)
def test_classes(name):
    assert gap(*CLASSES[name], TextClassifier(), [LogisticRegression(), LinearSVC()]) > -0.03


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers(name):
    assert gap(*NUMBERS[name], TextRegressor(), [Ridge()]) > -0.04
