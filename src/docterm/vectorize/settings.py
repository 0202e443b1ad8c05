"""A vectoriser's options, sorted by stage, and the errors that say which of them to change."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from docterm.counts.pruning import Pruning
from docterm.runtime.checks import check_count, check_flag, is_whole
from docterm.runtime.threads import thread_count
from docterm.terms.options import TermOptions
from docterm.weights.options import WeightOptions

_STAGES = {"terms": TermOptions, "pruning": Pruning, "weights": WeightOptions}
_NAMES = {stage: [each.name for each in fields(kind)] for stage, kind in _STAGES.items()}
_OWN_NAMES = ("vocabulary", "n_features", "alternate_sign", "dtype", "n_jobs")
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


@dataclass(frozen=True, eq=False)
class Settings:
    terms: TermOptions = field(default_factory=TermOptions)
    pruning: Pruning = field(default_factory=Pruning)
    weights: WeightOptions = field(default_factory=WeightOptions)
    vocabulary: Any = None
    n_features: int | None = None
    alternate_sign: bool = False
    dtype: Any = np.float64
    n_jobs: int | None = None

    @staticmethod
    def of(**options: Any) -> Settings:
        stages = {
            stage: kind(**{name: options.pop(name) for name in _NAMES[stage] if name in options})
            for stage, kind in _STAGES.items()
        }
        if unknown := sorted(options.keys() - set(_OWN_NAMES)):
            raise TypeError(f"{unknown[0]} is not an option. See docterm.TfidfVectorizer.")
        return Settings(**stages, **options)

    def __post_init__(self) -> None:
        thread_count(self.n_jobs)
        check_flag("alternate_sign", self.alternate_sign)
        if np.dtype(self.dtype).kind not in "biuf":
            raise ValueError(f"dtype={self.dtype!r} is not numeric. Use numpy.float64.")
        if not self.gives_counts and np.dtype(self.dtype).kind != "f":
            raise ValueError(
                f"dtype={np.dtype(self.dtype)} cannot hold weights. Use numpy.float64 or float32."
            )
        if self.n_features is not None:
            check_count("n_features", self.n_features, 1, 2**31 - 1)
            if self.vocabulary is not None:
                raise ValueError("n_features hashes, so it takes no vocabulary. Set only one.")
        if self.prunes and self.fixes_columns:
            fixed = "n_features" if self.vocabulary is None else "vocabulary"
            raise ValueError(
                f"min_df, max_df and max_features have no effect once {fixed} fixes the columns. "
                f"Remove them, or remove {fixed}."
            )

    @property
    def fixes_columns(self) -> bool:
        return self.n_features is not None or self.vocabulary is not None

    @property
    def prunes(self) -> bool:
        # 1 == 1.0, but one document is not all of them.
        return (
            self.pruning != Pruning()
            or is_whole(self.pruning.max_df)
            or not is_whole(self.pruning.min_df)
        )

    @property
    def as_sklearn(self) -> bool:
        return self.terms.rules == "sklearn"

    @property
    def gives_counts(self) -> bool:
        weights = self.weights
        return weights.tf_scheme in ("count", "binary") and not (weights.use_idf or weights.norm)

    @property
    def kernel_dtype(self) -> np.dtype[Any]:
        """Kernels write one of three types; any other is converted afterwards."""
        dtype = np.dtype(self.dtype)
        return dtype if dtype in _FLOATS else np.dtype(np.int64 if self.gives_counts else float)

    def term_options(self) -> dict[str, Any]:
        """The options that decide which terms a text has, and how they are counted."""
        ignored = ("input", "encoding", "decode_error")
        options = {
            name: getattr(self.terms, name) for name in _NAMES["terms"] if name not in ignored
        }
        return options | {"n_features": self.n_features}

    def to_options(self) -> dict[str, Any]:
        """The inverse of `of`."""
        options = {name: getattr(self, name) for name in _OWN_NAMES}
        for stage, names in _NAMES.items():
            options |= {name: getattr(getattr(self, stage), name) for name in names}
        return options


class EmptyVocabularyError(ValueError):
    """No term is left to be a column."""


def empty_vocabulary(
    settings: Settings, documents: int, pruned: dict[str, int]
) -> EmptyVocabularyError:
    return EmptyVocabularyError(f"empty vocabulary: {_cause(settings, documents, pruned)}")


def _cause(settings: Settings, documents: int, pruned: dict[str, int]) -> str:
    if not documents:
        return "there are no documents (0 were given). Pass at least one text."
    pruning, terms = settings.pruning, settings.terms
    if removed := [name for name, count in pruned.items() if count]:
        low, high = pruning.limits(documents, settings.as_sklearn)
        account = " and ".join(
            f"{name}={getattr(pruning, name)} removed {pruned[name]:,}" for name in removed
        )
        fixes = {"min_df": "lower min_df", "max_df": "raise max_df"}
        return (
            f"of {sum(pruned.values()):,} terms in {documents:,} documents, {account}. A term had "
            f"to be in at least {low:,} and at most {high:,} of them: "
            f"{' or '.join(fixes[name] for name in removed)}."
        )
    where = f"the {documents:,} document{'s' * (documents > 1)}"
    causes = ["no words (only punctuation, or nothing)"]
    if terms.tokenizer or terms.token_pattern or callable(terms.analyzer):
        causes = ["no tokens that your tokenizer, token_pattern or analyzer finds"]
    if terms.stop_words:
        causes.append("only stop words")
    if terms.ngram_range[0] > 1:
        causes.append(f"too few for ngram_range={terms.ngram_range}")
    return f"tokenising found 0 terms in {where}: {', or '.join(causes)}. Check the input."
