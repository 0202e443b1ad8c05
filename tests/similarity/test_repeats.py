import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from samples import corpora, zipf_corpus

from docterm import duplicates
from docterm.similarity.fingerprints import fingerprints
from docterm.similarity.repeats import Signatures, different_texts, signatures, text_numbers

NOTICE = (
    "Dear customer, your order has been shipped and will reach you at home within three working "
    "days of this notice, unless the carrier writes to say otherwise. "
)
PINNED = ["Where is my card? It has been 12 days.", "我喜欢茶", "?!"]
OPPOSITES = [
    ["balance -50", "balance +50", "balance 50", "balance (50)", "balance ±50"],
    ["service :)", "service :(", "service ;)", "service", "service :-/", "service ^_^"],
    ["C++", "C#", "C", "C--"],
    ["$5", "£5", "€5", "5%", "5", ".5", "5'", '5"', "5²", "-$5", "5$"],
    ["x > 5", "x < 5", "x >= 5", "x = 5", "x != 5", "x ≠ 5", "x - 5", "x * 5", "x / 5"],
    ["group O-", "group O+", "group O"],
    ["余额-50", "余额+50", "余额50", "余额−50"],
    ["a + b c", "a b + c"],
    ["спасибо)", "спасибо(", "спасибо"],
]


@pytest.mark.parametrize("texts", OPPOSITES)
def test_signs_tell_texts_apart(texts):
    assert different_texts(texts).tolist() == list(range(len(texts)))
    assert duplicates(texts).tolist() == list(range(len(texts)))


@pytest.mark.parametrize(
    "texts",
    [
        ["x > 5", "X>5", " x  >\n5. "],
        ["Great :)", "great:)", "GREAT! :)"],
        ['He said: "no, thanks"...', "he said no thanks", "He said “no thanks”!"],
        ["＄5", "$ 5"],
    ],
)
def test_case_spacing_and_sentence_punctuation_do_not(texts):
    assert not different_texts(texts).any()


def test_fingerprints_never_change():
    """Saved models hold sketches of them."""
    found = fingerprints(PINNED, 1)
    assert found.tolist() == [14568075996384841611, 351683104866574863, 7668246374317425308]


def test_wordings_never_change():
    """Saved models hold sketches of them."""
    found = signatures(PINNED).wordings
    assert found.tolist() == [4223015619780279381, 351683104866574863, 7668246374317425308]


@pytest.mark.parametrize(
    "number", ["7391", "-7,391.50", "73 91", "A739", "x12345678901234567y", "٧٣٩١", "७३९१", "７３"]
)
@pytest.mark.parametrize("text", ["My PIN is {}", "{} is my PIN", "ПИН {} и {} тоже", "密码 {} 是"])
def test_wordings_are_blind_to_numbers(text, number):
    found = signatures([text.replace("{}", number), text.replace("{}", "")])
    assert found.wordings[0] == found.wordings[1]
    assert found.fingerprints[0] != found.fingerprints[1]


def test_wordings_keep_the_other_words():
    texts = ["an mp3", "an mp4", "a b2", "a b3", "a я2", "a я3", "pay 5 now", "pay 5 later"]
    assert len(set(signatures(texts).wordings)) == len(texts)
    assert len(set(signatures(["7391", "1234"]).wordings)) == 1


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_near_copies_are_one_text_and_nothing_else(n_jobs, tiny_batches):
    texts = zipf_corpus(200, words=30)
    found = different_texts(pa.array([*texts, *(f"Fwd: {text}" for text in texts)]), n_jobs)
    assert found.tolist() == [*range(200)] * 2


def test_only_texts_that_look_alike_are_fetched():
    texts, asked = ["?", NOTICE, "other", NOTICE.upper(), "!", f"{NOTICE} thanks"], []

    def fetch(rows):
        asked.append(rows.tolist())
        return [texts[row] for row in rows]

    assert text_numbers(signatures(texts[:5]), fetch).tolist() == [0, 1, 2, 1, 3]
    assert not asked
    parts = [signatures(part) for part in (texts[:2], [], texts[2:])]
    assert text_numbers(Signatures.concatenate(parts), fetch).tolist() == [0, 1, 2, 1, 3, 1]
    assert asked == [[1, 5]]


def test_a_crowd_of_similar_texts_is_not_one_text():
    crowd = [f"your order {n} has been shipped and will arrive very soon now" for n in range(300)]
    assert different_texts(crowd).tolist() == [*range(300)]


def test_reference_numbers_do_not_make_texts_different():
    assert not different_texts(f"{NOTICE} {number}" for number in range(6000)).any()


def test_templates_are_as_many_texts_as_their_messages():
    messages = [
        f"{verb} my {noun}" for verb in ("lost", "block", "send") for noun in ("card", "pin")
    ]
    forms = [" ".join(f"{letter * 3}{n}" for n in range(400)) for letter in "ab"]
    texts = [f"{form} {message}" for form in forms for message in messages]
    numbered = [f"{text} {n * 100 + row}" for n in range(5) for row, text in enumerate(texts)]
    assert different_texts(numbered).tolist() == [*range(12)] * 5
    assert duplicates(numbered).tolist() == ([0] * 6 + [1] * 6) * 5


@pytest.mark.parametrize(("versions", "holders", "texts"), [(20, 5, 1), (21, 4, 1), (21, 5, 2)])
def test_a_fill_in_word_needs_a_template_and_five_versions(versions, holders, texts):
    rows = [f"{NOTICE * 2} name{n}{' late' * (n < holders)}" for n in range(versions)]
    assert different_texts(rows).max() + 1 == texts


def test_a_wording_that_recurs_in_a_template_is_a_text_whatever_its_numbers():
    rows = [f"{NOTICE * 2} {name} {n}" for name in ("ada", "bo", "cy") for n in (1, 2, 2, 3, 4)]
    assert different_texts(rows).tolist() == [0] * 5 + [1] * 5 + [2] * 5


@given(corpora)
def test_copies_are_one_text(texts):
    found = different_texts(texts * 2)
    np.testing.assert_array_equal(found[: len(texts)], found[len(texts) :])
    assert list(dict.fromkeys(found)) == list(range(found.max() + 1))


def test_no_texts_and_empty_texts():
    assert different_texts([]).tolist() == []
    assert different_texts(["", None, " "]).tolist() == [0, 0, 0]
