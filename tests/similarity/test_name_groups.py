import numpy as np
import pyarrow as pa
import pytest

from docterm import duplicates, match

NAMES = [
    "Koninklijke Philips Electronics N.V.",
    "Unilever N.V.",
    "KONINKLIJKE PHILLIPS ELECTRONICS NV",
    "Société Générale",
    "Unilever, N. V.",
    "Smith, Margaret",
    "societe generale",
    "Margaret Smith",
    "Peter Smith",
]


@pytest.mark.parametrize("column", [list, pa.array, iter])
def test_spellings_of_a_name_share_a_group(column):
    assert duplicates(column(NAMES), by="spelling").tolist() == [0, 1, 0, 2, 1, 3, 2, 3, 4]


def test_a_chain_of_names_is_not_one_group():
    letters = "".join(np.random.default_rng(0).choice(list("abcdefghijklmnop"), 120))
    chain = [letters[at : at + 20] for at in range(100)]
    scores = match(chain, chain, k=2)["score"].to_numpy()
    assert scores.min() > 0.65
    groups = duplicates(chain, by="spelling")
    assert 2 < np.bincount(groups).max() < 20


def test_no_names_and_empty_names():
    assert duplicates([], by="spelling").tolist() == []
    assert duplicates(["", None], by="spelling").tolist() == [0, 0]
    assert duplicates(["", "a", " ", "..."], by="spelling").tolist() == [0, 1, 0, 2]


def test_an_unknown_comparison_is_refused():
    with pytest.raises(ValueError, match="'words', 'spelling'"):
        duplicates(NAMES, by="sound")
