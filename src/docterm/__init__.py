"""Fast sparse TF-IDF features, and the linear baseline to run before a transformer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docterm.estimators.classifier import TextClassifier
    from docterm.estimators.compatible import from_sklearn
    from docterm.estimators.regressor import TextRegressor
    from docterm.estimators.transformer import TfidfTransformer
    from docterm.estimators.vectorizers import CountVectorizer, HashingVectorizer, TfidfVectorizer
    from docterm.evaluation.comparison import Comparison
    from docterm.evaluation.curve import learning_curve
    from docterm.evaluation.intervals import Interval
    from docterm.evaluation.protocol import evaluate, evaluate_fitted
    from docterm.evaluation.result import Evaluation
    from docterm.evaluation.suspects import suspects
    from docterm.files.dataset import read
    from docterm.inspection.preview import preview
    from docterm.loading import load
    from docterm.report.page import render_report, write_report
    from docterm.similarity.index import Index
    from docterm.similarity.matching import match
    from docterm.similarity.near_duplicates import duplicates
    from docterm.similarity.products import top_k

__version__ = "0.2.0"
__all__ = [
    "Comparison",
    "CountVectorizer",
    "Evaluation",
    "HashingVectorizer",
    "Index",
    "Interval",
    "TextClassifier",
    "TextRegressor",
    "TfidfTransformer",
    "TfidfVectorizer",
    "duplicates",
    "evaluate",
    "evaluate_fitted",
    "from_sklearn",
    "learning_curve",
    "load",
    "match",
    "preview",
    "read",
    "render_report",
    "suspects",
    "top_k",
    "write_report",
]

# Each name is imported on first use: scikit-learn alone takes a second.
_MODULES = {
    "Comparison": "evaluation.comparison",
    "CountVectorizer": "estimators.vectorizers",
    "Evaluation": "evaluation.result",
    "HashingVectorizer": "estimators.vectorizers",
    "Index": "similarity.index",
    "Interval": "evaluation.intervals",
    "TextClassifier": "estimators.classifier",
    "TextRegressor": "estimators.regressor",
    "TfidfTransformer": "estimators.transformer",
    "TfidfVectorizer": "estimators.vectorizers",
    "duplicates": "similarity.near_duplicates",
    "evaluate": "evaluation.protocol",
    "evaluate_fitted": "evaluation.protocol",
    "from_sklearn": "estimators.compatible",
    "learning_curve": "evaluation.curve",
    "load": "loading",
    "match": "similarity.matching",
    "preview": "inspection.preview",
    "read": "files.dataset",
    "render_report": "report.page",
    "suspects": "evaluation.suspects",
    "top_k": "similarity.products",
    "write_report": "report.page",
}


def __getattr__(name: str) -> Any:
    if name == "compat":
        return import_module("docterm.compat")
    if name not in _MODULES:
        raise AttributeError(f"module 'docterm' has no attribute {name!r}")
    return getattr(import_module(f"docterm.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "compat"]
