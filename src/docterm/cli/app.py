"""The list of commands. They import their jobs only when run, which keeps `--help` quick."""

from typing import Annotated

import typer

from docterm import __version__
from docterm.cli import classifying, discovery, similarity, vectorizing, warmup
from docterm.cli.options import examples

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich's help takes longer to import than all the rest
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        print(f"docterm {__version__}")
        raise typer.Exit


@app.callback(
    epilog=examples(
        "train tickets.csv --report report.html -o tickets.docterm",
        "predict tickets.docterm new.csv -o labelled.csv",
        "train --help",
    )
)
def _docterm(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """TF-IDF features, and the linear baseline to run before a transformer."""


for module in (classifying, discovery, vectorizing, similarity, warmup):
    app.add_typer(module.commands)
