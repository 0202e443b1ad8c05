"""Read a job's data, and pass the reader's notes and progress on to its listener."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from docterm.files.dataset import NO_HABITS, DataRows, Habits, LabelNeed, open_dataset
from docterm.jobs.data_file import DataFile
from docterm.runtime.listener import Listener


class Reader:
    def __init__(
        self,
        data: DataFile,
        listener: Listener,
        labels: LabelNeed = "ignored",
        habits: Habits = NO_HABITS,
        role: str | None = None,
        reserved: Sequence[str | int] = (),
    ) -> None:
        """`role` heads the notes, to tell apart the files of a job that reads two.

        `reserved` columns have another use, so they are not guessed to be the text or the label.
        """
        path = os.fspath(data.path)
        self.name = "standard input" if path == "-" else Path(path).absolute().name
        listener.stage(f"Reading {self.name}")
        self.dataset = open_dataset(
            path,
            text=data.text,
            label=data.label,
            encoding=data.encoding,
            sheet=data.sheet,
            header=data.header,
            labels=labels,
            habits=habits,
            reserved=reserved,
            note=lambda note: listener.note(f"({role}) {note}" if role else note),
        )
        self.paths = self.dataset.paths
        self.rows: int | None = None  # known after one pass
        self.listener = listener
        missing = [name for name in habits.text if name not in self.dataset.column_names]
        if missing and data.text is None:
            listener.note(
                f"Training read the text from {' + '.join(map(repr, habits.text))}; {self.name} "
                f"has no {missing[0]!r}. If the choice above is wrong, pass --text."
            )

    def batches(self, stage: str) -> Iterator[DataRows]:
        self.listener.stage(stage, self.rows)
        rows = 0
        for batch in self.dataset.batches():
            yield batch
            rows += len(batch.text)
            self.listener.advance(len(batch.text))
        self.rows = rows

    def texts(self, stage: str) -> Iterator[pa.Array]:
        return (batch.text for batch in self.batches(stage))

    def load(self, tags: Sequence[str] | None = None) -> DataRows:
        whole = self.dataset.load(tags)
        self.rows = len(whole.text)
        return whole
