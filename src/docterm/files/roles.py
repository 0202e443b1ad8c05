"""Choose the text and label columns, by name first and by contents where names say nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import as_text, is_list, plain
from docterm.files.headers import NUMBER_OR_DATE
from docterm.files.names import Role, exact_role, name_key, role

ColumnChoice: TypeAlias = str | int
_SAMPLE_ROWS = 2000
_SPLITS = {"train", "test", "val", "valid", "validation", "dev", "training", "testing"}
_CODE = re.compile(r"\w+://\S+|\S+@\S+|[\da-fA-F-]{16,}|[A-Za-z]{0,8}[-_#]?\d+")
_CLASS_NUMBER = re.compile(r"[-+]?\d{1,4}(\.0)?")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}.*|.*\d:\d\d.*|.*\d,? \w{3,9},? \d{4}")


@dataclass(frozen=True)
class _Column:
    name: str
    values: list[str]  # the starts of a sample of the cells that are not blank
    has_lists: bool

    @property
    def length(self) -> float:
        return fmean(map(len, self.values)) if self.values else 0

    @property
    def repeats(self) -> bool:
        count, distinct = len(self.values), len(set(map(name_key, self.values)))
        # The fewer the rows, the fewer the repeats that many classes can show.
        return distinct < count * (1 if count < 20 else 0.9 if count < 200 else 0.6)

    def mostly(self, pattern: re.Pattern[str]) -> bool:
        top = self.values[:100]
        return 2 * sum(bool(pattern.fullmatch(value)) for value in top) > len(top)

    @property
    def has_words(self) -> bool:
        return bool(self.values) and not any(map(self.mostly, (NUMBER_OR_DATE, _CODE, _DATE)))

    @property
    def is_prose(self) -> bool:
        # Scripts without spaces between words start at Thai, U+0E00.
        top = self.values[:200]
        words = (max(len(v.split()), sum(c >= "\u0e00" for c in v) / 2) for v in top)
        return self.has_words and not self.has_lists and fmean(words) >= 3.5

    @property
    def could_be_label(self) -> bool:
        if role(self.name) is Role.BOOKKEEPING or not self.values or self.mostly(_DATE):
            return False
        if self.mostly(NUMBER_OR_DATE) and not self.mostly(_CLASS_NUMBER):
            return False
        is_split = set(map(name_key, self.values)) <= _SPLITS
        return not is_split and (self.has_lists or self.length <= 50)


class Columns:
    """A file's columns with a sample of each. `is_whole` says that the sample is every row."""

    def __init__(self, file_name: str, sample: pa.Table, is_whole: bool) -> None:
        self._file_name, self._is_whole = file_name, is_whole
        self._all = [_profile(name, sample[name]) for name in sample.column_names]

    def named(self, choice: ColumnChoice) -> str:
        if (name := self._find(choice)) is None:
            raise self.error(f"there is no column {choice!r}. Use a name or number from this list")
        return name

    def several_named(self, choices: Sequence[ColumnChoice]) -> list[str]:
        names: list[str] = []
        for choice in choices:
            name = self._find(choice)
            names += [name] if name else map(self.named, str(choice).split(","))
        if not names:
            raise self.error("no text column was named. Pass --text with one of these")
        return list(dict.fromkeys(names))

    def find_text(self, label: str | None) -> list[str]:
        columns = [column for column in self._all if column.name != label]
        if exact := [c.name for c in columns if name_key(c.name) == "text"]:
            return exact[:1]
        if len(self._all) == len(columns) == 1:
            return [columns[0].name]
        worded = [
            c for c in columns if c.has_words and role(c.name) in (Role.TEXT, Role.TITLE, None)
        ]
        prose = [column for column in worded if column.is_prose]
        named = [c for c in worded if role(c.name) and (c.is_prose or not (prose and c.repeats))]
        bodies = [column for column in named if role(column.name) is Role.TEXT]
        if len(bodies) > 1:
            bodies = [column for column in bodies if column.is_prose] or bodies
        titles = [column for column in named if role(column.name) is Role.TITLE]
        if len(bodies) == 1:
            return [c.name for c in columns if c in bodies or (len(titles) == 1 and c in titles)]
        varied = [column for column in worded if not column.repeats and not column.has_lists]
        empty = [c for c in columns if not c.values and role(c.name) is Role.TEXT]
        found = bodies or [c for c in prose if c in varied] or prose or empty or varied or worded
        if len(found) > 1 and all(re.fullmatch(r"column_\d+", column.name) for column in found):
            if prose:  # with no names to tell them apart, leaving one out would lose text
                return [column.name for column in found]
            found = [c for c in found if 2 * c.length > max(other.length for other in found)]
        if len(found) != 1:
            raise self.error(
                "it is not clear which column is the text. Pass --text, with commas between several"
            )
        return [found[0].name]

    def label_candidates(self, text: Sequence[str]) -> list[str]:
        """The columns with the best claim to be the label."""
        columns = [column for column in self._all if column.name not in text]
        possible = [column for column in columns if column.could_be_label]
        repeating = [column for column in possible if column.repeats or column.has_lists]
        named = [c for c in possible if c in repeating or len(c.values) < 20]
        has_names = not all(re.fullmatch(r"column_\d+", name) for name in text)
        claims = (
            [c for c in columns if name_key(c.name) in ("label", "labels")],
            [c for c in columns if exact_role(c.name) is Role.LABEL and c.values],
            [c for c in named if role(c.name) is Role.LABEL],
            [c for c in columns if exact_role(c.name) is Role.CATEGORY and c.values]
            + [c for c in named if role(c.name) is Role.CATEGORY and not exact_role(c.name)],
            # A file sorted by label may show only one at its top.
            [c for c in repeating if len(set(c.values)) > 1 or not self._is_whole or not has_names],
            [
                c
                for c in named
                if len(columns) == 1 and c.has_words and not (c.is_prose or c.repeats)
            ],
        )
        return next(([column.name for column in claim] for claim in claims if claim), [])

    def error(self, problem: str) -> ValueError:
        listing = "".join(
            f"\n  {position}. {column.name!r}: "
            + (", ".join(repr(v[:40]) for v in list(dict.fromkeys(column.values))[:3]) or "empty")
            for position, column in enumerate(self._all[:60], 1)
        )
        more = f"\n  and {len(self._all) - 60:,} more" if len(self._all) > 60 else ""
        return ValueError(f"{self._file_name}: {problem}:{listing}{more}")

    def _find(self, choice: ColumnChoice) -> str | None:
        if isinstance(choice, bool) or not isinstance(choice, str | int):
            raise TypeError(f"A column is a name or a position from 1, not {choice!r}.")
        names = [column.name for column in self._all]
        if isinstance(choice, str):
            alike = [name for name in names if name_key(name) == name_key(choice)]
            if choice in names or len(alike) == 1:
                return choice if choice in names else alike[0]
        position = int(choice) if str(choice).strip().isdecimal() else 0
        return names[position - 1] if 1 <= position <= len(names) else None


def _profile(name: str, column: pa.ChunkedArray) -> _Column:
    sample = plain(column)
    if len(sample) > 2 * _SAMPLE_ROWS:  # spread out, since rows are often sorted
        step = len(sample) // 20
        sample = pa.concat_arrays([sample.slice(step * n, _SAMPLE_ROWS // 20) for n in range(20)])
    starts = pc.utf8_slice_codeunits(as_text(sample).drop_null(), 0, 120).to_pylist()
    return _Column(
        name, [text for value in starts if (text := value.strip())], is_list(column.type)
    )
