"""Warm vectorising of a Python list, against scikit-learn with the same settings."""

import re
from functools import partial
from typing import Any

from sklearn.feature_extraction import text as sklearn_text

import docterm
from benchmarks.harness import Run, duration, header, ratio, row, texts_of

WORK: dict[str, dict[str, Any]] = {
    "words": {},
    "word 1-2-grams": {"ngram_range": (1, 2)},
}
WORK_ON_THE_LARGEST: dict[str, dict[str, Any]] = {
    "word 1-2-grams, min_df=2": {"ngram_range": (1, 2), "min_df": 2},
    "stop words, max_features": {"stop_words": "english", "max_features": 20_000},
    "hashing": {"n_features": 2**20},
    "char_wb 3-5-grams": {"analyzer": "char_wb", "ngram_range": (3, 5)},
    "char 3-5-grams": {"analyzer": "char", "ngram_range": (3, 5)},
    "token_pattern of words": {"token_pattern": r"(?u)\b\w+\b"},
    "token_pattern of three letters or more": {"token_pattern": r"[a-zA-Z]{3,}"},
    "token_pattern of non-spaces": {"token_pattern": r"\S+"},
    "token_pattern of words and signs": {"token_pattern": r"\w+|[^\w\s]"},
    "token_pattern left to re": {"token_pattern": r"(?<!@)\b\w+"},
    "tokenizer": {"tokenizer": str.split},
}
SCRIPTS = {"Cyrillic": "Ѐ-ӿ", "Greek": "Ͱ-Ͽἀ-῿", "Arabic": "؀-ۿ", "Hebrew": "֐-׿"}
_LEAST_SCRIPT_CHARACTERS = 10_000
_MOST_FOR_CHARACTERS = 10_000
_MODULES = (sklearn_text, docterm, docterm.compat)


def main(run: Run) -> None:
    header("Work", "scikit-learn", "docterm", "Ratio", "compat's ratio")
    corpora = {path.stem: texts_of(path) for path in run.files()}
    for rank, (name, texts) in enumerate(corpora.items()):
        for work, options in (WORK | WORK_ON_THE_LARGEST if rank == 0 else WORK).items():
            # scikit-learn needs minutes for the character n-grams of a large corpus.
            sample = texts[:: len(texts) // _MOST_FOR_CHARACTERS or 1] if "char" in work else texts
            _compare(run, f"{name}, {work}", sample, options)
        if rank == 0 and run.wants(label := f"{name}, one document, transform"):
            _one_document(run, label, texts)
        if rank == 0 and run.wants(label := f"{name}, word 1-2-grams, then names and vocabulary_"):
            _with_names(texts[:5000], docterm)
            _report(label, *run.medians(*(partial(_with_names, texts, each) for each in _MODULES)))
    for script, letters in SCRIPTS.items():
        mostly_in_script = re.compile(f"[^A-Za-z]*[{letters}][^A-Za-z]*").fullmatch
        texts = [
            t
            for each in corpora.values()
            for t in each
            if len(t) < 2000 and not t.isascii() and mostly_in_script(t)
        ]
        if (size := sum(map(len, texts))) >= _LEAST_SCRIPT_CHARACTERS:
            _compare(run, f"{script}, words", texts * (5_000_000 // size + 1), {})


def _compare(run: Run, name: str, texts: list[str], options: dict[str, Any]) -> None:
    is_hashing = "n_features" in options
    methods = ("transform",) if is_hashing else ("fit_transform", "transform")
    if not (wanted := [method for method in methods if run.wants(f"{name}, {method}")]):
        return
    kind = "HashingVectorizer" if is_hashing else "TfidfVectorizer"
    vectorizers = [getattr(module, kind)(**options) for module in _MODULES]
    for vectorizer in vectorizers:
        vectorizer.fit(texts if wanted == ["transform"] else texts[:5000]).transform(texts[:500])
    for method in wanted:
        calls = [partial(getattr(vectorizer, method), texts) for vectorizer in vectorizers]
        _report(f"{name}, {method}", *run.medians(*calls))


def _with_names(texts: list[str], module: Any) -> Any:
    vectorizer = module.TfidfVectorizer(ngram_range=(1, 2))
    matrix = vectorizer.fit_transform(texts)
    return matrix, vectorizer.get_feature_names_out(), vectorizer.vocabulary_


def _one_document(run: Run, name: str, texts: list[str]) -> None:
    fitted = [module.TfidfVectorizer().fit(texts) for module in _MODULES]
    sample = texts[:500]
    loops = (lambda v=v: [v.transform([text]) for text in sample] for v in fitted)
    _report(name, *(seconds / len(sample) for seconds in run.medians(*loops)))


def _report(name: str, peer: float, ours: float, compat: float) -> None:
    row(name, duration(peer), duration(ours), ratio(peer, ours), ratio(peer, compat))
