"""Turn a file's bytes into UTF-8 blocks of whole lines."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from docterm.files.sources import BATCH_BYTES, Source, too_long
from docterm.runtime import limits

_DETECTED_BYTES = 200_000
_WESTERN = "windows-1252"
_PUNCTUATION = "\xa0©®°–—‘’“”•…€£§«»".encode(_WESTERN)  # much the same in all of Windows' pages
# Those that programs still write. The rest only win by chance, on a few accents.
_ENCODINGS = [
    *(f"cp{page}" for page in (*range(1250, 1258), 850, 852, 866, 874, 932, 949)),
    *(f"iso8859-{part}" for part in (2, 5, 7)),
    *(f"utf-{form}" for form in ("8", "16", "16-le", "16-be", "32", "32-le", "32-be")),
    *("big5", "euc-jp", "gb18030", "koi8-r", "koi8-u", "mac-cyrillic", "mac-roman"),
]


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
                yield LineBlock(line, data)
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
            f"this is not {source.encoding} text. Name the file's encoding with "
            f"{source.request.option('encoding')} (such as cp1252), or save it as valid UTF-8.",
            line,
        ) from None
    if data := b"".join(pending):
        yield LineBlock(line, data)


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
    chunks, at_start = source.chunks(), True
    source.encoding = source.encoding or source.request.encoding
    if source.encoding is None:
        # ASCII says nothing about the encoding, so the choice waits for the first other byte.
        for chunk in chunks:
            if (at_start and b"\0" in chunk[:2]) or not chunk.isascii():
                following = next(chunks, b"")
                source.encoding = _detect(chunk + following[:_DETECTED_BYTES], not following)
                if not source.encoding.startswith("utf"):
                    option = source.request.option("encoding")
                    source.note(f"read as {source.encoding}. Pass {option} if that is wrong.")
                chunks = chain([chunk, following], chunks)
                break
            at_start = False
            yield chunk
    decoder = codecs.getincrementaldecoder(source.encoding or "ascii")()
    for chunk in chunks:
        text = decoder.decode(chunk)
        data = chunk if source.encoding == "utf-8" else text.encode()
        yield data.removeprefix(codecs.BOM_UTF8) if at_start else data
        at_start = False
    yield decoder.decode(b"", final=True).encode()


def _detect(data: bytes, is_all: bool) -> str:
    """Where the detector is unsure, the answer is UTF-8, whose decoding names the line."""
    is_wide = b"\0" in data[:2] or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_wide:
        text = codecs.utf_8_decode(data, "replace", is_all)[0]
        bad = "\ufffd" in text and text.count("\ufffd") - data.count("\ufffd".encode())
        # Other encodings seldom form UTF-8's sequences by chance.
        if not bad or len(text) - len(text.encode("ascii", "ignore")) >= 2 * bad:
            return "utf-8"
        data = b"\n".join(line for line in data.splitlines() if not line.isascii())
    data = data[:_DETECTED_BYTES]

    import chardet

    found = chardet.detect_all(data, True, prefer_superset=True, include_encodings=_ENCODINGS)
    scores = {(each["encoding"] or "utf-8").lower(): each["confidence"] for each in found}
    best = max(scores, key=scores.__getitem__)
    # Western text has too few accents for a high score, and is by far the commonest.
    if scores.get(_WESTERN, 0) >= 0.85 * scores[best] > 0:
        return _WESTERN
    text = data.decode(best, "replace")
    if text == data.decode(_WESTERN, "replace"):
        return _WESTERN
    rivals = (name for name in scores if scores[name] > 0.97 * scores[best])
    is_sure = scores[best] >= 0.15 and all(data.decode(n, "replace") == text for n in rivals)
    if is_sure:
        return best
    return _WESTERN if data.translate(None, _PUNCTUATION).isascii() else "utf-8"
