"""`search`, `duplicates` and `match`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from docterm.cli import options as shared
from docterm.cli.options import Destination, data_file, destination, examples, file_option, grouped
from docterm.cli.printing import print_json, show_rows
from docterm.cli.progress import listening
from docterm.cli.vectorizer_options import vectorizer_options
from docterm.jobs.data_file import DataFile

commands = Typer()
MinScore = Annotated[float, Option(metavar="X", help="The least score that counts.")]


@commands.command(
    epilog=examples(
        'search tickets.csv "charged twice" --stem english',
        "search tickets.csv --save-index index.docterm",
        'search index.docterm "lost parcel" -k 3',
    )
)
@grouped(data=data_file, to=destination, options=vectorizer_options)
def search(
    *,
    data: DataFile,
    query: Annotated[
        list[str] | None, Argument(metavar="QUERY...", help="Each query in its own quotes.")
    ] = None,
    queries: Annotated[str | None, file_option(help="Read the queries from this file.")] = None,
    k: Annotated[int, Option("-k", "--top", metavar="N", help="Hits for each query.")] = 10,
    min_score: MinScore = 0,
    scoring: Annotated[
        str | None, Option(metavar="NAME", help="bm25 (default), cosine, or lsa for related words.")
    ] = None,
    dimensions: Annotated[int | None, Option(metavar="N", help="How many lsa keeps.")] = None,
    save_index: Annotated[
        str | None, file_option(help="Save the index, with the texts, to give as DATA later.")
    ] = None,
    to: Destination,
    options: dict[str, Any],
) -> None:
    """Find the rows that best match a query.

    DATA may also be a saved index. Rows count from 0.
    """
    if (query and queries) or not (query or queries or save_index):
        raise ValueError("Pass either queries in quotes or --queries with a file of them.")
    own = {"scoring": scoring, "dimensions": dimensions}
    options |= {name: value for name, value in own.items() if value is not None}
    is_listing = to.path is None or (to.path == "-" and to.format is None)
    with listening(to.path) as listener:
        from docterm.jobs.searching import search_file

        hits = search_file(
            data,
            DataFile(queries) if queries else query or [],
            None if is_listing else to.path,
            options,
            k=k,
            min_score=min_score,
            save_to=save_index,
            format=to.format,
            listener=listener,
        )
    if to.as_json:
        print_json({"output": to.path, "rows": len(hits)})
    elif is_listing:
        from docterm.cli.highlights import show_hits

        show_hits(hits)


@commands.command(
    epilog=examples(
        "duplicates tickets.csv",
        "duplicates tickets.csv --drop -o unique.csv",
        "duplicates suppliers.csv --text name --by spelling -o grouped.csv",
    )
)
@grouped(data=data_file, to=destination)
def duplicates(
    *,
    data: DataFile,
    by: Annotated[
        str, Option(metavar="NAME", help="words, or spelling for names of companies and people.")
    ] = "words",
    min_score: Annotated[
        float | None,
        Option(metavar="X", help="The least score that counts: 0.9, or 0.62 by spelling."),
    ] = None,
    drop: Annotated[
        bool, Option("--drop", help="Leave out the exact copies, and add no column.")
    ] = False,
    to: Destination,
) -> None:
    """Group the rows that are copies or near-copies.

    Keeps the input's columns, and adds group, copies (the group's size) and is_repeat (true for
    all but the group's first row). Exact copies differ only in spacing and Unicode form. With
    --min-score, --drop also leaves out a row that itself reaches that score with an earlier row
    that is kept.
    """
    with listening(to.path) as listener:
        from docterm.jobs.duplicates import duplicates_file

        summary = duplicates_file(
            data,
            to.path,
            by=by,
            min_score=min_score,
            drop=drop,
            format=to.format,
            listener=listener,
        )
    show_rows(summary, to)


@commands.command(epilog=examples("match orders.csv catalogue.csv --text name -o matches.csv"))
@grouped(to=destination)
def match(
    *,
    left: Annotated[str, Argument(metavar="LEFT", help="The rows to find a match for.")],
    right: Annotated[str, Argument(metavar="RIGHT", help="The rows to choose from.")],
    text: shared.TextColumns = None,
    right_text: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="RIGHT's text column, if it differs.")
    ] = None,
    label: shared.LabelColumn = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    right_sheet: Annotated[
        str | None, Option(metavar="NAME", help="RIGHT's sheet. --sheet is LEFT's.")
    ] = None,
    header: shared.Header = None,
    no_header: shared.NoHeader = False,
    k: Annotated[int, Option("-k", "--top", metavar="N", help="Matches for each left row.")] = 1,
    min_score: MinScore = 0,
    to: Destination,
) -> None:
    """Join two files on names that are spelled alike.

    Writes both sides' columns, with a score from 0 to 1. A left row with no match is kept.
    """
    sides = (
        data_file(left, text, label, encoding, sheet, header, no_header),
        data_file(right, right_text or text, None, encoding, right_sheet, header, no_header),
    )
    with listening(to.path) as listener:
        from docterm.jobs.matching import match_files

        summary = match_files(
            *sides, to.path, k=k, min_score=min_score, format=to.format, listener=listener
        )
    show_rows(summary, to)
