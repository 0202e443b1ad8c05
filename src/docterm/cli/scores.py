"""An assessment, laid out for a terminal."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from docterm.cli.printing import console
from docterm.evaluation.result import Evaluation
from docterm.outputs.assessment import Assessment
from docterm.runtime.listener import counted
from docterm.runtime.text import printable

_MOST_CLASSES = 100
_LARGEST_SHOWN = 30
_WIDEST_LABEL = 36


def show_assessment(assessment: Assessment) -> None:
    screen, result = console(), assessment.evaluation
    low, high = result.accuracy_interval
    lowest_f1, highest_f1 = result.macro_f1_interval
    accuracy = (
        f"95% interval {low:.1%} to {high:.1%}; "
        f"the majority class gives {result.majority_accuracy:.1%}"
    )
    lines = [
        ("Accuracy", result.accuracy, accuracy),
        ("Macro-F1", result.macro_f1, f"95% interval {lowest_f1:.1%} to {highest_f1:.1%}"),
    ]
    if result.is_multi_label:
        lines.append(("Micro-F1", result.micro_f1, "accuracy needs all of a row's labels right"))
    if screen.is_terminal:
        screen.print()
    for name, score, detail in lines:
        line = Text.assemble(f"{name} ", (f"{score:6.1%}", "bold"), f"  ({detail})")
        screen.print(line)
    screen.print()
    for finding in _findings(assessment):
        screen.print(finding)
    screen.print()
    _show_classes(screen, assessment)


def _findings(assessment: Assessment) -> Iterator[str]:
    result = assessment.evaluation
    yield f"Scored on {counted(len(result.rows), 'row')} by {result.method}."
    yield from _duplicates(result)
    if result.accuracy_interval.low <= result.majority_accuracy and not result.is_multi_label:
        yield "This is not clearly better than always giving the majority class."
    if assessment.comparison:
        yield f"Against the other model: {assessment.comparison}"


def _duplicates(result: Evaluation) -> Iterator[str]:
    found = result.duplicates
    is_test_set = found.test_overlap is not None
    row = "test row" if is_test_set else "row"
    if not found.rows:
        yield f"Duplicates: no {row} repeats another."
    else:
        was_split = not is_test_set and (result.documents > len(result.rows) or result.folds.any())
        together = "; copies stay on one side of a split" if was_split else ""
        repeat = counted(found.rows, f"{row} repeats", f"{row}s repeat")
        yield f"Duplicates: {repeat} another, exactly or nearly{together}."
    if found.conflicting_groups:
        texts = counted(found.conflicting_groups, "repeated text has", "repeated texts have")
        yield f"{texts} conflicting labels."
    if found.test_overlap:
        score = found.accuracy_without_overlap
        repeat = counted(found.test_overlap, "test row repeats", "test rows repeat")
        without = "" if score is None else f"; on the others, accuracy is {score:.1%}"
        yield f"{repeat} a training text{without}."
    elif is_test_set:
        yield "No test row repeats a training text."


def _show_classes(screen: Console, assessment: Assessment) -> None:
    """One line a class, the largest first."""
    figures = {row["label"]: row for row in assessment.evaluation.per_class.to_pylist()}
    for label in assessment.top_terms:
        figures.setdefault(label, {"label": label, "support": 0})
    rows = sorted(figures.values(), key=lambda row: -row["support"])
    shown = rows if len(rows) <= _MOST_CLASSES else rows[:_LARGEST_SHOWN]
    label_width = max(cell_len(printable(row["label"])) for row in [*shown, {"label": "class"}])
    label_width = min(label_width, _WIDEST_LABEL, screen.width // 3)
    count_width = len(f"{shown[0]['support']:4,}")

    def start(label: str, count: str, f1: str) -> Text:
        name = Text.assemble((printable(label), "cyan"))
        name.truncate(label_width, overflow="ellipsis", pad=True)
        return name + f"  {count:>{count_width}}  {f1:>4}  "

    screen.print(start("class", "rows", "F1").plain + "top terms", style="dim")
    for row in shown:
        f1 = f"{row['f1']:.0%}" if row["support"] else "-"
        line = start(row["label"], f"{row['support']:,}", f1)
        terms = [printable(term) for term, _ in assessment.top_terms.get(row["label"], [])]
        while len(terms) > 1 and line.cell_len + cell_len(", ".join(terms)) > screen.width:
            terms.pop()
        screen.print(line + ", ".join(terms))
    if hidden := len(rows) - len(shown):
        screen.print(f"... and {hidden:,} smaller classes. --json has them all.", style="dim")
