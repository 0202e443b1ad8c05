from types import SimpleNamespace

import IPython
import pyarrow as pa
import pytest
from IPython.core.formatters import DisplayFormatter

import docterm


@pytest.fixture
def html(monkeypatch):
    formatter = DisplayFormatter()
    monkeypatch.setattr(
        IPython, "get_ipython", lambda: SimpleNamespace(display_formatter=formatter)
    )
    return formatter.formatters["text/html"]


def test_results_display_and_other_tables_are_left_alone(html):
    matches = docterm.match(["Acme"] * 70, ["Acme"])
    assert type(matches) is pa.Table
    assert "The first 60 of 70 rows" in html(matches)
    assert html(matches.sort_by("score").slice(0, 2)).count("<tr>") == 3
    assert html(pa.table({"left": [1]})) is None


def test_text_in_a_displayed_table_stays_text(html):
    texts = [f"{word} no{number}" for word in ("late", "fine") for number in range(30)]
    assert "&lt;b&gt;" in html(docterm.contrast(texts, ["<b>"] * 30 + ["x"] * 30))
