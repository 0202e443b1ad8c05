import numpy as np
import pyarrow as pa
import pytest
from discovery.corpora import corpus
from report.browser import PROGRAM, Browser

from docterm.discovery.topics import Topics, topics
from docterm.report.topics import write_topics_report

MARKUP = "\"'></title><script>ran=1</script><img src=i onerror=ran=1>" + "w" * 400


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if PROGRAM is None:
        pytest.skip("needs Chromium or Chrome on PATH")
    with Browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def test_each_topic_is_shown_and_linked(browser, tmp_path):
    found = topics(corpus("Chinese")[0])
    write_topics_report(page := tmp_path / "topics.html", found)
    assert browser.open(page.as_uri(), 1000) == [page.as_uri()]
    links = "[...document.querySelectorAll('.sizes a')]"
    linked = browser.evaluate(f"{links}.map(a => document.querySelector(a.hash).innerText)")
    for row, shown in zip(found.table.to_pylist(), linked, strict=True):
        assert all(text in shown for text in [*row["terms"], *row["examples"], "80 rows"])


@pytest.mark.parametrize("width", [360, 1200])
def test_markup_stays_text_and_fits_the_window(browser, tmp_path, width):
    rows = [{"topic": n, "size": 1, "terms": [MARKUP], "examples": [MARKUP]} for n in range(50)]
    page = tmp_path / "topics.html"
    write_topics_report(page, Topics(np.arange(-1, 50), pa.Table.from_pylist(rows)), MARKUP)
    assert browser.open(page.as_uri(), width) == [page.as_uri()]
    assert browser.evaluate("document.querySelectorAll('script, img').length") == 0
    assert MARKUP[:300] in browser.evaluate("document.querySelector('blockquote').textContent")
    assert browser.evaluate("document.documentElement.scrollWidth") <= width


def test_no_topics_and_no_result(tmp_path):
    write_topics_report(tmp_path / "none.html", topics([""]))
    assert "0 topics" in (tmp_path / "none.html").read_text("utf-8")
    with pytest.raises(TypeError, match=r"docterm\.topics"):
        write_topics_report(tmp_path / "none.html", ["a text"])
