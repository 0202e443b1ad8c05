import html
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from markupsafe import Markup
from report.evaluations import COMPARISON, evaluation_of, full_of, mistake_in
from samples import topical_corpus

import docterm
from docterm.evaluation.curve import learning_curve
from docterm.model.predictions import Predictions
from docterm.model.scores.intervals import Interval
from docterm.model.scores.result import Duplicates
from docterm.report.page import render_report, write_report

LABELS = ["a"] * 60 + ["b"] * 40
PREDICTIONS = ["a"] * 55 + ["b"] * 30 + ["a"] * 15
EVALUATION = evaluation_of(LABELS, PREDICTIONS)


def words(page, section=None):
    """What a reader sees."""
    pattern = f'<section id="{section}">.*?</section>' if section else "<body>.*"
    markup = re.sub("</?(b|bdi|wbr|span)\\b[^>]*>", "", re.search(pattern, page, re.S)[0])
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def test_score_is_beside_its_interval_and_the_majority_class():
    score = words(render_report(EVALUATION), "score")
    low, high = EVALUATION.accuracy_interval
    assert "gets 80.0% of rows right" in score
    assert f"{low:.1%} to {high:.1%}" in score
    assert "gets 60.0%, so the model is clearly better" in score
    assert "quotes the data" in score


@pytest.mark.parametrize(
    ("predictions", "verdict"), [(["a"] * 100, "not clearly better"), (["b"] * 100, "is worse")]
)
def test_a_useless_model_is_called_so(predictions, verdict):
    assert verdict in words(render_report(evaluation_of(LABELS, predictions)))


@pytest.mark.parametrize(
    ("difference", "verdict"),
    [(0.1, "This model is better"), (-0.1, "The other model is better"), (0.01, "could be chance")],
)
def test_comparison(difference, verdict):
    interval = Interval(difference - 0.05, difference + 0.05)
    comparison = replace(COMPARISON, difference=difference, interval=interval)
    assert verdict in words(render_report(EVALUATION, comparison=comparison), "score")


def test_matrix_has_a_line_for_each_true_class():
    assert "a 55 92% 5 8% b 15 38% 25 62%" in words(render_report(EVALUATION), "confusion")


def test_class_figures():
    assert "a 60 55 5 15 79% 92% 85%" in words(render_report(EVALUATION), "classes")


def test_multi_label_data_gets_hits_misses_and_false_alarms():
    evaluation = evaluation_of([["x", "y"], ["x"], ["y"], []], [["x"], ["x", "z"], ["y"], []])
    page = render_report(evaluation)
    assert "y 2 1 1 0 100% 50% 67% z 0 0 0 1 0% – 0%" in words(page, "classes")
    assert "Micro-F1 is 75.0%" in words(page)
    assert 'id="confusion"' not in page


def test_findings_about_the_data():
    found = Duplicates(12, 5, 1, test_overlap=30, score_without_overlap=0.5)
    evaluation = replace(EVALUATION, duplicates=found, unseen=[("zyx", 4)])
    text = words(render_report(evaluation, notes="One note."))
    assert "12 test rows repeat an earlier one" in text
    assert "In 1 group the copies have different labels" in text
    assert "On the other rows accuracy is 50.0%" in text
    assert "inflate this score" in text
    assert "zyx 4 Notes One note." in text


def test_a_model_without_confidence_or_explanations():
    mistake = replace(mistake_in("some text"), confidence=np.nan, explanation=None)
    evaluation = replace(EVALUATION, given=Predictions(EVALUATION.predicted), mistakes=[mistake])
    page = render_report(evaluation)
    assert "Labelled a Predicted b row 7 some text" in words(page)
    assert "does not say how confident" in words(page)
    assert not re.search(r"\b(nan|None)\b", page)


@pytest.mark.parametrize("labels", [[0], [0, 1], [False, True], list(range(30)), [[], [0]]])
def test_tiny_perfect_evaluations_with_labels_that_are_not_text(labels):
    page = render_report(evaluation_of(labels, labels), {0: []})
    assert "made no mistakes" in words(page)
    assert not re.search(r"\b(nan|None|inf)\b", page)


@pytest.mark.parametrize(("classes", "is_multi"), [(2, False), (20, False), (3, True)])
@pytest.mark.parametrize("kind", [str, Markup])
def test_users_text_stays_text(classes, is_multi, kind):
    text = kind("\"'><evil x=1>&amp;{{7*7}}\u202e\u2067\x00" + "." * 100)
    page = render_report(**full_of(text, classes, is_multi))
    assert not re.search("<evil|\"'|[\u202e\u2067\x00]", page)
    assert words(page).count("<evil x=1>&amp;{{7*7}}") > 5


def test_lone_surrogates_are_replaced(tmp_path):
    write_report(tmp_path / "report.html", **full_of("a\ud800b", 20))
    assert "a\ufffdb" in words((tmp_path / "report.html").read_text("utf-8"))


def test_size_is_bounded_with_the_most_classes():
    page = render_report(**full_of("class", 10_000))
    assert len(page) < 1_500_000
    assert "The other 9,000 are left out" in words(page, "classes")


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(TypeError, match=r"docterm\.evaluate"):
        write_report(path, {"accuracy": 1})
    assert path.read_text() == "old"


def test_a_trained_model():
    texts = [f"{word} number {n}" for word in ("refund", "password") for n in range(30)]
    labels = ["login"] + ["billing"] * 29 + ["login"] * 30
    terms = docterm.TextClassifier().fit(texts, labels).top_terms(3)
    page = render_report(docterm.evaluate(texts, labels), terms)
    assert "password" in words(page, "terms")
    assert "row 0 refund number 0" in words(page, "mistakes")
    assert re.search("<span style=[^>]*>refund</span>", page)


def test_scikit_learn_is_not_imported():
    code = "import sys, docterm.report.page; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_rare_class_leads_with_precision_and_recall():
    labels, predictions = ["spam"] * 10 + ["ham"] * 190, ["ham"] * 4 + ["spam"] * 8 + ["ham"] * 188
    page = render_report(evaluation_of(labels, predictions))
    assert "finds 60.0% of the 'spam' rows, at a precision of 75.0%" in words(page, "score")
    assert "Average precision is 47.0%" in words(page, "score")
    assert "8 60% 75.0%" in words(page, "precision_recall")


def test_numbers_get_their_scatter_directions_and_worst_misses():
    miss = replace(mistake_in("dull wine"), label=1200.0, prediction=3.25)
    evaluation = evaluation_of([1.0, 2, 3, 4], [2.0, 2, 3, 3], mistakes=[miss])
    page = render_report(evaluation, {"higher": [("fine", 2.0)], "lower": [("dull", 1.0)]})
    assert "off by 0.5 on average R² is 0.600" in words(page, "score")
    assert page.count("<circle") == 4
    assert "higher fine 2.00 lower dull 1.00" in words(page, "directions")
    assert "Actual 1,200 Predicted 3.25 row 7 dull wine" in words(page, "misses")


def test_a_constant_target_has_no_r2():
    assert not re.search(
        r"\b(nan|None|inf)\b", render_report(evaluation_of([2.0] * 3, [1.0, 2, 3]))
    )


def test_the_learning_curve_and_the_columns():
    texts, labels = topical_corpus(200)
    table = {"text": texts, "<queue>": labels, "hour": [row % 7 for row in range(200)]}
    page = render_report(docterm.evaluate(table, labels), curve=learning_curve(texts, labels))
    assert "to 160 rows, changed accuracy" in words(page, "curve")
    assert "The column <queue> gives the answer away" in words(page, "columns")
    assert "<queue>" not in page
