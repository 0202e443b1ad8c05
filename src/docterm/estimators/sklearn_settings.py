"""Read a scikit-learn vectoriser's parameters as the engine's settings."""

import warnings
from typing import Any

import numpy as np
from sklearn.feature_extraction import text

from docterm.terms.sklearn_rules import TOKEN_PATTERN

_WHOLE_ANALYSIS = ("build_analyzer", "decode", "_word_ngrams", "_char_ngrams", "_char_wb_ngrams")
_STAGES = (*_WHOLE_ANALYSIS, "build_preprocessor", "build_tokenizer", "get_stop_words")


def overridden_stages(vectorizer: Any) -> list[str]:
    kind, original = type(vectorizer), text.CountVectorizer
    return [
        name
        for name in _STAGES
        if name in vars(vectorizer) or getattr(kind, name) is not getattr(original, name)
    ]


def term_options(vectorizer: Any) -> dict[str, Any]:
    """Whatever the kernels cannot do is done by scikit-learn's own function for that stage."""
    analyze = vectorizer.build_analyzer()  # it also checks the parameters, and warns
    overridden = set(overridden_stages(vectorizer))
    options: dict[str, Any] = {"rules": "sklearn", "lowercase": False}
    if (
        callable(vectorizer.analyzer)
        or overridden & {*_WHOLE_ANALYSIS}
        or vectorizer.ngram_range[0] < 1
    ):
        return options | {"analyzer": analyze}
    for name in ("input", "encoding", "decode_error", "analyzer", "ngram_range"):
        options[name] = getattr(vectorizer, name)
    if (
        vectorizer.preprocessor
        or callable(vectorizer.strip_accents)
        or "build_preprocessor" in overridden
    ):
        options["preprocessor"] = vectorizer.build_preprocessor()
    else:
        options |= {"lowercase": vectorizer.lowercase, "strip_accents": vectorizer.strip_accents}
    if vectorizer.analyzer == "word":
        if (stop_words := vectorizer.get_stop_words()) is not None:
            options["stop_words"] = [word for word in stop_words if isinstance(word, str)]
        if vectorizer.tokenizer or "build_tokenizer" in overridden:
            options["tokenizer"] = vectorizer.build_tokenizer()
        elif vectorizer.token_pattern != TOKEN_PATTERN:
            options["token_pattern"] = vectorizer.token_pattern
    return options


def float_type(dtype: Any) -> Any:
    """scikit-learn weights in float32 if asked to, and otherwise in float64."""
    return np.float32 if np.dtype(dtype) == np.float32 else np.float64


def warn_of_capitals(vectorizer: Any) -> None:
    terms = (term for term in vectorizer.vocabulary_ if isinstance(term, str))
    if vectorizer.lowercase and any(map(str.isupper, "".join(terms))):
        warnings.warn(
            "Upper case characters found in vocabulary while 'lowercase' is True. These entries "
            "will not be matched with any documents. Lower their case, or set lowercase=False.",
            stacklevel=5,
        )
