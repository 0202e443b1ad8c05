"""The merged cells of an ods workbook, which the workbook parser does not report."""

import zipfile
from pathlib import Path
from typing import TypeAlias
from xml.parsers import expat

Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # two corners, as row and column


def merged_ranges_in_ods(path: Path) -> dict[str, list[Range]] | None:
    """Each sheet's cells that span several rows, or None for a workbook of another format."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        if "content.xml" not in archive.namelist():
            return None
        content = archive.read("content.xml")
    sheets: dict[str, list[Range]] = {}
    ranges: list[Range] = []
    row = next_row = column = 0

    def start(tag: str, given: dict[str, str]) -> None:
        nonlocal ranges, row, next_row, column
        if tag == "table:table":
            ranges, next_row = sheets.setdefault(given.get("table:name", ""), []), 0
        elif tag == "table:table-row":
            row, column = next_row, 0
            next_row += int(given.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if (height := int(given.get("table:number-rows-spanned", 1))) > 1:
                ranges.append(((row, column), (row + height - 1, column)))
            column += int(given.get("table:number-columns-repeated", 1))

    if b"number-rows-spanned" in content:
        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        parser.Parse(content, True)
    return sheets
