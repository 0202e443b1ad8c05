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
