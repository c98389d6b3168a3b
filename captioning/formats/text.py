"""Text and JSON from files, and the checks that every caption and ID passes."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import normalize

from charset_normalizer import from_bytes

from captioning.formats.errors import InputError
from captioning.formats.files import File, read_bytes
from captioning.formats.limits import CAPTION_CHARACTERS, ID_CHARACTERS, SPLIT_CHARACTERS

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
LINE_END = re.compile(r"\r\n?|\n")
NOT_BLANK = re.compile(r"[^\s\ufeff]")  # files that were joined keep their byte-order marks
UNSTORABLE = re.compile(r"[\x00\ud800-\udfff\ufeff]")
WHOLE = re.compile(r"(\d+)[.,]0{1,2}")
ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d+")


def read_text(file: File) -> str:
    return decode(read_bytes(file), file.name)


def decode(data: bytes, name: str) -> str:
    # With no sample to judge by looks, UTF-8 with a few symbols is never taken for Windows-1252.
    best = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if best is None:
        raise InputError(f"{name}: not text in UTF-8, UTF-16 or Windows-1252")
    if (at := (text := str(best)).find("\0")) >= 0:
        raise InputError(
            f"{name}, line {len(LINE_END.split(text[:at]))}: a NUL character. The file is damaged, "
            "is not text, or is UTF-16 with no byte-order mark."
        )
    return text


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Unlike splitlines(), U+2028 stays inside its caption."""
    lines = enumerate(LINE_END.split(text), start=1)
    return ((number, line.strip()) for number, line in lines if line.strip())


def json_values(text: str, name: str) -> list[tuple[int, Any]]:
    """Each value with its line: one for JSON, many for JSON Lines."""
    decoder = json.JSONDecoder(object_pairs_hook=json_object)
    values, line, counted_to, end = [], 1, 0, 0
    try:
        while start := NOT_BLANK.search(text, end):
            line += len(LINE_END.findall(text, counted_to, counted_to := start.start()))
            value, end = decoder.raw_decode(text, start.start())
            values.append((line, value))
    except json.JSONDecodeError as error:
        lines = LINE_END.split(text[: error.pos])
        place = f"line {len(lines)}, column {len(lines[-1]) + 1}"
        raise InputError(f"{name}, {place}: not valid JSON ({error.msg})") from error
    except RecursionError:
        raise InputError(f"{name}, line {line}: the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{name}: the JSON cannot be read ({error})") from error
    return values


def json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left to itself, json keeps the last of two captions for one image."""
    if len(made := dict(pairs)) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {shown(twice)} is given twice")
    return made


def clean(text: str) -> str:
    """One line that any database can hold, with accents spelt one way."""
    storable = text if text.isprintable() else UNSTORABLE.sub(" ", text)
    return normalize("NFC", " ".join(storable.split()))


def look_alikes(name: str, role: str, labels: Iterable[str]) -> list[str]:
    """Warnings of labels that are probably one, typed in two ways."""
    groups: dict[str, list[str]] = {}
    for label in dict.fromkeys(labels):
        groups.setdefault(normalize("NFKC", label).casefold().rstrip("."), []).append(label)
    return [
        f"{name}: {' and '.join(map(shown, group))} look like one {role}, but are kept apart."
        for group in groups.values()
        if len(group) > 1
    ]


def shown(value: object) -> str:
    """For a message."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    return clean(json.dumps(value, ensure_ascii=False)[:40])


def names(text: str) -> list[str]:
    """A list typed as A,B."""
    return [name for part in text.split(",") if (name := clean(part))]


def as_caption(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{place}: a caption must be text, not {shown(value)}")
    if len(value) > CAPTION_CHARACTERS:
        raise InputError(
            f"{place}: a caption of {len(value):,} characters; the limit is {CAPTION_CHARACTERS:,}"
        )
    return clean(value)


def as_reference(value: object, place: str) -> str:
    if not (text := as_caption(value, place)):
        raise InputError(f"{place}: the caption is empty")
    return text


def as_id(value: object, place: str) -> str:
    """42, 42.0, "42" and "42.0" are one ID."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in (int, str) or not (text := clean(str(value))):
        raise InputError(f"{place}: an ID must be a whole number or a name, not {shown(value)}")
    if len(text) > ID_CHARACTERS:
        raise InputError(f"{place}: an ID or file name has more than {ID_CHARACTERS} characters")
    if ROUNDED.fullmatch(text):
        raise InputError(
            f"{place}: a spreadsheet rounded the ID {text}. Format the column as text, and fill "
            "it again."
        )
    return whole(text)


def whole(text: str) -> str:
    """Without the .0 that a spreadsheet or a data frame gives a number."""
    return match[1] if (match := WHOLE.fullmatch(text)) else text


def as_split(value: object, place: str) -> str:
    if not isinstance(value, str) or len(split := clean(value)) > SPLIT_CHARACTERS:
        expected = f"a name of at most {SPLIT_CHARACTERS} characters"
        raise InputError(f"{place}: a split must be {expected}, not {shown(value)}")
    return split.lower()


def get(entry: object, key: str, place: str) -> Any:
    if not isinstance(entry, dict) or key not in entry:
        raise InputError(f'{place}: "{key}" is missing')
    return entry[key]


def get_list(entry: object, key: str, place: str) -> list[Any]:
    if not isinstance(value := get(entry, key, place), list):
        raise InputError(f'{place}: "{key}" must be a list, not {shown(value)}')
    return value
