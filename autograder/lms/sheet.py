"""Tables as an LMS or Excel saves them, and as a spreadsheet can safely open them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bs4 import UnicodeDammit

from labkit.commandline import Refusal

MAX_BYTES = 20_000_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)")


@dataclass
class Sheet:
    """Rows of equal length, without the blank ones."""

    name: str
    rows: list[list[str]]
    delimiter: str = ","


def read_sheet(path: Path) -> Sheet:
    if path.stat().st_size > MAX_BYTES:
        raise Refusal(f"{path.name} is over {MAX_BYTES // 10**6} MB, too large for a class list.")
    content = path.read_bytes()
    if content.startswith(_WORKBOOKS):
        raise Refusal(f"{path.name} is a workbook or an archive. In Excel, save it as CSV UTF-8.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise Refusal(f"{path.name} is not a table of text. In Excel, save it as CSV UTF-8.")
    text = re.sub(r'\A"?sep=.+\n', "", text)
    csv.field_size_limit(MAX_BYTES)  # Moodle puts a student's whole online text in one cell
    readings = {delimiter: _rows(text, delimiter) for delimiter in ",;\t"}
    delimiter = max(readings, key=lambda delimiter: _regularity(readings[delimiter]))
    rows = readings[delimiter]
    if not rows:
        raise Refusal(f"{path.name} is empty.")
    _check_quotes(text, delimiter, path.name)
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell.strip()})
    rows = [[row[at] if at < len(row) else "" for at in used] for row in rows]
    return Sheet(path.name, rows, delimiter)


def _rows(text: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    return [row for row in rows if any(cell.strip() for cell in row)]


def _check_quotes(text: str, delimiter: str, name: str) -> None:
    """A quotation mark that is never closed would swallow every student below it."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    line = 1
    try:
        for _ in reader:
            line = reader.line_num + 1
    except csv.Error:
        raise Refusal(f"{name}, line {line}: a quotation mark is unmatched. Remove it.") from None


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """The right delimiter splits most rows, and splits them alike."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.total() + max(widths.values(), default=0), max(widths, default=0)


def words(text: str) -> str:
    """Text for comparing headings: lower case, with single spaces for all punctuation."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def column_named(header: list[str], *names: str) -> int | None:
    """The position of the first of `names` that the header has."""
    headings = [words(cell) for cell in header]
    return next((headings.index(name) for name in names if name in headings), None)


def read_number(text: str) -> float | None:
    """A number with a decimal point or comma, or None for anything else."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text.strip()) else None


def read_maximum(text: str) -> float | None:
    """The points that a column is out of, which may have thousands marked off."""
    text = re.sub(r"\s", "", unicodedata.normalize("NFKC", text))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise Refusal(
            f"The maximum {text} could be in thousands or have decimals. "
            "Write it in the sheet with neither, or with two decimals."
        )
    maximum = read_number(re.sub(r"[.,](?=\d{3}[.,])", "", text))
    if text and (maximum is None or maximum < 0):
        raise Refusal(
            f"The sheet's maximum, {text!r}, is not a number of points. Download it anew."
        )
    return maximum


def show_number(value: float | None, decimals: int = 4) -> str:
    return "" if value is None else f"{value:.{decimals}f}".rstrip("0").rstrip(".")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running the cell as a formula."""
    start = cell.lstrip()
    harmless = start.rstrip() == "-" or read_number(cell) is not None
    return f"'{cell}" if start.startswith(tuple("=+-@＝＋－＠")) and not harmless else cell


def sheet_text(rows: Iterable[Iterable[str]], delimiter: str = ",", quote_all: bool = False) -> str:
    """Cells that hold any delimiter are quoted, since Excel splits by its own region's."""

    def quoted(cell: str) -> str:
        needed = quote_all or re.search(r'[",;\t\r\n]', cell)
        return '"' + cell.replace('"', '""') + '"' if needed else cell

    return "".join(delimiter.join(map(quoted, row)) + "\r\n" for row in rows)
