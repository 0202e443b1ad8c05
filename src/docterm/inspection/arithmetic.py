"""One document's weights, with the arithmetic behind each."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from docterm.inspection.buckets import column_names
from docterm.vectorize.vectorizer import Vectorizer
from docterm.weights.options import WeightOptions


def explain_weights(vectorizer: Vectorizer, document: Any) -> Any:
    """A table of term, count, tf, df, idf and weight, heaviest first.

    The weight is tf times idf, divided by the row's norm.
    """
    settings, (_, statistics, idf, _) = vectorizer.settings, vectorizer.fitted
    documents = [settings.terms.decode(document)]
    as_text = replace(settings, terms=replace(settings.terms, input="content"))

    def row(weights: WeightOptions, keeps_idf: bool) -> Any:
        variant = vectorizer.with_settings(replace(as_text, weights=weights, dtype=np.float64))
        fitted = variant.fitted._replace(idf=idf if keeps_idf else None)
        return replace(variant, given=fitted).transform(documents)

    weighted = row(settings.weights, keeps_idf=True)
    columns = weighted.indices
    table = pa.table(
        {
            "term": column_names(vectorizer.with_settings(as_text), columns, documents),
            "count": row(WeightOptions(norm=None), keeps_idf=False).data.astype(np.int64),
            "tf": row(replace(settings.weights, norm=None), keeps_idf=False).data,
            "df": statistics.df[columns] if statistics else pa.nulls(len(columns), pa.int64()),
            "idf": np.ones(len(columns)) if idf is None else idf[columns],
            "weight": weighted.data,
        }
    )
    return table.take(np.argsort(-weighted.data, kind="stable"))
