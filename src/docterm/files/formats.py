"""Give each input file to the reader of its format. Contents count for more than suffixes."""

from collections.abc import Collection, Sequence
from pathlib import Path

from docterm.files.decoding import first_lines
from docterm.files.delimited import open_delimited
from docterm.files.dialects import TABLE_SUFFIXES, find_dialect
from docterm.files.folders import is_document, open_documents, with_partition_columns
from docterm.files.json_records import JSON_SUFFIXES, is_json, open_json
from docterm.files.lines import is_fasttext, open_fasttext, open_lines
from docterm.files.parquet import open_parquet
from docterm.files.sources import BATCH_BYTES, EmptyFileError, Notes, Source
from docterm.files.tables import TableStream, match_column_names
from docterm.files.workbooks import open_workbook

_SHARD_SUFFIXES = {*TABLE_SUFFIXES, *JSON_SUFFIXES, ".parquet", ".pq", ".xlsx"}
_OTHER_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as plain xlsx or CSV",
    b"%PDF-": "a PDF. Extract its text first",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard. Unpack it first",
    b"\xfd7zXZ": "packed with xz. Unpack it first",
    b"BZh91AY": "packed with bzip2. Unpack it first",
    b"ARROW1\0": "an Arrow file. Save it as Parquet",
    b"SQLite format 3\0": "a database. Export the table as CSV",
}


def open_streams(
    name: str, sources: Sequence[Source], expected: Collection[str], notes: Notes
) -> list[TableStream]:
    """One stream for each file, or one for a whole folder of documents."""
    if name == "-" or not (folder := Path(name)).is_dir():
        return match_column_names(_open_files(name, sources, expected))
    shards = [source for source in sources if source.suffix in _SHARD_SUFFIXES]
    documents = [s for s in sources if s.suffix not in _SHARD_SUFFIXES and is_document(s)]
    about = ("readme", "license", "licence")
    texts = sum(not source.path.name.lower().startswith(about) for source in documents)
    chosen = documents if texts > len(shards) or not shards else shards
    if not chosen:
        raise ValueError(f"{name}: the folder has no text files or tables. Name one that has.")
    if left := sorted({s.name for s in sources} - {s.name for s in chosen}):
        notes.add(f"{name}: left out {len(left):,} file(s) of other kinds, such as {left[0]}.")
    if chosen is documents:
        return [open_documents(folder, documents, notes)]
    streams = _open_files(name, shards, expected)
    return match_column_names([with_partition_columns(stream, folder) for stream in streams])


def _open_files(
    name: str, sources: Sequence[Source], expected: Collection[str]
) -> list[TableStream]:
    streams = []
    for source in sources:
        try:
            streams.append(_open_file(source, expected))
        except EmptyFileError:
            if len(sources) == 1:
                raise
            source.note("it is empty.")
    if not streams:
        raise ValueError(f"{name}: every file is empty. Check that the export finished.")
    return streams


def _open_file(source: Source, expected: Collection[str]) -> TableStream:
    start = next(source.chunks(512), b"")
    if start.startswith(b"PAR1") and (source.suffix == ".parquet" or not start[4:5].isalnum()):
        return open_parquet(source)
    if start.startswith(b"PK\x03\x04"):
        return open_workbook(source, expected)
    for signature, description in _OTHER_SIGNATURES.items():
        if start.startswith(signature):
            raise source.error(f"this is {description}.")
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise source.error("this is a tar archive. Unpack it and name the folder.")
    head = first_lines(source)
    if not head.strip(", ;\t\r\n") or head.isspace():
        raise EmptyFileError(f"{source.name}: the file is empty. Check that the export finished.")
    if is_json(head, source.suffix):
        return open_json(source, head)
    if is_fasttext(head):
        return open_fasttext(source)
    head = head[: head.find("\n") + 2 * BATCH_BYTES] if "\n" in head else head  # a huge cell
    if dialect := find_dialect(head, source.suffix, expected):
        return open_delimited(source, head, dialect, expected)
    if source.suffix in _SHARD_SUFFIXES:
        raise source.error(
            f"this is not a valid {source.suffix} file. Get a new copy, or rename it to .txt if "
            "it has one document a line.",
            1,
        )
    return open_lines(source)
