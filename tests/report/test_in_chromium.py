import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from report.browser import PROGRAM, Browser
from report.evaluations import full_of
from samples import topical_corpus

import docterm
from docterm.report.page import render_report

pytestmark = pytest.mark.skipif(PROGRAM is None, reason="needs Chromium or Chrome on PATH")

UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true);"
MARKUP = (
    "\"'></title></svg><script>ran=1</script><img src=/i onerror=ran=1><link rel=prefetch href=/l>"
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def site(tmp_path):
    """Serves one page, and lists the paths that it is asked for."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=tmp_path)

        def log_request(self, *_):
            requests.append(self.path)

    def publish(page):
        (tmp_path / "report.html").write_text(page, "utf-8")
        return f"http://127.0.0.1:{server.server_port}/report.html"

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(publish=publish, requests=requests)
        server.shutdown()


@pytest.mark.parametrize("classes", [2, 20])
def test_markup_is_shown_as_text_and_nothing_is_requested(browser, site, classes):
    url = site.publish(render_report(**full_of(MARKUP, classes)))
    assert browser.open(url, 1000) == [url]
    assert browser.evaluate("document.title") == MARKUP
    assert browser.evaluate("document.querySelector('blockquote').innerText") == MARKUP
    assert browser.evaluate("document.querySelectorAll('script, img, body link').length") == 0
    assert browser.evaluate("window.ran") is None
    assert site.requests == ["/report.html"]


def test_the_policy_would_stop_markup_that_slipped_through(browser, site):
    page = render_report(**full_of("plain", 2)).replace("<main>", f"<main>{MARKUP}")
    browser.open(site.publish(page), 1000)
    assert browser.evaluate("document.scripts.length") == 1
    assert browser.evaluate("window.ran") is None
    assert site.requests == ["/report.html"]


def test_charts_are_drawn_to_scale(browser, site):
    browser.open(site.publish(render_report(**full_of("plain", 20))), 1000)

    def width(selector):
        return browser.evaluate(
            f"document.querySelector('{selector}').getBoundingClientRect().width"
        )

    assert width(".ours i") / width(".ours .bar") == pytest.approx(0.5, abs=0.01)
    assert width(".curve polyline") > 200


def test_right_to_left_text_runs_from_the_right(browser, site):
    browser.open(site.publish(render_report(**full_of("שלום עולם!", 2))), 1000)
    direction = "getComputedStyle(document.querySelector('blockquote')).direction"
    assert browser.evaluate(direction) == "rtl"


@pytest.mark.parametrize("text", ["W" * 300, "حقوق الإنسان", "退款" * 40], ids=["long", "ar", "zh"])
@pytest.mark.parametrize(("classes", "is_multi"), [(2, False), (77, False), (20, True)])
def test_a_phone_does_not_scroll_sideways(browser, site, text, classes, is_multi):
    browser.open(site.publish(render_report(**full_of(text, classes, is_multi))), 360)
    assert browser.evaluate(UNFOLD + "document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize(
    "labels",
    [np.arange(120) / 7, [["W" * 300, "b"][n > 9] for n in range(120)]],
    ids=["number", "rare"],
)
def test_tables_and_charts_fit_a_phone_and_stay_text(browser, site, labels):
    table = {"W" * 300: topical_corpus(120)[0], MARKUP: [MARKUP[:40], "W" * 30] * 60}
    curve = docterm.learning_curve(table, labels)
    browser.open(site.publish(render_report(docterm.evaluate(table, labels), curve=curve)), 360)
    assert browser.evaluate(UNFOLD + "document.documentElement.scrollWidth") == 360
    assert browser.evaluate("document.querySelectorAll('script, img, body link').length") == 0
