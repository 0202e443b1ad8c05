"""Fast sparse TF-IDF features, and the linear baseline to run before a transformer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docterm.discovery.contrast import contrast
    from docterm.discovery.topics import Topics, topics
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
    from docterm.report.topics import write_topics_report
    from docterm.similarity.hits import Hits
    from docterm.similarity.index import Index
    from docterm.similarity.matching import match
    from docterm.similarity.near_duplicates import copies, duplicates
    from docterm.similarity.products import top_k
    from docterm.similarity.snippets import Snippet

__version__ = "0.2.0"
__all__ = [
    "Comparison",
    "CountVectorizer",
    "Evaluation",
    "HashingVectorizer",
    "Hits",
    "Index",
    "Interval",
    "Snippet",
    "TextClassifier",
    "TextRegressor",
    "TfidfTransformer",
    "TfidfVectorizer",
    "Topics",
    "contrast",
    "copies",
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
    "topics",
    "write_report",
    "write_topics_report",
]

# Each name is imported on first use: scikit-learn alone takes a second.
_MODULES = {
    "Comparison": "evaluation.comparison",
    "CountVectorizer": "estimators.vectorizers",
    "Evaluation": "evaluation.result",
    "HashingVectorizer": "estimators.vectorizers",
    "Hits": "similarity.hits",
    "Index": "similarity.index",
    "Interval": "evaluation.intervals",
    "Snippet": "similarity.snippets",
    "TextClassifier": "estimators.classifier",
    "TextRegressor": "estimators.regressor",
    "TfidfTransformer": "estimators.transformer",
    "TfidfVectorizer": "estimators.vectorizers",
    "Topics": "discovery.topics",
    "contrast": "discovery.contrast",
    "copies": "similarity.near_duplicates",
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
    "topics": "discovery.topics",
    "write_report": "report.page",
    "write_topics_report": "report.topics",
}


def __getattr__(name: str) -> Any:
    if name == "compat":
        return import_module("docterm.compat")
    if name not in _MODULES:
        raise AttributeError(f"module 'docterm' has no attribute {name!r}")
    return getattr(import_module(f"docterm.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "compat"]
