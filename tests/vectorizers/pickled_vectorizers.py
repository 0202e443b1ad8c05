"""The objects in tests/format_1/vectorisers.pickle.xz, which this script wrote under 0.1.0."""

import lzma
import pickle
import re
from pathlib import Path

import numpy as np

import docterm
from docterm import compat

PATH = Path(__file__).parents[1] / "format_1/vectorisers.pickle.xz"
TEXTS = ["The café runs", "the CAFÉ is closed, isn't it?", "running 很好 3.5", "it runs and runs"]
NEW = ["The cafe\u0301 is running", "很好 it runs", "", "환불을 받고 كِتَاب"]
COUNTS = np.array([[2, 1, 0], [0, 1, 3]])


def fitted():
    edited = docterm.TfidfVectorizer().fit(TEXTS)
    edited.idf_ = np.arange(len(edited.idf_), dtype=float)
    never_fitted = docterm.CountVectorizer(vocabulary=["환불을", "كِتَاب", "runs"])
    learned = [
        docterm.TfidfVectorizer(ngram_range=(1, 2), stem="english", min_df=2, tf="bm25"),
        docterm.TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", dtype=np.float32),
        docterm.TfidfVectorizer(n_features=16, tokenizer=str.split),
        docterm.CountVectorizer(vocabulary=["Runs", "it"], token_pattern=re.compile("[a-z]+")),
        docterm.HashingVectorizer(n_features=16, analyzer="char_wb", ngram_range=(2, 3)),
        compat.TfidfVectorizer(stop_words="english", sublinear_tf=True),
        compat.CountVectorizer(min_df=2),
    ]
    return {
        "vectorisers": [edited, never_fitted, *(each.fit(TEXTS) for each in learned)],
        "unfinished": docterm.CountVectorizer(min_df=2).partial_fit(TEXTS),
        "transformers": [
            docterm.TfidfTransformer(tf="bm25").fit(COUNTS),
            compat.TfidfTransformer().fit(COUNTS),
        ],
    }


def results(objects):
    return [
        *(each.transform(NEW).toarray() for each in objects["vectorisers"]),
        objects["unfinished"].partial_fit(["closed"]).transform([*NEW, "closed"]).toarray(),
        *(each.transform(COUNTS).toarray() for each in objects["transformers"]),
    ]


if __name__ == "__main__":
    expected = [matrix.tolist() for matrix in results(fitted())]
    PATH.write_bytes(lzma.compress(pickle.dumps((fitted(), expected))))
