"""Names as rows of character 3-grams, once the ways of punctuating them are evened out."""

import re
import unicodedata
from typing import Any

from docterm.batches import documents
from docterm.batches.containers import as_list
from docterm.vectorize.settings import Settings
from docterm.vectorize.vectorizer import Vectorizer

# Each pattern starts with the character that it removes, which `re` finds quickly.
_APOSTROPHE = re.compile("['’ʼ`]")
_HYPHEN = re.compile(r"-(?<=\w-)(?=\w)(?<!\d-(?=\d))")
_PUNCTUATION = re.compile(r"[,.;:()\"“”](?<![,.](?=\d))")
_INITIAL = r"(?:[^\W\d]|&)"
_BETWEEN_INITIALS = re.compile(rf" (?<=(?<!\S){_INITIAL} )(?={_INITIAL}(?!\S))")


def names_of(column: Any) -> list[str]:
    names = as_list(column)
    if any(type(name) is bytes for name in names):
        names = [name.decode() if type(name) is bytes else name for name in names]
    return documents.texts(names, 0)


def spelled(names: list[str]) -> list[str]:
    """`J. K.L., Ltd.` becomes `jkl ltd`, `H & M` becomes `h&m`, and `KX-100` becomes `kx100`."""
    lines = "\n".join(name.replace("\n", " ") for name in names)
    lines = unicodedata.normalize("NFKC", lines).lower()
    lines = _PUNCTUATION.sub(" ", _HYPHEN.sub("", _APOSTROPHE.sub("", lines)))
    lines = "\n".join(" ".join(line.split()) for line in lines.split("\n"))
    plain = _BETWEEN_INITIALS.sub("", lines).split("\n")
    return [line or name.strip() for line, name in zip(plain, names, strict=False)]


def trigram_vectorizer(n_jobs: int | None) -> Vectorizer:
    options = {"analyzer": "char_wb", "ngram_range": (3, 3), "strip_accents": "unicode"}
    return Vectorizer.create(Settings.of(**options, n_jobs=n_jobs))
