"""Text and JSON from files."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from captioning.formats.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    readings = from_bytes(read_bytes(path), cp_isolation=ENCODINGS, threshold=math.inf)
    # Not best(), which takes UTF-8 for Windows-1252 when the only odd characters are symbols.
    decoded = min(readings, key=lambda each: ENCODINGS.index(each.encoding), default=None)
    if decoded is None:
        raise InputError(f"{path.name}: not text in UTF-8, UTF-16 or Windows-1252")
    return str(decoded)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Unlike splitlines(), U+2028 stays inside its caption."""
    lines = enumerate(re.split(r"\r\n?|\n", text), start=1)
    return ((number, line.strip()) for number, line in lines if line.strip())


def parse_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path.name}, {place}: not valid JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path.name}: the JSON cannot be read ({error})") from error


def clean(text: str) -> str:
    """One line that any database can hold."""
    return " ".join(re.sub(r"[\x00\ud800-\udfff]", " ", text).split())


def names(text: str) -> list[str]:
    """A list typed as A,B."""
    return [name for part in text.split(",") if (name := clean(part))]


def text_field(entry: object, key: str, place: str) -> str:
    value = _field(entry, key, place)
    if not isinstance(value, str):
        raise InputError(f'{place}: "{key}" must be text, not {json.dumps(value)[:40]}')
    return clean(value)


def id_field(entry: object, key: str, place: str) -> str:
    """42, 42.0 and "42" are one ID."""
    value = _field(entry, key, place)
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    if not isinstance(value, str) or not clean(value):
        shown = json.dumps(value)[:40]
        raise InputError(f'{place}: "{key}" must be a whole number or a name, not {shown}')
    return clean(value)


def _field(entry: object, key: str, place: str) -> object:
    if not isinstance(entry, dict) or key not in entry:
        raise InputError(f'{place}: "{key}" is missing')
    return entry[key]
