"""Sort a file's rows into topics."""

from typing import Any

import pyarrow as pa

from docterm.discovery.clustering import MOST_TOPICS
from docterm.discovery.topics import Topics, topics
from docterm.files.paths import check_suffix
from docterm.jobs.data_file import DataFile
from docterm.jobs.glossary import documented
from docterm.jobs.reading import Reader
from docterm.jobs.tables import Part, beside, check_table_output, kept_names, write_parts
from docterm.runtime.checks import check_count
from docterm.runtime.listener import SILENT, Listener
from docterm.storage.atomic import PathLike

_ADDED = "topic"


@documented
def topics_file(
    data: DataFile,
    output: PathLike | None = None,
    *,
    k: int | None = None,
    seed: int = 0,
    report: PathLike | None = None,
    format: str | None = None,
    listener: Listener = SILENT,
) -> Topics:
    """`output` gets the rows with their topic's name, which is empty for a row in none."""
    if k is not None:
        check_count("-k", k, 1, MOST_TOPICS)
    check_count("--seed", seed, 0)
    check_suffix(report, "the report", (".html", ".htm"))
    reader = Reader(data, listener)
    check_table_output(output, format, reader.paths, [report])
    rows = reader.load()
    listener.stage("Finding topics")
    found = topics(rows.text, k, seed)
    if not len(found.table):
        raise ValueError(
            f"No two texts of {reader.name} have a word in common, so they have no topics. "
            "Choose the text column with --text."
        )
    if k is not None and len(found.table) < k:
        listener.note(f"Only {len(found.table):,} of the {k:,} topics could be told apart.")
    if output is not None:
        names = pa.array(found.names).take(pa.array(found.topic, mask=found.topic < 0))
        kept = rows.table.rename_columns(kept_names(rows.table.column_names, [_ADDED], listener))
        added = pa.table({_ADDED: names})
        write_parts([Part(beside(kept, added), added)], output, format, listener)
    if report is not None:
        from docterm.report.topics import write_topics_report

        write_topics_report(report, found, f"Topics in {reader.name}")
        listener.note(f"Wrote the report to {report}.")
    return found


def summary_of(found: Topics) -> dict[str, Any]:
    described = zip(found.names, found.table.to_pylist(), strict=True)
    return {
        "rows": len(found.topic),
        "unassigned": int((found.topic < 0).sum()),
        "topics": [{"name": name, **row} for name, row in described],
    }
