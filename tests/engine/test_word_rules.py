import unicodedata

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from samples import texts

from docterm import CountVectorizer

analyze = CountVectorizer().build_analyzer()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Grade A, 4 stars!", "grade a 4 stars"),
        ("She DOESN’T, n't n'th couldn't've", "she doesn't n't n th couldn't ve"),
        ("d'accord, Ann's", "d accord ann s"),
        ("2.5 or 2,500.00, 7. .5 a.b ٣.٥ ３．１", "2.5 or 2,500.00 7 5 a b ٣.٥ 3.1"),
        ("snake_case co-op", "snake_case co op"),
        ("हिन्दी বাংলা", "हिन्दी বাংলা"),
        ("İSTANBUL I\u0307zmir Maße ΟΔΟΣ οδος ᾼ", "istanbul izmir masse οδοσ οδοσ αι"),
        ("İ\u0323 I\u0323\u0307 Ị\u0307", "ị ị ị"),
        ("oﬃce ＡＢＣ 𝐁𝐨𝐥𝐝 ⓗⓘ ｶﾞ", "office abc bold hi ガ"),
        ("Acme® x² H₂O 3¾ ① ©me", "acme x h o 3 me"),
        ("soft\xadware \ufeffa\u200cb c\u200bd e\u200df", "software ab c d ef"),
        ("good👍🏿👍bad ❤️", "good 👍 👍 bad ❤"),
        ("🇯🇵🇧🇷🇰 👩🏽\u200d🔬x 👍\u200d", "🇯🇵 🇧🇷 🇰 👩\u200d🔬 x 👍"),
        ("a1️⃣#️⃣", "a 1⃣ #⃣"),
        ("新款iPad很好 用", "新 款 新款 ipad 很 好 很好 用"),
        ("환불을 \u1112\u1161\u11ab글", "환 불 환불 을 불을 한 글 한글"),
        ("كِتَاب كتـــاب کتاب ﻛﺘﺎﺏ علی ۱۲", "كتاب كتاب كتاب كتاب علي ١٢"),
        ("שָׁלוֹם שלום", "שלום שלום"),
        ("м'ясо мʼясо м’ясо donʼt", "м ясо м ясо м ясо don't"),
        ("น้ำ กิน", "น้ํ า น้ํา กิ น กิน"),
        ("\u0301a \ud800b \x00c", "a b c"),
    ],
)
def test_words(text, words):
    assert analyze(text) == words.split()


@given(texts)
def test_canonically_equal_spellings_have_the_same_words(text):
    for options in ({}, {"lowercase": False}, {"strip_accents": "unicode"}):
        words = CountVectorizer(**options).build_analyzer()
        spellings = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
        assert [words(spelling) for spelling in spellings] == [words(text)] * 2


@given(
    st.text(
        "aeEoNṩêǭΑωЙиக\u0bc6\u0bbe\u0301\u0302\u0304\u0323\u0328\u0345",
        max_size=12,
    )
)
def test_a_word_is_its_composed_case_folding(letters):
    word = "x" + letters
    expected = unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).casefold())
    assert analyze(word) == [expected]


@given(st.lists(st.sampled_from([*"an t'.,1_-é٣", "word", "n't"]), max_size=150).map("".join))
def test_against_the_rules_as_a_regular_expression(text):
    pattern = r"(?:\w|(?<=\d)[.,](?=\d)|(?<=n)'(?=t\b))+"
    assert analyze(text) == regex.findall(pattern, text)


@given(st.lists(texts, max_size=5))
def test_a_text_has_the_same_words_alone_and_in_a_batch(documents):
    vectorizer = CountVectorizer()
    rows = vectorizer.inverse_transform(vectorizer.fit_transform([*documents, "x"]))
    expected = [sorted(set(analyze(document))) for document in documents]
    assert [row.tolist() for row in rows[:-1]] == expected


def test_only_accents_are_stripped():
    words = CountVectorizer(strip_accents="unicode").build_analyzer()
    assert words("Crème Việt ά q\u0301 йод ガ ข้") == ["creme", "viet", "α", "q", "йод", "ガ", "ข้"]
    assert CountVectorizer(strip_accents="ascii").build_analyzer()("é ά") == ["e", "ά"]


def test_text_that_grows_when_folded_and_endless_marks():
    assert analyze("ﷺ" * 500).count("الله") == 500
    assert len(analyze("a" + "\u0323\u0301" * 5000)) == 1


def test_character_ngrams():
    by_text = CountVectorizer(analyzer="char", ngram_range=(2, 2)).build_analyzer()
    by_word = CountVectorizer(analyzer="char_wb", ngram_range=(4, 5)).build_analyzer()
    assert by_text("É\n\tb\nc") == ["é ", " b", "b ", " c"]
    assert by_word("a\xa0ﬁn") == [" a ", " fin", "fin ", " fin "]
