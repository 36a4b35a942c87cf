"""Read a reader's own CSV file for own-data.ipynb. Each message names a setting of that notebook.

A file can be read wrongly with no error at all, so every cell is read as text, and becomes a number
only if it is written as the settings say.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# A number in anybody's spelling, perhaps with a currency or a short unit, but not a date.
_AMOUNT = (
    r"(?!\d\d?\.\d\d?\.\d+$)([A-Z]{1,3}\$|[A-Z]{3}\s)?\W*"
    r"(\d[\d\s.,'’_]*([eE][-+]?\d+)?|[Ii]nf)\W*[^\W\d]{0,4}[\W23]?"
)
_NAMED_LIKE_A_CODE = r"(?i:(\b|_)(id|no|code|zip|postcode|phone|date|unnamed)(\b|_))|[a-z]I[Dd]$"
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>"]


def require(condition: Any, advice: str) -> None:
    """Stop the notebook with some advice, unless all is well."""
    if not condition:
        raise ValueError(advice)


def read_text(
    file: str | Path, separator: str, encoding: str, skip_lines: int, keep: list[str]
) -> pd.DataFrame:
    """Every cell of the file as it is written, under its column's name."""
    require(Path(file).is_file(), f"There is no file {Path(file).resolve()}. Check FILE.")
    try:
        text = pd.read_csv(
            file,
            sep=separator,
            encoding=encoding,
            skiprows=skip_lines,
            skipinitialspace=True,
            dtype=str,
            keep_default_na=False,
        ).fillna("")
    except ValueError as error:
        advice = "ENCODING" if isinstance(error, UnicodeError) else "SEPARATOR and SKIP_LINES"
        raise ValueError(
            f"Check {advice}, and that the file is CSV. pandas says: {error}"
        ) from None
    text.columns = text.columns.str.strip()
    headings = list(text.columns)
    require(
        len(headings) > 1,
        f"Only one column was read, headed {headings[0]!r}. Set SEPARATOR to the mark between your "
        "columns. If that is a title, set SKIP_LINES.",
    )
    require(
        isinstance(text.index, pd.RangeIndex),
        "The rows have more fields than there are column names. Check SEPARATOR and SKIP_LINES, "
        "and that every column has a name and no row ends in a spare separator.",
    )
    filled = text.columns[(text != "").any()]
    require(len(filled) > 0, "The file has column names, but no rows.")
    require(
        filled.str.fullmatch(r"Unnamed: \d+|[-\d.,]+").mean() <= 0.5 or set(keep) & set(headings),
        f"These do not look like column names: {headings[:5]}. Set SKIP_LINES, or add a line of "
        "names to the file. If they are right, list them in KEEP.",
    )
    twice = list(text.columns[text.columns.duplicated()])
    require(not twice, f"More than one column is called {twice}. Rename them in the file.")
    return text


def read_numbers(
    text: pd.DataFrame, decimal: str, thousands: str | None, missing_marks: list[Any]
) -> pd.DataFrame:
    """The columns of `text` that hold numbers. Columns of words or dates are left out."""
    require(decimal in (".", ","), 'DECIMAL must be "." or ",".')
    require(decimal != thousands, "DECIMAL and THOUSANDS must be different marks.")
    marks = [*_MISSING, *map(str, missing_marks)]
    numbers = {}
    for name, column in text.items():
        cells = column.str.replace(r"\s", " ", regex=True).str.replace("−", "-").str.strip()
        cells = cells[~cells.isin(marks)]
        # One shop may be called "1917", and one price may be "?". Most of the values decide.
        amounts = [bool(re.fullmatch(_AMOUNT, cell)) for cell in cells.unique()]
        if sum(amounts) > len(amounts) / 2:
            numbers[name] = _as_numbers(cells, decimal, thousands)
    table = pd.DataFrame(numbers, index=text.index, dtype=float)
    return table.mask(table.isin(pd.to_numeric(marks, errors="coerce").tolist()))


def _as_numbers(cells: pd.Series, decimal: str, thousands: str | None) -> pd.Series:
    whole, point = r"\d+", re.escape(decimal)
    if thousands:  # 1,234,567 or, as in India, 12,34,567
        mark = re.escape(thousands)
        whole = rf"(\d+|[1-9]\d{{0,2}}({mark}\d{{2,3}})*{mark}\d{{3}})"
    fits = cells.str.fullmatch(rf"[-+]?({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?")
    require(
        fits.all(),
        f"{_cell(cells, fits.idxmin())} is not a number with DECIMAL = {decimal!r} and THOUSANDS = "
        f'{thousands!r}. Check those two. If it means "unknown", add it to MISSING_MARKS. If it is '
        "a slip, or has a unit or a currency sign, correct the file. If the column is no "
        "measurement, add it to LEAVE_OUT.",
    )
    marked = cells.str.contains(decimal, regex=False)
    either_way = cells.str.fullmatch(rf"[-+]?(0|[1-9]\d{{0,2}}({point}\d{{3}})?)")  # 3.750
    other = "," if decimal == "." else "."
    require(
        thousands or not marked.any() or not either_way.all(),
        f"{_cell(cells, marked.idxmax())} could have decimals or thousands. For decimals, set "
        f"THOUSANDS = {other!r}. For thousands, set THOUSANDS = {decimal!r} and "
        f"DECIMAL = {other!r}.",
    )
    if thousands:
        cells = cells.str.replace(thousands, "")
    return cells.str.replace(decimal, ".").astype(float)


def _cell(cells: pd.Series, row: int) -> str:
    return f"In column {cells.name!r}, data row {row + 1}, {cells[row]!r}"


def measurements(numbers: pd.DataFrame, keep: list[str]) -> pd.DataFrame:
    """The columns to cluster on: not the year, nor a constant. Stops at what may be an id."""
    years = [name for name in numbers if name.casefold() == "year" and name not in keep]
    numbers = numbers.loc[:, numbers.nunique() > 1].drop(columns=years, errors="ignore")
    require(numbers.shape[1] > 0, "No column of numbers is left. Check LEAVE_OUT and SEPARATOR.")
    suspects = [name for name in numbers if name not in keep and _looks_like_a_code(numbers[name])]
    require(not suspects, f"{suspects} may be ids, codes or dates. Add each to LEAVE_OUT or KEEP.")
    rows = numbers.dropna(how="all")
    require(
        np.isclose(rows.iloc[-1], rows.iloc[:-1].sum(), rtol=1e-3, atol=0).mean() <= 0.5,
        "The last row is the total of the others. Remove it from the file.",
    )
    return numbers


def _looks_like_a_code(column: pd.Series) -> bool:
    """Whole numbers that are named like an id, take very few values, or count rows or days."""
    values = column.dropna()
    named = re.search(_NAMED_LIKE_A_CODE, column.name)
    counts_rows = values.is_unique and values.max() - values.min() < 2 * len(values)
    dates = values.between(36526, 49310).all()  # a spreadsheet's numbers for 2000 to 2035
    signs = [named, counts_rows, dates, values.nunique() <= 5]
    return bool((values % 1 == 0).all() and any(signs))
