"""The options that several commands share, each declared once."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, NamedTuple, TypeAlias

from typer import Argument, Option

from docterm.jobs.data_file import DataFile

Command: TypeAlias = Callable[..., None]


def file_option(*names: str, help: str) -> Any:
    return Option(*names, metavar="FILE", help=help)


Data = Annotated[
    str, Argument(metavar="DATA", help="A table or text file, a folder, a glob, or - for stdin.")
]
Model = Annotated[str, Argument(metavar="MODEL", help="A file that `docterm train -o` saved.")]
TextColumns = Annotated[
    list[str] | None,
    Option(
        "--text",
        metavar="COLUMN",
        help="The text column: a name, or a position from 1. Commas join several.",
    ),
]
LabelColumn = Annotated[
    str | None,
    Option(
        "--label",
        metavar="COLUMN",
        help="The label column: a name or a position. Commas join several 0/1 columns.",
    ),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The file's encoding, if it is detected wrongly.")
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="A workbook's sheet: a name, or a position from 1.")
]
Header = Annotated[int | None, Option(metavar="N", min=1, help="The header's row, from 1.")]
NoHeader = Annotated[bool, Option("--no-header", help="The first row is data.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask scheduler, or on a new one with `local`."),
]
SavedVectorizer = Annotated[
    str | None, file_option(help="Use this saved vectoriser instead of fitting one.")
]
Against = Annotated[
    str | None, file_option(help="Compare with another model's `row` and `prediction` columns.")
]
Predictions = Annotated[
    str | None, file_option(help="Write each scored row's fold, label and prediction.")
]
Report = Annotated[str | None, file_option(help="Write a self-contained HTML report.")]


def data_file(
    data: Data,
    text: TextColumns = None,
    label: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header: Header = None,
    no_header: NoHeader = False,
) -> DataFile:
    if no_header and header is not None:
        raise ValueError("--header and --no-header contradict each other. Pass only one.")
    return DataFile(data, text or None, label, encoding, sheet, False if no_header else header)


class Destination(NamedTuple):
    """Where a table goes. With no `path`, its first rows are shown instead."""

    path: str | None
    format: str | None
    as_json: bool


def destination(
    output: Annotated[
        str | None,
        file_option("--output", "-o", help="Write the rows to a .csv, .xlsx, .jsonl or .parquet."),
    ] = None,
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="csv, tsv, xlsx, jsonl, json or parquet, if no suffix says."),
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print the rows as JSON, or with -o their counts.")
    ] = False,
) -> Destination:
    if output not in (None, "-"):
        return Destination(output, format, as_json)
    if as_json and format not in (None, "json"):
        raise ValueError("--json and --format both choose what is printed. Pass only one.")
    is_for_reading = sys.stdout.isatty() and not (output or format or as_json)
    return Destination(None if is_for_reading else "-", "json" if as_json else format, False)


def grouped(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command each group's parameters in place of one, and call it with their result."""
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            built = {
                name: group(**{member: given.pop(member) for member in members[name]})
                for name, group in groups.items()
            }
            command(**given, **built)

        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for parameter in members.get(name, {name: own}).values()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def examples(*commands: str) -> str:
    """The end of a help page. `\\b` keeps its lines from being filled into a paragraph."""
    heading = "Examples:" if len(commands) > 1 else "Example:"
    return "\n".join(["\b", heading, *(f"  docterm {command}" for command in commands)])
