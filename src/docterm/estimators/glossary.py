"""Each parameter of the estimators, described once."""

import inspect
from collections.abc import Callable
from typing import TypeVar

from docterm.runtime.docstrings import with_parameters

Class = TypeVar("Class", bound=type)

_DOCUMENTS = """A list, any iterable, a NumPy array, or a pandas, Polars or Arrow column, of texts
    or of lists of tokens."""
_MEANINGS = {
    "input": "What a document is: its 'content', an open 'file', or a 'filename'.",
    "encoding": "How bytes and files are decoded.",
    "decode_error": "What a byte outside that encoding does: 'strict', 'ignore' or 'replace'.",
    "strip_accents": """'ascii' takes accents off Latin letters, and 'unicode' off Greek ones too.
        A function is given the folded text.""",
    "lowercase": "Whether to fold case.",
    "preprocessor": "A function of each document, run before the text is folded.",
    "tokenizer": "A function from a folded text to its tokens, in place of the word rules.",
    "stop_words": "Words to leave out: 'english', which keeps negations, or your own.",
    "token_pattern": """A regular expression for a token, in place of the word rules. It is many
        times faster with no look-around, anchor, back-reference or empty match.""",
    "ngram_range": "The fewest and the most words, or characters, in a term.",
    "analyzer": """What terms are made of: 'word', 'char', or 'char_wb' for characters within
        words. A function takes a document and gives its terms.""",
    "stem": "A Snowball language, such as 'english', to count stems in place of words.",
    "binary": "Whether a term counts once, however often a document holds it.",
    "n_jobs": "The number of threads; `None` for all cores. It never changes the result.",
    "max_df": "Drop terms that more documents hold: a whole number of them, or a share.",
    "min_df": "Drop terms that fewer documents hold: a whole number of them, or a share.",
    "max_features": "Keep only this many of the commonest terms. Ties go by term order.",
    "vocabulary": "Your own columns: terms in order, or a dict of terms to columns.",
    "dtype": "The type of the matrix's values.",
    "n_features": "Hash the terms into this many columns, and keep no vocabulary.",
    "alternate_sign": "Whether half the terms count negatively, so that collisions cancel.",
    "norm": "Scale each row to length 1 by 'l2' or 'l1', or leave it with `None`.",
    "use_idf": "Whether rarer terms weigh more.",
    "smooth_idf": "Whether idf is worked out as if one more document held every term.",
    "sublinear_tf": "Whether a count becomes 1 plus its logarithm; the same as `tf='log'`.",
    "tf": "How a count is weighted: 'count', 'binary', 'log', 'relative', 'augmented' or 'bm25'.",
    "idf": """How rarity is weighted: 'smooth', 'unsmoothed', 'root', 'plain', 'offset', 'log1p',
        'spark', 'probabilistic', 'bm25', or a function of the number of documents and df.""",
    "log_base": "The base of the logarithms in tf and idf: `math.e`, 2 or 10.",
    "k1": "With `tf='bm25'`: the higher, the longer repeats of a term go on adding weight.",
    "b": "With `tf='bm25'`: how far, from 0 to 1, a long document is marked down.",
    "raw_documents": _DOCUMENTS,
    "X": _DOCUMENTS,
    "y": "Not used. A pipeline passes it.",
    "document": "One text.",
    "doc": "One document, in the form that `input` names.",
    "k": "The most terms to give for a document.",
    "other": "A vectoriser that was fitted with the same options for making terms.",
    "path": "The file to write. An existing one is replaced only once the new one is whole.",
    "resumable": "Whether to keep the pruned terms, which `partial_fit` needs, in the file.",
    "input_features": "Not used. A pipeline passes it.",
    "copy": "If false, a CSR matrix of floats is weighted in place.",
}


def documented(**own_meanings: str) -> Callable[[Class], Class]:
    """List the parameters in the docstrings of a class and of its public methods."""

    def document(cls: Class) -> Class:
        methods = [each for name, each in vars(cls).items() if not name.startswith("_")]
        for each in (cls, *filter(inspect.isfunction, methods)):
            if each.__doc__ and each.__module__ == cls.__module__:
                each.__doc__ = with_parameters(each, _MEANINGS | own_meanings)
        return cls

    return document
