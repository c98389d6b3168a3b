"""A dataset from the files that hold it."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from captioning.formats import coco, flickr8k
from captioning.formats.errors import InputError, listing
from captioning.formats.pictures import find_pictures, visible_files
from captioning.formats.records import ImageRecord
from captioning.formats.text import read_text

FORMATS = [coco, flickr8k]  # each has recognises(text) and read(text, path)


def read_dataset(path: Path) -> list[ImageRecord]:
    """Read a file of references, or a folder that holds exactly one."""
    if path.is_dir():
        path = _references_file(path)
    text = read_text(path)
    for module in FORMATS:
        if module.recognises(text):
            if not (images := module.read(text, path)):
                raise InputError(f"{path.name}: it lists no images")
            return images
    cause = "neither COCO caption JSON nor a Flickr8k token file" if text.strip() else "it is empty"
    raise InputError(f"{path.name}: {cause}")


def locate_pictures(images: Iterable[ImageRecord], folder: Path) -> dict[str, Path]:
    """The file of each image that has one. Only files found below the folder are candidates."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    by_name = defaultdict(list)
    for path in find_pictures(folder):
        by_name[path.name.casefold()].append(path)
    located = {}
    for image in images:
        name = PurePosixPath(image.name.replace("\\", "/"))
        paths = by_name[name.name.casefold()]
        paths = [path for path in paths if path.parts[-len(name.parts) :] == name.parts] or paths
        if len(paths) > 1:
            found = listing(path.relative_to(folder) for path in paths)
            raise InputError(
                f"{image.name} could be any of {found}. Name the folder that is meant."
            )
        if paths:
            located[image.name] = paths[0]
    return located


def _references_file(folder: Path) -> Path:
    found = [
        path
        for path in visible_files(folder)
        if path.name.lower().endswith((".json", "token.txt")) and ".lemma." not in path.name
    ]
    if not found:
        raise InputError(
            "No COCO caption JSON or Flickr8k token file (…token.txt) is among the files."
        )
    if len(found) > 1:
        names = listing(path.relative_to(folder) for path in found)
        raise InputError(f"Several files could hold the references: {names}. Give just one.")
    return found[0]
