"""Turn a file's bytes into UTF-8 blocks of whole lines."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from docterm.files.sources import BATCH_BYTES, Source, too_long
from docterm.runtime import limits

_NON_ASCII = re.compile(rb"[\x80-\xff]")
_CONTEXT_BYTES = 1000


class Block(NamedTuple):
    first_line: int
    data: bytes


def blocks(source: Source) -> Iterator[Block]:
    """About one batch of text at a time, cut at line ends."""
    line, pending = 1, list[bytes]()
    try:
        for chunk in _utf8_chunks(source):
            # A final CR may be half of a CRLF.
            cut = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
            if cut:
                data = b"".join([*pending, memoryview(chunk)[:cut]])
                pending = []
                yield Block(line, data)
                line += count_lines(data)
            pending.append(chunk[cut:])
            if sum(map(len, pending)) > limits.MAX_DOCUMENT_BYTES + BATCH_BYTES:
                raise source.error(too_long("this line"), line)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += count_lines(
                error.object[: error.start].decode(error.encoding, "ignore").encode()
            )
        raise source.error(
            f"this is not {source.encoding} text. If the file is text, name its encoding with "
            "--encoding (such as cp1252), or save it as UTF-8.",
            line,
        ) from None
    if data := b"".join(pending):
        yield Block(line, data)


def first_lines(source: Source) -> str:
    """The first batch of text, from which a file's form is judged."""
    head = bytearray()
    for block in blocks(source):
        head += block.data
        if len(head) > BATCH_BYTES // 2 and not head.isspace():
            break
    return head.decode()


def whole_text(source: Source, limit: int, refusal: str) -> str:
    text = bytearray()
    for block in blocks(source):
        text += block.data
        if len(text) > limit:
            raise source.error(refusal)
    return text.decode()


def count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    is_end = codes == ord("\n")
    if b"\r" in data:
        is_end |= (codes == ord("\r")) & ~np.append(is_end[1:], False)
    return int(np.count_nonzero(is_end))


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError:
        raise ValueError(
            f"Unknown encoding {encoding!r}. Use a name such as utf-8, cp1252 or shift_jis."
        ) from None


def _utf8_chunks(source: Source) -> Iterator[bytes]:
    chunks = source.chunks()
    at_start = True
    if source.encoding is None:
        # ASCII says nothing about the encoding, so the choice waits for the first other byte.
        for chunk in chunks:
            is_wide = at_start and b"\0" in chunk[:2]
            if is_wide or not chunk.isascii():
                following = next(chunks, b"")
                source.encoding = _detect(chunk + following, is_wide)
                if source.encoding != "utf-8":
                    source.note(f"read as {source.encoding}. Pass --encoding if that is wrong.")
                chunks = chain([chunk, following], chunks)
                break
            at_start = False
            yield chunk
    decoder = codecs.getincrementaldecoder(source.encoding or "ascii")()
    is_utf8 = source.encoding == "utf-8"
    for chunk in chunks:
        text = decoder.decode(chunk)
        data = chunk if is_utf8 else text.encode()
        yield data.removeprefix(codecs.BOM_UTF8) if at_start else data
        at_start = False
    yield decoder.decode(b"", final=True).encode()


def _detect(data: bytes, is_wide: bool) -> str:
    import chardet

    first = None if is_wide else _NON_ASCII.search(data)
    start = max(0, first.start() - _CONTEXT_BYTES) if first else 0
    found = chardet.detect(
        data[start:], encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    # Text with control characters gets no answer. Strict decoding still refuses binary files.
    return (found["encoding"] or "utf-8").lower().removesuffix("-sig")
