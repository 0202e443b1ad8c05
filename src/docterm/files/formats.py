"""Give each input file to the reader of its format. Contents count for more than suffixes."""

import re
from collections.abc import Sequence

from docterm.files.decoding import first_lines
from docterm.files.delimited import open_delimited
from docterm.files.dialects import find_dialect
from docterm.files.folders import (
    TABLE_FILE_SUFFIXES,
    is_table,
    of_one_kind,
    open_documents,
    refuse_table_with_log,
    with_partition_columns,
    without_records,
)
from docterm.files.json_records import is_json, open_json
from docterm.files.lines import is_fasttext, open_fasttext, open_lines
from docterm.files.parquet import open_parquet
from docterm.files.sources import BATCH_BYTES, EmptyFileError, Source, unzipped
from docterm.files.tables import TableStream
from docterm.files.workbooks import open_workbook

_OTHER_SIGNATURES = {
    rb"%PDF-": "a PDF. Extract its text first",
    rb"ARROW1\0": "an Arrow file. Save it as Parquet",
    rb"SQLite format 3\0": "a database. Export the table as CSV",
    rb"(?s).{257}ustar[\0 ]": "a tar archive. Unpack it and name the folder",
}


def open_streams(whole: Source, sources: Sequence[Source]) -> list[TableStream]:
    """One stream for each file, or one for a whole folder of documents."""
    if sources[0] is not whole:
        refuse_table_with_log(whole, sources)
    if sources[0].is_in_folder:
        sources = of_one_kind(whole, sources)
        if not is_table(sources[0]):
            return [open_documents(whole, sources)]
    sources = without_records(whole, sources)
    streams = []
    for source in sources:
        try:
            streams += [with_partition_columns(stream, source) for stream in _open_file(source)]
        except EmptyFileError:
            if len(sources) == 1:
                raise
            source.note("it is empty.", warn=False)
    if not streams:
        raise whole.error("every file is empty. Check that the export finished.")
    return streams


def _open_file(source: Source) -> list[TableStream]:
    start = next(source.chunks(512), b"")
    if start.startswith(b"PK\x03\x04") and (members := unzipped(source)):
        if source.is_in_archive:
            raise source.error("this is an archive within an archive. Unpack it first.")
        return open_streams(source, members)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return [open_workbook(source)]
    if source.request.sheet is not None:
        source.note(f"it has no sheets, so {source.request.option('sheet')} does not apply.")
    if start.startswith(b"PAR1") and (source.suffix == ".parquet" or not start[4:5].isalnum()):
        return [open_parquet(source)]
    for signature, description in _OTHER_SIGNATURES.items():
        if re.match(signature, start):
            raise source.error(f"this is {description}.")
    return [_open_text(source)]


def _open_text(source: Source) -> TableStream:
    head = first_lines(source)
    if not head.strip(", ;\t\r\n") or head.isspace():
        raise EmptyFileError(f"{source.name}: the file is empty. Check that the export finished.")
    if is_json(head, source.suffix):
        return open_json(source, head)
    if is_fasttext(head):
        return open_fasttext(source)
    head = head[: head.find("\n") + 2 * BATCH_BYTES] if "\n" in head else head  # a huge cell
    if dialect := find_dialect(head, source.suffix, source.request):
        return open_delimited(source, head, dialect)
    if source.suffix in TABLE_FILE_SUFFIXES:
        raise source.error(
            f"this is not a valid {source.suffix} file. Get a new copy, or rename it to .txt if "
            "it has one document a line.",
            1,
        )
    return open_lines(source)
