"""Flickr8k's layout: a token file, with a list of images for each split beside it."""

import re
from pathlib import Path

from captioning.formats.errors import InputError
from captioning.formats.records import ImageRecord
from captioning.formats.text import clean, numbered_lines, read_text

LINE = re.compile(r"(?P<name>[^\t]+?)#(?P<number>\d+)\s+(?P<caption>[^\t]+)")
SPLIT_FILE = re.compile(r"(?!\.).*(train|dev|test)Images\.txt", re.IGNORECASE)


def recognises(text: str) -> bool:
    return any(LINE.fullmatch(line) for _, line in numbered_lines(text[:10_000]))


def read(text: str, path: Path) -> list[ImageRecord]:
    references: dict[str, dict[str, str]] = {}
    for number, line in numbered_lines(text):
        place = f"{path.name}, line {number}"
        if not (match := LINE.fullmatch(line)):
            raise InputError(f"{place}: expected a name such as dog.jpg#0, a tab and a caption")
        captions = references.setdefault(clean(match["name"]), {})
        if match["number"] in captions:
            raise InputError(f"{place}: {match['name']}#{match['number']} is given twice")
        captions[match["number"]] = clean(_unquoted(match["caption"]))

    splits: dict[str, str] = {}
    for split_file in sorted(path.parent.iterdir()):
        if match := SPLIT_FILE.fullmatch(split_file.name):
            split = match[1].lower()
            for number, name in numbered_lines(read_text(split_file)):
                place = f"{split_file.name}, line {number}"
                if name not in references:
                    raise InputError(f"{place}: {name} has no caption in {path.name}")
                if splits.setdefault(name, split) != split:
                    raise InputError(f"{place}: {name} is in the {splits[name]} split too")
    return [
        ImageRecord(
            name, "", splits.get(name, ""), [*captions.values()], [f"{name}#{n}" for n in captions]
        )
        for name, captions in references.items()
    ]


def _unquoted(caption: str) -> str:
    """A spreadsheet wraps a caption that holds quotes, and doubles them."""
    wrapped = re.fullmatch(r'"((?:[^"]|"")*)"', caption)
    return wrapped[1].replace('""', '"') if wrapped and '""' in wrapped[1] else caption
