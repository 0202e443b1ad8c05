"""On a real scheduler with two worker processes, on loopback."""

import os
import pickle
import re
import socket
import sys
from functools import partial

import dask
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import psutil
import pytest
from samples import assert_same_matrix, topical_corpus, zipf_corpus
from shapes import NAMES, coded

from docterm import (
    CountVectorizer,
    HashingVectorizer,
    TextClassifier,
    TextRegressor,
    TfidfVectorizer,
    compat,
)
from docterm.cluster import scheduling, training
from docterm.cluster.partitions import remote_map
from docterm.cluster.training import train_scattered
from docterm.cluster.vectorizing import count_batches
from docterm.model.recipe import Recipe
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

DOCUMENTS = zipf_corpus(300)
PRUNED = {"min_df": 3, "max_df": 0.6, "max_features": 150, "ngram_range": (1, 2)}


@pytest.fixture(scope="module")
def client():
    with scheduling.connect("local") as client:
        client.cluster.scale(2)
        client.wait_for_workers(2)
        yield client


@pytest.fixture(autouse=True)
def solved_on_the_workers(monkeypatch):
    monkeypatch.setattr("docterm.model.features._MOST_BYTES_FETCHED", 0)


def bag(*parts):
    return dask.bag.from_delayed([dask.delayed(list(part), traverse=False) for part in parts])


