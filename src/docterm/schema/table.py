"""A table's schema: settled in training, saved in the model, and applied in prediction."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

from docterm.schema.columns import CATEGORY, ID, KINDS, TEXT, Column
from docterm.schema.dates import ORDERS
from docterm.schema.numbers import COMMA, POINT
from docterm.schema.settling import mean_words
from docterm.storage.model_file import State, require

_FEWEST_PHRASE_WORDS, _FEWEST_SENTENCE_WORDS = 2, 4
_MOST_SET_PHRASES = 20


@dataclass(frozen=True)
class Schema:
    """`main` names the text itself, as against what stands beside it. Copies are known by it.

    If `is_plain`, the model reads one text a row. Any columns are those that were joined into it.
    """

    columns: tuple[Column, ...] = ()
    main: tuple[str, ...] = ()
    is_plain: bool = True

    @staticmethod
    def of_texts(names: Sequence[str]) -> Schema:
        return Schema(tuple(Column(name, TEXT) for name in names), tuple(names))

    @staticmethod
    def of_table(
        columns: Sequence[Column],
        values: Mapping[str, Sequence[object]],
        claims: Iterable[Collection[str]],
        fixed: Collection[str],
    ) -> Schema:
        """The text is the first of the `claims` that fits, or else the likeliest column.

        It stays the text however often it repeats, unless its kind is `fixed`. `values` has some
        of each column's cells.
        """
        words = {
            each.name: mean_words(values[each.name])
            for each in columns
            if each.kind == TEXT or (each.kind in (CATEGORY, ID) and each.name not in fixed)
        }
        named = ([name for name in words if name in claim] for claim in claims)
        main = next(filter(None, named), None) or _likeliest(columns, words, values)
        columns = [Column(each.name, TEXT) if each.name in main else each for each in columns]
        if all(each.kind == ID for each in columns):
            raise ValueError(
                f"Only ids are in {columns[0].name!r}, and there is no other column to learn from. "
                "Add one, or give this one the kind text."
            )
        return Schema(tuple(columns), tuple(main), False)

    @staticmethod
    def from_state(state: State) -> Schema:
        columns = tuple(Column(**each) for each in state["columns"])
        for each in columns:
            is_known = each.decimal_mark in (POINT, COMMA) and each.order in (None, *ORDERS)
            are_names = all(isinstance(own, str) for own in (each.name, each.unit, each.language))
            require(are_names and each.kind in KINDS and is_known, "kinds of columns")
        schema = Schema(columns, tuple(state["main"]), bool(state["is_plain"]))
        require(set(schema.main) <= set(schema.names(TEXT)), "main text")
        return schema

    def to_state(self) -> State:
        columns = list(map(asdict, self.columns))
        return {"columns": columns, "main": list(self.main), "is_plain": self.is_plain}

    @property
    def kinds(self) -> dict[str, str]:
        return {each.name: each.kind for each in self.columns} or {TEXT: TEXT}

    def names(self, kind: str) -> list[str]:
        return [each.name for each in self.columns if each.kind == kind]

    @property
    def needed(self) -> list[str]:
        """The columns that a table must have for prediction."""
        return [each.name for each in self.columns if each.kind != ID]


def _likeliest(
    columns: Sequence[Column], words: Mapping[str, float], values: Mapping[str, Sequence[object]]
) -> list[str]:
    """The first column of sentences, or else the wordiest. A few set phrases come last."""
    phrases = [name for name in words if words[name] >= _FEWEST_PHRASE_WORDS]
    varied = [name for name in phrases if len(set(map(str, values[name]))) > _MOST_SET_PHRASES]
    texts = varied or phrases or [each.name for each in columns if each.kind == TEXT]
    return sorted(texts, key=lambda name: -min(words[name], _FEWEST_SENTENCE_WORDS))[:1]
