"""Choose the text and label columns, by name first and by contents where names say nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import JSON, as_text, is_list, plain
from docterm.files.headers import NUMBER_OR_DATE
from docterm.files.labels import are_flags
from docterm.files.names import Role, count_words, exact_role, name_key, role
from docterm.files.origins import origin
from docterm.files.sources import Source

ColumnChoice: TypeAlias = str | int
_SAMPLE_ROWS = 2000
_SPLITS = {"train", "test", "val", "valid", "validation", "dev", "training", "testing"}
_VERDICTS = {"accept", "reject", "ignore"}
_CODE = re.compile(r"\w+://\S+|\S+@\S+|[\da-fA-F-]{16,}|[A-Za-z]{0,8}[-_#]?\d+")
_CLASS_NUMBER = re.compile(r"[-+]?\d{1,4}(\.0)?")
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}.*|.*\d:\d\d.*|.*\d,? \w{3,9},? \d{4}")


class NoSuchColumnError(ValueError):
    """The file has no column with the name or position that the caller gave."""


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    cells: pa.ChunkedArray

    @cached_property
    def values(self) -> list[str]:
        """The starts of a sample of the cells that are not blank."""
        sample = plain(self.cells)
        if len(sample) > 2 * _SAMPLE_ROWS:  # spread out, since rows are often sorted
            starts = range(0, len(sample), len(sample) // 20)
            sample = pa.concat_arrays([sample.slice(at, _SAMPLE_ROWS // 20) for at in starts])
        texts = pc.utf8_slice_codeunits(as_text(sample).drop_null(), 0, 120).to_pylist()
        return list(filter(None, map(str.strip, texts)))

    @property
    def has_lists(self) -> bool:
        is_json = self.cells.type == JSON and any(v[0] == "[" and "{" not in v for v in self.values)
        return is_json or is_list(self.cells.type)

    @property
    def length(self) -> float:
        return fmean(map(len, self.values)) if self.values else 0

    @cached_property
    def repeats(self) -> bool:
        count, distinct = len(self.values), len(set(map(name_key, set(self.values))))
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
        words = map(count_words, self.values[:200])
        return self.has_words and not self.has_lists and fmean(words) >= 3.5

    @property
    def holds_quantities(self) -> bool:
        return self.mostly(NUMBER_OR_DATE) and not self.mostly(_CLASS_NUMBER)

    @property
    def could_be_text(self) -> bool:
        if role(self.name) is Role.CATEGORY and not exact_role(self.name):  # as `SentimentText`
            return self.is_prose and not self.repeats
        return role(self.name) in (Role.TEXT, Role.TITLE, None) and self.has_words

    @property
    def could_be_label(self) -> bool:
        if role(self.name) is Role.BOOKKEEPING or not self.values or self.mostly(_DATE):
            return False
        if self.holds_quantities:
            return False
        is_split = set(map(name_key, set(self.values))) <= _SPLITS
        return not is_split and (self.has_lists or self.length <= 50)


class SampledColumns:
    """A file's columns with a sample of each. `is_whole` says that the sample is every row."""

    def __init__(self, source: Source, sample: pa.Table, is_whole: bool) -> None:
        self._source, self._is_whole, self._request = source, is_whole, source.request
        self._all = list(map(_Column, sample.column_names, sample.columns))
        # SampledColumns that share a heading or a JSON key, each with its name within that family.
        self._families: dict[str, dict[str, str]] = {}
        origins = list(map(origin, sample.schema))
        headings = Counter((known.heading or "").strip() for known in origins)
        for name, known in zip(sample.column_names, origins, strict=True):
            heading = (known.heading or "").strip()
            if known.keys[1:]:
                self._families.setdefault(".".join(known.keys[:-1]), {})[name] = known.keys[-1]
            elif heading and headings[heading] > 1:
                self._families.setdefault(heading, {})[name] = name

    def named(self, choice: ColumnChoice) -> str:
        if (name := self._find(choice)) is None:
            problem = f"there is no column {choice!r}. Use a name or number from this list"
            raise NoSuchColumnError(*self.error(problem).args)
        return name

    def several_named(self, choices: Sequence[ColumnChoice]) -> list[str]:
        names: list[str] = []
        for choice in choices:
            name = self._find(choice)
            names += [name] if name else map(self.named, str(choice).split(","))
        return list(dict.fromkeys(names))

    def label_named(self, choices: Sequence[ColumnChoice], strict: bool = True) -> dict[str, str]:
        """The label's columns, each with the label that it stands for if it holds 0 or 1."""
        for name, family in self._families.items():
            if [name_key(name)] == [name_key(str(choice)) for choice in choices]:
                return family
        try:
            return {name: name for name in self.several_named(choices)}
        except NoSuchColumnError:
            if strict:
                raise
            return {}

    def label_name(self, columns: dict[str, str]) -> str | None:
        families = (name for name, family in self._families.items() if family == columns)
        return next(families, ",".join(columns)) or None

    def check_flags(self, table: pa.Table) -> None:
        """Several label columns hold either 0 and 1 or labels, and never scores or a mixture."""
        columns = list(map(_Column, table.column_names, table.columns))
        others = [column for column in columns if not are_flags(column.cells)]
        has_flags = any(column.values for column in columns if column not in others)
        for column in others:
            if has_flags or column.holds_quantities:
                raise self.error(f"{column.name!r} holds values other than 0 and 1", "label")

    def check_verdicts(self, label: Sequence[str], is_chosen: bool) -> None:
        """Annotation tools such as Prodigy keep the labels that were turned down as well."""
        for column in self._all:
            if column.name != "answer" or "answer" in label:
                continue
            if {"accept"} != set(column.values) <= _VERDICTS and column.values:
                problem = f"'answer' says that some of the labels in {label[0]!r} were not accepted"
                if not is_chosen:
                    option = self._request.option("label")
                    raise self.error(
                        f"{problem}. Remove those rows, or choose a column with {option}"
                    )
                self._source.note(f"{problem}. They are read all the same.")

    def find_text(self, taken: Sequence[str]) -> list[str]:
        columns = [column for column in self._all if column.name not in taken]
        if exact := [c.name for c in columns if name_key(c.name) == "text"]:
            return exact[:1]
        if len(self._all) == len(columns) == 1:
            return [columns[0].name]
        worded = [c for c in columns if c.could_be_text]
        prose = [column for column in worded if column.is_prose]
        named = [c for c in worded if role(c.name) and (c.is_prose or not (prose and c.repeats))]
        bodies = [column for column in named if role(column.name) is Role.TEXT]
        if len(bodies) > 1:
            bodies = [column for column in bodies if column.is_prose] or bodies
        titles = [column for column in named if role(column.name) is Role.TITLE]
        titles = [column for column in titles if exact_role(column.name)] or titles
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
            raise self.error("it is not clear which column is the text", "text")
        return [found[0].name]

    def label_candidates(self, text: Sequence[str], kept: Sequence[str]) -> list[str]:
        """The columns with the best claim to be the label."""
        columns = [column for column in self._all if column.name not in (*text, *kept)]
        plainly = [c.name for c in columns if name_key(c.name) in ("label", "labels")]
        if plainly:
            return plainly
        cells = {column.name: column.cells for column in columns}
        for name, family in self._families.items():
            if exact_role(name) not in (Role.LABEL, Role.CATEGORY) or family.keys() - cells:
                continue
            if name in family or all(are_flags(cells[n]) for n in family):
                return [name]
        possible = [column for column in columns if column.could_be_label]
        repeating = [column for column in possible if column.repeats or column.has_lists]
        named = [c for c in possible if c.repeats or c.has_lists or len(c.values) < 20]
        has_names = not all(re.fullmatch(r"column_\d+", name) for name in text)
        claims = (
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

    def error(self, problem: str, option: str | None = None) -> ValueError:
        if option:
            problem += f". Pass {self._request.option(option)} with one or several of these"
        listing = "".join(
            f"\n  {position}. {column.name!r}: "
            + (", ".join(repr(v[:40]) for v in list(dict.fromkeys(column.values))[:3]) or "empty")
            for position, column in enumerate(self._all[:60], 1)
        )
        more = f"\n  and {len(self._all) - 60:,} more" if len(self._all) > 60 else ""
        return self._source.error(f"{problem}:{listing}{more}")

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
