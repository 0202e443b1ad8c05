"""A model as the plain state that a model file or a pickle holds, and back."""

from typing import Any

import numpy as np

from docterm.model.blocks.planning import BLOCKS
from docterm.model.blocks.text import TextBlock
from docterm.model.migrations import upgraded
from docterm.model.model import Model
from docterm.model.sketch import Sketch
from docterm.model.targets.kinds import TARGETS
from docterm.model.weights import weights_from_state
from docterm.schema.columns import DATE, NUMBER, TEXT
from docterm.schema.table import Schema
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import FORMAT_VERSION, State, checked_array, require, write_model
from docterm.vectorize.saving import refuse_code

KINDS = tuple(dict.fromkeys(target.file_kind for target in TARGETS.values()))


def save_model(model: Model, path: PathLike, parameters: dict[str, Any]) -> None:
    """`parameters` are those of the estimator that `docterm.load` will make."""
    state = model_to_state(model)
    for description in parameters["vectorizers"]:
        refuse_code(description["parameters"])
    for block in state["blocks"]:
        if block["kind"] == TextBlock.kind:
            refuse_code(block["vectorizer"]["options"])
    write_model(path, model.target.file_kind, state | {"parameters": parameters}, compress=True)


def model_to_state(model: Model) -> State:
    blocks = [
        {"kind": block.kind, "column": block.column, "weights": own.to_state(), **block.to_state()}
        for block, own in zip(model.blocks, model.weights, strict=True)
    ]
    return {
        "format": FORMAT_VERSION,
        "schema": model.schema.to_state(),
        "blocks": blocks,
        "intercepts": model.intercepts,
        "target": {"name": model.target.name, **model.target.to_state()},
        "familiarity": {"fits": model.fits},
        "sketch": model.sketch and model.sketch.to_state(),
    }


def model_from_state(state: State, download: bool = False) -> Model:
    """`download` allows fetching an encoder that this machine lacks."""
    state = upgraded(state)
    target = TARGETS[state["target"]["name"]].from_state(state["target"])
    schema = Schema.from_state(state["schema"])
    blocks = [
        BLOCKS[own["kind"]].from_state(own["column"], own, download) for own in state["blocks"]
    ]
    kinds = {None: TEXT} if schema.is_plain else {n: schema.kinds[n] for n in schema.needed}
    read = {(block.column, TEXT if block.is_text else block.kind) for block in blocks}
    require(read == {(n, NUMBER if k == DATE else k) for n, k in kinds.items()}, "columns")
    worded = {
        block.column for block in blocks if isinstance(block, TextBlock) and block.counts_words
    }
    require(worded == {block.column for block in blocks if block.is_text}, "blocks of words")
    weights = [
        weights_from_state(own["weights"], block.width, target.outputs)
        for block, own in zip(blocks, state["blocks"], strict=True)
    ]
    fits = checked_array(state["familiarity"], "fits", np.float64, None)
    require((np.diff(fits) >= 0).all(), "order of fits")
    return Model(
        schema,
        blocks,
        weights,
        checked_array(state, "intercepts", np.float64, target.outputs),
        target,
        fits,
        None if state["sketch"] is None else Sketch.from_state(state["sketch"]),
    )
