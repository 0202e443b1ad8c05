"""Turn a file's bytes into UTF-8 blocks of whole lines."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docterm.files.sources import BATCH_BYTES, Source, too_long
from docterm.runtime import limits

# Those that programs still write. The rest only win by chance, on a few accents.
_ENCODINGS = [
    *(f"cp{page}" for page in (*range(1250, 1258), 866, 874, 932, 949)),
    *(f"iso8859-{part}" for part in (2, 5, 7)),
    *(f"utf-{form}" for form in ("16", "16-le", "16-be", "32", "32-le", "32-be")),
    *("big5", "euc-jp", "gb18030", "koi8-r", "koi8-u", "mac-cyrillic", "mac-roman"),
]
_LONG_ASCII = re.compile(rb"(?<![\1-\x7f])([\1-\x7f]{60})[\1-\x7f]+([\1-\x7f]{60})")
_STRAY_BYTES = b"\x81\x8d\x8f\x90\x9d"  # cp1252 has no letter for them, yet Windows writes them


class LineBlock(NamedTuple):
    first_line: int
    data: bytes


def blocks(source: Source) -> Iterator[LineBlock]:
    """About one batch of text at a time, cut at line ends."""
    line, pending = 1, list[bytes]()
    try:
        for chunk in _utf8_chunks(source):
            # A final CR may be half of a CRLF.
            cut = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
            if cut:
                data = b"".join([*pending, memoryview(chunk)[:cut]])
                pending = []
                yield LineBlock(line, _valid(data))
                line += count_lines(data)
            pending.append(chunk[cut:])
            if sum(map(len, pending)) > limits.MAX_DOCUMENT_BYTES + BATCH_BYTES:
                raise source.error(too_long("this line"), line)
        if data := b"".join(pending):
            yield LineBlock(line, _valid(data))
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += count_lines(
                error.object[: error.start].decode(error.encoding, "ignore").encode()
            )
        raise source.error(
            f"this is not {source.encoding} text. Save the file as valid UTF-8, or name its "
            f"encoding with {source.request.option('encoding')} (latin-1 reads any byte, but may "
            "garble accents).",
            line,
        ) from None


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


def _utf8_chunks(source: Source) -> Iterator[bytes]:
    source.encoding = source.encoding or source.request.encoding
    decoder = None
    for number, chunk in enumerate(source.chunks()):
        # ASCII says nothing about the encoding, so the choice waits for the first other byte.
        is_wide = number == 0 and b"\0" in chunk[:4]
        if source.encoding is None and (is_wide or not chunk.isascii()):
            source.encoding = "utf-8" if not is_wide and _is_utf8(chunk) else _detected(chunk)
            if not source.encoding.startswith("utf"):
                option = source.request.option("encoding")
                source.note(f"read as {source.encoding}. Pass {option} if that is wrong.")
        if source.encoding not in (None, "utf-8"):
            codec = codecs.lookup(str(source.encoding))
            errors = "replace" if codec.name == "cp1252" else "strict"
            decoder = decoder or codec.incrementaldecoder(errors)
            text = decoder.decode(chunk)
            if errors == "replace" and "\ufffd" in text:
                source.note("some bytes have no letter in cp1252, and were read as U+FFFD.")
            chunk = text.encode()
        yield chunk if number else chunk.removeprefix(codecs.BOM_UTF8)
    if decoder:
        yield decoder.decode(b"", final=True).encode()


def _valid(data: bytes) -> bytes:
    try:
        pa.array([data]).cast(pa.string())  # far faster than decoding
    except pa.ArrowInvalid:
        data.decode()  # whose error says where
    return data


def _is_utf8(data: bytes) -> bool:
    """Whether half of the characters beyond ASCII are, so that a stray byte garbles no others."""
    text = codecs.utf_8_decode(data, "replace", len(data) < BATCH_BYTES)[0]
    bad = "\ufffd" in text and text.count("\ufffd") - data.count("\ufffd".encode())
    return not bad or len(text) - len(text.encode("ascii", "ignore")) >= 2 * bad


def _detected(data: bytes) -> str:
    import chardet

    # Pages of English would outvote the few lines that show the encoding.
    data = _LONG_ASCII.sub(rb"\1 \2", data)
    guesses = (
        chardet.detect(
            form, max_bytes=len(data), prefer_superset=True, include_encodings=_ENCODINGS
        )
        for form in dict.fromkeys([data, data.translate(None, _STRAY_BYTES)])
    )
    return (max(guesses, key=lambda guess: guess["confidence"])["encoding"] or "utf-8").lower()
