"""The sources of phrases, under the name that their callers import."""

from docterm.inspection.phrases import Ngrams, Passages

__all__ = ["Ngrams", "Passages"]
