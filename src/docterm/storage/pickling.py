"""A pickle holds the model file's versioned state, so it names none of the engine's classes."""

from typing import Any

from docterm.storage.model_file import FORMAT_VERSION, State, check_version

_VERSION_KEY = "docterm_format"


def versioned(state: State) -> State:
    """What an estimator's `__getstate__` keeps in place of its fitted engine."""
    return {_VERSION_KEY: FORMAT_VERSION, "state": state}


def unversioned(pickled: Any) -> State | None:
    """The inverse of `versioned`. `None` for anything else: format 1 pickled the engine itself."""
    if not isinstance(pickled, dict) or _VERSION_KEY not in pickled:
        return None
    check_version(pickled[_VERSION_KEY], "This pickle")
    return dict(pickled["state"])