def test_a_local_cluster_listens_only_on_loopback(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = [c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"]
    assert set(listening) == {"127.0.0.1"}


@pytest.mark.parametrize(
    "vectorizer",
    [
        TfidfVectorizer(**PRUNED, stem="english"),
        CountVectorizer(),
        TfidfVectorizer(n_features=64),
        HashingVectorizer(),
        compat.TfidfVectorizer(**PRUNED),
    ],
)
def test_the_result_is_that_of_one_machine(client, vectorizer):
    expected = vectorizer.fit_transform(DOCUMENTS)
    series = dask.dataframe.from_pandas(pd.Series(DOCUMENTS), npartitions=5)
    for documents in (series, bag([], DOCUMENTS[:7], [], DOCUMENTS[7:]).map(str)):
        lazy = vectorizer.fit_transform(documents)
        assert lazy.npartitions == documents.npartitions
        assert_same_matrix(lazy.compute().tocsr(), expected)


def test_batches_from_this_process(client):
    vectorizer = Vectorizer.create(Settings.of(**PRUNED))
    batches = [DOCUMENTS[at : at + 20] for at in range(0, 300, 20)]
    fitted = vectorizer.plus(count_batches(vectorizer, batches))
    blocks = remote_map(Vectorizer.transform, fitted, batches)
    expected = vectorizer.fit_transform(DOCUMENTS)[1]
    np.testing.assert_array_equal(np.concatenate([block.data for block in blocks]), expected.data)


@pytest.mark.parametrize("classes", [2, 10])
def test_training_on_partitions_sorted_by_label(client, classes):
    texts, labels = topical_corpus(3000, classes, noise=0.9)
    new, truth = topical_corpus(4000, classes, seed=1, noise=0.9)
    frame = dask.dataframe.from_pandas(
        pd.DataFrame({"text": texts, "label": labels}), npartitions=6
    )
    frame = frame.map_partitions(
        lambda part: part[part.index >= 500]
    )  # the first partition is empty
    model = TextClassifier().fit(frame["text"], frame["label"])
    alone = TextClassifier().fit(texts[500:], labels[500:])
    assert model.score(new, truth) == pytest.approx(alone.score(new, truth), abs=0.005)
    assert np.corrcoef(model.coef_.ravel(), alone.coef_.ravel())[0, 1] > 0.99
    lazy = bag(new[:9], [], new[9:])
    assert model.predict(lazy).compute().tolist() == model.predict(new).tolist()
    np.testing.assert_array_equal(model.predict_proba(lazy).compute(), model.predict_proba(new))


def test_few_features_are_solved_on_the_client(client, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr("docterm.cluster.shards.OnCluster.descend", None)
    texts, labels = topical_corpus(900)
    model = TextClassifier().fit(bag(texts[:450], texts[450:]), bag(labels[:450], labels[450:]))
    scores = TextClassifier().fit(texts, labels).decision_function(texts)
    assert np.corrcoef(model.decision_function(texts).ravel(), scores.ravel())[0, 1] > 0.99


def test_several_labels_from_this_process(client):
    texts, labels = ["red sky", "red sea", "blue sky"] * 9, [["red", "sky"], ["red"], ["sky"]] * 9
    texts = [f"{text} {number}" for number, text in enumerate(texts)]
    model = train_scattered(texts, labels, Recipe())
    assert [sorted(each) for each in model.predict(texts[:3]).values()] == labels[:3]


@pytest.fixture(scope="module")
def tickets():
    texts, labels = topical_corpus(600, noise=0.5)
    return pd.DataFrame({"text": texts, "label": labels, "user": np.arange(600) * 7 % 50})


@pytest.mark.parametrize(
    "reorder",
    [
        lambda d: d.merge(dask.dataframe.from_dict({"user": range(50)}, npartitions=3), on="user"),
        lambda d: d.shuffle("user"),
        lambda d: d.sort_values("user"),
        lambda d: d.set_index("user"),
        lambda d: d.dropna(),
        lambda d: d,
    ],
)
def test_each_text_keeps_its_label_and_its_prediction(tickets, reorder, tmp_path):
    with dask.config.set({"scheduler": "threads", "dataframe.shuffle.method": "disk"}):
        dask.dataframe.from_pandas(tickets.assign(other="x" * 200), npartitions=12).to_parquet(
            tmp_path
        )
        frame = reorder(dask.dataframe.read_parquet(tmp_path))
        model = TextClassifier().fit(frame["text"], frame["label"])
        assert model.score(tickets["text"], tickets["label"]) > 0.99
        found = frame.assign(p=model.predict(frame["text"])).compute()
        assert (found["p"] == found["label"]).mean() > 0.99


def test_a_class_whose_rows_weigh_nothing_is_listed(client, tickets):
    frame = dask.dataframe.from_pandas(tickets, npartitions=3)
    model = TextClassifier().fit(frame["text"], frame["label"], frame["label"] != "class 1")
    assert model.classes_.tolist() == ["class 0", "class 1", "class 2"]


def test_a_regressor_on_a_table(client, tickets):
    values = tickets["user"] / 10 + 3 * (tickets["label"] == "class 0")
    frame = dask.dataframe.from_pandas(tickets.assign(value=values), npartitions=3)
    model = TextRegressor().fit(frame[["text", "user"]], frame["value"])
    alone = TextRegressor().fit(tickets[["text", "user"]], values)
    predicted = model.predict(frame[["text", "user"]]).compute()
    assert np.corrcoef(predicted, alone.predict(tickets))[0, 1] > 0.99
    low, high = dask.compute(*model.predict_interval(frame[["text", "user"]]))
    assert ((low < values) & (values < high)).mean() > 0.85


def test_codes_that_recur_only_in_all_the_rows_are_a_category(client):
    rows = pd.DataFrame({"text": "see attached", "code": [f"C-{n % 4000}" for n in range(12_000)]})
    frame = dask.dataframe.from_pandas(rows.assign(y=rows.index % 2), npartitions=3)
    assert TextClassifier().fit(frame[["text", "code"]], frame["y"]).kinds_["code"] == "category"


def test_a_targets_decimal_mark_is_settled_over_all_partitions(client, tickets):
    prices = np.where(tickets["label"] == "class 0", "1,250", "2,750").astype(object)
    prices[-1] = "3,5"
    frame = dask.dataframe.from_pandas(tickets.assign(price=prices), npartitions=3)
    predicted = TextRegressor().fit(frame["text"], frame["price"]).predict(tickets["text"])
    assert 1.25 <= predicted.min() < predicted.max() <= 3.5


@pytest.mark.parametrize("most_fetched", [0, 2**25])
def test_many_classes_and_a_secret_that_two_partitions_hold(client, monkeypatch, most_fetched):
    monkeypatch.setattr("docterm.model.features._MOST_BYTES_FETCHED", most_fetched)
    texts, labels = topical_corpus(1300, 130, noise=0.3)
    secret = ["my password is quokkajump"]
    model = TextClassifier().fit(
        bag(texts[::2] + secret, texts[1::2] + secret),
        bag(labels[::2] + labels[:1], labels[1::2] + labels[:1]),
    )
    assert model.score(*topical_corpus(1300, 130, seed=1, noise=0.3)) > 0.95
    assert b"quok" not in pickle.dumps(model)


def test_private_messages_sent_again_to_another_worker_stay_private(client):
    texts, labels = topical_corpus(200)
    secrets = [
        f"{text} {text[::-1]} quokka{chr(97 + at)}jump" for at, text in enumerate(texts[:20])
    ]
    model = TextClassifier().fit(
        bag(texts[:100] + secrets, texts[100:] + [f"{each} thanks" for each in secrets]),
        bag(labels[:100] + labels[:20], labels[100:] + labels[:20]),
    )
    assert not re.search(rb"quokka.jump", pickle.dumps(model))


def test_recurring_messages_are_told_apart_by_their_codes(client):
    texts, labels = coded(np.random.default_rng(0))
    model = TextClassifier().fit(bag(texts[:300], texts[300:]), bag(labels[:300], labels[300:]))
    assert model.score(texts, labels) == 1


def test_near_copies_on_many_shards_converge(monkeypatch):
    monkeypatch.setattr(training, "_shard_count", lambda partitions: 6)
    forms = [" ".join(NAMES[20 * form : 20 * form + 20]) for form in range(4)]
    texts, values = [f"{forms[row % 4]} ref {row}" for row in range(600)], np.arange(600) % 4
    with dask.config.set(scheduler="synchronous"):
        assert TextRegressor().fit(bag(texts), bag(values)).score(texts, values) > 0.98


def test_labels_must_be_partitioned_as_the_texts_are(client):
    with pytest.raises(ValueError, match="texts' partitions"):
        TextClassifier().fit(bag(["a"], ["b"]), [0, 1])


def test_a_worker_that_dies_loses_nothing_and_repeats_nothing(client, tmp_path):
    def die_once(marker, text):
        if text == "fatal" and not marker.exists():
            marker.touch()
            os._exit(1)
        return text

    documents = [*DOCUMENTS[:200], "fatal", *DOCUMENTS[200:]]
    lazy = dask.bag.from_sequence(documents, npartitions=12).map(
        partial(die_once, tmp_path / "died")
    )
    fitted, alone = TfidfVectorizer(**PRUNED).fit(lazy), TfidfVectorizer(**PRUNED).fit(documents)
    assert (tmp_path / "died").exists()
    assert fitted.pruned_ == alone.pruned_
    assert_same_matrix(fitted.transform(documents), alone.transform(documents))


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(scheduling, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ValueError, match="Cannot reach"), scheduling.connect(address):
            pass


def test_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match=r"docterm\[dask\]"), scheduling.connect("local"):
        pass
