"""What `train` and `evaluate` share: the findings, a rival's predictions, and the files written."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

import pyarrow as pa

from docterm.classifier.model import TextModel
from docterm.classifier.top_terms import TopTerms, top_terms
from docterm.evaluation.comparison import Comparison
from docterm.evaluation.result import Evaluation
from docterm.files.dataset import read_table
from docterm.files.labels import as_labels, holds_lists
from docterm.files.writers import choose_format, table_writer
from docterm.inputs.labelled import LabelledRows, speller
from docterm.outputs.paths import check_model_name, check_outputs, check_suffix
from docterm.runtime.listener import Listener, counted, first_few
from docterm.storage.atomic import PathLike

_TOP_TERMS = 10
# The reader's notes start with a file's path, after its role if it has one. A report is sent to
# others, who have no use for this machine's folders.
_FOLDERS = re.compile(r"^(\(\w+\) )?(?:[A-Za-z]:)?[^:]*[/\\](?=[^:]+: )")


@dataclass(frozen=True)
class Assessment:
    """Row numbers in `evaluation` are those of the file that was scored, from 0."""

    model: TextModel
    evaluation: Evaluation
    top_terms: TopTerms
    comparison: Comparison | None
    documents: int  # the rows read, skipped ones included
    skipped: int

    def to_dict(self) -> dict[str, Any]:
        mistakes = [
            {name: getattr(mistake, name) for name in ("row", "label", "prediction", "confidence")}
            for mistake in self.evaluation.mistakes
        ]
        gap = self.comparison
        return self.evaluation.to_dict() | {
            "documents": self.documents,
            "skipped": self.skipped,
            "classes": self.model.classes.tolist(),
            "top_terms": {label: [t for t, _ in terms] for label, terms in self.top_terms.items()},
            "mistakes": mistakes,
            "comparison": gap and asdict(gap) | {"is_real": gap.is_real},
        }


class Assessor(Listener):
    """Stands between a job and its listener, since the report repeats the notes."""

    def __init__(
        self,
        listener: Listener,
        against: PathLike | None,
        predictions: PathLike | None,
        report: PathLike | None,
    ) -> None:
        self._listener = listener
        self._against, self._predictions, self._report = against, predictions, report
        self._rival = None if against is None else read_table(against)
        self._notes: list[str] = []

    def note(self, message: str) -> None:
        if message not in self._notes:
            self._notes.append(message)
            self._listener.note(message)

    def stage(self, description: str, rows: int | None = None) -> None:
        self._listener.stage(description, rows)

    def advance(self, rows: int) -> None:
        self._listener.advance(rows)

    def check_paths(self, inputs: list[PathLike], model_output: PathLike | None = None) -> None:
        check_outputs([self._predictions, self._report, model_output], [*inputs, self._against])
        check_suffix(self._report, "the report", (".html", ".htm"))
        check_model_name(model_output)
        if self._predictions is not None:
            choose_format(self._predictions)

    def assess(
        self, model: TextModel, evaluation: Evaluation, read: LabelledRows, scored: LabelledRows
    ) -> Assessment:
        """Gather the findings, and write the predictions and the report."""
        mistakes = [replace(each, row=int(scored.rows[each.row])) for each in evaluation.mistakes]
        evaluation = replace(evaluation, rows=scored.rows[evaluation.rows], mistakes=mistakes)
        if unknown := sorted(set(evaluation.classes.tolist()) - set(model.classes.tolist())):
            self.note(
                f"{scored.name} has {counted(len(unknown), 'label')} that the model never saw and "
                f"cannot get right: {first_few(unknown)}."
            )
        comparison = None
        if self._rival is not None:
            comparison = evaluation.compare(_respelled(self._rival, evaluation.classes.tolist()))
        terms = top_terms(model, _TOP_TERMS)
        found = Assessment(model, evaluation, terms, comparison, read.documents, read.skipped)
        self._write(found, read.name)
        return found

    def _write(self, found: Assessment, title: str) -> None:
        if self._predictions is not None:
            with table_writer(self._predictions) as write:
                write(found.evaluation.predictions)
            self._listener.note(f"Wrote each scored row's prediction to {self._predictions}.")
        if self._report is not None:
            from docterm.report.page import write_report

            self.stage("Writing the report")
            write_report(
                self._report,
                found.evaluation,
                found.top_terms,
                title=title,
                notes=[_FOLDERS.sub(r"\1", note) for note in self._notes],
                comparison=found.comparison,
            )
            self._listener.note(f"Wrote the report to {self._report}.")


def _respelled(rival: pa.Table, classes: list[Any]) -> pa.Table:
    spelled = speller(classes)
    for position, name in enumerate(rival.column_names):
        if name.lower() in ("label", "prediction"):
            cells = as_labels(rival[name], holds_lists(rival[name]))
            rival = rival.set_column(
                position, name, pa.array(spelled(cells.to_pylist()), cells.type)
            )
    return rival
