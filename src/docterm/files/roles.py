"""Choose the text and label columns, by name first and by contents where names say nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from docterm.files.cells import JSON, as_text, is_list, plain, usual_kind
from docterm.files.labels import are_flags
from docterm.files.names import Role, exact_role, is_reply, is_unnamed, name_key, role
from docterm.files.origins import origin
from docterm.files.sources import Source
from docterm.schema.cells import CellKind, count_words, name_of

ColumnChoice: TypeAlias = str | int
_SAMPLE_ROWS = 2000
_FEW_VALUES = 10  # such as the questions of a survey, beside their responses
_SPLITS = {"train", "test", "val", "valid", "validation", "dev", "training", "testing"}
_VERDICTS = {"accept", "reject", "ignore"}


class NoSuchColumnError(ValueError):
    """The file has no column with the name or position that the caller gave."""


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    cells: pa.ChunkedArray

    @cached_property
    def sample(self) -> pa.Array:
        cells = plain(self.cells)
        if len(cells) > 2 * _SAMPLE_ROWS:  # spread out, since rows are often sorted
            starts = range(0, len(cells), len(cells) // 20)
            cells = pa.concat_arrays([cells.slice(at, _SAMPLE_ROWS // 20) for at in starts])
        return as_text(cells)

    @cached_property
    def values(self) -> list[str]:
        """The starts of the sample's cells that are not blank."""
        texts = pc.utf8_slice_codeunits(self.sample.drop_null(), 0, 120).to_pylist()
        return list(filter(None, map(str.strip, texts)))

    @property
    def is_mostly_filled(self) -> bool:
        return 2 * len(self.values) > len(self.sample)

    @property
    def has_lists(self) -> bool:
        is_json = self.cells.type == JSON and any(v[0] == "[" and "{" not in v for v in self.values)
        return is_json or is_list(self.cells.type)

    @cached_property
    def kind(self) -> CellKind:
        return usual_kind(self.values[:: len(self.values) // 20 + 1])

    @cached_property
    def repeats(self) -> bool:
        count, distinct = len(self.values), len(set(map(name_key, set(self.values))))
        # The fewer the rows, the fewer the repeats that many classes can show.
        return distinct < count * (1 if count < 20 else 0.9 if count < 200 else 0.6)

    @cached_property
    def is_prose(self) -> bool:
        words = map(count_words, self.values[:200])
        return self.kind == "text" and not self.has_lists and fmean(words) >= 3.5

    @cached_property
    def amount_of_text(self) -> int:
        return int(pc.sum(pc.binary_length(pc.unique(self.sample))).as_py() or 0)

    @property
    def holds_quantities(self) -> bool:
        top = self.values[:100]
        classes = sum(len(value) < 7 and _is_whole(value) for value in top)
        return self.kind == "date" or (self.kind == "number" and 2 * classes <= len(top))

    @property
    def could_be_text(self) -> bool:
        if role(self.name) is Role.CATEGORY and not exact_role(self.name):  # as `SentimentText`
            return self.is_prose and not self.repeats
        if not self.values:
            return exact_role(self.name) is Role.TEXT
        return role(self.name) in (Role.TEXT, Role.TITLE, None) and self.kind == "text"

    @property
    def is_category(self) -> bool:
        return not self.is_prose and (self.repeats or not self.values)

    @property
    def could_be_body(self) -> bool:
        """Whether it is prose or is called so. A reply is not, since it may tell the label."""
        is_worded = role(self.name) is Role.TEXT or (self.is_prose and not self.repeats)
        return is_worded and not self.is_category and not is_reply(self.name)

    @property
    def claim_to_text(self) -> tuple[bool, ...]:
        """Its merits, the weightiest first."""
        is_named = role(self.name) in (Role.TEXT, Role.TITLE)
        return (
            self.could_be_body,
            self.could_be_body and self.is_mostly_filled,
            is_named and (self.could_be_body or len(set(self.values)) > _FEW_VALUES),
            self.is_prose,
            is_named,
            not self.repeats,
            bool(exact_role(self.name)),
        )

    @property
    def claim_to_label(self) -> int:
        """How plainly its name says so."""
        if role(self.name) is not Role.LABEL:
            return int(role(self.name) is Role.CATEGORY)
        return 2 + bool(exact_role(self.name)) + (name_key(self.name) == "labels")

    def could_be_label(self, may_be_sorted: bool, is_alone: bool) -> bool:
        if self.claim_to_label and exact_role(self.name):
            return bool(self.values) or may_be_sorted
        if role(self.name) is Role.BOOKKEEPING or not self.values or self.holds_quantities:
            return False
        names = set(map(name_key, set(self.values)))
        is_constant = len(names) == 1 and self.repeats and not may_be_sorted
        if names <= _SPLITS or (is_constant and not self.claim_to_label):
            return False
        # With few rows, even labels may not repeat.
        is_few = len(self.values) < 20 and self.kind == "text" and not self.is_prose
        may_repeat = self.repeats or (is_few and (is_alone or self.claim_to_label > 0))
        return self.has_lists or (may_repeat and fmean(map(len, self.values)) <= 50)


def _best(columns: list[_Column], claim: Callable[[_Column], Any]) -> list[_Column]:
    most = max(map(claim, columns), default=None)
    return [column for column in columns if claim(column) == most]


def _is_whole(number: str) -> bool:
    return name_of(number).lstrip("+-").isdigit()


class SampledColumns:
    """A file's columns with a sample of each. `is_whole` says that the sample is every row."""

    def __init__(self, source: Source, sample: pa.Table, is_whole: bool) -> None:
        self._source, self._is_whole = source, is_whole
        self._all = list(map(_Column, sample.column_names, sample.columns))
        # Columns that share a heading or a JSON key, each with its name within that family.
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

    def label_named(self, choices: Sequence[ColumnChoice]) -> dict[str, str]:
        """The label's columns, each with the label that it stands for if it holds 0 or 1."""
        for name, family in self._families.items():
            if [name_key(name)] == [name_key(str(choice)) for choice in choices]:
                return family
        return {name: name for name in self.several_named(choices)}

    def label_name(self, columns: dict[str, str]) -> str | None:
        families = (name for name, family in self._families.items() if family == columns)
        return next(families, ",".join(columns)) or None

    def check_flags(self, table: pa.Table) -> None:
        """Several label columns hold either 0 and 1 or labels, and never scores or a mixture."""
        columns = list(map(_Column, table.column_names, table.columns))
        others = [column for column in columns if not are_flags(column.cells)]
        has_flags = any(column.values for column in columns if column not in others)
        for column in others:
            are_scores = column.kind == "number" and not all(map(_is_whole, column.values))
            if has_flags or are_scores or column.holds_quantities:
                raise self.error(f"{column.name!r} holds values other than 0 and 1", "label")

    def check_verdicts(self, table: pa.Table, label: Sequence[str], is_chosen: bool) -> None:
        """Annotation tools such as Prodigy keep the labels that were turned down as well."""
        if "answer" not in table.column_names or "answer" in label:
            return
        answers = set(pc.unique(as_text(table["answer"]))[:9].to_pylist()) - {None, ""}
        if answers <= _VERDICTS and answers - {"accept"}:
            problem = f"'answer' says that some of the labels in {label[0]!r} were not accepted"
            if not is_chosen:
                raise self.error(f"{problem}. Remove those rows, or choose a column", "label")
            self._source.note(f"{problem}. They are read all the same.")

    def find_text(self, taken: Sequence[str]) -> list[str]:
        """The column `text`, or else the title and the main column of prose."""
        columns = [column for column in self._all if column.name not in taken]
        if exact := [c.name for c in columns if name_key(c.name) == "text" or len(self._all) == 1]:
            return exact[:1]
        worded = [c for c in columns if c.could_be_text]
        titles = [c for c in worded if role(c.name) is Role.TITLE and not c.is_category]
        title = _best(titles, lambda c: bool(exact_role(c.name)))[:1]
        if title:  # a repeated name, such as Jira's `Comment`, heads a list and not the body
            lists = [family for name, family in self._families.items() if name in family]
            worded = [c for c in worded if c.could_be_body and not any(c.name in f for f in lists)]
        main = _best([c for c in worded if c not in titles], lambda c: c.claim_to_text)
        if main and all(is_unnamed(c.name) and c.could_be_body for c in main):
            return [c.name for c in main]  # with no names, leaving one out would lose text
        if any(c.is_prose or role(c.name) or is_unnamed(c.name) for c in main):
            most = max(c.amount_of_text for c in main)
            main = [c for c in main if 2 * c.amount_of_text >= most]
        if len(main) != 1 and not (title and (exact_role(title[0].name) or not main)):
            raise self.error("it is not clear which column is the text", "text")
        return [c.name for c in columns if c in (*title, *main[:1])]

    def find_label(self, text: list[str], kept: list[str], is_required: bool) -> dict[str, str]:
        found = self._label_candidates(text, kept)
        if len(found) > 1:
            raise self.error(f"the label could be {' or '.join(map(repr, found[:10]))}", "label")
        if is_required and not found:
            raise self.error("found no label column (to train on amounts, pass --target)", "label")
        return self.label_named(found)

    def _label_candidates(self, text: Sequence[str], kept: Sequence[str]) -> list[str]:
        """The columns with the plainest name for a label, or all that could be one."""
        columns = [column for column in self._all if column.name not in (*text, *kept)]
        if plainly := [c.name for c in columns if name_key(c.name) == "label"]:
            return plainly
        found = {column.name: column for column in columns}
        for name, family in self._families.items():
            if exact_role(name) not in (Role.LABEL, Role.CATEGORY) or family.keys() - found:
                continue
            if name not in family and all(are_flags(found[n].cells) for n in family):
                return [name]
            if name in family:  # the first column of a repeated name stands for them all
                columns = [c for c in columns if c.name == name or c.name not in family]
        # The first rows of a file that is sorted by label show only one.
        may_be_sorted = not self._is_whole or all(map(is_unnamed, text))
        possible = [c for c in columns if c.could_be_label(may_be_sorted, len(columns) == 1)]
        best = _best(possible, lambda c: c.claim_to_label)
        named = [c for c in best if c.claim_to_label and c.is_mostly_filled]
        return [c.name for c in named or possible]

    def error(self, problem: str, option: str | None = None) -> ValueError:
        if option:
            problem += f". Pass {self._source.request.option(option)} with one or several of these"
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
