"""Check an option's value, with a message that names the option and what it takes."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_choice(
    name: str, value: Any, choices: Collection[Any], or_function: bool = False
) -> None:
    if (value is None or isinstance(value, str)) and value in choices:
        return
    if not (or_function and callable(value)):
        allowed = [*map(repr, choices), *["a function"] * or_function]
        raise ValueError(f"{name}={value!r} is not known. Use one of: {', '.join(allowed)}.")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name}={value!r} must be True or False.")


def check_count(name: str, value: Any, least: int = 1, most: float = math.inf) -> None:
    if not is_whole(value):
        raise TypeError(f"{name}={value!r} must be a whole number.")
    check_number(name, value, least, most)


def check_number(name: str, value: Any, least: float, most: float = math.inf) -> None:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"{name}={value!r} must be a number.")
    if not least <= float(value) <= most or math.isinf(value):
        bounds = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise ValueError(f"{name}={value!r} must be {bounds}.")
