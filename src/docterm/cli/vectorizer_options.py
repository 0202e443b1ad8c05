"""`TfidfVectorizer`'s parameters as options."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

_DTYPES = ("float64", "float32", "int64", "int32")


def _option(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


def vectorizer_options(
    ngram_range: Annotated[
        tuple[int, int] | None, _option("MIN MAX", "The lengths of n-grams. Default: 1 1.")
    ] = None,
    analyzer: Annotated[str | None, _option("NAME", "word (default), char or char_wb.")] = None,
    min_df: Annotated[
        str | None, _option("N", "Drop terms in fewer documents: a count (2) or a share (0.01).")
    ] = None,
    max_df: Annotated[
        str | None, _option("N", "Drop terms in more documents: a count (500) or a share (0.9).")
    ] = None,
    max_features: Annotated[int | None, _option("N", "Keep only the commonest terms.")] = None,
    n_features: Annotated[
        int | None, _option("N", "Hash terms into N columns, with no vocabulary.")
    ] = None,
    stop_words: Annotated[
        str | None, _option("LIST", "`english`, or a UTF-8 file of words to leave out.")
    ] = None,
    stem: Annotated[str | None, _option("LANGUAGE", "Stem words: english, german, ...")] = None,
    token_pattern: Annotated[str | None, _option("REGEX", "What counts as a word.")] = None,
    strip_accents: Annotated[bool, Option("--strip-accents", help="Read é as e.")] = False,
    keep_case: Annotated[bool, Option("--keep-case", help="Do not fold case.")] = False,
    tf: Annotated[
        str | None, _option("NAME", "count (default), binary, log, relative, augmented or bm25.")
    ] = None,
    sublinear_tf: Annotated[bool, Option("--sublinear-tf", help="The same as --tf log.")] = False,
    idf: Annotated[
        str | None,
        _option(
            "NAME", "smooth (default), plain, offset, log1p, spark, probabilistic, bm25, none."
        ),
    ] = None,
    log_base: Annotated[str | None, _option("BASE", "e (default), 2 or 10.")] = None,
    k1: Annotated[float | None, _option("X", "BM25's saturation. Default: 1.2.")] = None,
    b: Annotated[float | None, _option("X", "BM25's length correction. Default: 0.75.")] = None,
    norm: Annotated[str | None, _option("NAME", "l2 (default), l1 or none.")] = None,
    dtype: Annotated[
        str | None, _option("NAME", "float64 (default), float32, or for counts int64 or int32.")
    ] = None,
) -> dict[str, Any]:
    """Only the options that were given, so that the defaults stay the engine's."""
    if dtype not in (None, *_DTYPES):
        raise ValueError(f"--dtype {dtype} is not known. Use one of {', '.join(_DTYPES)}.")
    options = {
        "ngram_range": ngram_range,
        "analyzer": analyzer,
        "min_df": _number("--min-df", min_df),
        "max_df": _number("--max-df", max_df),
        "max_features": max_features,
        "n_features": n_features,
        "stop_words": _stop_words(stop_words),
        "stem": stem,
        "token_pattern": token_pattern,
        "strip_accents": "unicode" if strip_accents else None,
        "lowercase": False if keep_case else None,
        "tf": tf,
        "sublinear_tf": sublinear_tf or None,
        "idf": None if idf == "none" else idf,
        "use_idf": False if idf == "none" else None,
        "log_base": None if log_base == "e" else _number("--log-base", log_base),
        "k1": k1,
        "b": b,
        "dtype": dtype,
    }
    given = {name: value for name, value in options.items() if value is not None}
    return given if norm is None else given | {"norm": None if norm == "none" else norm}


def _number(option: str, text: str | None) -> float | None:
    """1 is one document, and 1.0 is all of them."""
    try:
        return None if text is None else int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"{option} takes a number, not {text!r}.") from None


def _stop_words(choice: str | None) -> str | list[str] | None:
    if choice is None or choice == "english":
        return choice
    if not Path(choice).exists():
        raise ValueError(f"--stop-words takes `english` or a file, and there is no {choice!r}.")
    try:
        return Path(choice).read_text("utf-8-sig").split()
    except UnicodeDecodeError:
        raise ValueError(f"{choice}: the stop words are not UTF-8. Save them as that.") from None
