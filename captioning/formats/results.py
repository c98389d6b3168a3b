"""A system's captions, in COCO's results format."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from captioning.formats.errors import InputError
from captioning.formats.identifiers import ImageIndex, Named, unmatched_warnings
from captioning.formats.text import id_field, parse_json, read_text, text_field


@dataclass(frozen=True)
class Results:
    captions: dict[str, str]  # by image name
    warnings: list[str]


def read_results(path: Path, images: Iterable[Named], skip_unmatched: bool = False) -> Results:
    """Match each caption to one of the images."""
    entries = parse_json(read_text(path), path)
    if not isinstance(entries, list) or not entries:
        example = '[{"image_id": 42, "caption": "A dog runs."}]'
        raise InputError(f"{path.name}: expected a list of captions, such as {example}")
    index = ImageIndex(images)
    captions: dict[str, str] = {}
    unmatched = []
    for number, entry in enumerate(entries, start=1):
        place = f"{path.name}, entry {number}"
        identifier, caption = (
            id_field(entry, "image_id", place),
            text_field(entry, "caption", place),
        )
        if (name := index.find(identifier, place)) is None:
            unmatched.append(identifier)
        elif name in captions:
            raise InputError(f"{place}: a second caption for image {identifier}; a system has one")
        else:
            captions[name] = caption
    return Results(captions, unmatched_warnings(path, unmatched, len(entries), skip_unmatched))
