import pytest
from hypothesis import given
from samples import texts

from docterm import TextClassifier, TfidfVectorizer

REVIEWS = [
    "great film!",
    "so great, café 👍",
    "很好 great",
    "awful film :(",
    "so awful, ﬁle it",
    "很差 awful",
]
MODELS = [
    TextClassifier(vectorizer).fit(REVIEWS, labels)
    for vectorizer, labels in [
        (None, list("gggbbb")),
        (None, [["a"], ["a", "b"], ["b"], ["c"], ["c"], ["a"]]),
        (TfidfVectorizer(analyzer="char", ngram_range=(1, 3)), list("abcabc")),
        (TfidfVectorizer(tokenizer=str.split, ngram_range=(1, 2)), list("abcabc")),
    ]
]


@pytest.mark.parametrize("model", MODELS)
@given(text=texts)
def test_words_lie_at_their_offsets_and_add_up_to_the_score(model, text):
    text += " so GREAT"[: len(text)]
    found, scores = model.explain(text), model.decision_function([text])[0]
    assert found.score == pytest.approx(scores.max() if scores.shape else abs(scores))
    assert found.bias + sum(word.weight for word in found.words) == pytest.approx(
        found.score, abs=1e-6
    )
    assert all(word.text == text[word.start : word.end] for word in found.words)
    assert "".join(piece for piece, *_ in found.pieces()) == text


def test_the_word_that_drove_it_is_heaviest():
    found = MODELS[0].explain("İ ﬁnd cafe\u0301 很 AWFUL!")
    assert [word.text for word in found.words] == ["İ", "ﬁnd", "cafe\u0301", "很", "AWFUL"]
    assert (found.label, found.heaviest(1)[0].text) == ("b", "AWFUL")
    assert found.bias == -MODELS[0].intercept_[0]
    assert MODELS[0].explain("AWFUL", label="g").words[0].weight < 0


def test_top_terms_are_words_and_phrases():
    top = MODELS[0].top_terms(20)
    assert top["g"][0][0] == "great"
    assert {term for term, _ in top["b"]} <= {
        *(
            "awful",
            "so awful",
            "awful film",
            "file",
            "it",
            "file it",
            "差",
            "很差",
            "很",
            "film",
            "so",
        )
    }


def test_users_text_stays_text_in_notebooks_and_terminals():
    model = TextClassifier().fit(["<i>good", "bad"], ["<b>\x1b[2J", "no"])
    for shown in (model.explain("<i>good \x1b[2J"), model.top_terms()):
        assert "&lt;b&gt;" in shown._repr_html_()
        assert "<i>" not in shown._repr_html_()
        assert "\x1b" not in str(shown)
