"""`train`, `predict`, `explain` and `evaluate`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from docterm.cli import options as shared
from docterm.cli.options import Destination, data_file, destination, examples, file_option, grouped
from docterm.cli.printing import print_json, show_rows
from docterm.cli.progress import listening
from docterm.jobs.data_file import DataFile

if TYPE_CHECKING:
    from docterm.jobs.assessment import Assessment

commands = Typer()

Threshold = Annotated[
    float | None,
    Option(metavar="P", help="With two classes, give the positive one from this probability on."),
]
Download = Annotated[
    bool, Option("--download", help="Fetch the model's encoder if it is not on this machine.")
]
MovedEncoder = Annotated[
    str | None, Option(metavar="FOLDER", help="Where the model's encoder is, if it has moved.")
]


@commands.command(
    epilog=examples(
        "train tickets.csv",
        "train tickets.csv --report report.html -o tickets.docterm",
        "train seen.csv --test new.csv --text subject,body --label queue",
        "train wine.csv --target points --with country,price --time tasted",
    )
)
@grouped(data=data_file)
def train(
    data: DataFile,
    output: Annotated[
        str | None, file_option("--output", "-o", help="Save the model, for predict and explain.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="Predict the number in this column, not a label.")
    ] = None,
    with_columns: Annotated[
        list[str] | None,
        Option("--with", metavar="COLUMN", help="Use this column too. Commas join several."),
    ] = None,
    kind: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=KIND",
            help="Overrule a column's kind: text, category, number, date or id. "
            "number:comma and date:dmy also say how it is written.",
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="Add a sentence-transformers model, and say if it helps."),
    ] = None,
    encoder_prompt: Annotated[
        str | None,
        Option(metavar="TEXT", help="Put this before each text for the encoder, as in 'query: '."),
    ] = None,
    threshold: Threshold = None,
    pos_label: Annotated[
        str | None,
        Option(metavar="CLASS", help="The positive one of two classes. By default, the rarer."),
    ] = None,
    class_weight: Annotated[
        str | None, Option(metavar="balanced", help="Count each class the same, however rare.")
    ] = None,
    test: Annotated[str | None, file_option(help="Score on this file instead of a split.")] = None,
    group: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Never split rows that share this, such as a customer."),
    ] = None,
    time: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Train on the earlier rows, and score the latest fifth."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the split.")] = 0,
    report: shared.Report = None,
    predictions: shared.Predictions = None,
    suspects: Annotated[
        str | None, file_option(help="Write every row, with the likeliest wrong label first.")
    ] = None,
    against: shared.Against = None,
    scheduler: shared.Scheduler = None,
    as_json: shared.AsJson = False,
) -> None:
    """Train a model and score it on held-out rows.

    The score is on texts never seen and, where many recur, also on rows as they come. The saved
    model and the top terms come from a last fit on all the labelled rows.
    """
    with listening() as listener:
        from docterm.jobs.training import train_file

        assessment = train_file(
            data,
            output,
            target=target,
            with_columns=with_columns or (),
            kinds=dict(map(_column_and_kind, kind or ())),
            test=test,
            group=group,
            time=time,
            threshold=threshold,
            pos_label=pos_label,
            class_weight=class_weight,
            encoder=encoder,
            encoder_prompt=encoder_prompt,
            seed=seed,
            against=against,
            predictions=predictions,
            suspects=suspects,
            report=report,
            scheduler=scheduler,
            listener=listener,
        )
    _show(assessment, as_json)


@commands.command(
    epilog=examples("predict tickets.docterm new.csv -o labelled.csv --min-confidence 0.6")
)
@grouped(data=data_file, to=destination)
def predict(
    model: shared.Model,
    data: DataFile,
    to: Destination,
    min_confidence: Annotated[
        float, Option(metavar="X", help="Leave the prediction empty below this, from 0 to 1.")
    ] = 0,
    threshold: Threshold = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column for each class.")
    ] = False,
    download: Download = False,
    encoder: MovedEncoder = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Label every row of a file with a saved model.

    Keeps the input's columns, and adds prediction, confidence (for a number: low and high, its 90%
    interval), coverage (the share of the text's words that the model knows) and familiarity (low
    for a text about something else).
    """
    with listening(to.path) as listener:
        from docterm.jobs.predicting import predict_file

        summary = predict_file(
            model,
            data,
            to.path,
            format=to.format,
            min_confidence=min_confidence,
            threshold=threshold,
            probabilities=probabilities,
            download=download,
            encoder=encoder,
            scheduler=scheduler,
            listener=listener,
        )
    show_rows(summary, to)


