"""Each parameter of the commands' functions, described once."""

from collections.abc import Callable
from typing import Any, TypeVar

from docterm.runtime.docstrings import with_parameters

Job = TypeVar("Job", bound=Callable[..., Any])

_MEANINGS = {
    "data": "The file to read, as a `DataFile`.",
    "left": "The `DataFile` whose rows look for a match.",
    "right": "The `DataFile` in which they look.",
    "model_file": "The path of a saved model.",
    "output": "The path to write the result to.",
    "format": "The output's format, where its suffix does not say.",
    "listener": "Is told of each stage, and of each note. The default ignores them.",
    "k": "How many topics, or how many results for each row, query or group.",
    "min_score": "The lowest similarity that counts.",
    "by": "Whether to compare 'words', or the 'spelling' of names.",
    "drop": "Whether to leave the repeated rows out.",
    "group": "A column whose equal values mark a group of rows.",
    "target": "The column of numbers to predict, in place of a label.",
    "with_columns": "Other columns to learn from, as `--with` names them.",
    "kinds": "A dict from a column to its kind, in place of the guess, as `--kind` gives it.",
    "time": "A column of times, to train on earlier rows and score the latest fifth.",
    "test": "The path of a file to score, in place of a split.",
    "threshold": "With two classes, the probability from which the positive one is predicted.",
    "pos_label": "The positive one of two classes; by default the rarer.",
    "class_weight": "'balanced', to count each class the same.",
    "encoder": """A sentence-transformers model, by its hub name or its folder: one to try beside
        the words or, for a saved model, where its own is now.""",
    "encoder_prompt": "Put before every text that the encoder reads, such as e5's 'query: '.",
    "download": "Whether to fetch the model's encoder if this machine lacks it.",
    "seed": "Decides whatever is random.",
    "against": "The path of another model's predictions, to compare with.",
    "predictions": "A path to write each scored row's prediction to.",
    "suspects": "A path to write the rows to, the likeliest wrong label first.",
    "report": "A path to write the HTML report to.",
    "min_confidence": "Below this, the prediction is left empty.",
    "probabilities": "Whether to add a column for each class.",
    "texts": "The texts to explain, or a `DataFile` of them.",
    "label": "The class to explain; by default the predicted one.",
    "limit": "How many of a file's rows to explain.",
    "queries": "The texts to search for, or a `DataFile` of them.",
    "options": "The vectoriser's or the index's parameters.",
    "vectorizer": "The path of a saved vectoriser to use, in place of fitting one.",
    "save_to": "A path to save the fitted vectoriser or index to.",
    "shard_rows": "Write a folder of shards with this many rows each.",
    "scheduler": "A Dask scheduler's address, or 'local'.",
}


def documented(job: Job) -> Job:
    """List the parameters in a function's docstring."""
    if job.__doc__:
        job.__doc__ = with_parameters(job, _MEANINGS)
    return job
