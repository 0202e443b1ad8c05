import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import assert_same_matrix, zipf_corpus

from docterm import TfidfVectorizer
from docterm.runtime.threads import ordered_map, run_all, single_threaded

DOCUMENTS = zipf_corpus(200)


@pytest.mark.usefixtures("tiny_batches")
def test_one_fitted_object_serves_many_threads():
    vectorizer = TfidfVectorizer(stem="english", ngram_range=(1, 2))
    expected = vectorizer.fit_transform(DOCUMENTS)
    with ThreadPoolExecutor(6) as pool:
        for result in pool.map(vectorizer.transform, [DOCUMENTS] * 12):
            assert_same_matrix(result, expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.usefixtures("tiny_batches")
def test_a_fitted_object_works_after_fork():
    vectorizer = TfidfVectorizer(n_jobs=3)
    expected = vectorizer.fit_transform(DOCUMENTS)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_same_matrix(vectorizer.transform(DOCUMENTS), expected), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.usefixtures("tiny_batches")
def test_users_code_stays_on_the_calling_thread_and_an_interrupt_ends_the_fit():
    callers = set()

    def documents():
        for document in DOCUMENTS:
            callers.add(threading.get_ident())
            yield document
        raise KeyboardInterrupt

    vectorizer = TfidfVectorizer(n_jobs=3).fit(["old"])
    with pytest.raises(KeyboardInterrupt):
        vectorizer.fit(documents())
    assert callers == {threading.get_ident()}
    assert vectorizer.vocabulary_ == {"old": 0}
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("docterm")]


def test_the_engine_imports_no_scikit_learn():
    code = "import sys, docterm.vectorize.saving; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_tasks_within_tasks_share_the_outermost_threads():
    def inner(number):
        time.sleep(0.001)
        return number, threading.get_ident()

    def outer():
        return list(ordered_map(inner, range(20), 8))

    found = run_all([outer] * 5, 3)
    assert [[number for number, _ in each] for each in found] == [list(range(20))] * 5
    assert len({thread for each in found for _, thread in each}) <= 3
    with single_threaded():
        assert {thread for _, thread in outer()} == {threading.get_ident()}


def test_an_error_within_a_task_reaches_the_caller_and_leaves_no_thread():
    def outer():
        return list(ordered_map(lambda number: 1 / (number - 7), range(20), 3))

    with pytest.raises(ZeroDivisionError):
        run_all([outer] * 5, 3)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("docterm")]


def test_no_task_starts_after_one_has_failed():
    has_failed, started = threading.Event(), []

    def slow():
        has_failed.wait(60)
        time.sleep(0.05)

    def fail():
        time.sleep(0.05)
        has_failed.set()
        raise MemoryError

    with pytest.raises(MemoryError):
        run_all([slow, fail, *[lambda: started.append(1)] * 20], 2)
    assert started == []
