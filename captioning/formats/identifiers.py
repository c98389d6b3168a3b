"""Which image an ID means: 42, "42" and "COCO_val2014_000000000042.jpg" are the same one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Protocol

from captioning.formats.errors import InputError, listing
from captioning.formats.pictures import SUFFIXES


class Named(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def source_id(self) -> str: ...


class ImageIndex:
    def __init__(self, images: Iterable[Named]) -> None:
        # From the strictest spelling to the loosest; the first that knows an ID decides.
        self._levels: list[dict[str, set[str]]] = [defaultdict(set) for _ in range(4)]
        for image in images:
            source_id = image.source_id or image.name
            keys = source_id, image.name, _stem(image.name), _stem(source_id)
            for level, key in zip(self._levels, keys, strict=True):
                level[key].add(image.name)

    def find(self, identifier: str, place: str) -> str | None:
        """The image's name, if any image matches."""
        keys = identifier, identifier, _stem(identifier), _stem(identifier)
        for level, key in zip(self._levels, keys, strict=True):
            if names := level.get(key):
                if len(names) > 1:
                    raise InputError(
                        f"{place}: {identifier} could be any of {listing(sorted(names))}"
                    )
                return next(iter(names))
        return None


def unmatched_warnings(path: Path, unmatched: Sequence[str], total: int, skip: bool) -> list[str]:
    """IDs that match no image stop the reading, unless the user chose to skip them."""
    if not unmatched:
        return []
    problem = (
        f"{path.name}: {len(unmatched):,} of {total:,} IDs match no image ({listing(unmatched)})."
    )
    if len(unmatched) == total:
        raise InputError(problem)
    if not skip:
        raise InputError(f"{problem} Skip unmatched (--skip-unmatched) to go on without them.")
    return [f"{problem} They are left out."]


def _stem(identifier: str) -> str:
    path = PurePosixPath(identifier.replace("\\", "/").casefold())
    stem = path.stem if path.suffix in SUFFIXES else path.name
    number = re.fullmatch(r"(?:coco_[a-z]+\d{4}_)?0*(\d+)(?:\.0)?", stem)
    return number[1] if number else stem
