"""COCO's caption annotations."""

import json
from collections.abc import Sequence
from pathlib import Path

from captioning.formats.errors import InputError
from captioning.formats.records import ImageRecord
from captioning.formats.text import id_field, parse_json, text_field


def recognises(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def read(text: str, path: Path) -> list[ImageRecord]:
    content = parse_json(text, path)
    for key in ("images", "annotations"):
        if not isinstance(content, dict) or not isinstance(content.get(key), list):
            hint = " A list of captions is a system." if isinstance(content, list) else ""
            raise InputError(f'{path.name}: COCO annotations need an "{key}" list.{hint}')

    images: dict[str, ImageRecord] = {}
    names: set[str] = set()
    for number, entry in enumerate(content["images"], start=1):
        place = f"{path.name}, image {number}"
        source_id = id_field(entry, "id", place)
        name = id_field(entry, "file_name", place) if "file_name" in entry else source_id
        if source_id in images or name in names:
            raise InputError(f"{place}: an earlier image has the ID {source_id} or the name {name}")
        images[source_id] = ImageRecord(name, source_id)
        names.add(name)

    for number, entry in enumerate(content["annotations"], start=1):
        place = f"{path.name}, annotation {number}"
        source_id = id_field(entry, "image_id", place)
        if source_id not in images:
            raise InputError(f'{place}: image {source_id} is not in the "images" list')
        if not (caption := text_field(entry, "caption", place)):
            raise InputError(f"{place}: the caption of image {source_id} is empty")
        images[source_id].references.append(caption)
    return list(images.values())


def write(images: Sequence[ImageRecord]) -> bytes:
    ids = [image.source_id or image.name for image in images]
    pairs = [
        (key, text) for key, image in zip(ids, images, strict=True) for text in image.references
    ]
    content = {
        "images": [
            {"id": key, "file_name": image.name} for key, image in zip(ids, images, strict=True)
        ],
        "annotations": [
            {"id": number, "image_id": key, "caption": text}
            for number, (key, text) in enumerate(pairs, start=1)
        ],
    }
    return json.dumps(content).encode()
