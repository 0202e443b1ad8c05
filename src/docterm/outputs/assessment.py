"""What `train` and `evaluate` share: the findings, a rival's predictions, and the files written."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.evaluation.curve import summary_of
from docterm.evaluation.encoder_trial import EncoderTrial
from docterm.evaluation.study import Study
from docterm.files.cells import as_text, is_list
from docterm.files.dataset import read_table
from docterm.files.writers import choose_format, table_writer
from docterm.inputs.labelled import LabelledRows
from docterm.model.model import Model
from docterm.model.scores.comparison import Comparison, rival_answers, rival_columns
from docterm.model.scores.result import Evaluation
from docterm.model.top_terms import TopTerms, top_terms
from docterm.outputs.paths import check_model_name, check_outputs, check_suffix
from docterm.outputs.tables import beside, kept_names
from docterm.runtime.listener import Listener, counted, first_few
from docterm.storage.atomic import PathLike

_TOP_TERMS = 10
_ROWS_PER_WRITE = 20_000
# The reader's notes start with a file's path, after its role if it has one. A report is sent to
# others, who have no use for this machine's folders.
_FOLDERS = re.compile(r"^(\(\w+\) )?(?:[A-Za-z]:)?[^:]*[/\\](?=[^:]+: )")


@dataclass(frozen=True)
class Assessment:
    """Row numbers in `evaluation` are those of the file that was scored, from 0."""

    model: Model
    evaluation: Evaluation
    top_terms: TopTerms
    comparison: Comparison | None
    documents: int  # the rows read, skipped ones included
    skipped: int
    curve: pa.Table | None = None  # only with a report
    encoder: EncoderTrial | None = None

    def to_dict(self) -> dict[str, Any]:
        mistakes = [
            {name: getattr(mistake, name) for name in ("row", "label", "prediction", "confidence")}
            for mistake in self.evaluation.mistakes
        ]
        figures = self.evaluation.to_dict() | {
            "documents": self.documents,
            "skipped": self.skipped,
            "classes": self.model.target.class_list or None,
            "top_terms": {label: [t for t, _ in terms] for label, terms in self.top_terms.items()},
            "mistakes": mistakes,
            "comparison": self.comparison and self.comparison.to_dict(),
        }
        if (target := self.model.target).pos_label is not None:
            figures |= {"threshold": target.threshold, "pos_label": target.pos_label}
        if self.curve is not None:
            points = self.curve.to_pylist()
            figures["learning_curve"] = {"points": points, "summary": summary_of(self.curve)}
        return figures | ({"encoder": self.encoder.to_dict()} if self.encoder else {})


class Assessor(Listener):
    """Stands between a job and its listener, since the report repeats the notes."""

    def __init__(
        self,
        listener: Listener,
        against: PathLike | None,
        predictions: PathLike | None,
        report: PathLike | None,
        suspects: PathLike | None = None,
    ) -> None:
        self._listener = listener
        self._against, self._predictions, self._report = against, predictions, report
        self._suspects = suspects
        self._rival: dict[str, Any] | None = None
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
        tables = [self._predictions, self._suspects]
        check_outputs([*tables, self._report, model_output], [*inputs, self._against])
        check_suffix(self._report, "the report", (".html", ".htm"))
        check_model_name(model_output)
        for path in filter(None, tables):
            choose_format(path)
        self._rival = None if self._against is None else _read_rival(self._against)

    def check_rival(self, study: Study, scored: LabelledRows) -> None:
        """The split is known before any training, and so is whether the rival fits it."""
        if self._rival is not None:
            rows = study.split.scored
            truth = study.scored.answers.take(rows)
            rival_answers(self._rival, scored.rows[rows], truth, study.target)

    def assess(
        self,
        model: Model,
        evaluation: Evaluation,
        scored: LabelledRows,
        trained: LabelledRows | None = None,
    ) -> Assessment:
        read = trained or scored
        mistakes = [replace(each, row=int(scored.rows[each.row])) for each in evaluation.mistakes]
        evaluation = replace(evaluation, rows=scored.rows[evaluation.rows], mistakes=mistakes)
        known = model.target.class_list
        if unknown := known and sorted(set(evaluation.classes.tolist()) - set(known)):
            self.note(
                f"{scored.name} has {counted(len(unknown), 'label')} that the model never saw and "
                f"cannot get right: {first_few(unknown)}."
            )
        comparison = None if self._rival is None else evaluation.compare(self._rival)
        terms = top_terms(model, _TOP_TERMS, trained and trained.inputs)
        return Assessment(model, evaluation, terms, comparison, read.documents, read.skipped)

    def write(self, found: Assessment, title: str) -> None:
        """The predictions and the report."""
        if self._predictions is not None:
            with table_writer(self._predictions, note=self._listener.note) as write:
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
                curve=found.curve,
                encoder=found.encoder,
            )
            self._listener.note(f"Wrote the report to {self._report}.")

    def write_suspects(self, suspects: pa.Table, read: LabelledRows) -> None:
        """With the file's own row numbers, and what the model read of each row."""
        assert self._suspects is not None
        inputs = (
            read.inputs if isinstance(read.inputs, pa.Table) else pa.table({"text": read.inputs})
        )
        inputs = inputs.rename_columns(kept_names(inputs.column_names, suspects.column_names, self))
        with table_writer(self._suspects, note=self._listener.note) as write:
            for start in range(0, len(suspects), _ROWS_PER_WRITE):
                part = suspects.slice(start, _ROWS_PER_WRITE)
                places = np.asarray(part["row"])
                rows = beside(pa.table({"row": read.rows[places]}), inputs.take(places))
                write(beside(rows, part.drop_columns("row")))
        self._listener.note(f"Wrote every row, likeliest wrong label first, to {self._suspects}.")


def _read_rival(path: PathLike) -> dict[str, Any]:
    columns = rival_columns(read_table(path))
    return {
        name: cells if is_list(cells.type) else as_text(cells) for name, cells in columns.items()
    }
