"""Would more labels help? The score of models that were given fewer of them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pyarrow as pa

from docterm.evaluation.splitting import Round, arrival_order
from docterm.evaluation.study import Study
from docterm.inspection.notebook import displayable
from docterm.model.scores.result import Evaluation

_MOST_HALVINGS = 4
_FEWEST_ROWS, _FEWEST_ROWS_A_CLASS = 10, 1.5
_NEGLIGIBLE_GAIN = 0.01


def learning_curve(
    X: Any,
    y: Any,
    model: Any = None,
    *,
    test: Any = None,
    groups: Any = None,
    seed: int = 0,
    time: Any = None,
) -> pa.Table:
    """Score a model on all of each fold's training rows, on half of them, on a quarter, and so on.

    The parameters are those of `evaluate`, and so are the folds. The table has the training
    `rows`, the fewest first, the leading `score`, and its 95% interval from `low` to `high`.
    Its `schema.metadata[b"summary"]` says what the last doubling gained.
    """
    study = Study.of(X, y, model, test=test, groups=groups, time=time, seed=seed)
    return curve_of(study)


def curve_of(study: Study, whole: Evaluation | None = None) -> pa.Table:
    """`whole` is the study's evaluation, which saves fitting the largest models again."""
    split, strata = study.split, study.strata
    groups = split.groups if study.scored is study.training else study.text_ids
    fewest = max(_FEWEST_ROWS, _FEWEST_ROWS_A_CLASS * len(strata.classes) * (not strata.is_multi))
    arrivals = [
        arrival_order(strata.take(seen), groups[seen], study.seed) for seen, _ in split.rounds
    ]

    def outcome(rounds: list[Round]) -> Evaluation:
        scored, parts = [each.scored for each in rounds], study.predictions(rounds)
        return study.target.scored(study.scored.answers, split.groups, scored, parts)

    # Each interval here is for a model of that many rows, and not for the final one.
    outcomes = [replace(whole, trained_share=1) if whole else outcome(split.rounds)]
    rows = [_mean_size(split.rounds)]
    for halvings in range(1, _MOST_HALVINGS + 1):
        rounds = [
            Round(each.seen[arrival < 0.5**halvings], each.scored)
            for each, arrival in zip(split.rounds, arrivals, strict=True)
        ]
        if min(len(each.seen) for each in rounds) < fewest or _mean_size(rounds) == rows[-1]:
            break
        try:
            outcomes.append(outcome(rounds))
        except ValueError:  # it took more rows, so these are too few, say for its min_df
            break
        rows.append(_mean_size(rounds))
    scores = [each.score for each in outcomes[::-1]]
    columns = {
        "rows": rows[::-1],
        "score": [each.value for each in scores],
        "low": [each.interval.low for each in scores],
        "high": [each.interval.high for each in scores],
    }
    table = displayable(pa.table(columns))
    return table.replace_schema_metadata(
        {**table.schema.metadata, b"summary": _summary(rows, outcomes)}
    )


def summary_of(curve: pa.Table) -> str:
    return str((curve.schema.metadata or {}).get(b"summary", b"").decode())


def _mean_size(rounds: list[Round]) -> int:
    return round(sum(len(each.seen) for each in rounds) / len(rounds))


def _summary(rows: list[int], outcomes: list[Evaluation]) -> str:
    """The lists start with the most rows."""
    if len(rows) < 2:
        return "There are too few rows to train on half of them, so label more."
    gain = outcomes[0].gap_to(outcomes[1])
    if gain.interval.low > 0:
        advice = "more labels should still help"
        advice += ", but only a little" * (gain.interval.high < _NEGLIGIBLE_GAIN)
    elif gain.interval.high < _NEGLIGIBLE_GAIN:
        advice = "more labels of this kind are unlikely to help"
    else:
        advice = "it is not clear that more labels would help"
    return (
        f"The last doubling of the labels, from {rows[1]:,} to {rows[0]:,} rows, "
        f"changed {gain.metric} by {gain.gap}, so {advice}."
    )