@commands.command(
    epilog=examples(
        'explain tickets.docterm "I was charged twice"', "explain tickets.docterm new.csv --limit 5"
    )
)
def explain(
    model: shared.Model,
    texts: Annotated[
        list[str] | None,
        Argument(metavar="TEXT...", help="Texts in quotes, or the name of one data file."),
    ] = None,
    data: Annotated[str | None, file_option(help="Explain the rows of this data.")] = None,
    text: shared.TextColumns = None,
    label: shared.LabelColumn = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    no_header: shared.NoHeader = False,
    limit: Annotated[int, Option(metavar="N", help="How many of a file's rows to explain.")] = 20,
    for_class: Annotated[
        str | None, Option("--class", metavar="NAME", help="Explain this class, not the best one.")
    ] = None,
    download: Download = False,
    encoder: MovedEncoder = None,
    as_json: shared.AsJson = False,
) -> None:
    """Show which words drove a prediction."""
    if data is None and texts and len(texts) == 1 and _names_a_file(texts[0]):
        data, texts = texts[0], None
    if (data is None) == (not texts):
        raise ValueError("Pass either texts in quotes or one data file to explain.")
    source = texts or data_file(str(data), text, label, encoding, sheet, header, no_header)
    with listening() as listener:
        from docterm.jobs.explaining import explain_texts

        found = explain_texts(
            model,
            source,
            label=for_class,
            limit=limit,
            download=download,
            encoder=encoder,
            listener=listener,
        )
    if as_json:
        print_json([asdict(explanation) for explanation in found])
    else:
        from docterm.cli.highlights import show_explanations

        show_explanations(found)


@commands.command(epilog=examples("evaluate tickets.docterm march.csv --report march.html"))
@grouped(data=data_file)
def evaluate(
    model: shared.Model,
    data: DataFile,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The right numbers, for a model of a number.")
    ] = None,
    report: shared.Report = None,
    predictions: shared.Predictions = None,
    against: shared.Against = None,
    download: Download = False,
    encoder: MovedEncoder = None,
    as_json: shared.AsJson = False,
) -> None:
    """Score a saved model on labelled data.

    Use rows that the model was not trained on. It estimates how many of them it was.
    """
    with listening() as listener:
        from docterm.jobs.evaluating import evaluate_file

        assessment = evaluate_file(
            model,
            data,
            target=target,
            against=against,
            predictions=predictions,
            report=report,
            download=download,
            encoder=encoder,
            listener=listener,
        )
    _show(assessment, as_json)


def _column_and_kind(option: str) -> tuple[str, str]:
    column, _, kind = option.rpartition("=")
    if not column:
        raise ValueError(f"--kind takes COLUMN=KIND, such as zip=category, and not {option!r}.")
    return column, kind.strip().lower()


def _show(assessment: "Assessment", as_json: bool) -> None:
    if as_json:
        print_json(assessment.to_dict())
    else:
        from docterm.cli.scores import show_assessment

        show_assessment(assessment)


def _names_a_file(argument: str) -> bool:
    """A one-word text such as "data" may be a folder's name by chance, but "data.csv" is meant."""
    return argument == "-" or (bool(Path(argument).suffix) and os.path.isfile(argument))  # noqa: PTH113 (Path.is_file raises on a long text)
