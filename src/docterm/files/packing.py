"""Read a file's bytes, inflated if they are packed with gzip, bz2, xz or zstd."""

import bz2
import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

DAMAGE = (EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
_GZIP, _BZ2, _XZ = rb"\x1f\x8b", rb"BZh\d(1AY|\x17rE)", rb"\xfd7zXZ"
_ZSTD = rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"  # pzstd starts with a frame to skip
_PACKED_BYTES = 2**16  # few at a time, so that the place in the file shows how far it inflates
_WIDEST_ZSTD_WINDOW = 31  # as a power of 2, which `zstd --long=31` uses


def is_packed(start: bytes) -> bool:
    return any(re.match(mark, start) for mark in (_GZIP, _BZ2, _XZ, _ZSTD))


def read_chunks(file: IO[bytes], size: int) -> Iterator[bytes]:
    start = file.read(8)
    file.seek(0)
    if re.match(_BZ2, start):
        return _members(file, size, bz2.BZ2Decompressor)
    if re.match(_XZ, start):
        return _members(file, size, lzma.LZMADecompressor)
    if re.match(_ZSTD, start):
        return _zstd_chunks(file, size)
    return iter(partial((gzip.open(file) if re.match(_GZIP, start) else file).read, size), b"")


def _members(file: IO[bytes], size: int, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """`bz2.open` and `lzma.open` take a damaged member after the first for the end of the file."""
    data, chunk = b"", b""
    while data := data or file.read(_PACKED_BYTES):
        if data := data.lstrip(b"\0"):  # xz allows padding between members
            member = new_decompressor()
            while not member.eof:
                if member.needs_input and not (data := data or file.read(_PACKED_BYTES)):
                    raise EOFError("it ends within a member")
                data, chunk = b"", chunk + member.decompress(data, size - len(chunk))
                if len(chunk) == size:
                    yield chunk
                    chunk = b""
            data = member.unused_data
    yield chunk


def _zstd_chunks(file: IO[bytes], size: int) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    options: Any = {zstd.DecompressionParameter.window_log_max: _WIDEST_ZSTD_WINDOW}
    try:
        yield from iter(partial(zstd.open(file, options=options).read, size), b"")
    except zstd.ZstdError as error:
        raise OSError(error) from None
