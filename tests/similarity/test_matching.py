import pytest

from docterm import match

COMPANIES = ["Acme Corporation", "Société Générale", "Globex Inc", "Acme Corp"]


def test_misspelt_names_find_their_rows():
    pairs = match(["globx inc.", None, "SOCIETE GENERALE", "zzz"], COMPANIES).to_pydict()
    assert (pairs["left"], pairs["right"]) == ([0, 2], [2, 1])
    assert 0 < pairs["score"][0] < pairs["score"][1] == 1


def test_k_and_min_score():
    assert match(["acme corp"], COMPANIES, k=9)["right"].to_pylist() == [3, 0]
    assert match(iter(["acme corp"]), COMPANIES, k=9, min_score=1)["right"].to_pylist() == [3]


def test_letters_on_one_side_only_lower_the_score():
    assert match(["Globex Inc zzzz"], COMPANIES)["score"][0].as_py() < 0.9


@pytest.mark.parametrize(("left", "right"), [([], ["a"]), (["a"], []), ([""], [None])])
def test_an_empty_side_gives_no_rows(left, right):
    assert match(left, right).to_pydict() == {"left": [], "right": [], "score": []}


def test_a_percentage_is_refused():
    with pytest.raises(ValueError, match="min_score"):
        match(["a"], ["a"], min_score=80)


def test_an_identical_text_comes_first():
    right = ["Gate 7 Hall 4", "GATE 4 HALL 7", "Gate 4 Hall 7", "Gate 5"]
    assert match(["Gate 4 Hall 7"], right)["right"].to_pylist() == [2]
    assert match(["Gate 4 Hall 7"], right, k=9)["right"].to_pylist() == [2, 1, 0, 3]


@pytest.mark.parametrize("name", ["J.K.L. Ltd", "J. K. L. Ltd.", "J K L, ltd", "J-K-L Ltd"])
def test_initials_match_however_they_are_punctuated(name):
    assert match([name], ["J. Smith Ltd", "JKL Ltd"]).to_pylist() == [
        {"left": 0, "right": 1, "score": 1}
    ]


def test_numbers_keep_their_separators():
    pairs = match(["pipe 1.5", "lot 1-2"], ["pipe 15", "lot 12"], min_score=0.99)
    assert not len(pairs)


@pytest.mark.parametrize(
    ("name", "same", "other"),
    [("H & M", "H&M", "M & S"), ("Ａ．Ｂ．Ｃ． Ltd", "ABC Ltd", "A. Cox Ltd")],
)
def test_ampersands_and_wide_dots_between_initials(name, same, other):
    assert match([name], [other, same]).to_pylist() == [{"left": 0, "right": 1, "score": 1.0}]
