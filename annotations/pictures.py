"""Served copies of images, made while the annotator is still reading the captions."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

from captioning.formats.pictures import served_jpeg
from captioning.models import Image

_maker = ThreadPoolExecutor(2)


def prepare(image: Image) -> Future[bytes]:
    return _prepared(image, image.digest)


def served(image: Image) -> bytes:
    if prepare(image).exception():
        _prepared.cache_clear()  # the file may have been mended since
    return prepare(image).result()


@lru_cache(256)
def _prepared(image: Image, digest: str) -> Future[bytes]:
    return _maker.submit(lambda: served_jpeg(image.data(), image.name))
