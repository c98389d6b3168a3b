"""Tables out, as CSV; and a rating as the row that `read_ratings` reads back."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from captioning.formats.ratings import CHECKS
from captioning.formats.records import RatingRecord
from captioning.formats.tables import FORMULA

_AS_THEY_ARE = (
    *("image", "caption", "system", "criterion", "rating", "rater", "rating_id", "item"),
    *("seconds", "contest", "contest_side"),
)
RATING_COLUMNS = (*_AS_THEY_ARE, "error_spans", "scale", "check")
_CHECK_WORDS = {passed: word for word, passed in CHECKS.items()}


def rating_cells(record: RatingRecord) -> list[object]:
    """Under RATING_COLUMNS."""
    spans = record.error_spans
    return [
        *(getattr(record, name) for name in _AS_THEY_ARE),
        None if spans is None else json.dumps(spans, ensure_ascii=False),
        " ".join(f"{point:.15g}" for point in record.scale),
        _CHECK_WORDS[record.check_passed],
    ]


def stream_table(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """CSV in which text stays text. The byte-order mark makes Excel read it as UTF-8."""
    yield "\ufeff".encode()
    rows = iter(rows)
    while batch := list(islice(rows, 1000)):
        csv.writer(buffer := io.StringIO()).writerows(
            [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
            for row in batch
        )
        yield buffer.getvalue().encode()


def write_table(rows: Iterable[Sequence[object]]) -> bytes:
    return b"".join(stream_table(rows))
