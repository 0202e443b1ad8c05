import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import texts

from docterm import Index


def highlighted(snippet):
    return [snippet.text[start:end] for start, end in snippet.matches]


@pytest.mark.parametrize("options", [{}, {"n_features": 2**16}, {"ngram_range": (1, 2)}])
def test_the_window_holds_the_rarest_matches(options):
    text = "the start " + "filler " * 50 + "the Straße has LOST two Cards here " + "filler " * 50
    index = Index(stem="english", **options).fit([text, "the other"])
    found = index.snippet("card strasse lost the unknown", text, width=60)
    assert highlighted(found) == ["the", "Straße", "LOST", "Cards"]
    assert found.text == text[found.start : found.end]
    assert text[found.start - 1] == text[found.end] == " "


def test_without_a_match_it_is_the_opening():
    assert Index().fit(["one"]).snippet("two", "one and three", 9) == ("one and", 0, 7, [])


def test_overlapping_terms_make_one_highlight():
    text = "我很喜欢喝茶"
    assert highlighted(Index().fit([text]).snippet("喜欢", text)) == ["喜欢"]


@given(
    text=texts, query=texts, width=st.integers(1, 40), analyzer=st.sampled_from(["word", "char"])
)
def test_offsets_stay_inside(text, query, width, analyzer):
    found = Index(analyzer=analyzer).fit([text, "cat"]).snippet(query, text, width)
    assert len(found.text) <= width
    assert found.text == text[found.start : found.end]
    edges = [0, *(edge for match in found.matches for edge in match), len(found.text)]
    assert edges == sorted(edges)


def test_results_display_in_a_notebook():
    index = Index().fit(["a <b> card"] * 40)
    assert index.snippet("card", "a <b> card")._repr_html_() == "a &lt;b&gt; <mark>card</mark>"
    assert "40 hits, of which the first 30" in index.search("card", 50)._repr_html_()
