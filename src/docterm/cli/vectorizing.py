"""`vectorize` and `keywords`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from docterm.cli import options as shared
from docterm.cli.options import Destination, data_file, destination, examples, file_option, grouped
from docterm.cli.printing import print_json, show_rows
from docterm.cli.progress import listening
from docterm.cli.vectorizer_options import vectorizer_options
from docterm.jobs.data_file import DataFile
from docterm.runtime.listener import counted
from docterm.runtime.text import printable

if TYPE_CHECKING:
    from docterm.jobs.vectorizing import MatrixSummary

commands = Typer()


@commands.command(
    epilog=examples(
        "vectorize train.csv -o X.npz --min-df 2 --save-vectorizer v.docterm",
        "vectorize test.csv -o test.npz --vectorizer v.docterm",
        "vectorize 'logs/*.jsonl.gz' -o shards --shard-rows 1000000",
    )
)
@grouped(data=data_file, options=vectorizer_options)
def vectorize(
    *,
    data: DataFile,
    output: Annotated[
        str, file_option("--output", "-o", help="An .npz or .parquet file, or a folder for shards.")
    ],
    vectorizer: shared.SavedVectorizer = None,
    save_vectorizer: Annotated[str | None, file_option(help="Save the fitted vectoriser.")] = None,
    shard_rows: Annotated[
        int | None, Option(metavar="N", help="Write a folder of files of N rows each.")
    ] = None,
    format: Annotated[
        str | None, Option(metavar="NAME", help="The shards' format: npz (default) or parquet.")
    ] = None,
    scheduler: shared.Scheduler = None,
    as_json: shared.AsJson = False,
    options: dict[str, Any],
) -> None:
    """Write a file's TF-IDF matrix, and its terms.

    X.npz opens with scipy.sparse.load_npz, and X.terms.txt names its columns, one a line. The
    data is streamed, so it may be larger than memory.
    """
    with listening() as listener:
        from docterm.jobs.vectorizing import vectorize_file

        summary = vectorize_file(
            data,
            output,
            options,
            vectorizer=vectorizer,
            save_to=save_vectorizer,
            shard_rows=shard_rows,
            format=format,
            scheduler=scheduler,
            listener=listener,
        )
    if as_json:
        print_json(asdict(summary))
    else:
        _show(summary)


@commands.command(epilog=examples("keywords tickets.csv -k 5 --stop-words english -o keywords.csv"))
@grouped(data=data_file, to=destination, options=vectorizer_options)
def keywords(
    *,
    data: DataFile,
    k: Annotated[int, Option("-k", "--top", metavar="N", help="Terms for each row.")] = 10,
    vectorizer: shared.SavedVectorizer = None,
    to: Destination,
    options: dict[str, Any],
) -> None:
    """List each row's heaviest terms.

    Keeps the input's columns, and adds keywords and their weights.
    """
    with listening(to.path) as listener:
        from docterm.jobs.keywords import keywords_file

        summary = keywords_file(
            data, to.path, options, k=k, vectorizer=vectorizer, format=to.format, listener=listener
        )
    show_rows(summary, to)


def _show(summary: "MatrixSummary") -> None:
    shards = f" in {counted(summary.shards, 'shard')}" if summary.shards else ""
    lines = [
        f"{summary.output}: {counted(summary.documents, 'row')}, "
        f"{counted(summary.columns, 'column')}, "
        f"{counted(summary.entries, 'stored value')}{shards}"
    ]
    if summary.terms_file:
        lines.append(f"{summary.terms_file}: the term of each column")
    lines += [
        f"--{option.replace('_', '-')} removed {counted(count, 'term')}."
        for option, count in summary.pruned.items()
        if count
    ]
    if summary.empty_rows:
        lines.append(f"{counted(summary.empty_rows, 'row has', 'rows have')} no term: all zeros.")
    print("\n".join(map(printable, lines)))
