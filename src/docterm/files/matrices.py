"""Write a sparse matrix a block of rows at a time, as SciPy's npz or as Parquet."""

import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docterm.batches.strings import Strings
from docterm.counts.matrix import Matrix, index_type
from docterm.files.cells import as_lines, as_text
from docterm.runtime.arrays import Array

_COPIED_BYTES = 2**20
_TERMS_AT_ONCE = 2**16
_ROW_GROUP_ENTRIES = 2**19


class _Spool:
    """An array that grows on disk, since an npy header must state the length first."""

    def __init__(self, file: IO[bytes], dtype: Any) -> None:
        self._file, self._dtype, self.size = file, np.dtype(dtype), 0

    def append(self, values: Array) -> None:
        self._file.write(np.ascontiguousarray(values, self._dtype).data)
        self.size += len(values)

    def copy_into(self, archive: zipfile.ZipFile, name: str, dtype: Any) -> None:
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (self.size,)}
        self._file.seek(0)
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(member, header)
            while chunk := self._file.read(_COPIED_BYTES):
                member.write(np.frombuffer(chunk, self._dtype).astype(dtype, copy=False).data)


def write_npz(
    file: BinaryIO, blocks: Iterable[Matrix], width: int, dtype: Any, scratch: Path
) -> None:
    """For `scipy.sparse.load_npz`. Compressing would take many times longer than vectorising.

    The spools lie in `scratch`, because the system's temporary folder may be held in memory.
    """
    with (
        tempfile.TemporaryFile(dir=scratch) as indptr_file,
        tempfile.TemporaryFile(dir=scratch) as indices_file,
        tempfile.TemporaryFile(dir=scratch) as data_file,
    ):
        indptr, data = _Spool(indptr_file, np.int64), _Spool(data_file, dtype)
        indices = _Spool(indices_file, index_type(width))
        indptr.append(np.zeros(1))
        for block in blocks:
            indptr.append(block.indptr[1:].astype(np.int64) + data.size)
            indices.append(block.indices)
            data.append(block.data)
        height = indptr.size - 1
        index = index_type(max(data.size, width, height))
        with zipfile.ZipFile(file, "w") as archive:
            indptr.copy_into(archive, "indptr", index)
            indices.copy_into(archive, "indices", index)
            data.copy_into(archive, "data", dtype)
            for name, value in (("format", b"csr"), ("shape", (height, width))):
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, np.array(value))


def write_parquet(
    file: BinaryIO, blocks: Iterable[Matrix], width: int, dtype: Any, first_row: int
) -> None:
    """One row a document: `row`, and the lists `indices` and `values`."""
    import pyarrow.parquet as pq

    kinds = (pa.list_(pa.from_numpy_dtype(kind)) for kind in (index_type(width), dtype))
    fields = zip(("row", "indices", "values"), (pa.int64(), *kinds), strict=True)
    schema = pa.schema(fields, metadata={"columns": str(width)})
    with pq.ParquetWriter(file, schema, use_dictionary=False) as writer:
        group: list[pa.Table] = []
        entries = 0
        for block in blocks:
            lists = (pa.ListArray.from_arrays(block.indptr, values) for values in block[1:3])
            rows = np.arange(first_row, first_row + block.height)
            group.append(pa.Table.from_arrays([rows, *lists], schema=schema))
            first_row, entries = first_row + block.height, entries + len(block.data) + block.height
            if entries >= _ROW_GROUP_ENTRIES:
                writer.write_table(pa.concat_tables(group))
                group, entries = [], 0
        if group:
            writer.write_table(pa.concat_tables(group))


def write_terms(file: BinaryIO, terms: Strings) -> None:
    """One a line, in column order. A line break within a term is written as its escape."""
    for start in range(0, len(terms), _TERMS_AT_ONCE):
        part = terms[start : start + _TERMS_AT_ONCE]
        lines = as_text(Strings(part.text, part.offsets - part.offsets[0]).to_arrow())
        for character, escape in (("\n", r"\n"), ("\r", r"\r")):
            lines = pc.replace_substring(lines, character, escape)
        file.write(as_lines(lines))
