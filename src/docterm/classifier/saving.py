"""A classifier as the plain state that a model file holds, and back."""

import math
from typing import Any

import numpy as np

from docterm.classifier.calibration import COVERAGE_KNOTS, SCORE_KNOTS, Calibration
from docterm.classifier.features import Features
from docterm.classifier.model import TextModel, output_classes
from docterm.counts.columns import Vocabulary
from docterm.storage.atomic import PathLike
from docterm.storage.model_file import State, checked_array, read_model, require, write_model
from docterm.targets.labels import sorted_classes
from docterm.vectorize.saving import vectorizer_from_state, vectorizer_to_state

KIND = "classifier"


def save_model(model: TextModel, path: PathLike, parameters: dict[str, Any]) -> None:
    """`parameters` are those of the estimator that `docterm.load` will make."""
    state = {
        "parameters": parameters,
        "blocks": [vectorizer_to_state(block) for block in model.features.blocks],
        "shares": list(model.features.shares),
        "weights": model.weights,
        "classes": model.classes.tolist(),
        "sharpness": model.calibration.sharpness,
        "slopes": model.calibration.slopes,
        "base_odds": model.calibration.base_odds,
        "threshold": model.threshold,
        "always_one": model.always_one,
    }
    write_model(path, KIND, state)


def load_model(path: PathLike) -> TextModel:
    return read_model(path, {KIND: model_from_state})


def model_from_state(state: State) -> TextModel:
    blocks = [vectorizer_from_state(block) for block in state["blocks"]]
    features = Features(blocks, [float(share) for share in state["shares"]])
    require(len(blocks) == len(features.shares), "number of blocks")
    require(isinstance(blocks[0].fitted.columns, Vocabulary), "first block")
    require(all(block.settings.dtype == np.float32 for block in blocks), "type of features")
    classes = sorted_classes(state["classes"])
    require(len(set(state["classes"])) == len(classes) > 1, "classes")
    odds, threshold = state["base_odds"], state["threshold"]
    is_multi = threshold is not None
    require(math.isfinite(odds + threshold) if is_multi else odds is None, "threshold")
    outputs = len(output_classes(len(classes), is_multi))
    weights = checked_array(state, "weights", np.float32, features.edges[-1] + 1, outputs)
    sharpness = checked_array(state, "sharpness", np.float64, len(COVERAGE_KNOTS))
    slopes = checked_array(state, "slopes", np.float64, len(SCORE_KNOTS) + 1)
    calibration = Calibration(sharpness, slopes, odds)
    return TextModel(features, weights, classes, calibration, threshold, bool(state["always_one"]))
