"""Bring the state of a model from an earlier release up to date, with the same results."""

import numpy as np

from docterm.model.blocks.digests import NO_DIGESTS
from docterm.model.blocks.text import TextBlock
from docterm.model.targets.label_set import LabelSet
from docterm.model.targets.one_class import OneClass
from docterm.model.targets.quantity import Quantity
from docterm.model.targets.two_classes import TwoClasses
from docterm.schema.columns import CATEGORY, NUMBER, TEXT, Column
from docterm.schema.table import Schema
from docterm.storage.model_file import State, checked_array, require
from docterm.vectorize.saving import vectorizer_from_state


def upgraded(state: State) -> State:
    """The first two formats are known by what they lack."""
    if "target" not in state:
        state = _from_format_1(state)
    return state if "format" in state else _from_format_2(state)


def _from_format_2(old: State) -> State:
    target = old["target"]
    if target["name"] == TwoClasses.name:
        target = target | {"positive": target["rare"], "tuned": target["threshold"], "given": None}
    elif target["name"] == LabelSet.name:
        target = target | {"whole_set": None}
    elif target["name"] == Quantity.name:
        target = target | {"unit": 1, "limits": None, "interval_limits": None}
    sketch = old["sketch"] and old["sketch"] | {"holds_numbers": True}
    blocks = [b | {"is_exact": True} if b["kind"] == CATEGORY else b for b in old["blocks"]]
    blocks = [block | {"weights": _unrounded(block["weights"])} for block in blocks]
    schema = _schema(old).to_state()
    return old | {"target": target, "sketch": sketch, "blocks": blocks, "schema": schema}


def _unrounded(weights: State) -> State:
    """Sparse weights were in half precision."""
    values = weights["values"].astype(np.float32, copy=False)
    return weights | {"values": values, "steps": np.empty(0, np.float32)}


def _schema(old: State) -> Schema:
    """The blocks tell the kinds, and a command saved the names of the text's columns."""
    named = list(old.get("parameters", {}).get("text", ()))
    columns = {name: Column(name, TEXT) for name in old["columns"]}
    for block in old["blocks"]:
        if (name := block["column"]) in columns and block["kind"] == CATEGORY:
            columns[name] = Column(name, CATEGORY)
        elif name in columns and block["kind"] == NUMBER:
            columns[name] = Column(name, NUMBER, block["decimal_mark"], is_loose=True)
    texts = [name for name, column in columns.items() if column.kind == TEXT]
    main = [name for name in named if name in texts] or texts
    return (
        Schema(tuple(columns.values()), tuple(main), False) if columns else Schema.of_texts(named)
    )


def _from_format_1(old: State) -> State:
    """It had one dense matrix of weights, and flags in place of a target."""
    weights, blocks, start = checked_array(old, "weights", np.float32, None, None), [], 0
    for place, vectorizer in enumerate(old["blocks"]):
        end = start + vectorizer_from_state(vectorizer).width
        blocks.append(
            {
                "kind": TextBlock.kind,
                "column": None,
                "weights": {"values": weights[start:end]},
                "vectorizer": vectorizer,
                "digests": NO_DIGESTS.to_state(),
                "counts_words": place == 0,
            }
        )
        start = end
    require(start + 1 == len(weights), "size of weights")
    return {
        "parameters": old.get("parameters", {}),
        "columns": [],
        "blocks": blocks,
        "intercepts": weights[-1].astype(float),
        "target": _target(old),
        "familiarity": {"fits": np.empty(0)},
        "sketch": None,
    }


def _target(old: State) -> State:
    calibration = {name: old[name] for name in ("sharpness", "slopes", "base_odds")}
    target = {"classes": old["classes"], "calibration": calibration | {"enough_information": 0}}
    if old["threshold"] is not None:
        own = {"cut": old["threshold"], "always_one": old["always_one"]}
        own |= {"at_most_one": False, "is_matrix": False}
        return target | own | {"name": LabelSet.name}
    if len(old["classes"]) == 2:
        own = {"rare": 1, "threshold": None, "cut": 0, "base_rate": 0.5}
        return target | own | {"name": TwoClasses.name}
    return target | {"name": OneClass.name}
