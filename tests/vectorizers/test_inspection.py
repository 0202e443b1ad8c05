import inspect
import math
import re

import pytest
from samples import PETS

import docterm
from docterm import HashingVectorizer, TfidfVectorizer, preview
from docterm.inspection.notebook import html_table


def test_coverage():
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), idf="plain").fit(PETS)
    found = vectorizer.coverage(["cat fox fox owl", None, "fox", "dog cat", "the"])
    assert found.known.tolist() == [0.25, 0, 0, 1, 1]
    assert found.empty_rows.tolist() == [1, 2, 4]
    assert found.unseen == [("fox", 3), ("owl", 1)]
    assert TfidfVectorizer(n_features=2**12).fit(PETS).coverage(["cat fox"]).known.tolist() == [0.5]


@pytest.mark.parametrize("options", [{}, {"n_features": 2**12}])
def test_keywords(options):
    vectorizer = TfidfVectorizer(idf="plain", norm=None, **options).fit(PETS)
    found = vectorizer.keywords(iter(["the cat cat cat sat mat", ""]), k=2)
    assert found == [
        [("cat", pytest.approx(3 * math.log(1.5))), ("mat", pytest.approx(math.log(3)))],
        [],
    ]


def test_explain_shows_the_arithmetic():
    vectorizer = TfidfVectorizer(sublinear_tf=True).fit(PETS)
    the, mat = vectorizer.explain("the the mat fox").to_pylist()
    tf, idf = 1 + math.log(2), 1 + math.log(2)
    assert {the["term"], mat["term"]} == {"the", "mat"}
    the, mat = sorted((the, mat), key=lambda row: -row["count"])
    assert the == pytest.approx(
        {"term": "the", "count": 2, "tf": tf, "df": 3, "idf": 1, "weight": 0.5**0.5}
    )
    assert mat == pytest.approx(
        {"term": "mat", "count": 1, "tf": 1, "df": 1, "idf": idf, "weight": 0.5**0.5}
    )


def test_bucket_terms():
    vectorizer = HashingVectorizer(n_features=8, alternate_sign=True)
    buckets = vectorizer.bucket_terms(PETS)
    for column, terms in buckets.terms.items():
        assert vectorizer.transform(terms).indices.tolist() == [column] * len(terms)
    alone = sum(len(terms) == 1 for terms in buckets.terms.values())
    assert buckets.collision_rate == (8 - alone) / 8


def test_preview_keeps_users_text_as_text():
    vectorizer = TfidfVectorizer(analyzer=str.split)
    shown = preview(vectorizer.fit_transform(["<b> \x1b[2J"]), vectorizer)
    assert "&lt;b&gt;" in shown._repr_html_()
    assert "\ufffd[2J" in str(shown)


def test_results_display_in_a_notebook_with_text_as_text():
    texts, options = ["<b>bold</b> cat"], {"tokenizer": str.split}
    vectorizer = docterm.TfidfVectorizer(**options)
    results = [
        docterm.preview(vectorizer.fit_transform(texts), vectorizer),
        vectorizer.fit(["cat"]).coverage(texts),
        docterm.HashingVectorizer(**options).bucket_terms(texts),
    ]
    for result in results:
        assert "&lt;b&gt;bold" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize("module", [docterm, docterm.compat])
@pytest.mark.parametrize(
    "name", ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer", "TfidfTransformer"]
)
def test_docstrings_give_each_parameter(module, name):
    kind = getattr(module, name)
    methods = [
        each for name, each in inspect.getmembers(kind, inspect.isfunction) if name[0] != "_"
    ]
    for each in (kind, *(each for each in methods if each.__module__.startswith("docterm"))):
        assert each.__doc__
        for parameter in inspect.signature(each).parameters.keys() - {"self"}:
            assert re.search(rf"^\s*{parameter}\b", each.__doc__, re.MULTILINE), (each, parameter)


def test_a_table_needs_no_headings_or_caption():
    shown = html_table([], [("size", 1234)])
    assert (shown.count("<tr>"), "<th" in shown, "<caption" in shown) == (1, False, False)
    assert "<td>1,234</td>" in shown


def test_text_stays_text_in_every_part_of_a_table():
    text = "<b>$5 or $6\x1b\ud800"
    shown = html_table([text], [[text]], text)
    assert shown.count("&lt;b&gt;$5 or $6\ufffd\ufffd") == 3
    assert shown.startswith('<table class="tex2jax_ignore mathjax_ignore">')
