"""COCO's caption annotations, which are also how a dataset is exported."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from captioning.formats.documents import Document
from captioning.formats.errors import InputError
from captioning.formats.records import ImageRecord
from captioning.formats.text import as_id, as_reference, as_split, get, get_list

NAME = "COCO captions"


def recognises(document: Document) -> bool:
    return isinstance(document.json, dict) and {"images", "annotations"} <= document.json.keys()


def read(document: Document) -> list[ImageRecord]:
    images: dict[str, ImageRecord] = {}
    names: set[str] = set()
    for number, entry in enumerate(get_list(document.json, "images", document.name), start=1):
        place = f"{document.name}, image {number}"
        key = as_id(get(entry, "id", place), place)
        name = as_id(entry.get("file_name", key), place)
        if key in images or name in names:
            raise InputError(f"{place}: an earlier image has the ID {key} or the name {name}")
        split = as_split(entry.get("split") or "", place)
        images[key] = ImageRecord(name, "" if key == name else key, split)
        names.add(name)

    for number, entry in enumerate(get_list(document.json, "annotations", document.name), start=1):
        place = f"{document.name}, annotation {number}"
        key = as_id(get(entry, "image_id", place), place)
        if not (image := images.get(key)):
            raise InputError(f'{place}: image {key} is not in the "images" list')
        if "source_id" in entry:
            image.reference_ids.extend([""] * (len(image.references) - len(image.reference_ids)))
            image.reference_ids.append(as_id(entry["source_id"], place))
        image.references.append(as_reference(get(entry, "caption", place), place))
    return list(images.values())


def stream(images: Sequence[ImageRecord]) -> Iterator[bytes]:
    """With two keys of our own, `split` and a reference's `source_id`, where they are known."""
    ids = [json_id(image.source_id or image.name) for image in images]
    yield b'{"info": {}, "licenses": [], "type": "captions",\n"images": '
    yield from stream_list(
        {"id": key, "file_name": image.name} | ({"split": image.split} if image.split else {})
        for key, image in zip(ids, images, strict=True)
    )
    yield b',\n"annotations": '
    references = (
        {"image_id": key, "caption": text} | ({"source_id": source_id} if source_id else {})
        for key, image in zip(ids, images, strict=True)
        for text, source_id in zip_longest(image.references, image.reference_ids)
    )
    yield from stream_list({"id": n} | entry for n, entry in enumerate(references, start=1))
    yield b"}\n"


def write(images: Sequence[ImageRecord]) -> bytes:
    return b"".join(stream(images))


def json_id(key: str) -> int | str:
    """pycocotools tells 42 from "42"."""
    return int(key) if re.fullmatch(r"0|[1-9][0-9]{0,14}", key) else key


def stream_list(entries: Iterable[object]) -> Iterator[bytes]:
    yield b"["
    lines, comma = map(json.dumps, entries), "\n"
    while batch := list(islice(lines, 1000)):
        yield (comma + ",\n".join(batch)).encode()
        comma = ",\n"
    yield b"\n]"
