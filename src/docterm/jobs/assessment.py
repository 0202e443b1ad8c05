"""What `train` and `evaluate` share: the findings, a rival's predictions, and the files written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.evaluation.curve import summary_of
from docterm.evaluation.encoder_trial import EncoderTrial
from docterm.evaluation.study import Study
from docterm.files.cells import as_text, is_list
from docterm.files.dataset import DataRows, read_table
from docterm.files.paths import check_model_name, check_outputs, check_suffix
from docterm.files.writers import choose_format, table_writer
from docterm.jobs.labelled import LabelledRows
from docterm.jobs.tables import beside, kept_names
from docterm.model.model import Model
from docterm.model.scores.comparison import Comparison, rival_answers, rival_columns
from docterm.model.scores.result import Evaluation
from docterm.model.top_terms import TopTerms, top_terms
from docterm.runtime.arrays import Array
from docterm.runtime.listener import Listener, counted, first_few
from docterm.storage.atomic import PathLike

_TOP_TERMS = 10
_ROWS_PER_WRITE = 20_000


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
            "kinds": self.model.schema.kinds,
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
        self._rival: pa.Table | None = None
        self._notes: list[str] = []

    def note(self, message: str) -> None:
        if message not in self._notes:
            self._notes.append(message)
            self._listener.note(message)

    def stage(self, description: str, rows: int | None = None) -> None:
        self._listener.stage(description, rows)

    def advance(self, rows: int) -> None:
        self._listener.advance(rows)

    def check_paths(self, inputs: Sequence[PathLike], model_output: PathLike | None = None) -> None:
        tables = [self._predictions, self._suspects]
        check_outputs([*tables, self._report, model_output], [*inputs, self._against])
        check_suffix(self._report, "the report", (".html", ".htm"))
        check_model_name(model_output)
        for path in filter(None, tables):
            choose_format(path)
        if self._against is not None and self._rival is None:
            self._rival = read_table(self._against)

    def check_rival(self, study: Study, scored: LabelledRows) -> None:
        """The split is known before any training, and so is whether the rival fits it."""
        if self._rival is not None:
            rows = study.split.scored
            truth = study.scored.answers.take(rows)
            rival = _rival_for(self._rival, scored, scored.rows[rows])
            rival_answers(rival, scored.rows[rows], truth, study.target)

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
        comparison = None
        if self._rival is not None:
            comparison = evaluation.compare(_rival_for(self._rival, scored, evaluation.rows))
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
                notes=self._notes,
                comparison=found.comparison,
                curve=found.curve,
                encoder=found.encoder,
            )
            self._listener.note(f"Wrote the report to {self._report}.")

    def write_suspects(self, suspects: pa.Table, read: LabelledRows, whole: DataRows) -> None:
        """With the file's own row numbers and columns. What the model read comes first."""
        assert self._suspects is not None
        file, schema = whole.table, read.schema
        first = (
            pa.table({"text": whole.text}) if schema.is_plain else file.select(list(schema.kinds))
        )
        shown = list(schema.kinds) * (not schema.is_plain or list(schema.kinds) == ["text"])
        shown += ["label"] * (read.label_column == "label")
        others = file.select([name for name in file.column_names if name not in shown])
        first = first.rename_columns(kept_names(first.column_names, suspects.column_names, self))
        added = [name.lower() for name in (*first.column_names, *suspects.column_names)]
        others = others.rename_columns(kept_names(others.column_names, added, self))
        with table_writer(self._suspects, note=self._listener.note) as write:
            for start in range(0, len(suspects), _ROWS_PER_WRITE):
                part = suspects.slice(start, _ROWS_PER_WRITE)
                rows = read.rows[np.asarray(part["row"])]
                left = beside(pa.table({"row": rows}), first.take(rows))
                write(beside(beside(left, part.drop_columns("row")), others.take(rows)))
        self._listener.note(f"Wrote every row, likeliest wrong label first, to {self._suspects}.")


def _rival_for(table: pa.Table, read: LabelledRows, rows: Array) -> dict[str, Any]:
    """`docterm predict` numbers no rows. It writes all those of its input, in order."""
    names = table.column_names
    if "familiarity" in names and "prediction" in names and len(table) == read.documents:
        own = {"prediction": "prediction", "label": read.label_column}
        table = pa.table(
            {"row": rows} | {n: table[own[n]].take(rows) for n in own if own[n] in names}
        )
    columns = rival_columns(table)
    return {name: c if is_list(c.type) else as_text(c) for name, c in columns.items()}
