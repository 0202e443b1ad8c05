"""Describe parameters once, and list them in each docstring that needs them."""

import inspect
import textwrap
from typing import Any


def with_parameters(function: Any, meanings: dict[str, str]) -> str:
    text = inspect.cleandoc(function.__doc__)
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    if not parameters or "\nParameters\n" in text:
        return text
    lines = [text, "", "Parameters", "----------"]
    for each in parameters:
        default = "" if each.default is each.empty else f" : default={_shown(each.default)}"
        meaning = textwrap.fill(" ".join(meanings[each.name].split()), 84)
        lines += [each.name + default, textwrap.indent(meaning, "    ")]
    return "\n".join(lines)


def _shown(default: Any) -> str:
    return f"numpy.{default.__name__}" if isinstance(default, type) else repr(default)
