"""Errors that say which stage failed, and what to change."""

from typing import Any

from docterm.vectorize.settings import Settings


class EmptyVocabularyError(ValueError):
    """No term is left to be a column."""


def empty_vocabulary(
    settings: Settings, documents: int, pruned: dict[str, int]
) -> EmptyVocabularyError:
    return EmptyVocabularyError(f"empty vocabulary: {_cause(settings, documents, pruned)}")


def overflow(count: int, dtype: Any) -> ValueError:
    return ValueError(f"A count of {count:,} does not fit dtype={dtype}. Use numpy.int32.")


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
