"""One document's weights, with the arithmetic behind each."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.inspection.buckets import column_terms
from docterm.inspection.notebook import displayable
from docterm.vectorize.vectorizer import Vectorizer
from docterm.weights.options import WeightOptions


def explain_weights(vectorizer: Vectorizer, document: Any) -> pa.Table:
    """A table of term, count, tf, df, idf and weight, heaviest first.

    The weight is tf times idf, divided by the row's norm.
    """
    settings, (_, statistics, idf, _) = vectorizer.settings, vectorizer.fitted
    documents = [settings.terms.decode(document)]
    as_text = vectorizer.taking_texts()
    exact = as_text.with_settings(replace(as_text.settings, dtype=np.float64))
    counting = exact.with_weights(WeightOptions(norm=None, use_idf=False))
    unscaled = exact.with_weights(replace(settings.weights, norm=None)).without_idf()
    weighted = exact.transform(documents)
    columns = weighted.indices
    table = pa.table(
        {
            "term": column_terms(as_text, columns, documents),
            "count": counting.transform(documents).data.astype(np.int64),
            "tf": unscaled.transform(documents).data,
            "df": statistics.df[columns] if statistics else pa.nulls(len(columns), pa.int64()),
            "idf": np.ones(len(columns)) if idf is None else idf[columns],
            "weight": weighted.data,
        }
    )
    return displayable(table.take(np.argsort(-weighted.data, kind="stable")))
