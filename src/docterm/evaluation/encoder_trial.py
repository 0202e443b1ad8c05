"""Is an encoder worth its cost? Words alone, the encoder alone and both, on the same folds."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from docterm.evaluation.learners import narrowed, predictions_of
from docterm.evaluation.protocol import concluded
from docterm.evaluation.scoring import Scored
from docterm.evaluation.splitting import Round
from docterm.evaluation.study import Study
from docterm.model.blocks.pretrained import Encoder
from docterm.model.features import TrainingSet
from docterm.model.held_out import hold_out
from docterm.model.model import Model
from docterm.model.predictions import Predictions
from docterm.model.scores.comparison import Comparison
from docterm.model.scores.result import Evaluation
from docterm.model.solving import solve
from docterm.model.training import assemble, calibrate
from docterm.runtime.arrays import Array
from docterm.runtime.listener import Listener, counted

NAMES = {"words": "words alone", "encoder": "the encoder alone", "both": "both"}
_SMALL_GAIN = 0.01


@dataclass(frozen=True)
class EncoderTrial:
    name: str
    outcomes: dict[str, Evaluation]  # by the keys of `NAMES`
    speeds: dict[str, float]  # texts a second
    texts_encoded: int
    texts_cut: int

    def gain(self, part: str) -> Comparison:
        """Over words alone."""
        return self.outcomes[part].gap_to(self.outcomes["words"])

    @property
    def verdict(self) -> str:
        gain, slower = self.gain("both"), self.speeds["words"] / self.speeds["both"]
        cost = (
            f"makes prediction {float(f'{slower:.2g}'):,.0f} times as slow"
            if slower >= 2
            else "costs little time"
        )
        change = f"it changes {gain.metric} by {gain.gap}"
        if gain.interval.low <= 0:
            chance = "" if gain.is_real else ", which could be chance"
            return f"The encoder is not shown to be worth its cost: {change}{chance}, and {cost}."
        if gain.difference < _SMALL_GAIN:
            return (
                f"The encoder is worth its cost only if a small gain matters: {change}, and {cost}."
            )
        return f"The encoder is worth its cost unless speed matters most: {change}, and {cost}."

    @property
    def cuts(self) -> str:
        cut = f"{self.texts_cut:,} of the {counted(self.texts_encoded, 'distinct text')}"
        return f"{cut} {'was' if self.texts_cut == 1 else 'were'} cut at the encoder's length."

    def lines(self) -> list[tuple[str, str, str, str]]:
        """For each part: its name, its score, its gap to words alone, and its texts a second."""
        return [
            (
                NAMES[part],
                outcome.score.scale.value(outcome.score.value),
                "" if part == "words" else self.gain(part).gap,
                f"{self.speeds[part]:,.0f}",
            )
            for part, outcome in self.outcomes.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        parts = {
            part: {
                "score": outcome.score.value,
                "interval": outcome.score.interval,
                "texts_per_second": self.speeds[part],
                "against_words": None if part == "words" else self.gain(part).to_dict(),
            }
            for part, outcome in self.outcomes.items()
        }
        return parts | {
            "name": self.name,
            "metric": self.outcomes["both"].score.name,
            "texts_cut": self.texts_cut,
            "verdict": self.verdict,
        }


def three_models(data: TrainingSet, rows: Array) -> dict[str, Model]:
    """By the keys of `NAMES`. They differ only in the mix, so they share all the solving."""
    target = data.target(rows)
    solutions = [solve(data, part, rows, target, is_final=True) for part in data.parts]
    scores, mixes = hold_out(data, rows, target), (*np.eye(2), None)
    calibrated = (calibrate(data, scores, target, mix) for mix in mixes)
    return {n: assemble(data, rows, solutions, c) for n, c in zip(NAMES, calibrated, strict=True)}


def try_encoder(study: Study, encoder: Encoder, listener: Listener) -> EncoderTrial:
    """The study's recipe has `encoder`. Its own evaluation is the outcome of "both"."""
    target, split = study.target, study.split

    def run(each: Round) -> tuple[Scored, dict[str, Predictions[Any]], dict[str, float]]:
        held_out, answers, seconds = study.scored.take(each.scored), {}, {}
        only = study.only_answer(each.seen)
        models = (
            dict.fromkeys(NAMES, only) if only else three_models(*narrowed(study.model, each.seen))
        )
        both = study.score(models["both"], each)
        for part in ("words", "encoder"):
            start = time.perf_counter()
            answers[part] = predictions_of(models[part], held_out.inputs, target)
            seconds[part] = time.perf_counter() - start
        return both, answers, seconds

    listener.stage("Training and scoring words alone, the encoder alone and both")
    scored, answers, seconds = zip(*study.map(run, split.rounds), strict=True)
    both = concluded(study, scored, listener)
    rows = [each.rows for each in scored]
    outcomes = {
        part: replace(
            target.scored(
                study.scored.answers, split.groups, rows, [each[part] for each in answers]
            ),
            trained_share=both.trained_share,
        )
        for part in ("words", "encoder")
    }
    # The least disturbed fold gives each time. Vectors were remembered, so encoding is added.
    a_text = {
        part: min(each[part] / len(own) for each, own in zip(seconds, rows, strict=True))
        for part in outcomes
    }
    cells = len(study.training.inputs.text_columns)
    a_text["encoder"] += cells * encoder.seconds / max(encoder.texts_encoded, 1)
    a_text["both"] = a_text["words"] + a_text["encoder"]
    speeds = {part: 1 / each for part, each in a_text.items()}
    counts = encoder.texts_encoded, encoder.texts_cut
    # A report is sent to others, who have no use for this machine's folders.
    name = Path(encoder.name).name if Path(encoder.name).is_absolute() else encoder.name
    return EncoderTrial(name, outcomes | {"both": both}, speeds, *counts)
