"""`topics` and `contrast`."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from docterm.cli import options as shared
from docterm.cli.options import Destination, data_file, destination, examples, file_option, grouped
from docterm.cli.printing import console, print_json, show_rows
from docterm.cli.progress import listening
from docterm.jobs.data_file import DataFile
from docterm.runtime.listener import counted
from docterm.runtime.text import printable

if TYPE_CHECKING:
    import pyarrow as pa

    from docterm.discovery.topics import Topics

commands = Typer()
_SHOWN_EXAMPLES = 2


@commands.command(
    epilog=examples(
        "topics tickets.csv --report topics.html",
        "topics tickets.csv -k 12 -o sorted.csv",
        "train sorted.csv --label topic",
    )
)
@grouped(data=data_file)
def topics(
    *,
    data: DataFile,
    k: Annotated[
        int | None, Option("-k", "--topics", metavar="N", help="How many, if not chosen for you.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed gives another sorting.")] = 0,
    output: Annotated[
        str | None, file_option("--output", "-o", help="Write the rows, each with its topic.")
    ] = None,
    format: Annotated[
        str | None, Option(metavar="NAME", help="The rows' format, if no suffix says.")
    ] = None,
    report: shared.Report = None,
    as_json: shared.AsJson = False,
) -> None:
    """Sort rows that have no labels into topics.

    Lists each topic's size, distinctive phrases and typical texts. With -o, keeps the input's
    columns and adds topic: rename or merge its values, and `train` learns them.
    """
    output = "-" if format and not output else output
    if as_json and output == "-":
        raise ValueError("--json and the rows would both be printed. Name a file for -o.")
    with listening(output) as listener:
        from docterm.jobs.topics import summary_of, topics_file

        found = topics_file(
            data, output, k=k, seed=seed, report=report, format=format, listener=listener
        )
    if as_json:
        print_json({"output": output, **summary_of(found)})
    elif output != "-":
        _show_topics(found)


@commands.command(epilog=examples("contrast reviews.csv --group product -k 10"))
@grouped(data=data_file, to=destination)
def contrast(
    *,
    data: DataFile,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of groups; by default the label's.")
    ] = None,
    k: Annotated[int, Option("-k", "--top", metavar="N", help="Terms for each group.")] = 20,
    to: Destination,
) -> None:
    """List the terms that set each group of rows apart.

    Writes group, term, count (the group's texts with the term), others (other texts with it) and
    p_value, which is corrected for the number of terms. Each copy counts.
    """
    with listening(to.path) as listener:
        from docterm.jobs.contrast import contrast_file

        table, summary = contrast_file(
            data, to.path, group=group, k=k, format=to.format, listener=listener
        )
    if to.path is None:
        _show_contrast(table)
    else:
        show_rows(summary, to)


def _show_topics(found: "Topics") -> None:
    from rich.text import Text

    screen = console()
    screen.print(found.headline(), style="bold")
    for row in found.table.to_pylist():
        size = f"  {counted(row['size'], 'row')}, {row['size'] / len(found.topic):.0%}"
        terms = printable(", ".join(row["terms"]))
        screen.print(Text.assemble(f"\n{row['topic']:>3}. ", (terms, "bold"), (size, "dim")))
        for example in row["examples"][:_SHOWN_EXAMPLES]:
            line = Text(f"     {printable(example[: screen.width])}")
            line.truncate(screen.width, overflow="ellipsis")
            screen.print(line)


def _show_contrast(table: "pa.Table") -> None:
    screen = console()
    for group, rows in groupby(table.to_pylist(), lambda row: row["group"]):
        screen.print(printable(group), style="bold")
        screen.print(f"{'count':>9}{'others':>9}{'p_value':>10}  term", style="dim")
        for row in rows:
            figures = f"{row['count']:>9,}{row['others']:>9,}{row['p_value']:>10.1e}"
            screen.print(f"{figures}  {printable(row['term'])}")
