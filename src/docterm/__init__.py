"""Fast sparse TF-IDF features, and the linear baseline to run before a transformer."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Each name is imported on first use: scikit-learn alone takes a second.
_MODULES = {
    "BucketTerms": "inspection.buckets",
    "Cell": "model.explanation",
    "Comparison": "model.scores.comparison",
    "CountVectorizer": "estimators.vectorizers",
    "Coverage": "inspection.coverage",
    "DataFile": "jobs.data_file",
    "Duplicates": "model.scores.result",
    "Evaluation": "model.scores.result",
    "Explanation": "model.explanation",
    "HashingVectorizer": "estimators.vectorizers",
    "Hits": "similarity.hits",
    "Index": "similarity.index",
    "Interval": "model.scores.intervals",
    "Mistake": "model.scores.result",
    "Preview": "inspection.preview",
    "Snippet": "similarity.snippets",
    "TextClassifier": "estimators.classifier",
    "TextRegressor": "estimators.regressor",
    "TfidfTransformer": "estimators.transformer",
    "TfidfVectorizer": "estimators.vectorizers",
    "TopTerms": "model.top_terms",
    "Topics": "discovery.topics",
    "Word": "model.explanation",
    "contrast": "discovery.contrast",
    "contrast_file": "jobs.contrast",
    "copies": "similarity.near_duplicates",
    "duplicates": "similarity.near_duplicates",
    "duplicates_file": "jobs.duplicates",
    "evaluate": "evaluation.protocol",
    "evaluate_file": "jobs.evaluating",
    "evaluate_fitted": "evaluation.protocol",
    "explain_texts": "jobs.explaining",
    "from_sklearn": "estimators.compatible",
    "keywords_file": "jobs.keywords",
    "learning_curve": "evaluation.curve",
    "load": "loading",
    "match": "similarity.matching",
    "match_files": "jobs.matching",
    "predict_file": "jobs.predicting",
    "preview": "inspection.preview",
    "read": "files.dataset",
    "render_report": "report.page",
    "search_file": "jobs.searching",
    "suspects": "evaluation.suspects",
    "top_k": "similarity.products",
    "topics": "discovery.topics",
    "topics_file": "jobs.topics",
    "train_file": "jobs.training",
    "vectorize_file": "jobs.vectorizing",
    "warm_up": "jobs.warmup",
    "write_report": "report.page",
    "write_topics_report": "report.topics",
}

if TYPE_CHECKING:  # with no `__getattr__` in sight, a type checker catches a misspelt name
    from docterm import compat as compat
    from docterm.discovery.contrast import contrast as contrast
    from docterm.discovery.topics import Topics as Topics
    from docterm.discovery.topics import topics as topics
    from docterm.estimators.classifier import TextClassifier as TextClassifier
    from docterm.estimators.compatible import from_sklearn as from_sklearn
    from docterm.estimators.regressor import TextRegressor as TextRegressor
    from docterm.estimators.transformer import TfidfTransformer as TfidfTransformer
    from docterm.estimators.vectorizers import CountVectorizer as CountVectorizer
    from docterm.estimators.vectorizers import HashingVectorizer as HashingVectorizer
    from docterm.estimators.vectorizers import TfidfVectorizer as TfidfVectorizer
    from docterm.evaluation.curve import learning_curve as learning_curve
    from docterm.evaluation.protocol import evaluate as evaluate
    from docterm.evaluation.protocol import evaluate_fitted as evaluate_fitted
    from docterm.evaluation.suspects import suspects as suspects
    from docterm.files.dataset import read as read
    from docterm.inspection.buckets import BucketTerms as BucketTerms
    from docterm.inspection.coverage import Coverage as Coverage
    from docterm.inspection.preview import Preview as Preview
    from docterm.inspection.preview import preview as preview
    from docterm.jobs.contrast import contrast_file as contrast_file
    from docterm.jobs.data_file import DataFile as DataFile
    from docterm.jobs.duplicates import duplicates_file as duplicates_file
    from docterm.jobs.evaluating import evaluate_file as evaluate_file
    from docterm.jobs.explaining import explain_texts as explain_texts
    from docterm.jobs.keywords import keywords_file as keywords_file
    from docterm.jobs.matching import match_files as match_files
    from docterm.jobs.predicting import predict_file as predict_file
    from docterm.jobs.searching import search_file as search_file
    from docterm.jobs.topics import topics_file as topics_file
    from docterm.jobs.training import train_file as train_file
    from docterm.jobs.vectorizing import vectorize_file as vectorize_file
    from docterm.jobs.warmup import warm_up as warm_up
    from docterm.loading import load as load
    from docterm.model.explanation import Cell as Cell
    from docterm.model.explanation import Explanation as Explanation
    from docterm.model.explanation import Word as Word
    from docterm.model.scores.comparison import Comparison as Comparison
    from docterm.model.scores.intervals import Interval as Interval
    from docterm.model.scores.result import Duplicates as Duplicates
    from docterm.model.scores.result import Evaluation as Evaluation
    from docterm.model.scores.result import Mistake as Mistake
    from docterm.model.top_terms import TopTerms as TopTerms
    from docterm.report.page import render_report as render_report
    from docterm.report.page import write_report as write_report
    from docterm.report.topics import write_topics_report as write_topics_report
    from docterm.similarity.hits import Hits as Hits
    from docterm.similarity.index import Index as Index
    from docterm.similarity.matching import match as match
    from docterm.similarity.near_duplicates import copies as copies
    from docterm.similarity.near_duplicates import duplicates as duplicates
    from docterm.similarity.products import top_k as top_k
    from docterm.similarity.snippets import Snippet as Snippet
else:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name == "compat":
            return import_module("docterm.compat")
        if name not in _MODULES:
            raise AttributeError(f"module 'docterm' has no attribute {name!r}")
        return getattr(import_module(f"docterm.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*_MODULES, "compat"]
