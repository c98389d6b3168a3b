"""Delimited tables, in and out."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from captioning.formats.errors import InputError, listing
from captioning.formats.text import clean

DELIMITERS = ",;\t|"
HEADER_WITHIN = 20  # rows, to pass over a title
NO_VALUE = {"", "na", "n/a", "nan", "null", "none", "#n/a"}
NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
# A spreadsheet runs a cell that starts like this. An apostrophe before it makes it text.
FORMULA = re.compile(r"'*[-+=@\t\r]")


@dataclass(frozen=True)
class TableRow:
    place: str
    cells: dict[str, str]  # by column name; "" for a column that the table lacks
    delimiter: str

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float | None:
        text = self[column].replace("\N{MINUS SIGN}", "-")
        if text.lower() in NO_VALUE:
            return None
        if not NUMBER.fullmatch(text) or not abs(value := float(text.replace(",", "."))) < 1e100:
            raise InputError(f"{self.place}: the {column} {text!r} is not a number")
        if self.delimiter != ";" and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise InputError(
                f"{self.place}: the comma in the {column} {text!r} could mark decimals or "
                "thousands. Write decimals with a point, and thousands with no mark."
            )
        return value


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", clean(name).casefold())


def read_table(
    text: str, path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[TableRow]:
    """Rows under the first header that has the required columns.

    `columns` gives the names that each column may go by, the preferred one first.
    """
    nearest: tuple[list[str], list[str]] = list(required), []
    for delimiter in DELIMITERS:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        for cells in islice(_rows(reader, path), HEADER_WITHIN):
            keys = [column_key(cell) for cell in cells]
            lacking = [name for name in required if not {*map(column_key, columns[name])} & {*keys}]
            if not lacking:
                return _body(
                    text, path, delimiter, reader.line_num, _places(keys, columns, path), keys
                )
            if len(lacking) < len(nearest[0]):
                nearest = lacking, cells
    found = f" Its columns are {listing(nearest[1], 12)}." if nearest[1] else ""
    raise InputError(f"{path.name}: no header row has the column {listing(nearest[0])}.{found}")


def _places(keys: list[str], columns: Mapping[str, Sequence[str]], path: Path) -> dict[str, int]:
    places = {}
    for name, aliases in columns.items():
        if key := next((key for key in map(column_key, aliases) if key in keys), None):
            if keys.count(key) > 1:
                raise InputError(f"{path.name}: two columns are called {key}")
            places[name] = keys.index(key)
    return places


def _body(
    text: str, path: Path, delimiter: str, header_line: int, places: dict[str, int], keys: list[str]
) -> Iterator[TableRow]:
    lines = islice(io.StringIO(text, newline=""), header_line, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in _rows(reader, path):
        place = f"{path.name}, line {header_line + reader.line_num}"
        if [column_key(cell) for cell in cells[:2]] == keys[:2]:  # from joining two files
            if [column_key(cell) for cell in cells] != keys:
                raise InputError(f"{place}: a second header, with other columns")
            continue
        if any(map(str.strip, cells[len(keys) :])) or len(cells) <= max(places.values()):
            raise InputError(
                f"{place}: {len(cells)} cells under a header of {len(keys)}. "
                f"Text that holds a {delimiter!r} or a quote must be in double quotes."
            )
        yield TableRow(place, {name: _plain(cells[at]) for name, at in places.items()}, delimiter)


def _rows(reader: Iterable[list[str]], path: Path) -> Iterator[list[str]]:
    try:
        yield from (cells for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise InputError(f"{path.name}: {error}; is a quote left open?") from error


def _plain(cell: str) -> str:
    text = clean(cell)
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def write_table(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in which text stays text. The byte-order mark makes Excel read it as UTF-8."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return buffer.getvalue().encode("utf-8-sig")
