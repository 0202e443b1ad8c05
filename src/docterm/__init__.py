"""Fast sparse TF-IDF features, and the linear baseline to run before a transformer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docterm.estimators.classifier import TextClassifier
    from docterm.estimators.compatible import from_sklearn
    from docterm.estimators.regressor import TextRegressor
    from docterm.estimators.transformer import TfidfTransformer
    from docterm.estimators.vectorizers import CountVectorizer, HashingVectorizer, TfidfVectorizer
    from docterm.evaluation.protocol import evaluate
    from docterm.files.dataset import read
    from docterm.inspection.preview import preview
    from docterm.loading import load
    from docterm.similarity.index import Index
    from docterm.similarity.matching import match
    from docterm.similarity.near_duplicates import duplicates
    from docterm.similarity.products import top_k

__version__ = "0.2.0"
__all__ = [
    "CountVectorizer",
    "HashingVectorizer",
    "Index",
    "TextClassifier",
    "TextRegressor",
    "TfidfTransformer",
    "TfidfVectorizer",
    "duplicates",
    "evaluate",
    "from_sklearn",
    "load",
    "match",
    "preview",
    "read",
    "top_k",
]

# Each name is imported on first use: scikit-learn alone takes a second.
_MODULES = {
    "CountVectorizer": "estimators.vectorizers",
    "HashingVectorizer": "estimators.vectorizers",
    "Index": "similarity.index",
    "TextClassifier": "estimators.classifier",
    "TextRegressor": "estimators.regressor",
    "TfidfTransformer": "estimators.transformer",
    "TfidfVectorizer": "estimators.vectorizers",
    "duplicates": "similarity.near_duplicates",
    "evaluate": "evaluation.protocol",
    "from_sklearn": "estimators.compatible",
    "load": "loading",
    "match": "similarity.matching",
    "preview": "inspection.preview",
    "read": "files.dataset",
    "top_k": "similarity.products",
}


def __getattr__(name: str) -> Any:
    if name == "compat":
        return import_module("docterm.compat")
    if name not in _MODULES:
        raise AttributeError(f"module 'docterm' has no attribute {name!r}")
    return getattr(import_module(f"docterm.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "compat"]
